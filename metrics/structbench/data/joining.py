"""Finds which record of one listing goes with which of another: by id, by a file's stem, or by position."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from ..errors import InputError
from ..files.records import folded, match_columns
from ..scoring.core.wording import some
from .listings import Listing, is_field, usual_ids
from .problems import Problems

_EXTENSION = re.compile(r"(?i)(?:\.(?:gold|pdf|png|jpe?g|gif|webp|tiff?|bmp|heic|txt|md|html?|xml|eml|docx?|json))+$")
_LIKE_AN_ID = re.compile(r"(?:id|number|no|nr|key|ref|code|name)$")


def id_text(cell: object) -> str:
    """Empty for what is no id. A spreadsheet or pandas may have made 7.0 of 7."""
    if isinstance(cell, bool) or not isinstance(cell, str | int | float) or cell != cell:
        return ""
    return unicodedata.normalize("NFC", str(int(cell) if isinstance(cell, float) and cell % 1 == 0 else cell).strip())


def _steps(name: str) -> list[str]:
    """A path's folders and its stem."""
    return re.split(r"[/\\]", _EXTENSION.sub("", re.sub(r"^(\d+)\.0$", r"\1", name)).removeprefix("./"))


def _rough(name: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", folded(_steps(name)[-1]))


class _Index:
    """The ids of one side."""

    def __init__(self, names: list[str]) -> None:
        self.numbers = {name: number for number, name in reversed(list(enumerate(names))) if name}
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for name in self.numbers:
            self._by_stem[_steps(name)[-1]].append(name)

    def meeting(self, name: str) -> list[str]:
        """The same id, or else those whose path ends as this one does, or else the files of its stem."""
        if name in self.numbers:
            return [name]
        steps = _steps(name)
        stems = self._by_stem.get(steps[-1], []) if name else []
        ends = [other for other in stems if all(a == b for a, b in zip(steps[::-1], _steps(other)[::-1], strict=False))]
        files = [other for other in stems if _EXTENSION.search(other) and _EXTENSION.search(name)]
        return [other for other in ends if _steps(other) == steps] or ends or files


def ids_of(side: Listing, column: str | None) -> list[str]:
    """Without a column, the names of the items."""
    return [id_text(item.record.get(column) if column else item.name) for item in side.items]


@dataclass(frozen=True, kw_only=True)
class Join:
    # For each record on the left, the number of its partner on the right.
    partners: list[int | None]
    # The columns that they were joined by.
    left: str | None = None
    right: str | None = None
    # Whether one of those was found by its values, and so may be a field like any other.
    is_found: bool = False


def _by_values(side: Listing, names: list[str]) -> str | None:
    """The column that holds most of these names. Numbers may agree by chance, and so do not count."""
    index = _Index(names)
    hits = {
        column: len(
            {name for name in ids_of(side, column) if len(name) < 300 and not name.isdigit() and index.meeting(name)}
        )
        for column in side.columns
    }
    best = max(hits, key=hits.__getitem__, default=None)
    return best if best and 2 * hits[best] >= min(len(names), len(side.items)) else None


def _columns(left: Listing, right: Listing, chosen: str | None, fields: Collection[str]) -> Join | None:
    """Which columns to join by. One is None for a side whose items have names, and the whole if there are no ids."""
    sides = left, right
    columns = [side.columns for side in sides]
    named = [match_columns(names, {"id": [chosen]}).get("id") if chosen else None for names in columns]
    if chosen and not any(named) and not (left.is_named and right.is_named):
        raise InputError(f"neither {left.name} nor {right.name} has the column {chosen!r}; correct --id-column")
    usual = [usual_ids(names) for names in columns]
    shared = [(a, b) for a in usual[0] for b in usual[1] if folded(a) == folded(b)]
    if shared and not chosen and not (left.is_named or right.is_named):
        return Join(partners=[], left=shared[0][0], right=shared[0][1])
    # An id that one side alone has, and that the schema asks for, is a field.
    options: list[list[str | None]] = [
        [None] * side.is_named + ([name] if name else [one for one in ids if not side.is_named or chosen])
        for side, name, ids in zip(sides, named, usual, strict=True)
    ]
    is_sure = bool(chosen) or left.is_named or right.is_named
    best, most = None, -1
    for a, b in ((a, b) for a in options[0] for b in options[1]):
        index = _Index(ids_of(right, b))
        hits = len({name for name in ids_of(left, a) if index.meeting(name)})
        if hits > most and (hits or is_sure or not any(is_field(str(one), fields) for one in (a, b))):
            best, most = Join(partners=[], left=a, right=b), hits
    if most <= 0 and left.is_named and (column := _by_values(right, ids_of(left, None))):
        return Join(partners=[], right=column, is_found=True)
    if most <= 0 and right.is_named and (column := _by_values(left, ids_of(right, None))):
        return Join(partners=[], left=column, is_found=True)
    if best is None and is_sure:
        lacking, names = (right.name, columns[1]) if options[0] else (left.name, columns[0])
        raise InputError(
            f"{left.name} cannot be joined to {right.name}, since {lacking} has no ids among its columns "
            f"({some(names, 8)}); add a column of ids, and name it with --id-column"
        )
    return best


def _by_position(left: Listing, right: Listing, problems: Problems) -> Join:
    remedy = "give both a column of ids, and name it with --id-column"
    if len(left.items) != len(right.items):
        raise InputError(
            f"{left.name} has {len(left.items):,} records and {right.name} has {len(right.items):,}, and they share "
            f"no id, so they cannot be joined; {remedy}"
        )
    for column in set(left.columns).intersection(right.columns):
        ours, theirs = ids_of(left, column), ids_of(right, column)
        is_key = _LIKE_AN_ID.search(folded(column)) or (len(ours) > 4 and not all(map(str.isdigit, ours)))
        moved = len({a for a, b in zip(ours, theirs, strict=True) if a != b}.intersection(theirs))
        if is_key and len(set(theirs)) == len(theirs) and moved > 1 and 2 * moved > len(ours):
            raise InputError(
                f"{left.name} and {right.name} have the same values of {column!r} in another order, so they cannot "
                f"be joined by position; pass --id-column {column}, or put both in one order"
            )
    for side, column in [(one, name) for one in (left, right) for name in usual_ids(one.columns)[:1]]:
        numbers = [int(name) for name in ids_of(side, column) if name.isdecimal()]
        is_count = len(numbers) == len(side.items) and len(set(numbers)) == max(numbers) - min(numbers) + 1
        if is_count and numbers != sorted(numbers):
            raise InputError(
                f"{side.name} is not in the order of its column {column!r}, which the other side lacks, so it cannot be "
                f"joined by position; sort it, or {remedy}"
            )
    problems.notice(f"{left.name} and {right.name} share no id, so they are joined by position")
    return Join(partners=list(range(len(left.items))))


def join(left: Listing, right: Listing, chosen: str | None, fields: Collection[str], problems: Problems) -> Join:
    """`right` is the gold, and `chosen` the user's id column. Ids on one side only are left for the caller to name."""
    if (by := _columns(left, right, chosen, fields)) is None:
        return _by_position(left, right, problems)
    ours, theirs = ids_of(left, by.left), ids_of(right, by.right)
    index, counts = _Index(theirs), Counter(theirs)
    for side, names, column in ((left, ours, by.left), (right, theirs, by.right)):
        for item in (item for item, name in zip(side.items, names, strict=True) if not name):
            problems.refuse(f"a record has no id in {column!r}", item.place, "Give it one, or remove notes and totals")
    for item, name in zip(right.items, theirs, strict=True):
        if name and counts[name] > 1:
            problems.refuse("an id has gold more than once", item.place, "Keep one record for each id", case=name)
    met = {name: index.meeting(name) for name in ours if name}
    owners: dict[str, str] = {}
    for name, others in met.items():
        rival = owners.setdefault(others[0], name) if others else name
        if len(others) > 1 or (rival != name and _steps(rival) != _steps(name)) or (rival != name and left.is_named):
            case = some(list(dict.fromkeys([name, rival, *sorted(others)])))
            problems.refuse("these ids could stand for each other", remedy="Spell each alike on both sides", case=case)
    spare = {_rough(name): name for name in theirs if name and name not in owners}
    for name in (name for name, others in met.items() if not others and _rough(name) in spare):
        case = f"{name!r} and {spare[_rough(name)]!r}"
        remedy = "Spell them alike; a spreadsheet keeps leading zeros only in cells of text"
        problems.refuse(f"{left.name} and {right.name} have ids that nearly agree", remedy=remedy, case=case)
    if not owners:
        problems.refuse(
            f"no id of {left.name} ({some(list(met), 3)}) is one of {right.name} ({some(list(index.numbers), 3)})",
            remedy="Name the column that they share with --id-column",
        )
    partners = [index.numbers[met[name][0]] if met.get(name) else None for name in ours]
    return Join(partners=partners, left=by.left, right=by.right, is_found=by.is_found)
