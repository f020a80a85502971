"""Request files for OpenAI's Batch API."""

import json
import logging
import re
import shutil
import tempfile
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import IO, Unpack

from ..data.asked import check_prompts
from ..data.dataset import Source
from ..data.inputs import TaskInputs
from ..errors import InputError
from ..files import atomic
from ..files.paths import PathLike, as_paths, refuse_overwriting
from ..providers.adapting import adapted
from ..providers.apis.openai_chat import OPENAI_CHAT
from .adapted_request import AdaptedRequest
from .delivery import with_documents
from .keywords import RequestOptions, dataset_for, settings_for
from .max_tokens import batch_max_tokens
from .requests import Request, build_requests
from .settings import Settings

log = logging.getLogger("structbench")

_REASONING_MODEL = re.compile(r"o\d|gpt-[5-9](?!.*-chat)")
MAX_REQUESTS = 50_000
MAX_BYTES = 200_000_000


def _line(request: Request, settings: Settings) -> bytes:
    name, sent = request.row["id"], AdaptedRequest(request, restorable=False)
    if sent.answer and sent.answer.altered:
        raise InputError(
            f"--tools answer needs schemas of objects in a batch, and {name} has another; use `structbench run`"
        )
    body = with_documents(sent.body, OPENAI_CHAT) | ({"n": settings.samples} if settings.samples > 1 else {})
    # A batch cannot adapt as a run does. These models refuse both settings.
    if _REASONING_MODEL.match(settings.model):
        body = adapted(body, {"max_tokens", "temperature"}.difference(settings.extra_body))
    record = {"custom_id": name, "method": "POST", "url": "/v1/chat/completions", "body": OPENAI_CHAT.translated(body)}
    line = json.dumps(record).encode() + b"\n"
    if len(line) > MAX_BYTES:
        raise InputError(f"the request for {name} is larger than a batch file may be; leave its config out")
    return line


def export_batch(
    folder: PathLike, model: str, dataset: Source | None = None, **options: Unpack[RequestOptions]
) -> dict[Path, int]:
    """`folder` may also be a .jsonl name, which is numbered if need be. Returns each file's number of requests."""
    settings = settings_for(model, options, "openai-strict")
    source = dataset_for(dataset, settings.configs, TaskInputs.among(options))
    rows = source.sample(settings.configs, settings.split, settings.limit, settings.levels)
    check_prompts(rows)
    settings = replace(settings, max_tokens=options.get("max_tokens") or batch_max_tokens(rows))
    requests = build_requests(settings, source, rows)
    source.problems.log_notices()
    source.unsent.log_notices()
    (target,) = as_paths(folder)
    parent, stem = (target.parent, target.stem) if target.suffix == ".jsonl" else (target, "requests")
    with ExitStack() as stack:
        # The files' names depend on their number, so the lines wait on disk until that is known.
        counts: Counter[IO[bytes]] = Counter()
        part = stack.enter_context(tempfile.TemporaryFile())
        for request in requests:
            line = _line(request, settings)
            if counts[part] == MAX_REQUESTS or part.tell() + len(line) > MAX_BYTES:
                part = stack.enter_context(tempfile.TemporaryFile())
            part.write(line)
            counts[part] += 1
        parts = list(counts) or [part]
        endings = [f"-{number:03}" for number in range(1, len(parts) + 1)] if len(parts) > 1 else [""]
        written = {parent / f"{stem}{ending}.jsonl": lines for ending, lines in zip(endings, parts, strict=True)}
        refuse_overwriting(source.inputs, *written)
        for path, lines in written.items():
            with atomic.replacing(path) as temporary, temporary.open("wb") as file:
                lines.seek(0)
                shutil.copyfileobj(lines, file)
    for path in sorted(parent.iterdir()):
        if path not in written and re.fullmatch(rf"{re.escape(stem)}(-\d{{3}})?\.jsonl", path.name):
            log.warning("%s is left from an earlier export; do not submit it with these.", path)
    return {path: counts[lines] for path, lines in written.items()}
