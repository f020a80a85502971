"""Get a model's replies, saving each as it arrives, and score them."""

import json
import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Unpack, overload

from ..data.dataset import Source, config_names
from ..errors import InputError
from ..files.display import printable
from ..providers.endpoint import Endpoint
from ..replies.columns import ColumnChoice
from ..replies.matching import Matched
from ..replies.readers import read_predictions
from ..replies.selection import Selection, rows_of_runs
from ..results.prices import read_price
from ..results.results import Results
from ..results.scoring import Scoring, rule_sets, score_matched
from ..scoring.core.values import Json
from ..scoring.fields.field_rules import FieldRules
from ..visual.options import vision_for, visual_among
from .conversation import Conversations
from .keywords import RunOptions
from .plan import make_plan
from .run_file import is_reply, last_reply, locked
from .settings import Connection

log = logging.getLogger("structbench")


@dataclass(frozen=True, kw_only=True)
class DryRun:
    """What a run would send. Replies that its file holds already are not asked for again."""

    # Repair turns and retries may add to these.
    requests: int
    # The body of the first of them. Keys travel in headers, which are not shown.
    first_request: Mapping[str, Json] | None
    # None is a model in this process.
    base_url: str | None
    out: Path

    def __str__(self) -> str:
        body = json.dumps(self.first_request, indent=2, ensure_ascii=False).split("\n")
        lines = [
            *(["The first request:", *body] if self.first_request else []),
            f"Requests to {self.base_url or 'the local model'}: {self.requests:,}. Nothing was sent.",
            f"Replies would be saved in {self.out}",
        ]
        return "\n".join(map(printable, lines))


def _endpoint(connection: Connection) -> Endpoint:
    headers = connection.header
    if not isinstance(headers, Mapping):
        pairs = [re.split("[:=]", line, maxsplit=1) for line in config_names(headers)]
        if not all(len(pair) == 2 and pair[0] for pair in pairs):
            raise InputError("--header must have the form 'Name: value'")
        headers = {name.strip(): value.strip() for name, value in pairs}
    return Endpoint(connection.base_url, (connection.api_key_env,), connection.timeout, connection.retries, headers)


@overload
def run(
    model: str, dataset: Source | None = None, *, dry_run: Literal[False] = False, **options: Unpack[RunOptions]
) -> Results: ...
@overload
def run(
    model: str, dataset: Source | None = None, *, dry_run: Literal[True], **options: Unpack[RunOptions]
) -> DryRun: ...
def run(
    model: str, dataset: Source | None = None, *, dry_run: bool = False, **options: Unpack[RunOptions]
) -> Results | DryRun:
    """Ask `model` for its replies to a dataset's rows, save them in `out`, and score all that `out` then holds.

    The keywords are the flags of `structbench run`, such as `base_url`, `config`, `limit` and `max_tokens`. With no
    dataset, `config` is built from upstream, and with no config either, the quick suite of generated rows is run.
    `out` is by default named after the model and the settings, and stands in the results' `files`. The same call
    resumes a run that was cut off. With `dry_run`, nothing is sent or saved, and a `DryRun` says what would be.
    """
    if unknown := options.keys() - RunOptions.__optional_keys__:
        raise TypeError(f"run() got an unexpected keyword argument {min(unknown)!r}")
    connection = Connection.among(options)
    rules, price = rule_sets(options.get("rules")), read_price(options.get("price"))
    visual = visual_among(options)
    scoring = Scoring(
        rules=rules,
        price=price,
        field_rules=FieldRules.among(options),
        visual=visual,
        progress=options.get("progress", False),
    )
    plan = make_plan(str(model), dataset, connection, options)
    if dry_run:
        bodies = [body for _, body in Conversations(plan, plan.take_up()).waiting()]
        first = bodies[0] if bodies else None
        return DryRun(requests=len(bodies), first_request=first, base_url=plan.base_url, out=plan.out)
    endpoint = _endpoint(connection) if plan.base_url else None
    with vision_for(visual) as vision, locked(plan.out):
        file = plan.take_up()
        if endpoint and (earlier := last_reply(file.stored)):
            endpoint.has_answered = True
            same_server = earlier["run"].get("base_url") == plan.base_url
            endpoint.adapted = tuple(earlier.get("adapted", ())) if same_server else ()
        if not options.get("out"):
            log.info("Replies are saved in %s", plan.out)
        Conversations(plan, file, price).hold(endpoint, connection.concurrency, scoring.progress)
        before = rows_of_runs(plan.dataset, (record["run"] for record in file.stored if is_reply(record)))
        rows = {row["id"]: row for row in (*before, *(request.row for request in plan.requests.values()))}
        selection = Selection(dataset=plan.dataset, rows=list(rows.values()))
        matched = Matched(read_predictions([plan.out], ColumnChoice()), selection)
        return score_matched(matched, [plan.out], scoring, vision)
