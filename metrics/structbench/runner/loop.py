"""Get a model's replies, saving each as it arrives, and score them."""

import json
import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Unpack, overload

from ..data.asked import as_given, messages_of
from ..data.dataset import Source, config_names
from ..errors import InputError
from ..files.display import printable
from ..providers.apis.api import Api
from ..providers.endpoint import Endpoint
from ..providers.function import Caller, Function
from ..replies.columns import ColumnChoice
from ..replies.matching import Matched
from ..replies.readers import read_predictions
from ..replies.selection import Selection, rows_of_runs
from ..results.prices import Prices, read_prices
from ..results.results import Results
from ..results.scoring import Scoring, rule_sets, score_matched
from ..scoring.core.values import Json
from ..visual.options import vision_for, visual_among
from . import delivery
from .calls import NamedFunction
from .changed_rows import pair
from .conversation import Conversations
from .keywords import RunOptions
from .notices import check_code, say_problems
from .plan import Plan, make_plan
from .run_file import RunFile, is_reply, last_reply, locked
from .settings import Connection

log = logging.getLogger("structbench")


@dataclass(frozen=True, kw_only=True)
class DryRun:
    """What a run would send. Replies that its file holds already are not asked for again."""

    # Repair turns and retries may add to these.
    requests: int
    # The body of the first of them, in the API's own form, or the task that a function would get.
    # Keys travel in headers, which are not shown.
    first_request: Mapping[str, Json] | None
    # None is a model in this process, or a function.
    base_url: str | None
    out: Path
    # The name of the function, if one stands in for a model.
    function: str | None = None
    # What is amiss with the tasks, as the lines that were logged.
    problems: tuple[str, ...] = ()

    def __str__(self) -> str:
        body = json.dumps(self.first_request, indent=2, ensure_ascii=False).split("\n")
        lines = [
            *(["The first request:", *body] if self.first_request else []),
            f"Requests to {self.function or self.base_url or 'the local model'}: {self.requests:,}. Nothing was sent.",
            f"Replies would be saved in {self.out}",
        ]
        return "\n".join(map(printable, lines))


def _endpoint(api: Api, connection: Connection) -> Endpoint:
    headers = connection.header
    if not isinstance(headers, Mapping):
        pairs = [re.split("[:=]", line, maxsplit=1) for line in config_names(headers)]
        if not all(len(pair) == 2 and pair[0] for pair in pairs):
            raise InputError("--header must have the form 'Name: value'")
        headers = {name.strip(): value.strip() for name, value in pairs}
    variables = [connection.api_key_env or api.key_variable]
    return Endpoint(
        api, connection.base_url, variables, timeout=connection.timeout, retries=connection.retries, headers=headers
    )


def _asked(model: str | Function | None, function: str | Function | None) -> str | NamedFunction:
    if (model is None) == (function is None):
        raise InputError("give either --model or --function")
    return NamedFunction.of(model if function is None else function) if callable(model) or model is None else str(model)


@contextmanager
def _reaching(model: str | NamedFunction, plan: Plan, connection: Connection) -> Iterator[Endpoint | Caller | None]:
    if isinstance(model, NamedFunction):
        with model.importing(), closing(Caller(model.call)) as function:
            yield function
    else:
        yield _endpoint(plan.api, connection) if plan.api else None


def _take_up(plan: Plan, price: Prices) -> tuple[RunFile, Conversations]:
    conversations = Conversations(plan, file := plan.take_up(), price)
    if plan.settings.code:
        check_code(plan.settings, file, is_done=not conversations.waiting())
    return file, conversations


def _dry_run(plan: Plan, conversations: Conversations, problems: list[str]) -> DryRun:
    waiting, function = conversations.waiting(), plan.settings.model if plan.settings.code else None
    bodies = (
        as_given(job[0].row) | {"messages": messages_of(job[0].row)} if function else conversations.next_body(job)
        for job in waiting
    )
    return DryRun(
        requests=len(waiting),
        first_request=next((delivery.shown(plan.api, body) for body in bodies), None),
        base_url=plan.base_url,
        out=plan.out,
        function=function,
        problems=tuple(problems),
    )


def _matched(plan: Plan, file: RunFile) -> Matched:
    before = rows_of_runs(plan.dataset, (record["run"] for record in file.stored if is_reply(record)))
    rows = {row["id"]: row for row in (*before, *(request.row for request in plan.requests.values()))}
    pairing = pair(file.records, plan.dataset)
    selection = Selection(dataset=plan.dataset, rows=pairing.extent(list(rows.values())))
    return Matched(read_predictions([plan.out], pairing.reading(ColumnChoice())), selection)


@overload
def run(
    model: str | Function | None = None,
    dataset: Source | None = None,
    *,
    dry_run: Literal[False] = False,
    **options: Unpack[RunOptions],
) -> Results: ...
@overload
def run(
    model: str | Function | None = None,
    dataset: Source | None = None,
    *,
    dry_run: Literal[True],
    **options: Unpack[RunOptions],
) -> DryRun: ...
def run(
    model: str | Function | None = None,
    dataset: Source | None = None,
    *,
    dry_run: bool = False,
    **options: Unpack[RunOptions],
) -> Results | DryRun:
    """Ask `model` for its replies to a dataset's rows, save them in `out`, and score all that `out` then holds.

    `model` is a model's name, or your own function, plain or async, which gets each task as a dict and returns a reply.
    The keywords are the flags of `structbench run`, such as `base_url`, `config`, `limit` and `max_tokens`. With no
    dataset, `config` is built from upstream, and with no config either, the quick suite of generated rows is run.
    `out` is by default named after the model and the settings, and stands in the results' `files`. The same call
    resumes a run that was cut off. With `dry_run`, nothing is sent or saved, and a `DryRun` says what would be.
    """
    if unknown := options.keys() - RunOptions.__optional_keys__:
        raise TypeError(f"run() got an unexpected keyword argument {min(unknown)!r}")
    asked, connection = _asked(model, options.get("function")), Connection.among(options)
    rules, price, visual = rule_sets(options.get("rules")), read_prices(options.get("price")), visual_among(options)
    plan = make_plan(asked, dataset, connection, options)
    price.check([plan.settings.model])
    progress = options.get("progress", False)
    scoring = Scoring(rules=rules, price=price, field_rules=plan.field_rules, visual=visual, progress=progress)
    scoring.check(request.row for request in plan.requests.values())
    problems = say_problems(plan)
    if dry_run:
        return _dry_run(plan, _take_up(plan, price)[1], problems)
    with _reaching(asked, plan, connection) as source, vision_for(visual) as vision, locked(plan.out):
        file, conversations = _take_up(plan, price)
        if isinstance(source, Endpoint) and (earlier := last_reply(file.stored)):
            source.has_answered = True
            same_server = earlier["run"].get("base_url") == plan.base_url
            source.adapted = tuple(earlier.get("adapted", ())) if same_server else ()
        if not options.get("out"):
            log.info("Replies are saved in %s", plan.out)
        conversations.hold(source, connection.concurrency, progress)
        return score_matched(_matched(plan, file), [plan.out], scoring, vision)
