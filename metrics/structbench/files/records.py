"""Records from JSON Lines, a JSON array, CSV, xlsx, Parquet, Arrow or memory. The content decides, not the file's name."""

import io
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import InputError
from .class_labels import with_labels
from .delimited import delimited_records
from .inspect_archives import archive_records
from .json_values import json_values
from .memory import Held
from .text import open_bytes, open_text
from .workbooks import is_workbook, workbook_records

Record = dict[str, Any]
Readable = Path | Held
# Our name for each column, and the names that it may have in a file, best first.
Synonyms = Mapping[str, Sequence[str]]
# Says whether these are the column names that a caller expects.
IsHeader = Callable[[list[str]], bool]

_BATCH = 512
_COLUMNAR = (b"PAR1", b"\xff\xff\xff\xff")
_JSON_START = re.compile(r'\s*(?:\{|\[\s*(?:[\[\]{"\d]|$))')


@lru_cache(maxsize=4096)
def folded(name: str | None) -> str:
    """A column's name less its case, spaces and punctuation. Accents and vowel signs stay."""
    letters = unicodedata.normalize("NFC", str(name))
    return "".join(letter for letter in letters if unicodedata.category(letter)[0] in "LMN").casefold()


def match_columns(names: Iterable[str], synonyms: Synonyms) -> dict[str, str]:
    """Which of a file's columns is each of ours. An exact name beats one that differs in case."""
    names = list(names)
    by_fold = {folded(name): name for name in reversed(names)}
    found = {}
    for ours, options in synonyms.items():
        matches = (option if option in names else by_fold.get(folded(option)) for option in options)
        if theirs := next(filter(None, matches), None):
            found[ours] = theirs
    return found


def is_columnar(path: Readable) -> bool:
    """Whether it is Arrow's, which gives each row of a struct column the other rows' keys as nulls."""
    if isinstance(path, Held):
        return path.is_padded
    with open_bytes(path) as data:
        return data.read(4) in _COLUMNAR


def _is_json(path: Path, opening: str) -> bool:
    return bool(_JSON_START.match(opening)) or not {".json", ".jsonl", ".ndjson"}.isdisjoint(path.suffixes[-2:])


def is_table(path: Readable) -> bool:
    """Whether its records are rows of cells, and not JSON or a list of objects."""
    if isinstance(path, Held):
        return path.is_table
    if path.suffix == ".eval" or is_columnar(path) or is_workbook(path):
        return path.suffix != ".eval"
    with open_text(path) as text:
        return not _is_json(path, text.read(4096))


def _batch_size(size: int, rows: int) -> int:
    """How many such rows take about a megabyte, since they may hold pictures."""
    return max(1, min(_BATCH, 1_000_000 * rows // (size + 1)))


def _columnar(path: Path, data: io.BufferedIOBase, is_parquet: bool) -> Iterator[tuple[str, Record]]:
    import pyarrow.parquet

    try:
        if is_parquet:
            file = pyarrow.parquet.ParquetFile(data, buffer_size=1 << 20, pre_buffer=False)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            size = min((_batch_size(group.total_byte_size, group.num_rows) for group in groups), default=_BATCH)
            batches = file.iter_batches(size, use_threads=False)
        else:
            mapped = pyarrow.memory_map(str(path)) if isinstance(data, io.BufferedReader) else data
            tables = (pyarrow.Table.from_batches([batch]) for batch in pyarrow.ipc.open_stream(mapped))
            batches = (part for one in tables for part in one.to_batches(_batch_size(one.nbytes, one.num_rows)))
        records = (record for batch in batches for record in with_labels(batch.to_pylist(), batch.schema.metadata))
        for number, record in enumerate(records, 1):
            yield f"row {number}", record
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path}: the table is damaged or cut off ({error}); write it again") from None


def _unwrapped(value: object, is_header: IsHeader) -> list[object]:
    """The records in an object such as {"data": [...]}, or else the value itself."""
    if isinstance(value, dict) and not is_header(list(value)) and not value.keys() >= {"eval", "samples"}:
        for inner in value.values():
            if isinstance(inner, list) and inner and isinstance(inner[0], dict) and is_header(list(inner[0])):
                return inner
    return [value]


def _row_labels(whole: Record) -> tuple[str, ...] | int | None:
    """The keys, or the length, that all of an object's members share."""
    if not all(isinstance(cells, dict | list) for cells in whole.values()):
        return None
    labels = {tuple(map(str, cells)) if isinstance(cells, dict) else len(cells) for cells in whole.values()}
    return labels.pop() if len(labels) == 1 else None


def table_rows(whole: Record) -> list[Record]:
    """The rows of an object that is a table as pandas writes one by default: {column: {row number: cell}}."""
    if isinstance(rows := _row_labels(whole), tuple) and all(map(str.isdigit, rows)):
        return [dict(zip(whole, cells, strict=True)) for cells in zip(*map(dict.values, whole.values()), strict=True)]
    return []


def _only_object(path: Path, whole: object, is_header: IsHeader) -> list[Record]:
    """The rows of a file's only object, if that is a table."""
    if not isinstance(whole, dict):
        return []
    rows, labels = table_rows(whole), _row_labels(whole)
    has_columns = is_header(list(whole)) or (isinstance(labels, tuple) and is_header(list(labels)))
    if not rows and labels and has_columns and ".jsonl" not in path.suffixes:
        raise InputError(
            f"{path} seems to hold a whole table as one object; in pandas, save it with "
            'reset_index().to_json(orient="records"). If it is one record, end its name in .jsonl'
        )
    return rows


def _record(path: Readable, place: str, value: object) -> tuple[str, Record]:
    if not isinstance(value, dict):
        raise InputError(f"{path}, {place}: expected a JSON object for each record, not {str(value)[:40]!r}")
    return place, value


def _with_index(records: Iterable[tuple[str, Record]]) -> Iterator[tuple[str, Record]]:
    """pandas writes its index as a first column without a name. One of text holds ids."""
    is_id = None
    for place, record in records:
        index = record.pop("", "")
        if is_id is None:
            is_id = bool(index.strip()) and not index.strip().isdigit() and "id" not in map(folded, record)
        yield place, {"id": index, **record} if is_id else record


def read_records(path: Readable, is_header: IsHeader) -> Iterator[tuple[str, Record]]:
    """Each record with its place."""
    if isinstance(path, Held):
        yield from (_record(path, f"row {number}", value) for number, value in enumerate(path.values, 1))
        return
    if path.suffix == ".eval" or is_workbook(path):
        yield from archive_records(path) if path.suffix == ".eval" else _with_index(workbook_records(path, is_header))
        return
    with open_bytes(path) as data:
        magic = data.read(4)
        if magic in _COLUMNAR:
            data.seek(0)
            source = data if isinstance(data, io.BufferedReader) else io.BytesIO(data.read())
            yield from _columnar(path, source, magic == b"PAR1")
            return
    with open_text(path) as text:
        opening = text.read(4096)
        text.seek(0)
        if not _is_json(path, opening):
            yield from _with_index(delimited_records(path, text, is_header))
            return
        values = json_values(path, text)
        first = list(itertools.islice(values, 2))
        if (
            len(first) == 1
            and opening.lstrip().startswith("{")
            and (rows := _only_object(path, first[0][1], is_header))
        ):
            first = [(f"row {number}", row) for number, row in enumerate(rows, 1)]
        for number, (place, value) in enumerate(itertools.chain(first, values)):
            for record in _unwrapped(value, is_header) if number == 0 else (value,):
                yield _record(path, place, record)


def column_names(path: Readable, is_header: IsHeader) -> list[str]:
    """Those of all the records, since a JSON record may leave some out."""
    records = itertools.islice(read_records(path, is_header), 1 if is_columnar(path) else None)
    return list(dict.fromkeys(name for _, record in records for name in record))
