"""Finds which record of one listing goes with which of another: by id, by a file's stem, or by position."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import pairwise

from ..errors import InputError
from ..files.records import folded, match_columns
from ..scoring.core.wording import some
from .listings import ENDING, Listing, ends_in_id, is_field, usual_ids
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
    return re.split(r"[/\\]", _EXTENSION.sub("", re.sub(r"^(\d+)\.0+$", r"\1", name)).removeprefix("./"))


def _rough(name: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", folded(_steps(name)[-1]))


def _is_same_path(name: str, other: str) -> bool:
    """Whether one ends as the other does."""
    return all(a == b for a, b in zip(_steps(name)[::-1], _steps(other)[::-1], strict=False))


def _are_siblings(*names: str) -> bool:
    """Whether they are files of two kinds, as scans/a.pdf and labels/a.json, in folders that no number tells apart."""
    kinds = {found[0].lower() for name in names if (found := _EXTENSION.search(name))}
    return len(kinds) == 2 and len({tuple(re.findall(r"\d+", "/".join(_steps(name)))) for name in names}) == 1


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
        stems = self._by_stem.get(_steps(name)[-1], []) if name else []
        ends = [other for other in stems if _is_same_path(name, other)]
        whole = [other for other in ends if _steps(other) == _steps(name)]
        return whole or ends or [other for other in stems if _are_siblings(name, other)]


def ids_of(side: Listing, column: str | None) -> list[str]:
    """Without a column, the names of the items."""
    return [id_text(item.record.get(column) if column else item.name) for item in side.items]


def is_key(side: Listing, column: str | None) -> bool:
    """Whether each record has a value of its own there."""
    return len({*ids_of(side, column), ""}) > len(side.items)


def own_ids(side: Listing, fields: Collection[str], known: Collection[str] = ()) -> list[str]:
    """The columns such as `ticket_id` that are no field, and that tell the records apart or are `known` to be ids."""
    named = (name for name in side.columns if ends_in_id(name) and not (usual_ids([name]) or is_field(name, fields)))
    return [name for name in named if is_field(name, known) or is_key(side, name)]


def _less_ending(side: Listing, other: Listing) -> Listing:
    """Less an ending that all of a side's names share, and that no id of the other side has."""
    endings = {found[0] if (found := ENDING.search(item.name or "")) else "" for item in side.items}
    if len(endings) != 1 or not (ending := endings.pop()):
        return side
    if any(ending in name for column in (None, *other.columns) for name in ids_of(other, column) if len(name) < 300):
        return side
    return replace(side, items=[item._replace(name=str(item.name).removesuffix(ending)) for item in side.items])


@dataclass(frozen=True, kw_only=True)
class Join:
    # For each record on the left, the number of its partner on the right.
    partners: list[int | None]
    # The columns that they were joined by.
    left: str | None = None
    right: str | None = None
    # Whether one of those was found by its values, and so may be a field like any other.
    is_found: bool = False

    @property
    def is_shared(self) -> bool:
        return folded(self.left) == folded(self.right)

    def is_asked(self, fields: Collection[str]) -> bool:
        return any(is_field(name, fields) for name in (self.left, self.right) if name)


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


def _tried(left: Listing, right: Listing, a: str | None, b: str | None) -> Join:
    index = _Index(ids_of(right, b))
    partners = [index.numbers[met[0]] if (met := index.meeting(name)) else None for name in ids_of(left, a)]
    return Join(partners=partners, left=a, right=b)


def _columns(left: Listing, right: Listing, chosen: str | None, fields: Collection[str]) -> Join | None:
    """Which columns to join by. One is None for a side whose items have names, and the whole if there are no ids."""
    sides, has_names = (left, right), left.is_named or right.is_named
    named = [match_columns(side.columns, {"id": [chosen] if chosen else []}).get("id") for side in sides]
    if chosen and not any(named) and not (left.is_named and right.is_named):
        raise InputError(f"neither {left.name} nor {right.name} has the column {chosen!r}; correct --id-column")
    own = [name for side in sides for name in own_ids(side, fields)]
    ids = [[*usual_ids(side.columns), *own_ids(side, fields, own)] for side in sides]
    options: list[list[str | None]] = [
        [None] * side.is_named + ([name] if name else [*found] * bool(chosen or not side.is_named))
        for side, name, found in zip(sides, named, ids, strict=True)
    ]
    is_sure, pairs = bool(chosen) or has_names, [(a, b) for a in options[0] for b in options[1]]
    # The numbers of a `customer_id` may meet those of another id by chance.
    likely = [(a, b) for a, b in pairs if folded(a) == folded(b) or not any(is_field(str(one), own) for one in (a, b))]
    pairs = likely if any(not is_field(str(b), fields) for _, b in likely) else pairs
    if not is_sure and pairs and all(is_field(str(b), fields) for _, b in pairs):
        # A model may misread an id that is a field, so any other column that tells the records apart comes first.
        pairs += [(a, a) for a in right.columns if a in left.columns and not is_field(a, fields) and is_key(right, a)]

    def rank(by: Join) -> tuple[int, ...]:
        hits, is_unique = len({*by.partners} - {None}), is_key(right, by.right)
        return hits > 0, is_unique and not by.is_asked(fields), by.is_shared and not is_sure, is_unique, hits

    # An id that one side alone has, and that the schema asks for, is a field.
    tried = [_tried(left, right, a, b) for a, b in pairs]
    tried = [by for by in tried if rank(by)[0] or is_sure or by.is_shared or not by.is_asked(fields)]
    best = max(tried, key=rank, default=None)
    # Of two shared ids, the second may be a field that is sometimes wrong. If the first is, it cannot join.
    for first, other in pairwise(by for by in tried if all(rank(by))):
        if any(b not in (a, None) for a, b in zip(first.partners, other.partners, strict=True)):
            raise InputError(
                f"{left.name} meets other records of {right.name} by {first.right!r} than by {other.right!r}; "
                "name the one that says which task a record is for with --id-column"
            )
    most = rank(best)[-1] if best else 0
    if not most and left.is_named and (column := _by_values(right, ids_of(left, None))):
        return Join(partners=[], right=column, is_found=True)
    if not most and right.is_named and (column := _by_values(left, ids_of(right, None))):
        return Join(partners=[], left=column, is_found=True)
    if best is None and fields and ids[0] and (column := _by_values(right, ids_of(left, ids[0][0]))):
        best = None if is_field(column, fields) else _tried(left, right, ids[0][0], column)
    if best is None and is_sure:
        lacking, names = (right.name, right.columns) if options[0] else (left.name, left.columns)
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
    if left.index != right.index and set(left.index) == set(right.index):
        raise InputError(
            f"{left.name} and {right.name} have one index in two orders; call rename_axis('id') on both to join "
            "by it, or reset_index(drop=True) to join by position"
        )
    for column in set(left.columns).intersection(right.columns):
        ours, theirs = ids_of(left, column), ids_of(right, column)
        is_id = _LIKE_AN_ID.search(folded(column)) or (len(ours) > 4 and not all(map(str.isdigit, ours)))
        moved = len({a for a, b in zip(ours, theirs, strict=True) if a != b}.intersection(theirs))
        if is_id and len(set(theirs)) == len(theirs) and moved > 1 and 2 * moved > len(ours):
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
    left, right = _less_ending(left, right), _less_ending(right, left)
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
        if len(others) > 1 or rival != name:
            case = some(list(dict.fromkeys([name, rival, *sorted(others)])))
            problems.refuse("these ids could stand for each other", remedy="Spell each alike on both sides", case=case)
        elif others and not _is_same_path(name, others[0]):
            problems.notice("these files are joined by their names alone", case=f"{name} and {others[0]}")
    spare = {_rough(name): name for name in theirs if name and name not in owners}
    for name in (name for name, others in met.items() if not others and _rough(name) in spare):
        case = f"{name!r} and {spare[_rough(name)]!r}"
        remedy = "Spell them alike, with any folders and leading zeros, or remove those that are of other tasks"
        problems.refuse(f"{left.name} and {right.name} have ids that nearly agree", remedy=remedy, case=case)
    if not owners:
        problems.refuse(
            f"no id of {left.name} ({some(list(met), 3)}) is one of {right.name} ({some(list(index.numbers), 3)})",
            remedy="Name each file or key after its task's id"
            if left.is_named or right.is_named
            else "Name the column that they share with --id-column",
        )
    partners = [index.numbers[met[name][0]] if met.get(name) else None for name in ours]
    return Join(partners=partners, left=by.left, right=by.right, is_found=by.is_found)
