"""Turns a row of a table into the answer that it stands for. The schema says what type each cell has."""

import datetime
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from typing import Any

from ..files.records import Record, folded
from ..files.workbooks import Stored
from ..scoring.core.values import ABSENT, is_empty, is_null, json_type
from ..scoring.core.wording import show
from ..scoring.schema.keywords import MARK
from ..scoring.schema.view import Place
from .literals import parsed

_WORDS = dict.fromkeys("true yes y wahr ja vrai oui verdadero sí".split(), True)
_WORDS |= dict.fromkeys("false no n falsch nein faux non falso".split(), False)
_NUMBER = re.compile(
    r"(?P<before>[-+−(]?[$€£¥]? ?[-−]?)(?P<digits>[\d.,][\d.,'’ \xa0\u202f]*?)(?P<power>[eE][-+]?\d{1,3})?"
    r"\s?(?P<unit>[$€£¥%]?)(?P<after>[-)]?)"
)
_PLAIN = re.compile(r"-?[0-9]{1,12}(?:\.[0-9]{1,2})?")
# As a spreadsheet shortens a number of twelve digits or more.
_SHORTENED = re.compile(r"\d(?:[.,]\d+)?[eE]\+(?:1[1-9]|[2-9]\d)")
# For each decimal mark, the digits that can be written with it.
_MARKS = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}(?:(?:[{other}'’\s]\d\d)*[{other}'’\s]\d{{3}})+)(?:[{mark}](\d+))?")
    for mark, other in (".,", ",.")
}
_ORDERS = {"day": ("%d %m %Y", "%d %m %y"), "month": ("%m %d %Y", "%m %d %y")}
_SURE_DAYS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_MOMENT = re.compile(r"(\w+[-/. ]+\w+[-/., ]+\d+)(?:[T ](\d\d?:\d\d[\d:.]*)( ?[AP]M)?(Z|[-+]\d\d:\d\d)?)?")


def _numbers(text: str) -> dict[str, Decimal]:
    """What the text means under each decimal mark that it can be read with."""
    found, readings = len(text) < 100 and _NUMBER.fullmatch(unicodedata.normalize("NFKC", text)), {}
    for mark, pattern in _MARKS.items():
        if found and ("(" in text) == (")" in text) and (digits := pattern.fullmatch(found["digits"])):
            number = Decimal(f"{re.sub(r'[^0-9]', '', digits[1])}.{digits[2] or 0}{found['power'] or ''}")
            readings[mark] = number.copy_negate() if found["before"].strip("+$€£¥ ") or found["after"] else number
    return readings


@lru_cache(maxsize=4096)
def _days(text: str) -> dict[str, str]:
    """The ISO form of a date, and of its time, if the day comes first, if the month does, and a century earlier."""
    readings: dict[str, str] = {}
    if found := len(text) < 50 and _MOMENT.fullmatch(text):
        day, time, half, zone = found.groups("")
        hour, _, rest = time.partition(":")
        hours = int(hour or 0) % 12 + 12 * ("P" in half) if half else int(hour or 0)
        clock = f"T{hours:02}:{rest}{':00' * (len(rest) == 2)}{zone}" if time else ""
        for order, forms in _ORDERS.items():
            # Nobody who writes dates with dots puts the month first.
            for form in (*(_ORDERS["day"] if day.count(".") == 2 else forms), *_SURE_DAYS):
                with suppress(ValueError):
                    read = datetime.datetime.strptime(" ".join(re.findall(r"\w+", day)), form)
                    readings.setdefault(order, read.date().isoformat() + clock)
                    if "%y" in form and read.year >= 2030:
                        # Excel takes these years for the last century's, and Python for this one's.
                        readings.setdefault("", f"19{readings[order][2:]}")
    return readings


@dataclass
class Table:
    """What a table's cells say about how the others are written."""

    # Whether text may stand for a number, a truth value or a date. In a table that has such types, only gold's does.
    is_text: bool = True
    # Whether it may come from a country that writes 1.234 for a thousand and more.
    has_commas: bool = False
    # For each column, the decimal marks and the orders of day and month that one of its cells cannot do without.
    _habits: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    # The columns of whole numbers that pandas may have written as 10115.0, as it does where one is missing.
    _floated: set[str] = field(default_factory=set)

    def learn(self, records: Sequence[Record]) -> None:
        for name in {name for record in records for name in record}:
            texts = {cell.strip() for record in records if type(cell := record.get(name)) is str}
            if all(re.fullmatch(r"(\d+\.0)?", text) for text in texts):
                self._floated.update(name for text in texts if not text or len(text) > 5)
            for text in texts:
                if _PLAIN.fullmatch(text):
                    self._habits[name].update("." * ("." in text))
                elif found := re.match(r"(\d\d?)[-/](\d\d?)[-/]\d\d", text):
                    self._habits[name].update(order for n, order in enumerate(_ORDERS, 1) if int(found[n]) > 12)
                elif len(readings := _numbers(text)) == 1:
                    self._habits[name].update(readings)
        self.has_commas |= any("," in habits for habits in self._habits.values())

    def _settled(self, column: str, text: str, readings: Mapping[str, object], remedy: str) -> object:
        likely = {readings[habit] for habit in self._habits.get(column, ()) if habit in readings and "" not in readings}
        if len(options := likely or set(readings.values())) > 1:
            both = " or ".join(sorted(map(str, options)))
            raise ValueError(f"the cell {show(text)} in the column {column!r} may be {both}; {remedy}")
        return options.pop() if options else ABSENT

    def _number(self, column: str, text: str, types: frozenset[str]) -> object:
        if _PLAIN.fullmatch(text):
            return int(text) if "." not in text else int(value) if (value := float(text)).is_integer() else value
        readings = {mark: int(n) if n == n.to_integral() else float(n) for mark, n in _numbers(text).items()}
        if "%" in text and readings:
            raise ValueError(
                f"the cell {show(text)} in the column {column!r} may be a share or a percentage; drop the %"
            )
        if "number" not in types:
            readings = {mark: n for mark, n in readings.items() if isinstance(n, int)} or readings
        # Sums of money seldom have three decimals.
        if "." in readings and not self.has_commas and "number" in types and not re.search("[,$€£¥]", text):
            return readings["."]
        return self._settled(
            column, text, readings, "write it without a separator of thousands, or with other decimals"
        )

    def _scalar(self, column: str, cell: str, types: frozenset[str], form: str) -> object:
        """ABSENT if the text can be none of these types but a string."""
        text, stored = cell.strip(), cell.value if isinstance(cell, Stored) else None
        if "integer" in types:
            number = stored if type(stored) in (int, float) and "%" not in text else self._number(column, text, types)
            if number is not ABSENT:
                return number
        if "boolean" in types and (truth := {"1": True, "0": False, **_WORDS}.get(text.casefold())) is not None:
            return truth
        if form and isinstance(day := self._settled(column, text, _days(text), "write it as YYYY-MM-DD"), str):
            return day.removesuffix("T00:00:00") if form == "date" else day if "T" in day else f"{day}T00:00:00"
        return None if "null" in types and "string" not in types and text in ("null", "None", "NULL") else ABSENT

    def typed(self, column: str, cell: object, place: Place, like: Any) -> object:
        """`like` is gold's value at the same place, for a cell of an answer. For a cell of gold it is ABSENT."""
        like = like["x-any"][0] if isinstance(like, dict) and like.get("x-any") else like
        form = str(name) if (name := place.first("format")) in ("date", "date-time") else ""
        if isinstance(cell, datetime.date):
            cell = cell.isoformat().removesuffix("" if form == "date-time" else "T00:00:00")
        if isinstance(time := cell.value if isinstance(cell, Stored) else cell, datetime.time):
            return _spelt(time.isoformat(), "" if name == "time" else ":00", like)
        if not isinstance(cell, str):
            is_whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53
            cell = int(cell) if is_whole and isinstance(cell, float) else cell
            as_text = like is ABSENT and type(cell) in (int, float) and place.types - {"null"} == {"string"}
            return str(cell) if as_text else cell
        return self._of_text(column, cell, place, like, form)

    def _of_text(self, column: str, cell: str, place: Place, like: object, form: str) -> object:
        types = place.types or frozenset({json_type(like).replace("number", "integer"), "number"})
        if "number" not in types and cell != like and _SHORTENED.fullmatch(cell):
            raise ValueError(f"the cell {cell} in the column {column!r} has lost digits as a number; enter it as text")
        if not form and place.types - {"null"} == {"string"} and not cell.lstrip().startswith("{"):
            text = cell.strip() if cell != cell.strip() and place.offers(cell.strip()) else str(cell)
            return _spelt(text, ".0", like) if column in self._floated and not place.offers(text) else text
        if form and like is ABSENT and re.fullmatch(r"\d{5}(\.\d+)?", cell):
            raise ValueError(f"the cell {cell} in the column {column!r} is a count of days; give it a date's format")
        data = parsed(cell, python=True) if cell.lstrip()[:1] in ("[", "{") else ABSENT
        is_offer = like is ABSENT and isinstance(data, dict) and "x-any" in data
        if is_offer or (data is not ABSENT and (json_type(data) in types or (like is ABSENT and not place.types))):
            return data
        if like is ABSENT and place.types and types <= {"array", "object", "null"} and cell.strip() != "null":
            raise ValueError(f"the cell {show(cell)} in the column {column!r} is no list or object; write it as JSON")
        if not self.is_text and (like is not ABSENT or not place.types):
            return str(cell)
        if (is_listed := any(part.options for part in place.parts)) and place.offers(cell.strip()):
            return cell.strip()
        if "string" in types and (cell == like or (place.types <= {"string", "null"} and not form and place.types)):
            return str(cell)
        if like is ABSENT and (not place.types or "string" in types) and not (form or is_listed):
            # Nothing says which was meant, so an answer may give either.
            types = place.types or frozenset({"integer", "number", "boolean"})
            other = ABSENT if re.match(r"\s*[-+]?0\d", cell) else self._either(column, cell, types)
            return str(cell) if other is ABSENT else {"x-any": [other, str(cell)]}
        if not place.types and not isinstance(like, int | float):
            return str(cell)
        value = self._scalar(column, cell, types - {"integer"} if isinstance(like, bool) else types, form)
        return str(cell) if value is ABSENT else value

    def _either(self, column: str, cell: str, types: frozenset[str]) -> object:
        with suppress(ValueError):
            return self._scalar(column, cell, types, "")
        return cell.value if isinstance(cell, Stored) else ABSENT

    def answer(self, record: Record, root: Place, like: object = ABSENT) -> object:
        """Raises ValueError, which names the cell, where one is ambiguous."""
        tree: dict[str | int, Any] = {}
        paths = {column: tuple(column_path(column, root, like)) for column in record}
        inner = {path[:n] for path in paths.values() for n in range(1, len(path))}
        given = {path for column, path in paths.items() if not _is_blank(record[column])}
        for column, path in paths.items():
            # pandas gives an object that is null in some rows a column of its own, beside those of its members.
            if path not in given and (path in inner or any(path[:n] in given for n in range(len(path)))):
                continue
            node, (*steps, last) = tree, path
            for step in steps:
                node = node.setdefault(step, {}) if isinstance(node, dict) else node
            if not isinstance(node, dict) or node.setdefault(last, column) != column:
                raise ValueError(f"the column {column!r} gives a field that another column gives too; remove one")
        return self._filled(tree, record, root, like)

    def _filled(self, node: str | dict[Any, Any], record: Record, place: Place, like: Any) -> object:
        if isinstance(node, str):
            return ABSENT if _is_blank(record[node]) else self.typed(node, record[node], place, like)
        members = {}
        for step, below in node.items():
            inner, twin = place.item(step) if isinstance(step, int) else place.member(step), _below(like, step)
            value = self._filled(below, record, inner, twin)
            if value is ABSENT or (isinstance(below, dict) and _is_hollow(value)):
                # An empty cell is nothing, in whichever form the schema needs.
                blanks = [None] * ("null" in inner.allowed_types) + [twin] * is_empty(twin) * (twin is not None)
                value = next(iter(blanks), value) if step in place.required else ABSENT
            if value is not ABSENT:
                members[step] = value
        return [members[step] for step in sorted(members)] if all(type(step) is int for step in node) else members


def _spelt(text: str, ending: str, like: object) -> object:
    """Text whose ending a table may have added. Gold takes it either way, and an answer is spelt as gold is."""
    short = text.removesuffix(ending)
    return {"x-any": [short, text]} if like is ABSENT and short != text else short if short == like else text


def _is_blank(cell: object) -> bool:
    return not cell.strip() if isinstance(cell, str) else is_null(cell)


def _is_hollow(value: object) -> bool:
    return all(map(_is_hollow, value.values())) if isinstance(value, dict) else is_empty(value)


def _below(like: object, step: str | int) -> object:
    if isinstance(like, list):
        return like[step] if isinstance(step, int) and step < len(like) else None
    return like.get(step) if isinstance(like, dict) else like if like is ABSENT else None


@lru_cache(maxsize=256)
def _aliased(place: Place) -> dict[str, list[str]]:
    """The schema's keys, by the other names under which a Pydantic class writes them."""
    marks = [mark for part in place.parts if isinstance(mark := part.keywords.get(MARK), dict)]
    return {folded(name): [key] for mark in marks for key, names in mark.get("dumped", {}).items() for name in names}


def column_path(column: str, place: Place, like: object = ABSENT) -> list[str | int]:
    """The steps to a column's field. A name that differs from the schema's only in case or spacing is the schema's."""
    keys = place.keys or (list(like) if isinstance(like, dict) else [])
    if column in keys:
        return [column]
    parts = re.split(r"(?<=[^\s.])\.(?=[^\s.])", re.sub(r"\[(\d+)\]", r".\1", column))
    if len(parts) > 1:
        first = column_path(parts[0], place, like)[0]
        if first in keys or not any(folded(key) == folded(column) for key in keys):
            inner = place.item(first) if isinstance(first, int) else place.member(first)
            return [first, *column_path(".".join(parts[1:]), inner, _below(like, first))]
    if column.isascii() and column.isdigit() and ("array" in place.types or isinstance(like, list)):
        return [int(column)]
    near = [key for key in keys if folded(key) == folded(column)] or _aliased(place).get(folded(column), [])
    return [near[0] if len(near) == 1 else column]


def unpadded(value: object, place: Place) -> object:
    """Less the null members that the schema does not require, which Arrow adds to each row of a struct column."""
    if isinstance(value, dict):
        kept = (key for key in value if value[key] is not None or key in place.required)
        return {key: unpadded(value[key], place.member(key)) for key in kept}
    return [unpadded(item, place.item(n)) for n, item in enumerate(value)] if isinstance(value, list) else value
