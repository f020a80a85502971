"""Gold that is kept apart from the tasks or the replies, as `--gold` names it."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ..errors import InputError
from ..files.memory import Held
from ..files.records import Record, folded, match_columns
from ..scoring.core.objects import json_text, restored_json
from ..scoring.core.values import ABSENT, is_null
from ..scoring.core.wording import some
from ..scoring.schema.view import Place, view_of
from .cells import Table, column_path, unpadded
from .inputs import TaskInputs
from .joining import Join, ids_of, is_key, join, own_ids
from .listings import Item, Listing, ends_in_id, folder_files, is_field, read_listing, usual_ids
from .literals import parsed
from .problems import Problems
from .schemas import gold_text

_GOLD_NAMES = [folded(name) for name in "gold ground_truth expected expected_output gold_answer".split()]
# An answer may well have a field of such a name, so these are the gold column only where they hold objects.
_LIKELY_NAMES = "answer target reference label labels output truth annotation expectedjson".split()


def gold_json(text: str) -> str:
    """Gold that Python printed, as JSON. Any other text stays as it is."""
    if parsed(text, python=False) is ABSENT and (value := parsed(text, python=True)) is not ABSENT:
        return json_text(value)
    return text


def gold_files(given: TaskInputs) -> list[Path]:
    if not isinstance(given.gold, str | os.PathLike):
        return []
    path = Path(given.gold).expanduser()
    return list(folder_files(path, gold=True).values()) if path.is_dir() else [path]


@lru_cache(maxsize=16)
def schema_view(schema: str | None) -> Place:
    return view_of(json.loads(schema or "{}"))


@lru_cache(maxsize=16)
def ignoring(schema: str, names: tuple[str, ...]) -> str:
    """The schema still says whether an answer may or must have these fields, but they are not compared."""
    return json_text(whole | {"x-ids": names}) if isinstance(whole := json.loads(schema), dict) else schema


def _is_asked(column: str, root: Place) -> bool:
    return column_path(column, root)[0] in (*root.keys, *root.required)


def without_ids(record: Record, ids: Collection[str], root: Place) -> Record:
    """Less its ids. One that the schema asks for stays, in the type that is asked for."""
    kept = {name: cell for name, cell in record.items() if name not in ids or _is_asked(name, root)}
    for name in kept.keys() & ids:
        typed = Table().typed(name, kept[name], root.member(name), ABSENT)
        kept[name] = kept[name] if isinstance(typed, dict) else typed
    return kept


def _data(cell: object) -> object:
    return parsed(cell, python=True) if isinstance(cell, str) else cell


def _gold_columns(listing: Listing, chosen: str | None, root: Place) -> list[str]:
    """Those that may hold the gold. With none, the records are the answers themselves."""
    columns, first = listing.columns, listing.items[0].record
    if chosen:
        if found := match_columns(columns, {"gold": [chosen]}).get("gold"):
            return [found]
        raise InputError(f"{listing.name} has no column {chosen!r}, only {some(columns, 8)}; correct --gold-column")
    others = [name for name in columns if name not in usual_ids([name])]
    unasked = [name for name in others if not _is_asked(name, root)]
    # With a schema that names none of the columns, any may hold the answer.
    is_foreign = bool(root.keys or root.types - {"object"}) and unasked == others
    named = [name for name in unasked if folded(name) in _GOLD_NAMES]
    found_all = [
        name
        for name in named
        if unasked == others or any(isinstance(_data(item.record.get(name)), dict) for item in listing.items)
    ] or [
        name
        for name in unasked
        if (is_foreign and (isinstance(_data(first.get(name)), dict | list) or not root.keys) and name != "schema")
        or (folded(name) in _LIKELY_NAMES and not root.keys and isinstance(_data(first.get(name)), dict))
    ]
    return [name for name in found_all if folded(name) in _LIKELY_NAMES] or found_all


def table_of(listing: Listing) -> Table | None:
    if not listing.is_table:
        return None
    records = [item.record for item in listing.items]
    is_text = all(isinstance(cell, str | None) for record in records for cell in record.values())
    table = Table(is_text=is_text, has_commas=listing.has_semicolons)
    table.learn(records)
    return table


def say_unlabelled(columns: Collection[str], root: Place, problems: Problems) -> None:
    """Names the schema's fields that are none of gold's columns or keys."""
    held = {column_path(name, root)[0] for name in columns}
    for key in root.keys if held.intersection(root.keys) else ():
        if key not in held and "ignore" not in str(root.member(key).first("x-match")):
            remedy = "If they were not labelled, leave each out with --match FIELD=ignore"
            problems.notice("no task's gold has these fields, so it expects no value there", remedy=remedy, case=key)


class GoldSet:
    """All that `--gold` holds."""

    def __init__(self, given: TaskInputs) -> None:
        self._root = root = schema_view(given.schema)
        self.listing = read_listing(given.gold, [*root.keys, *filter(None, [given.gold_column])], gold=True)
        if not self.listing.items:
            raise InputError(f"{self.listing.name} holds no gold; give records, a table or a folder of NAME.json files")
        self._is_told, self._options = bool(given.gold_column), _gold_columns(self.listing, given.gold_column, root)
        self.table = table_of(self.listing)
        # Whether only its name says that a column is the gold. Until `settle`, the records are then the answers.
        self.is_open = bool(self._options) and not (self._is_told or root.keys or root.types - {"object"})
        self._take([] if self.is_open else self._options)
        chosen = match_columns(self.listing.columns, {"id": [given.id_column] if given.id_column else []})
        usual = sorted(usual_ids(self.listing.columns), key=lambda name: not self.column and _is_asked(name, root))
        own = own_ids(self.listing, root.keys) if root.keys or self._is_told else []
        self._ids = [name for name in (*chosen.values(), *usual, *own) if is_key(self.listing, name)]
        if self.listing.is_named:
            self._ids = [name for name in self._ids if ids_of(self.listing, name) == ids_of(self.listing, None)]
        self.id_column = next(iter(self._ids), None)

    def _answers(self, column: str | None) -> Iterator[object]:
        return (_data(item.record.get(column) if column else item.value) for item in self.listing.items)

    def _names(self, column: str | None) -> set[str]:
        return {str(name) for one in self._answers(column) if isinstance(one, dict) for name in one}

    def _take(self, options: list[str]) -> None:
        if len(options) > 1:
            raise InputError(
                f"{self.listing.name}: {some(options)} could each be the gold; name one with --gold-column"
            )
        self.column = next(iter(options), None)
        self.has_lists = isinstance(next(self._answers(next(iter(self._options), None))), list)
        # The names that an answer may have at its top.
        self.fields = {*self._root.keys, *self._names(self.column)}

    def settle(self, answered: Collection[str]) -> None:
        """`answered` holds the names at the top of most answers. They tell a column of gold from a field."""
        if self.is_open:
            inner = {name for column in self._options for name in self._names(column)}
            names = {name for name in answered if name not in (*inner, *usual_ids([name]))}
            shared = {column for column in self.listing.columns if any(is_field(name, [column]) for name in names)}
            only_shared = shared and inner.isdisjoint(answered) and all(is_field(name, shared) for name in names)
            # A file of earlier results has a reply beside its gold, and the answers then have both columns too.
            has_twin = any(inner & self._names(column) for column in shared.difference(self._options))
            self.is_open = False
            self._take([] if (only_shared or shared.intersection(self._options)) and not has_twin else self._options)

    def say_unscored(self, known: Collection[str | None], problems: Problems) -> None:
        """Names the fields that gold lacks, and the columns beside a guessed one of gold that the other side lacks."""
        say_unlabelled(self._names(self.column), self._root, problems)
        for name in self.listing.columns if self.column and not self._is_told else ():
            if name not in (self.column, "schema", *self._ids, *known):
                said = f"{self.listing.name}: the gold is the column {self.column!r}, so these are not scored"
                remedy = "" if self._root.keys else "If they are fields, give a --schema that names them"
                problems.notice(said, remedy=remedy, case=name)

    def asked(self, other: Listing, *, are_answers: bool) -> list[str]:
        """The schema's fields. With none, gold's `order_id` is one, unless a task or a reply has it beside the answer."""
        if self._root.keys or self.column:
            return [*self._root.keys]
        own = (name for name in self.listing.columns if ends_in_id(name) and not usual_ids([name]))
        return [name for name in own if are_answers or not is_field(name, other.columns)]

    def names(self) -> list[str]:
        """An id for each record, whatever it is joined to: its own, or else a hash of it."""
        if self.listing.is_named or self.id_column:
            return ids_of(self.listing, self.id_column)
        seen, names = Counter[str](), []
        for item in self.listing.items:
            name = f"gold-{hashlib.sha256(ascii(item.value).encode()).hexdigest()[:12]}"
            seen[name] += 1
            names.append(name if seen[name] == 1 else f"{name}-{seen[name]}")
        return names

    def ids(self, by: Join, *, with_bare: bool = False) -> tuple[str, ...]:
        """The keys of an answer that only say which task it is for. Ids beside a column of gold or replies are none."""
        root = self._root
        left = by.left if with_bare and by.left and (_is_asked(by.left, root) or by.left in self.fields) else None
        right = None if self.column or (by.is_found and by.right and _is_asked(by.right, root)) else by.right
        # Only a schema can say that a second id is no field.
        own = [name for name in self._ids[: None if root.keys else 1] if not (self.column or _is_asked(name, root))]
        return tuple(sorted({name for name in (left, right, *own) if name}))

    def golds(self, ids: tuple[str, ...]) -> "list[GoldRecord]":
        return [GoldRecord(self, item, ids) for item in self.listing.items]


@dataclass(frozen=True)
class GoldRecord:
    source: GoldSet
    item: Item
    # The columns that only say which task this is.
    ids: tuple[str, ...]

    def _value(self, root: Place) -> object:
        listing, column = self.source.listing, self.source.column
        value = self.item.record.get(column) if column else self.item.value
        if is_null(value) or value == "":
            raise ValueError("the gold is empty")
        if isinstance(value, str):
            if (data := parsed(value, python=True)) is ABSENT and (root.keys or value.lstrip()[:1] in ("{", "[")):
                raise ValueError("the gold is neither JSON nor a Python literal")
            is_text = data is ABSENT or (root.types - {"null"} == {"string"} and not isinstance(data, str))
            return str(value) if is_text else data
        if isinstance(value, dict) and not column:
            value = without_ids(value, self.ids, root)
            value = self.source.table.answer(value, root) if self.source.table else value
        return unpadded(value, root) if listing.is_padded else value

    def task(self, schema: str | None) -> tuple[str | None, str]:
        """The task's schema and its gold, as JSON text. Raises ValueError, which names the place."""
        try:
            if schema is None and self.source.column and (own := self.item.record.get("schema")):
                schema = own if isinstance(own, str) else restored_json(own)
            root = schema_view(schema)
            value = self._value(root)
            gold = json_text(value) if isinstance(value, str) else gold_text(value, schema)
        except ValueError as error:
            raise ValueError(f"{self.item.place}: {error}") from None
        keys = tuple(str(column_path(name, root)[0]) for name in self.ids)
        return ignoring(schema, keys) if schema and keys else schema, gold


@dataclass(frozen=True)
class JoinedGold:
    # The tasks' column that they were joined by.
    id_column: str | None
    # For each task, its gold if it has any.
    golds: list[GoldRecord | None]


def join_gold(
    records: Sequence[tuple[str, Record]],
    source: object,
    given: TaskInputs,
    problems: Problems,
    *,
    by_stem: bool = False,
) -> JoinedGold:
    """The gold of each of these tasks. With `by_stem` they are a folder's documents, and `id` holds each one's stem."""
    gold = GoldSet(given)
    items = [Item(f"{source}, {place}", record, record["id"] if by_stem else None) for place, record in records]
    tasks = Listing(name=str(source), items=items, index=source.index if isinstance(source, Held) else ())
    gold.settle(())
    by = join(tasks, gold.listing, given.id_column, gold.asked(tasks, are_answers=False), problems)
    gold.say_unscored([by.right, *tasks.columns], problems)
    golds, taken = gold.golds(gold.ids(by)), set(by.partners)
    if taken != {None}:
        for name, number in zip(ids_of(tasks, by.left), by.partners, strict=True):
            if number is None:
                problems.notice(f"these tasks have no gold in {gold.listing.name}, and are left out", case=name)
        for number, name in enumerate(ids_of(gold.listing, by.right)):
            if number not in taken:
                problems.notice(f"{gold.listing.name} has gold for ids that no task has", case=name)
    return JoinedGold(by.left, [None if number is None else golds[number] for number in by.partners])
