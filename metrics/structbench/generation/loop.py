"""Get a model's replies, saving each as it arrives, and score them."""

import hashlib
import json
import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Unpack

from tqdm import tqdm

from ..data.dataset import Dataset, config_names
from ..errors import InputError, check_range, require_extra
from ..files.paths import PathLike, as_paths
from ..models.completion import Completion
from ..models.endpoint import ApiError, Endpoint
from ..runs.matching import Selection
from ..runs.native import ColumnChoice
from ..runs.results import Results
from ..runs.scoring import Scorer, rule_sets, score_locally
from ..scoring.core.messages import as_message
from ..visual.options import VisualOptions, vision_for
from . import backends
from .requests import Request, build_requests
from .run_file import RunFile
from .settings import Settings

log = logging.getLogger("structbench")


def _record(job: backends.Job, outcome: Completion | ApiError) -> dict[str, Any]:
    request, sample = job
    record: dict[str, Any] = {"id": request.row["id"], "sample": sample}
    if isinstance(outcome, ApiError):
        refused = request.constrained and backends.refuses_schema(outcome)
        return record | {"prediction": None, "error": str(outcome)} | ({"constraint": "refused"} if refused else {})
    reply, usage = (
        outcome.reply,
        {name: figure for name, figure in outcome.usage._asdict().items() if figure is not None},
    )
    record |= {"prediction": reply.text, "finish_reason": reply.finish, "usage": usage}
    record |= {"tool_calls": as_message(reply)["tool_calls"]} if reply.calls else {}
    return record | ({"constraint": "accepted"} if request.constrained else {})


def _generate(
    settings: Settings, endpoint: Endpoint | None, asked: list[Request], file: RunFile, concurrency: int, progress: bool
) -> None:
    every = [(request, sample) for request in asked for sample in range(settings.samples)]
    jobs = [job for job in every if (job[0].row["id"], job[1]) not in file.done]
    if file.done:
        log.info("Resuming: %s of %s replies are there.", f"{len(file.done):,}", f"{len(every):,}")
    errors: list[str] = []
    quiet = None if progress else True
    with tqdm(
        total=len(every), initial=len(every) - len(jobs), desc="Generating", unit=" replies", disable=quiet
    ) as bar:

        def save(job: backends.Job, outcome: Completion | ApiError) -> None:
            file.append(_record(job, outcome))
            if isinstance(outcome, ApiError):
                errors.append(f"{job[0].row['id']}: {outcome}")
            bar.set_postfix(tokens=file.completion_tokens, errors=len(errors), refresh=False)
            bar.update()

        if endpoint:
            backends.from_endpoint(endpoint, jobs, concurrency, save)
        elif jobs:
            backends.LocalModel(settings.model).generate(jobs, concurrency, save)
    log.info(
        f"Tokens: {file.prompt_tokens:,} in, {file.completion_tokens:,} out. {file.cut_off:,} replies hit --max-tokens."
    )
    if errors:
        log.warning("%s requests failed. The first was %s", f"{len(errors):,}", errors[0])


def run(
    model: str,
    dataset: PathLike,
    *,
    out: PathLike,
    config: str | Sequence[str] | None = None,
    split: str | None = None,
    limit: int | None = None,
    temperature: float = 0.0,
    max_tokens: int = 2048,
    samples: int = 1,
    few_shot: int = 0,
    constrained: bool = False,
    extra_body: Mapping[str, Any] | None = None,
    base_url: str | None = None,
    local: bool = False,
    api_key_env: str = "OPENAI_API_KEY",
    concurrency: int = 8,
    retries: int = 6,
    timeout: float = 600,
    rules: str | Sequence[str] | None = None,
    progress: bool = False,
    **visual: Unpack[VisualOptions],
) -> Results:
    """Ask `model` for its replies to a dataset's rows, save them in `out`, and score them.

    The same call resumes a run that was cut off. The keywords are the flags of `structbench run`.
    """
    (path,), wanted = as_paths(out), rule_sets(rules)
    if path.suffix.lower() in (".csv", ".parquet", ".gz"):
        raise InputError(f"{path}: a run is saved as JSON Lines; end the name in .jsonl")
    for name, value, least in (("concurrency", concurrency, 1), ("retries", retries, 0), ("timeout", timeout, 0.01)):
        check_range(name, value, least)
    settings = Settings(
        str(model),
        config_names(config),
        split,
        limit,
        temperature,
        max_tokens,
        samples,
        few_shot,
        constrained,
        dict(extra_body or {}),
    )
    source = Dataset(dataset)
    asked, endpoint = build_requests(settings, source), None
    if not local and (
        base_url or os.environ.get("OPENAI_BASE_URL") or not ("/" in settings.model or Path(model).is_dir())
    ):
        endpoint = Endpoint(base_url, (api_key_env,), timeout, retries)
    elif base_url or constrained or extra_body:
        raise InputError(
            "--base-url, --constrained and --extra-body are for a server, not for a local transformers model"
        )
    else:
        for module in ("torch", "transformers"):
            require_extra(module, "local")
    fingerprint = hashlib.sha256()
    for request in asked:
        fingerprint.update(json.dumps([request.row["id"], request.body.get("messages")]).encode())
    where = {"base_url": endpoint.base_url if endpoint else None, "dataset": source.name}
    file = RunFile(path, asdict(settings) | where | {"requests_sha256": fingerprint.hexdigest()[:16]})
    if samples > 1 and not temperature:
        log.warning("At temperature 0 the samples of a row will be alike; consider --temperature.")
    with vision_for(visual) as vision:
        try:
            with file.opened():
                _generate(settings, endpoint, asked, file, concurrency, progress)
        except KeyboardInterrupt:
            log.warning("%s replies are saved in %s. Run the same command to go on.", f"{len(file.done):,}", path)
            raise
        selection = Selection(source, rows=[request.row for request in asked])
        return score_locally(
            [path], selection, Scorer(wanted, vision), ColumnChoice(), visual=visual, progress=progress
        )
