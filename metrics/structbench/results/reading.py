"""Read stored results, of this release or an earlier one."""

import json
import pickle
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.records import Readable, Record, folded, read_records
from ..files.spreadsheets import from_spreadsheet
from ..scoring.core.findings import Finding
from ..scoring.core.version import RULE_SETS
from ..scoring.parse.messages import read_call
from ..scoring.schema.hashes import hashes_of
from ..scoring.tasks.table import TASK_TYPES
from .record import COLUMNS, NUMBERS, TASK_COLUMNS, Result

# What format 1 of the Ray engine wrote for a reply that had no row.
UNKNOWN_ID = "unknown_id"

_NEEDED = {"id", "signature", "rules", "value", "reason", "task_type"}
_OURS = frozenset(COLUMNS)
_BY_FOLD = {folded(name): name for name in COLUMNS}
# For each column that holds JSON, how its field is made from the parsed value.
_FROM_JSON: dict[str, Callable[[Any], object]] = {
    "tool_calls": lambda calls: tuple(map(read_call, calls)),
    "findings": lambda findings: tuple(Finding(tuple(path), *rest) for path, *rest in findings),
    "fields": lambda fields: {name: (int(a), int(b), int(c), int(d)) for name, (a, b, c, d) in fields.items()},
    "gold_faults": lambda causes: tuple(map(str, causes)),
    "by_turn": lambda values: tuple(_number("by_turn", value, 1) for value in values),
}


def is_results(names: Iterable[str]) -> bool:
    return _NEEDED.issubset(_BY_FOLD.get(folded(name)) for name in names)


def _number(name: str, cell: object, high: float) -> float | None:
    if cell is None or cell == "" or cell != cell:
        return None
    # In these columns, a comma can only be a spreadsheet's decimal mark.
    given = {"true": 1, "false": 0}.get(cell.lower(), cell.replace(",", ".")) if isinstance(cell, str) else cell
    try:
        if isinstance(given, str | int | float) and 0 <= (number := float(given)) <= high:
            return number
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"the {name} {cell!r} is not a number from 0{' to 1' if high == 1 else ' up'}")


def _metrics(record: Record) -> dict[str, float]:
    named, metrics = record.get("metrics"), {}
    for name, cell in (record if named is None else json.loads(named) if isinstance(named, str) else named).items():
        try:
            if cell is not None and name not in _OURS and (number := _number(name, cell, 1)) is not None:
                metrics[name] = number
        except ValueError:
            # Beside our columns, a table may have some that its user added.
            if named is not None:
                raise
    return metrics


def _result(record: Record, from_csv: bool) -> Result:
    if not _NEEDED.issubset(record):
        record = {_BY_FOLD.get(folded(name), name.lower()): cell for name, cell in record.items()}
    if lacking := _NEEDED.difference(record):
        raise ValueError(f"it has no {min(lacking)}")
    fields: Record = {"prediction": record.get("prediction"), "task_type": ""}
    for name in COLUMNS:
        if (cell := record.get(name)) is None or cell == "" or cell != cell:
            continue
        if name in NUMBERS:
            fields[name] = NUMBERS[name](_number(name, cell, 1 if name == "value" else 1e18))
        elif name in _FROM_JSON:
            fields[name] = _FROM_JSON[name](json.loads(cell) if isinstance(cell, str) else cell)
        else:
            fields[name] = from_spreadsheet(str(cell)) if from_csv else str(cell)
    if absent := [name for name in ("id", "rules", "signature", "reason") if name not in fields]:
        raise ValueError(f"its {absent[0]} is empty")
    if fields["task_type"] not in TASK_TYPES and fields["reason"] != UNKNOWN_ID:
        raise ValueError(f"the task_type is {record['task_type']!r}")
    if fields["rules"] not in RULE_SETS:
        raise ValueError(f"the rules are {fields['rules']!r}")
    return Result(**{"subset": fields["task_type"], **fields}, metrics=_metrics(record))


def read_results(path: Readable) -> Iterator[Result]:
    """Of any format that a release has written, in the file's order. Only a row's first line holds its task."""
    exact, schema = (".jsonl", ".ndjson", ".parquet", ".xlsx"), None
    from_csv = isinstance(path, Path) and path.suffix.lower() not in exact
    for place, record in read_records(path, is_results):
        try:
            result = _result(record, from_csv)
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(f"{path}, {place}: {error}; write it again with `structbench score --out`") from None
        if result.meta is not None:
            if result.schema is None and result.row_hash not in hashes_of(result.row):
                result.schema = schema
            schema = result.schema
            if result.row_hash not in hashes_of(result.row):
                # The file was sorted or edited, so this is not the task that the reply was scored against.
                result.schema = result.gold = None
        yield result


# Rows in the order in which they first occur, and within a row the lines of each reply together.
_BY_ROW = """
SELECT rowid, row_number() OVER (PARTITION BY id, rules ORDER BY rowid) - 1 AS sample,
    min(CASE WHEN has_task THEN rowid END) OVER (PARTITION BY id)
FROM results ORDER BY min(rowid) OVER (PARTITION BY id), sample, rules
"""


def by_row(results: Iterable[Result]) -> Iterator[Result]:
    """Stored results brought together by row, each with its task. Samples are numbered anew, since each shard has its own."""

    def fetch(number: int) -> Result:
        found: Result = pickle.loads(db.execute("SELECT result FROM results WHERE rowid = ?", (number,)).fetchone()[0])
        return found

    with closing(sqlite3.connect("")) as db:
        db.executescript("PRAGMA journal_mode = OFF; CREATE TABLE results (id, rules, has_task, result);")
        packed = ((ascii(one.id), ascii(one.rules), one.meta is not None, pickle.dumps(one)) for one in results)
        db.executemany("INSERT INTO results VALUES (?, ?, ?, ?)", packed)
        holder = lru_cache(maxsize=1)(fetch)
        for number, sample, with_task in db.execute(_BY_ROW):
            result = fetch(number)
            result.sample, task = sample, holder(with_task) if with_task else result
            differ = result.row_hash and task.row_hash and result.row_hash != task.row_hash
            if differ and result.row_hash not in hashes_of(task.row) and task.row_hash not in hashes_of(result.row):
                raise InputError(
                    f"these results hold different tasks under the id {result.id!r}; "
                    "give each task its own id, and score the replies again"
                )
            for column in TASK_COLUMNS if with_task else ():
                setattr(result, column, getattr(task, column))
            yield result
