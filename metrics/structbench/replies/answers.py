"""Reads a model's answers where gold is given apart. They may then be bare records, with no column of replies."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ..data.cells import Table
from ..data.gold import GoldSet
from ..data.joining import id_text
from ..data.listings import Item, Listing, folder_files, is_field, read_listing, usual_ids
from ..data.literals import parsed
from ..errors import InputError
from ..files.records import Readable, Record, folded
from ..files.text import read_text
from ..scoring.core.objects import json_text
from ..scoring.core.reply import Reply
from ..scoring.core.values import is_empty
from ..scoring.parse.messages import has_usage
from .columns import ColumnChoice
from .native import BESIDE, NativeReader, Reading, samples
from .prediction import Bare, NoReplies, Prediction
from .readers import is_harness, of_model, read_predictions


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

    def _of_file(self, path: Readable) -> Iterator[Prediction]:
        choice = self.choice
        if isinstance(path, Path) and path.suffix == ".eval":
            yield from read_predictions([path], choice)
            return
        listing = read_listing(path, self.gold.fields, gold=False)
        if not listing.items:
            raise NoReplies(f"{path} holds no answers; give records, a table or a folder of NAME.json files")
        columns = listing.columns
        if not listing.is_named and (is_harness(listing.items[0].record) or choice.has_replies(columns)):
            yield from read_predictions([path], choice)
            return
        table = Table(
            is_text=all(isinstance(cell, str | None) for item in listing.items for cell in item.record.values())
        )
        table.learn(item.record for item in listing.items if listing.is_table)
        # What every record says about its request, and gold has no field for, is no part of an answer.
        others = [name for name in columns if not is_field(name, self.gold.fields)]
        about = [name for name in others if folded(name) in (*BESIDE, "usage", "sample") or has_usage([name.lower()])]
        about = [name for name in about if folded(name) not in ("reasoning", "toolcalls", "constraint")]
        about = [name for name in about if folded(name) == "error" or all(name in one.record for one in listing.items)]
        reading = Reading(path, choice)
        for number, item in enumerate(listing.items):
            try:
                yield from self._bare(reading, item, listing, table, about, number)
            except ValueError as error:
                raise InputError(f"{item.place}: {error}") from None

    def _bare(
        self, reading: Reading, item: Item, listing: Listing, table: Table, about: list[str], number: int
    ) -> Iterator[Prediction]:
        record = item.record
        ids = [*usual_ids(record), self.given.id_column]
        name = item.name or next((id_text(record[one]) for one in ids[::-1] if one in record), f"#{number}")
        said = Prediction(name, place=item.place, columns=None if item.name else record)
        if record and not any(is_field(key, self.gold.fields) for key in record if key not in ids):
            if listing.is_named and self.choice.has_replies(list(record)):
                yield from (one._replace(id=name, place=item.place, columns=None) for one in _native(reading, record))
                return
            if not (replies := samples(record))[0].parsed and not listing.is_table:
                yield from (said._replace(reply=reply) for reply in replies)
                return
        answer = {key: cell for key, cell in record.items() if key not in about}
        is_blank = all(is_empty(cell) for key, cell in answer.items() if key not in ids)
        beside = {key: record[key] for key in about if key in record and (is_blank or folded(key) != "error")}
        if isinstance(item.value, str | None):
            reply = Reply(item.value or "")
        else:
            reply = Reply(item.text or json_text(item.value), parsed=not item.text)
        (found,) = _native(reading, {"prediction": None, **beside})
        bare = Bare(answer, table if listing.is_table else None, listing.is_padded) if record else None
        if bare and answer != record:
            reply = Reply(json_text(answer), parsed=True)
        whole = found.reply._replace(text=reply.text, parsed=reply.parsed)
        yield said._replace(reply=found.reply if found.reply.error else whole, model=found.model, bare=bare)


def _native(reading: Reading, record: Record) -> Iterator[Prediction]:
    return NativeReader(reading, list(record))(record)
