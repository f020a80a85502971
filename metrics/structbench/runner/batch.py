"""Request files for OpenAI's Batch API."""

import json
import logging
import re
from pathlib import Path
from typing import Unpack

from ..data.dataset import Source
from ..data.inputs import TaskInputs
from ..errors import InputError
from ..files import atomic
from ..files.paths import PathLike, as_paths, refuse_overwriting
from ..providers.faults import adapted
from .keywords import RequestOptions, dataset_for, settings_for
from .requests import build_requests

log = logging.getLogger("structbench")

_REASONING_MODEL = re.compile(r"o\d|gpt-[5-9](?!.*-chat)")
MAX_REQUESTS = 50_000
MAX_BYTES = 200_000_000


def export_batch(
    folder: PathLike, model: str, dataset: Source | None = None, **options: Unpack[RequestOptions]
) -> dict[Path, int]:
    """`folder` may also be a .jsonl name, which is numbered if need be. Returns each file's number of requests."""
    settings = settings_for(model, options, "openai-strict")
    source = dataset_for(dataset, settings.configs, TaskInputs.among(options))
    parts: list[list[bytes]] = [[]]
    size = 0
    for request in build_requests(settings, source, restorable=False):
        name, body = request.row["id"], request.body | ({"n": settings.samples} if settings.samples > 1 else {})
        # A batch cannot adapt as a run does. These models refuse both settings.
        if _REASONING_MODEL.match(settings.model):
            body = adapted(body, {"max_tokens", "temperature"}.difference(settings.extra_body))
        record = {"custom_id": name, "method": "POST", "url": "/v1/chat/completions", "body": body}
        line = json.dumps(record).encode() + b"\n"
        if len(line) > MAX_BYTES:
            raise InputError(f"the request for {name} is larger than a batch file may be; leave its config out")
        if len(parts[-1]) == MAX_REQUESTS or size + len(line) > MAX_BYTES:
            parts.append([])
            size = 0
        parts[-1].append(line)
        size += len(line)
    (target,) = as_paths(folder)
    parent, stem = (target.parent, target.stem) if target.suffix == ".jsonl" else (target, "requests")
    endings = [f"-{number:03}" for number in range(1, len(parts) + 1)] if len(parts) > 1 else [""]
    written = {parent / f"{stem}{ending}.jsonl": lines for ending, lines in zip(endings, parts, strict=True)}
    refuse_overwriting(source.inputs, *written)
    for path, lines in written.items():
        atomic.write(path, b"".join(lines))
    for path in sorted(parent.iterdir()):
        if path not in written and re.fullmatch(rf"{re.escape(stem)}(-\d{{3}})?\.jsonl", path.name):
            log.warning("%s is left from an earlier export; do not submit it with these.", path)
    return {path: len(lines) for path, lines in written.items()}
