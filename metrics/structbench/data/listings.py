"""Reads answers that stand apart from their tasks, be they gold or a model's: from a file, a folder or memory."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ..files.json_values import json_values
from ..files.memory import Held, held, refuse_splits
from ..files.records import Record, folded, is_columnar, is_table, read_records, table_rows
from ..files.text import open_text, read_text
from ..files.workbooks import is_workbook
from ..scoring.core.objects import plain_object
from ..scoring.core.values import ABSENT
from .literals import parsed

# The usual names of a column that says which task a record is about, best first.
ID_NAMES = """id row_id task_id custom_id example_id item_id question_id prompt_id unique_id record_id uid identifier
sample_id doc_id document_id uuid file filename file_path path source_file""".split()
_FOLDED_IDS = [folded(name) for name in ID_NAMES]
# What may follow the id in the name of each of a folder's files, as in a.pred.json, a/result.json or a_gt.json.
ENDING = re.compile(r"(?i)(?:[./][^\W\d]+|[_-](?:pred|prediction|output|result|response|gold|gt|labels?|expected))$")
_WRAPPERS = {"data", "records", "rows", "results", "gold", "answers", "outputs", "predictions", "examples", "labels"}
_NOT_ANSWERS = re.compile(r"(?:.*[._-])?schema\.json|[._].*|(?:readme|licen[cs]e)\.txt", re.IGNORECASE)


class Item(NamedTuple):
    place: str
    # Most often a record.
    value: Any
    # Its file's stem, or its key in an object.
    name: str | None = None
    # The text of its file, if it has one to itself.
    text: str = ""

    @property
    def record(self) -> Record:
        return self.value if isinstance(self.value, dict) else {}


@dataclass(kw_only=True)
class Listing:
    name: str
    items: list[Item] = field(default_factory=list)
    # Whether each record is a row of cells, and whether Arrow has padded the objects in them.
    is_table: bool = False
    is_padded: bool = False
    # Spreadsheets put semicolons between cells where the comma is the decimal mark.
    has_semicolons: bool = False
    # A DataFrame's row labels.
    index: tuple[object, ...] = ()

    @property
    def is_named(self) -> bool:
        return bool(self.items) and self.items[0].name is not None

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for item in self.items for name in item.record))


def usual_ids(names: Collection[str]) -> list[str]:
    found = (name for name in names if folded(name) in _FOLDED_IDS)
    return sorted(found, key=lambda name: _FOLDED_IDS.index(folded(name)))


def ends_in_id(name: str) -> bool:
    """As `ticket_id`, `Ticket ID` and `ticketId` do, and `paid` does not."""
    return bool(re.search(r"(?:[\s_-](?i:id)|[a-z\d]I[dD])\s*$", name))


def is_field(column: str, fields: Collection[str]) -> bool:
    """Whether a column holds one of these fields, or a part of one."""
    return not {folded(column), folded(re.split(r"[.\[]", column)[0])}.isdisjoint(map(folded, fields))


def folder_files(folder: Path, *, gold: bool) -> dict[str, Path]:
    """By name. Where some are called NAME.gold.json, those are the gold, and the others may be answers."""
    every = sorted(path for path in folder.rglob("*.*") if path.is_file() and not _NOT_ANSWERS.fullmatch(path.name))
    stems = {path: path.relative_to(folder).with_suffix("").as_posix() for path in every}
    names, texts = (
        {path: name for path, name in stems.items() if path.suffix.lower() == suffix and "/." not in f"/{name}"}
        for suffix in (".json", ".txt")
    )
    # Texts beside gold, or beside answers of the same names, are the documents.
    answered = {ENDING.sub("", name) for name in names.values() if not name.lower().endswith(".gold")}
    if not (gold and names) and answered.isdisjoint(ENDING.sub("", name) for name in texts.values()):
        names |= texts
    marked = {name[:-5]: path for path, name in names.items() if name.lower().endswith(".gold")}
    others = {name: path for path, name in names.items() if not name.lower().endswith(".gold")}
    return (marked if gold else others) or others or marked


def _is_header(names: list[str], fields: Collection[str]) -> bool:
    given = [name.strip() for name in names if name.strip()]
    known = sum(is_field(name, fields) for name in given)
    is_full = not fields and all(name.strip() for name in names[1:]) and not "".join(given[:1]).endswith(":")
    return len(set(given)) > 1 and (bool(usual_ids(given)) or known > 1 or known * 2 > len(given) or is_full)


def _members(whole: Mapping[Any, Any], name: str, fields: Collection[str]) -> Listing:
    """An object that stands alone is one record, a table by its columns, a wrapper of records, or answers by id."""
    lists = [key for key, value in whole.items() if isinstance(value, list) and key not in fields]
    rows: list[Any] = table_rows(dict(whole))
    if wrapped := [key for key in lists if key in _WRAPPERS]:
        rows = whole[wrapped[0]]
    elif usual_ids(lists) and len({len(value) if isinstance(value, list) else -1 for value in whole.values()}) == 1:
        rows = [dict(zip(whole, cells, strict=True)) for cells in zip(*whole.values(), strict=True)]
    if rows:
        return Listing(name=name, items=[Item(f"{name}, record {n}", row) for n, row in enumerate(rows, 1)])
    values = {str(key): plain_object(value) for key, value in whole.items()}
    are_answers = (
        isinstance(value, dict | list) or str(value).lstrip().startswith(("{", "[", "`")) for value in values.values()
    )
    if any(key in fields for key in values) or not (fields or all(are_answers)):
        return Listing(name=name, items=[Item(name, values)])
    return Listing(name=name, items=[Item(f"{name}, key {key}", value, key) for key, value in values.items()])


def _json_listing(path: Path, fields: Collection[str]) -> Listing:
    with open_text(path) as text:
        values = list(json_values(path, text, opens_arrays=False))
    if len(values) == 1 and isinstance(whole := values[0][1], list):
        values = [(f"record {number}", value) for number, value in enumerate(whole, 1)]
    elif len(values) == 1 and isinstance(whole, dict) and {".jsonl", ".ndjson"}.isdisjoint(path.suffixes):
        return _members(whole, str(path), fields)
    return Listing(name=str(path), items=[Item(f"{path}, {place}", value) for place, value in values])


def _is_schema(record: Record) -> bool:
    return "$schema" in record or (record.get("type") == "object" and isinstance(record.get("properties"), dict))


def _in_folder(folder: Path, gold: bool) -> Iterator[Item]:
    for name, path in folder_files(folder, gold=gold).items():
        # What is not JSON stays text: a model's reply is scored as it is, and gold is refused.
        text = read_text(path)
        value = parsed(text, python=gold)
        yield Item(str(path), text if value is ABSENT else value, name, text)


def read_listing(source: object, fields: Collection[str], *, gold: bool) -> Listing:
    """`fields` are the names that an answer is known to have at its top."""
    if isinstance(source, Mapping):
        refuse_splits(source)
        return _members(source, "the given gold", fields)
    readable = Path(source).expanduser() if isinstance(source, str | os.PathLike) else held(source, "the given gold")
    listing = Listing(name=str(readable), index=readable.index if isinstance(readable, Held) else ())
    if isinstance(readable, Path) and readable.is_dir():
        items = list(_in_folder(readable, gold))
        listing.items = [item for item in items if not _is_schema(item.record)] or items
    elif is_table(readable):
        records = read_records(readable, lambda names: _is_header(names, fields))
        listing.items = [Item(f"{readable}, {place}", _less_index(record)) for place, record in records]
        listing.is_table, listing.is_padded = True, is_columnar(readable)
        if isinstance(readable, Path) and listing.items and not (listing.is_padded or is_workbook(readable)):
            with open_text(readable) as text:
                listing.has_semicolons = any(
                    re.search(rf";\W*{re.escape(listing.columns[-1])}", line) for line in islice(text, 30)
                )
    elif isinstance(readable, Held):
        listing.items = [Item(f"{readable}, row {n}", value) for n, value in enumerate(readable.values, 1)]
    else:
        listing = _json_listing(readable, fields)
    return listing


def _less_index(record: Record) -> Record:
    """pandas leaves its row numbers behind under these names."""
    return {name: cell for name, cell in record.items() if name not in ("Unnamed: 0", "__index_level_0__")}
