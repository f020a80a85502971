"""Write results as JSON Lines, CSV, xlsx or Parquet."""

import csv
import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..files import atomic
from ..files.records import Record
from ..files.spreadsheets import for_spreadsheet
from ..files.workbooks import write_workbook
from ..scoring.core.reply import Reply
from ..scoring.parse.responses import as_message
from .record import COLUMNS, JSON_COLUMNS, NUMBERS, TASK_COLUMNS, Result

if TYPE_CHECKING:
    import pyarrow

_ARROW_TYPES: dict[type | None, str] = {bool: "bool", int: "int64", float: "float64", None: "string"}
_NO_TASK = dict.fromkeys(TASK_COLUMNS)
_BATCH = 10_000
_encode = json.JSONEncoder(separators=(",", ":"), default=str, check_circular=False).encode


def _json_text(value: object) -> str:
    text = _encode(value)
    # Published rules and YAML let these through, and JSON has no place for them.
    return _encode(json.loads(text, parse_constant=str)) if "NaN" in text or "Infinity" in text else text


def _records(results: Iterable[Result], *, repeats_schemas: bool) -> Iterator[Record]:
    """Each row's task is given once. Text formats also leave out a schema that is the same as the row's before."""
    name = schema = None
    for result in results:
        record = vars(result) | {column: getattr(result, column) or None for column in JSON_COLUMNS}
        if result.tool_calls:
            record["tool_calls"] = as_message(Reply(calls=result.tool_calls))["tool_calls"]
        if result.id == name:
            record |= _NO_TASK
        elif result.schema == schema and not repeats_schemas:
            record["schema"] = None
        name, schema = result.id, result.schema
        yield record


def _cells(record: Record, metrics: Sequence[str]) -> list[object]:
    """A line of a table, which gives each named metric a column."""
    record.update((name, _json_text(record[name])) for name in JSON_COLUMNS if record[name])
    return [*map(record.get, COLUMNS), *map(record["metrics"].get, metrics)]


def arrow_schema(metrics: Iterable[str]) -> "pyarrow.Schema":
    import pyarrow

    types = {name: _ARROW_TYPES[NUMBERS.get(name)] for name in COLUMNS} | dict.fromkeys(metrics, "float64")
    return pyarrow.schema(types.items())


def arrow_tables(results: Iterable[Result], metrics: Sequence[str]) -> Iterator["pyarrow.Table"]:
    import pyarrow

    lines = (_cells(record, metrics) for record in _records(results, repeats_schemas=True))
    while columns := list(zip(*itertools.islice(lines, _BATCH), strict=True)):
        try:
            table = pyarrow.table(list(map(list, columns)), schema=arrow_schema(metrics))
        except UnicodeError:
            table = pyarrow.table([list(map(_valid, column)) for column in columns], schema=arrow_schema(metrics))
        yield table


def _valid(cell: object) -> object:
    """Parquet holds only valid UTF-8, so half of a surrogate pair is written as its escape."""
    return cell.encode("utf-8", "backslashreplace").decode() if isinstance(cell, str) else cell


def _write_parquet(path: Path, results: Iterable[Result], metrics: Sequence[str]) -> None:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetWriter(path, arrow_schema(metrics)) as writer:
        for table in arrow_tables(results, metrics):
            writer.write_table(table)


def _write_csv(path: Path, results: Iterable[Result], metrics: Sequence[str]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*COLUMNS, *metrics])
        for record in _records(results, repeats_schemas=False):
            writer.writerow(map(for_spreadsheet, _cells(record, metrics)))


def _write_json_lines(path: Path, results: Iterable[Result], metrics: Sequence[str]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(_json_text(record) + "\n" for record in _records(results, repeats_schemas=False))


def _write_workbook(path: Path, results: Iterable[Result], metrics: Sequence[str]) -> None:
    lines = (_cells(record, metrics) for record in _records(results, repeats_schemas=False))
    write_workbook(path, [*COLUMNS, *metrics], lines)


_WRITERS = {
    ".xlsx": _write_workbook,
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
    ".csv": _write_csv,
    ".parquet": _write_parquet,
}


def check_path(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"{path}: end the name in .jsonl, .csv, .xlsx or .parquet to choose the format")


def write_results(path: Path, results: Iterable[Result], metrics: Sequence[str]) -> None:
    check_path(path)
    with atomic.replacing(path) as temporary:
        _WRITERS[path.suffix.lower()](temporary, results, metrics)
