"""What a run will ask, of which server, and where it will save the replies. Planning sends and writes nothing."""

import hashlib
import json
import logging
import os
import re
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from ..data.built_in import UPSTREAM
from ..data.dataset import Dataset, Source
from ..data.inputs import TaskInputs
from ..errors import InputError
from ..files.paths import as_paths, optional_path, refuse_overwriting
from ..files.records import Record
from ..providers.endpoint import public_base_url
from ..replies.selection import rows_of_runs
from ..scoring.core.rows import meta_of
from .constraints import mode_for
from .keywords import RunOptions, dataset_for, settings_for
from .requests import Request, build_requests
from .run_file import RunFile, last_reply, read_run
from .settings import Connection, Settings

log = logging.getLogger("structbench")

# The second is that of the frozen repair cases.
_GENERATED_ORIGINS = ("generated", "structbench")
_WEIGHTS = (".safetensors", ".bin")


@dataclass(frozen=True, kw_only=True)
class Plan:
    settings: Settings
    dataset: Dataset
    # By the id of their row.
    requests: dict[str, Request]
    # Without a password or a query. None is a model in this process.
    base_url: str | None
    out: Path

    def take_up(self) -> RunFile:
        """The run's file, with the replies that it holds already. Raises InputError if those are of another run."""
        given = self.dataset.given.stored()
        file = RunFile(self.out, self.settings, {"base_url": self.base_url, "dataset": self.dataset.name, **given})

        @cache
        def whole_run(run: str) -> str:
            """Format 1 has one hash for all of a run's questions."""
            digest = hashlib.sha256()
            for request in build_requests(Settings.among(json.loads(run)), self.dataset):
                digest.update(json.dumps([request.row["id"], request.body.get("messages")]).encode())
            return digest.hexdigest()[:16]

        @cache
        def known_ids(run: str) -> set[str]:
            return {row["id"] for row in rows_of_runs(self.dataset, [json.loads(run)])}

        def asks_the_same(record: Record) -> bool:
            """Whether a stored reply is to the question that its row would be asked now."""
            if "request_sha256" not in record:
                return bool(record["run"].get("requests_sha256") == whole_run(json.dumps(record["run"])))
            if record["id"] in self.requests:
                return bool(record["request_sha256"] == self.requests[record["id"]].fingerprint)
            return record["id"] in known_ids(json.dumps(record["run"]))

        file.resume(self.requests, asks_the_same)
        return file


def _default_name(settings: Settings, base_url: str | None, dataset: Dataset, requests: list[Request]) -> Path:
    """The model's name, and a hash of all that decides its replies. So only the very same run finds the file again."""
    folder = Path(settings.model)
    # A checkpoint that is saved again under one name is another model.
    weights = [] if base_url else [file for file in sorted(folder.glob("*")) if file.suffix in _WEIGHTS]
    saved = [file.stat().st_mtime for file in weights]
    chosen = asdict(settings) | {"temperature": float(settings.temperature)}
    digest = hashlib.sha256(json.dumps([chosen, base_url, dataset.name, saved], sort_keys=True).encode())
    for request in requests:
        digest.update(json.dumps([request.row["id"], request.fingerprint, request.row["schema"]]).encode())
    name = re.sub(r"[^\w.-]+", "-", folder.name, flags=re.ASCII)[:60].strip(".-") or "run"
    return Path(f"{name}-{digest.hexdigest()[:8]}.jsonl")


def make_plan(model: str, dataset: Source | None, connection: Connection, options: RunOptions) -> Plan:
    has_server = connection.base_url or os.environ.get("OPENAI_BASE_URL")
    is_local = connection.local or (not has_server and ("/" in model or Path(model).is_dir()))
    out, base_url = optional_path(options.get("out")), None if is_local else public_base_url(connection.base_url)
    if out and out.suffix.lower() in (".csv", ".parquet", ".gz"):
        raise InputError(f"{out}: a run is saved as JSON Lines; end the name in .jsonl")
    # A constrained run that goes on at another server keeps the mode that it began with.
    earlier = last_reply(read_run(out)) if out and options.get("constrained") else None
    usual_mode = Settings.among(earlier["run"]).constrained_mode if earlier else mode_for(base_url or "")
    settings = settings_for(model, options, usual_mode)
    if not base_url and (connection.base_url or connection.header or settings.constrained or settings.extra_body):
        raise InputError(
            "--base-url, --header, --constrained and --extra-body are for a server, not for a local transformers model"
        )
    if settings.extra_body.get("n") not in (None, 1):
        raise InputError("--extra-body asks for several choices, and a run saves one for each request; use --samples")
    if settings.samples > 1 and not settings.temperature:
        log.warning("At temperature 0 the samples of a row will be alike; consider --temperature.")
    source = dataset_for(dataset, settings.configs, TaskInputs.among(options))
    refuse_overwriting([*source.inputs, *as_paths(options.get("judge_prompt") or ())], out)
    requests = build_requests(settings, source)
    origins = (meta_of(request.row).get("origin") for request in requests)
    if source.name == UPSTREAM and any(origin in _GENERATED_ORIGINS for origin in origins):
        log.warning("This run has generated rows, so its scores compare with no leaderboard.")
    return Plan(
        settings=settings,
        dataset=source,
        requests={request.row["id"]: request for request in requests},
        base_url=base_url,
        out=out or _default_name(settings, base_url, source, requests),
    )
