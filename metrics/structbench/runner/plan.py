"""What a run will ask, of which server, and where it will save the replies. Planning sends and writes nothing."""

import hashlib
import json
import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..data.asked import check_prompts
from ..data.built_in import QUICK, UPSTREAM
from ..data.dataset import Dataset, Source
from ..data.field_options import given_rules, remembered_rules
from ..data.given import IN_MEMORY
from ..data.importing import source_file
from ..data.inputs import TaskInputs
from ..data.schemas import for_model
from ..errors import InputError
from ..files.paths import as_paths, optional_path, refuse_overwriting
from ..files.records import Record
from ..providers.apis.api import Api
from ..providers.apis.openai_chat import OPENAI_CHAT
from ..providers.endpoint import public_base_url
from ..providers.table import LOCAL, PROVIDERS, USUAL, named_provider
from ..replies.remembered import ROWS, whole_run
from ..scoring.core.code_hash import code_hash
from ..scoring.core.rows import Row, is_own, meta_of
from ..scoring.fields.field_rules import FieldRules
from .calls import NamedFunction, refuse_model_options, requests_for
from .delivery import in_form_of
from .dialects.table import mode_for
from .file_name import default_name
from .keywords import RunOptions, dataset_for, settings_for
from .max_tokens import run_max_tokens, sent_max_tokens
from .requests import Request, build_requests
from .run_file import RunFile, last_reply, read_run
from .settings import Connection, Settings

log = logging.getLogger("structbench")

# The second is that of the frozen repair cases.
_GENERATED_ORIGINS = ("generated", "structbench")


@dataclass(frozen=True, kw_only=True)
class Plan:
    settings: Settings
    dataset: Dataset
    # By the id of their row.
    requests: dict[str, Request]
    field_rules: FieldRules
    # Both are None for a model in this process, and for a function. The URL has no password or query.
    api: Api | None
    base_url: str | None
    out: Path
    # Whether `max_tokens` is ours, and not the user's.
    may_lower: bool
    # By flag, the file that the prompt or the schema came from, and its hash.
    read_from: dict[str, list[str]]

    def take_up(self) -> RunFile:
        """The run's file, with the replies that it holds already. Raises InputError if those are of another run."""
        file, cap = RunFile(self.out, self.settings, self.base_url), self.settings.max_tokens
        file.resume(self.requests, self.dataset)
        if not self.settings.code:
            # A default that the server lowered would only be lowered again.
            earlier_cap = (lambda line: line["run"]["max_tokens"]) if self.may_lower else sent_max_tokens
            file.ask_again(self.requests, lambda line: earlier_cap(line) < cap)
        if file.set_aside:
            log.warning(
                f"Replies to tasks that are gone or have changed: {file.set_aside:,}. "
                f"They stay in {self.out}, and are not scored."
            )
        return file

    def remembered(self, file: RunFile) -> Record:
        kept = {"dataset": self.dataset.name, **self.dataset.given.stored(), **self.field_rules.stored()}
        kept |= {"read_from": self.read_from} if self.read_from else {}
        if self.dataset.name == IN_MEMORY:
            rows = (*(request.row for request in self.requests.values()), *file.pairing.rows.values())
            kept[ROWS] = list({row["id"]: row for row in rows}.values())
        return kept


def _as_sent(schema: str | None) -> object:
    return schema and for_model(json.loads(schema))


def _file_hash(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:16]


def _read_from(options: RunOptions, run: Record) -> dict[str, list[str]]:
    """A run keeps what these files held, and not their paths alone. So it says if one has been edited since."""
    files = {"--prompt-file": options.get("prompt_file"), "--schema": source_file(options.get("schema"))}
    anew = {"--prompt-file": files["--prompt-file"] or options.get("prompt"), "--schema": options.get("schema")}
    kept = {flag: file for flag, file in run.get("read_from", {}).items() if anew.get(flag) is None}
    for flag, (path, digest) in kept.items():
        if os.path.isfile(path) and _file_hash(path) != digest:
            log.warning(
                f"{path} has been edited, and the run goes on with what it held before. To use it, pass {flag}."
            )
    paths = {flag: os.path.abspath(os.path.expanduser(file)) for flag, file in files.items() if file}
    return kept | {flag: [path, _file_hash(path)] for flag, path in paths.items() if os.path.isfile(path)}


def _api(model: str, provider: str | None, connection: Connection) -> Api | None:
    has_server = connection.base_url or os.environ.get(OPENAI_CHAT.url_variable)
    is_local = not has_server and ("/" in model or Path(model).is_dir())
    return PROVIDERS[named_provider(provider, connection.local) or (LOCAL if is_local else USUAL)]


def _check_form(api: Api | None, requests: Sequence[Request]) -> None:
    """So that a message that the API has no place for is refused before any request is paid for."""
    for request in requests if api else ():
        try:
            in_form_of(api, request.body)
        except InputError as error:
            raise InputError(f"the task {request.row['id']} cannot be sent: {error}") from None


def _settings(
    model: str | NamedFunction, api: Api | None, base_url: str | None, earlier: Record | None, options: RunOptions
) -> Settings:
    if isinstance(model, NamedFunction):
        refuse_model_options(options)
        code = code_hash(model.call, Path.read_bytes)
        return replace(settings_for(model.name, options, Settings.constrained_mode), code=code)
    # A constrained run that goes on at another server keeps the mode that it began with.
    servers_mode = (api and api.dialect) or mode_for(base_url or "")
    settings = settings_for(
        model, options, Settings.among(earlier["run"]).constrained_mode if earlier else servers_mode
    )
    settings = settings if api else replace(settings, provider=USUAL)
    if not base_url and (
        options.get("base_url") or options.get("header") or settings.constrained or settings.extra_body
    ):
        raise InputError(
            "--base-url, --header, --constrained and --extra-body are for a server, not for a local transformers model"
        )
    if settings.extra_body.get("n") not in (None, 1):
        raise InputError("--extra-body asks for several choices, and a run saves one for each request; use --samples")
    if "messages" in settings.extra_body:
        raise InputError("--extra-body would replace each task's messages; use --system or --prompt")
    if settings.samples > 1 and not settings.temperature:
        log.warning("At temperature 0 the samples of a row will be alike; consider --temperature.")
    return settings


def make_plan(model: str | NamedFunction, dataset: Source | None, connection: Connection, options: RunOptions) -> Plan:
    api = _api(model, options.get("provider"), connection) if isinstance(model, str) else None
    base_url, out = public_base_url(api, connection.base_url) if api else None, optional_path(options.get("out"))
    if out and out.suffix.lower() in (".csv", ".parquet", ".gz", ".xlsx"):
        raise InputError(f"{out}: a run is saved as JSON Lines; end the name in .jsonl")
    given, field_rules = TaskInputs.among(options), given_rules(options)
    named = [one for one in (dataset, *given.files, options.get("judge_prompt")) if isinstance(one, str | os.PathLike)]
    files = [*filter(os.path.exists, as_paths(named)), *(() if isinstance(model, str) else model.files)]
    refuse_overwriting(files, out)
    stored = read_run(out, warn=False) if out else []
    settings = _settings(model, api, base_url, last_reply(stored), options)

    def rows_under(run: Record) -> tuple[Dataset, list[Row]]:
        # Without its configs, a run of a large build would grow to all of it.
        is_known = run.get("dataset") not in (None, QUICK, UPSTREAM) and (settings.configs or not run.get("configs"))
        tasks = run["dataset"] if dataset is None and is_known else dataset
        source = dataset_for(tasks, settings.configs, given.over(run) if run else given)
        return source, source.sample(settings.configs, settings.split, settings.limit, settings.levels)

    def requests_under(settings: Settings) -> Sequence[Request]:
        return requests_for(settings, source, rows) if settings.code else build_requests(settings, source, rows)

    anew = [ROWS, "read_from", *given.stored(), *field_rules.stored()]
    run = whole_run(out, stored, anew) if out else {}
    # The tasks are read a second time if the file that they lead to remembers more about them.
    dataset = list(dataset) if isinstance(dataset, Iterator) and not out else dataset
    source, rows = rows_under(run)
    cap = options.get("max_tokens")
    if not out:
        out = default_name(settings, base_url, source, requests_under(settings), cap)
        run = whole_run(out, stored := read_run(out, warn=False), anew)
        if run and any(map(is_own, rows)) and given.over(run).stored() != given.stored():
            source, rows = rows_under(run)
    refuse_overwriting(source.inputs, out)
    before = run.get("schema") if settings.constrained and last_reply(stored) else None
    if before and _as_sent(before) != _as_sent(source.given.schema):
        raise InputError(f"{out} holds a run that was constrained by another schema; choose another --out")
    if not settings.code:
        check_prompts(rows)
        settings = replace(settings, max_tokens=run_max_tokens(cap, rows, stored, out))
    origins = (meta_of(row).get("origin") for row in rows)
    if source.name == UPSTREAM and any(origin in _GENERATED_ORIGINS for origin in origins):
        log.warning("This run has generated rows, so its scores compare with no leaderboard.")
    requests = requests_under(settings)
    _check_form(api, requests)
    return Plan(
        settings=settings,
        dataset=source,
        requests={request.row["id"]: request for request in requests},
        field_rules=remembered_rules(field_rules, run, out),
        api=api,
        base_url=base_url,
        out=out,
        read_from=_read_from(options, run),
        may_lower=not cap and "max_tokens" not in settings.extra_body,
    )
