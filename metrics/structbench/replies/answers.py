"""Reads a model's answers where gold is given apart, or there is none. They may then be bare records, with no column of replies."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from ..data.columns import data_in
from ..data.gold import GoldSet, schema_view, table_of
from ..data.joining import id_text
from ..data.listings import Item, Listing, folder_files, is_field, read_listing, usual_ids
from ..data.literals import parsed
from ..errors import InputError
from ..files.records import Readable, Record, folded
from ..files.text import read_text
from ..scoring.core.limits import Limit
from ..scoring.core.objects import json_text
from ..scoring.core.result import Failure
from ..scoring.core.values import is_empty
from ..scoring.parse.extract import find_json_strict
from ..scoring.parse.messages import has_usage
from .columns import ColumnChoice
from .native import NativeReader, Reading, samples
from .prediction import Bare, NoReplies, Prediction
from .readers import first_record, is_harness, of_model, read_predictions

_ABOUT = ("model", "error", "finishreason", "usage", "sample")


def object_in(text: str) -> Record:
    """The object that a reply gives, or an empty one."""
    with suppress(Failure, Limit):
        return found if isinstance(found := find_json_strict(text).value, dict) else {}
    return {}


class Answers:
    def __init__(self, choice: ColumnChoice) -> None:
        self.given, self._choice = choice.given, choice

    @cached_property
    def gold(self) -> GoldSet:
        return GoldSet(self.given)

    @property
    def fields(self) -> frozenset[str]:
        return frozenset(schema_view(self.given.schema).keys if self.given.no_gold else self.gold.fields)

    @property
    def choice(self) -> ColumnChoice:
        return replace(self._choice, fields=self.fields)

    def is_folder(self, path: Path) -> bool:
        """Whether it holds an answer in each NAME.json or NAME.txt, and not files of many replies."""
        files = list(folder_files(path, gold=False).values())
        if not files or any(path.rglob("samples_*.jsonl" if files[0].suffix.lower() == ".json" else "*.jsonl")):
            return False
        first = parsed(read_text(files[0]), python=False)
        has_lists = "array" in schema_view(self.given.schema).types if self.given.no_gold else self.gold.has_lists
        return has_lists or not (isinstance(first, list) and first and isinstance(first[0], dict))

    def are_bare(self, path: Readable) -> bool:
        """For answers without gold: whether the file holds the schema's fields, and no column of replies."""
        if isinstance(path, Path) and path.is_dir():
            return True
        if is_harness(first := first_record(path, self.choice.is_header)) or self.choice.has_replies(list(first)):
            return False
        columns = read_listing(path, self.fields, gold=False).columns
        return not columns or any(is_field(name, self.fields) for name in columns if name not in usual_ids([name]))

    def _names(self, said: Prediction) -> Iterable[str]:
        """Those at the top of an answer. Text that holds an object is a reply, unless a table spells a field so."""
        if said.bare is None:
            return object_in(said.reply.text)
        cells = {name: cell for name, cell in said.bare.record.items() if name not in usual_ids([name])}
        if said.bare.table and len(cells) > 1:
            return cells
        return {key for name, cell in cells.items() for key in (isinstance(cell, str) and object_in(cell)) or [name]}

    def settle(self, predictions: Iterable[Prediction]) -> None:
        """Lets the first answers say whether a column of gold such as `output` is a field."""
        if not self.given.no_gold and self.gold.is_open:
            answers: list[Iterable[str]] = []
            with suppress(NoReplies):
                answers = list(filter(None, map(self._names, islice(predictions, 200))))
            counts = Counter(name for names in answers for name in names)
            self.gold.settle([name for name, count in counts.items() if 2 * count > len(answers)])

    def read(self, files: Sequence[Readable]) -> Iterator[Prediction]:
        """Each has the `columns` that may join it to its gold, or else an id that must."""
        self.settle(self._of_file(files[0]))
        return of_model((found for path in files for found in self._of_file(path)), self.choice.model)

    def _has_replies(self, listing: Listing) -> bool:
        """One record with an answer's fields and no reply shows that a column such as `output` is a model's invention."""
        choice, columns = self.choice, listing.columns
        ids = {*usual_ids(columns), self.given.id_column}
        fields = {name for name in columns if is_field(name, self.fields) and name not in ids}
        if choice.has_replies(columns):
            shapes = {tuple(item.record) for item in listing.items}
            return all(
                choice.has_replies(list(shape)) or fields.isdisjoint(shape) or "error" in shape for shape in shapes
            )
        for name, cell in listing.items[0].record.items() if not fields else ():
            if isinstance(data := data_in(cell), dict) and not self.fields.isdisjoint(data):
                raise NoReplies(
                    f"{listing.name} has none of gold's fields as a column; "
                    f"if {name!r} holds the answers, pass --prediction-column {name}"
                )
        return False

    def _of_file(self, path: Readable) -> Iterator[Prediction]:
        choice = self.choice
        if isinstance(path, Path) and path.suffix == ".eval":
            yield from read_predictions([path], choice)
            return
        listing = read_listing(path, self.fields, gold=False)
        if not listing.items:
            raise NoReplies(f"{path} holds no answers; give records, a table or a folder of NAME.json files")
        if not listing.is_named and (is_harness(listing.items[0].record) or self._has_replies(listing)):
            yield from read_predictions([path], choice)
            return
        reader = _BareReader(Reading(path, choice), listing)
        for number, item in enumerate(listing.items):
            try:
                yield from reader.read(item, number)
            except ValueError as error:
                raise InputError(f"{item.place}: {error}") from None


class _BareReader:
    def __init__(self, reading: Reading, listing: Listing) -> None:
        self._reading, self._listing, self._table = reading, listing, table_of(listing)
        columns, choice = listing.columns, reading.choice
        self._ids = [name for name in (choice.given.id_column, *usual_ids(columns)) if name in columns]
        self._fields = {name for name in columns if is_field(name, choice.fields or ()) and name not in self._ids}
        # What every record says about its request, and gold has no field for, is no part of an answer.
        self._about = [
            name
            for name in columns
            if name not in self._fields and (folded(name) in _ABOUT or has_usage([name.lower()]))
            if folded(name) == "error" or all(name in item.record for item in listing.items)
        ]
        plain = Reading(reading.source, ColumnChoice(prediction="prediction", fields=frozenset()))
        self._read_about = NativeReader(plain, ["prediction", *self._about])

    def _responses(self, record: Record) -> list[Prediction]:
        """The replies in a record that has none of an answer's fields, such as a provider's whole response."""
        if not record or self._listing.is_table or not self._fields.isdisjoint(record):
            return []
        if self._reading.choice.has_replies(list(record)) and not record.keys() & {"role", "choices", "usage"}:
            return list(NativeReader(self._reading, list(record))(record))
        return [Prediction("", reply) for reply in samples(record) if not reply.parsed and not reply.error]

    def read(self, item: Item, number: int) -> Iterator[Prediction]:
        record = item.record
        answer = {name: cell for name, cell in record.items() if name not in self._about}
        if not (found := self._responses(record)):
            about = {name: record.get(name) for name in self._about}
            has_values = not all(is_empty(cell) for name, cell in answer.items() if name not in self._ids)
            (said,) = self._read_about({"prediction": "?" if has_values or not record else None, **about})
            if isinstance(item.value, str | None) or (item.text and answer == record):
                reply = said.reply._replace(text=item.text or item.value or "")
            else:
                reply = said.reply._replace(text=json_text(answer if record else item.value), parsed=True)
            bare = Bare(answer, self._table, self._listing.is_padded) if record else None
            found = [Prediction("", said.reply if reply.error else reply, said.model, bare=bare)]
        name = item.name or next((id_text(record[one]) for one in self._ids if one in record), "") or f"#{number}"
        return (one._replace(id=name, place=item.place, columns=None if item.name else record) for one in found)
