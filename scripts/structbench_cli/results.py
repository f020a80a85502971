"""Write per-row results as JSON Lines, CSV or Parquet: one record for each reply under each rule set."""

import csv
import itertools
import json
import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from structbench import atomic
from structbench_builders.errors import InputError

FIELDS = (
    "id",
    "sample",
    "subset",
    "task_type",
    "rules",
    "signature",
    "value",
    "reason",
    "detail",
    "finish_reason",
    "prediction",
)
_SUFFIXES = (".jsonl", ".ndjson", ".csv", ".parquet")
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")

Record = dict[str, Any]


def for_spreadsheet(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def from_spreadsheet(cell: Any) -> Any:
    return cell[1:] if isinstance(cell, str) and cell.startswith("'") and _FORMULA.match(cell) else cell


def storable(value: Any) -> Any:
    """Parquet holds only valid UTF-8, so half of a surrogate pair is written as its escape."""
    return (
        value.encode("utf-8", "backslashreplace").decode() if isinstance(value, str) and not value.isascii() else value
    )


def check_path(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path}: end the name in .jsonl, .csv or .parquet to choose the format")


def _write_csv(path: Path, columns: list[str], records: Iterator[Record]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([for_spreadsheet(record.get(column)) for column in columns] for record in records)


def _write_parquet(path: Path, columns: list[str], records: Iterator[Record]) -> None:
    types = dict.fromkeys(FIELDS, "string") | {"sample": "int64", "value": "float64"}
    schema = pyarrow.schema([(column, types.get(column, "float64")) for column in columns])
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        while batch := list(itertools.islice(records, 10_000)):
            writer.write_table(
                pyarrow.table({c: [storable(record.get(c)) for record in batch] for c in columns}, schema)
            )


def write_results(path: Path, records: Iterable[Record]) -> None:
    """JSON Lines keeps the named metrics in one object. The tables give each a column."""
    with atomic.replacing(path) as temporary:
        if path.suffix.lower() not in (".csv", ".parquet"):
            with temporary.open("w", encoding="utf-8") as file:
                file.writelines(json.dumps(record) + "\n" for record in records)
            return
        # The columns are known only once every record has been seen.
        with tempfile.TemporaryFile() as spool:
            columns, count = dict.fromkeys(FIELDS), 0
            for record in records:
                metrics = record.pop("metrics")
                columns.update(metrics)
                pickle.dump(record | metrics, spool)
                count += 1
            spool.seek(0)
            write = _write_csv if path.suffix.lower() == ".csv" else _write_parquet
            write(temporary, list(columns), (pickle.load(spool) for _ in range(count)))
