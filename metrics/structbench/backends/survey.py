"""`structbench.check_dataset`: how often each backend fails on the schemas of a dataset."""

import json
import logging
import os
import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing
from itertools import groupby, islice
from typing import NamedTuple, Unpack

from tqdm import tqdm

from ..data.built_in import built_in
from ..data.dataset import ALL, Dataset, Source, config_names
from ..data.inputs import TaskInputs, TaskOptions
from ..data.rows import to_json
from ..errors import InputError, check_range
from ..scoring.core.result import BadTask
from ..scoring.core.rows import Row, column_text
from ..scoring.core.values import Json
from ..scoring.tasks.table import TASK_TYPES, language_of
from .children import Child, Died, workers
from .results import Checked
from .shares import Shares
from .subjects import probed
from .table import BACKENDS, TIMEOUT, Backend, chosen
from .trial import trial

log = logging.getLogger("structbench")

# Each job has a process for every backend, and xgrammar's holds torch.
_MOST_JOBS = 8
_GOLD_AT_ONCE, _SECONDS_TO_PROBE = 500, 120


class _Work(NamedTuple):
    config: str
    schema: str
    name: str
    gold: list[Json]


# A config and a schema, with a result for each backend.
_Outcome = tuple[tuple[str, str], list[Checked]]


def _schemas(row: Row) -> Iterator[tuple[str, str, str | None]]:
    """The name and text of each schema of a row, once for each right answer to it."""
    kind, schema, gold = TASK_TYPES[row["task_type"]], column_text(row, "schema"), column_text(row, "gold")
    answer = kind.gold.example(gold) if schema and gold and language_of(row) == "json" else None
    if schema and not kind.tools:
        yield row["id"], schema, answer
    elif schema:
        calls = json.loads(answer) if answer and answer.startswith("[") else []
        for tool in json.loads(schema):
            name, parameters = f"{row['id']}: {tool['name']}", to_json(tool.get("parameters") or {"type": "object"})
            yield name, parameters, None
            own = (call["arguments"] for call in calls if call["name"] == tool["name"])
            yield from ((name, parameters, to_json(arguments)) for arguments in own)


def _gather(store: sqlite3.Connection, rows: Iterable[tuple[str, Row]]) -> None:
    """Rows that share a schema are brought together on disk, so that it counts once."""
    store.execute("create table work (config, schema, name, gold)")
    bare = 0
    for config, row in rows:
        try:
            entries = [(config, schema, name, gold) for name, schema, gold in _schemas(row)]
        except (ValueError, LookupError, TypeError, BadTask) as error:
            raise InputError(f"the row {row['id']} cannot be read ({error!r}); build the dataset again") from None
        store.executemany("insert into work values (?, ?, ?, ?)", entries)
        bare += not entries
    if bare:
        log.info("Rows left out, since they have no schema: %s.", f"{bare:,}")


def _work(store: sqlite3.Connection) -> Iterator[_Work]:
    lines = store.execute("select config, schema, min(name), gold from work group by 1, 2, 4 order by 1, 2, 3, 4")
    for (config, schema), same in groupby(lines, lambda line: line[:2]):
        while part := list(islice(same, _GOLD_AT_ONCE)):
            yield _Work(config, schema, part[0][2], [json.loads(gold) for *_, gold in part if gold])


def _done(work: Iterable[_Work], names: list[str], jobs: int, seconds: float) -> Generator[_Outcome, None, None]:
    """In the order given, whatever the number of jobs."""
    mine = threading.local()

    def checked(one: _Work, started: Callable[[Backend | None], Child]) -> _Outcome:
        if not vars(mine):
            mine.prober, mine.children = started(None), {name: started(BACKENDS[name]) for name in names}
        try:
            (subject,) = mine.prober.run(_SECONDS_TO_PROBE, probed, one.name, one.schema, one.gold)
            results = [trial(mine.children[name], name, subject, seconds) for name in names]
        except Died as died:
            log.warning("%s is not tested, since no probes could be made (%s).", one.name, died)
            results = [Checked(name=one.name, backend=name, version=BACKENDS[name].version) for name in names]
        return (one.config, one.schema), results

    with workers(jobs) as (pool, started):
        waiting: deque[Future[_Outcome]] = deque()
        for one in work:
            waiting.append(pool.submit(checked, one, started))
            if len(waiting) > 50 * jobs:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def _rows(source: Dataset, configs: list[str], split: str | None, limit: int | None) -> Iterator[tuple[str, Row]]:
    for config in configs or ([ALL] if ALL in source.files else list(source.files)):
        usual = source.usual_split(config, split)
        rows = source.sample([config], usual, limit) if limit else source.rows(config, usual)
        yield from ((row["subset"] if config == ALL else config, row) for row in rows)


def check_dataset(
    dataset: Source | None = None,
    config: str | Sequence[str] | None = None,
    split: str | None = None,
    *,
    backends: str | Sequence[str] | None = None,
    limit: int | None = None,
    jobs: int | None = None,
    timeout: float = TIMEOUT,
    progress: bool = False,
    **options: Unpack[TaskOptions],
) -> list[Shares]:
    """For each config and backend, the shares of schemas that it refuses, leaks on, blocks on and breaks down on.

    Rows are chosen as by `open_dataset`, and their gold counts as probes. `jobs` schemas are checked at once.
    """
    check_range("limit", limit, 1)
    check_range("jobs", jobs, 1)
    check_range("timeout", timeout, 0.01, 1e6)
    names, configs = chosen(backends), list(dict.fromkeys(config_names(config)))
    if dataset is None and not configs:
        raise InputError("name a dataset or a config")
    source = Dataset(built_in(configs) if dataset is None else dataset, TaskInputs.among(options))
    table: dict[tuple[str, str], Shares] = {}
    with closing(sqlite3.connect("")) as store:
        _gather(store, _rows(source, configs, split, limit))
        source.problems.log_notices()
        (total,) = store.execute("select count(*) from (select distinct config, schema from work)").fetchone()
        with closing(_done(_work(store), names, jobs or min(os.cpu_count() or 1, _MOST_JOBS), timeout)) as done:
            schemas = groupby(done, lambda outcome: outcome[0])
            bar = tqdm(schemas, "Checking", total, leave=False, unit=" schemas", disable=None if progress else True)
            for (part, _), outcomes in bar:
                for name, results in zip(names, zip(*(found for _, found in outcomes), strict=True), strict=True):
                    empty = Shares(config=part, backend=name, version=results[0].version)
                    table.setdefault((part, name), empty).add(results)
    if not table:
        raise InputError(f"the chosen rows of {source.name} have no schema to check; choose another config")
    return sorted(table.values(), key=lambda shares: configs.index(shares.config) if shares.config in configs else 0)
