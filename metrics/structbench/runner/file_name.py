"""The name of a run's file where the user gives none."""

import hashlib
import json
import re
from collections.abc import Sequence
from pathlib import Path

from ..data.dataset import Dataset
from ..data.tasks import is_content_id
from ..scoring.core.rows import Row
from .changed_rows import numbered
from .max_tokens import LEAST, most_sent
from .requests import Request
from .run_file import read_run
from .settings import Settings

_WEIGHTS = (".safetensors", ".bin")


def default_name(
    settings: Settings, base_url: str | None, dataset: Dataset, requests: Sequence[Request], cap: int | None
) -> Path:
    """The model's name, and a hash of all that decides its replies. So only the very same run finds the file again.

    The order of the rows does not count, nor a schema that is not sent, nor `max_tokens` unless it is lowered. Earlier
    releases counted all three, and their names are looked for too.
    """
    folder = Path(settings.model)
    # A checkpoint that is saved again under one name is another model.
    weights = [] if base_url else [file for file in sorted(folder.glob("*")) if file.suffix in _WEIGHTS]
    saved = [file.stat().st_mtime for file in weights]
    stem = re.sub(r"[^\w.-]+", "-", folder.name, flags=re.ASCII)[:60].strip(".-") or "run"

    def listed(rows: Sequence[Row]) -> list[str]:
        return [json.dumps([row["id"], one, row["schema"]]) for row, one in zip(rows, fingerprints, strict=True)]

    def name(max_tokens: int, listing: list[str]) -> Path:
        chosen = settings.stored() | {"temperature": float(settings.temperature), "max_tokens": max_tokens}
        digest = hashlib.sha256(json.dumps([chosen, base_url, dataset.name, saved], sort_keys=True).encode())
        for line in listing:
            digest.update(line.encode())
        return Path(f"{stem}-{digest.hexdigest()[:8]}.jsonl")

    rows, fingerprints = [request.row for request in requests], [request.fingerprint for request in requests]
    # The ids that `structbench.task` makes change with gold.
    names = ["" if is_content_id(row["id"]) else row["id"] for row in rows]
    sent = [{"id": name, "schema": one.body.get("response_format")} for name, one in zip(names, requests, strict=True)]
    listings = sorted(listed(sent)), listed(rows), listed(numbered(rows))
    for path in (name(max_tokens, listing) for max_tokens in (cap or LEAST, LEAST) for listing in listings):
        if path.exists() and not (cap and cap < most_sent(read_run(path, warn=False))):
            return path
    usual = name(LEAST, listings[0])
    return name(cap, listings[0]) if cap and usual.exists() else usual
