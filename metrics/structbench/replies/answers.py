"""Reads a model's answers where gold is given apart. They may then be bare records, with no column of replies."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ..data.columns import data_in
from ..data.gold import GoldSet, table_of
from ..data.joining import id_text
from ..data.listings import Item, Listing, folder_files, is_field, read_listing, usual_ids
from ..data.literals import parsed
from ..errors import InputError
from ..files.records import Readable, Record, folded
from ..files.text import read_text
from ..scoring.core.objects import json_text
from ..scoring.core.values import is_empty
from ..scoring.parse.messages import has_usage
from .columns import ColumnChoice
from .native import NativeReader, Reading, samples
from .prediction import Bare, NoReplies, Prediction
from .readers import is_harness, of_model, read_predictions

_ABOUT = ("model", "error", "finishreason", "usage", "sample")


class Answers:
    def __init__(self, choice: ColumnChoice) -> None:
        self.given, self._choice = choice.given, choice

    @cached_property
    def gold(self) -> GoldSet:
        return GoldSet(self.given)

    @cached_property
    def choice(self) -> ColumnChoice:
        return replace(self._choice, fields=frozenset(self.gold.fields))

    def is_folder(self, path: Path) -> bool:
        """Whether it holds an answer in each NAME.json, and not files of many replies."""
        files = list(folder_files(path, gold=False).values())
        if not files or any(path.rglob("samples_*.jsonl")):
            return False
        first = parsed(read_text(files[0]), python=False)
        return self.gold.has_lists or not (isinstance(first, list) and first and isinstance(first[0], dict))

    def read(self, files: Iterable[Readable]) -> Iterator[Prediction]:
        """Each has the `columns` that may join it to its gold, or else an id that must."""
        return of_model((found for path in files for found in self._of_file(path)), self.choice.model)

    def _has_replies(self, listing: Listing) -> bool:
        """One record with an answer's fields and no reply shows that a column such as `output` is a model's invention."""
        choice, columns = self.choice, listing.columns
        ids = {*usual_ids(columns), self.given.id_column}
        fields = {name for name in columns if is_field(name, self.gold.fields) and name not in ids}
        if choice.has_replies(columns):
            shapes = {tuple(item.record) for item in listing.items}
            return all(
                choice.has_replies(list(shape)) or fields.isdisjoint(shape) or "error" in shape for shape in shapes
            )
        for name, cell in listing.items[0].record.items() if not fields else ():
            if isinstance(data := data_in(cell), dict) and not self.gold.fields.isdisjoint(data):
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
        listing = read_listing(path, self.gold.fields, gold=False)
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
        name = item.name or next((id_text(record[one]) for one in self._ids if one in record), f"#{number}")
        return (one._replace(id=name, place=item.place, columns=None if item.name else record) for one in found)
