"""Values on which validators reasonably differ. No claim may rest on one."""

import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, partial
from itertools import product, starmap

import regex

from ...scoring.core.values import Json
from ...scoring.schema.formats import FORMATS, format_check
from ...scoring.schema.patterns import PYTHON, matches
from ...scoring.schema.scalars import SPELLINGS
from ...scoring.schema.subschema import Subschema
from ...scoring.schema.view import Place

_WRONG_URIS = ("a", "https://example.org/a b")
# Texts that every validator refuses. Most have the right shape.
MISSPELLINGS = {
    "date": ("a", "2000-13-01", "2000-01-32", "2000-02-30", "2023-02-29", "2000-01-01T00:00:00Z"),
    "time": ("a", "25:00:00Z", "00:61:00Z", "00:00:00"),
    "date-time": ("a", "2000-13-01T00:00:00Z", "2000-02-30T00:00:00Z", "2023-02-29T00:00:00Z", "2000-01-01T25:00:00Z",
                  "2000-01-01T00:00:00", "2000-01-01"),
    "duration": ("a", "P", "1D"), "email": ("a", "example.org"), "idn-email": ("a",), "hostname": ("a b", "-a.org"),
    "idn-hostname": ("a b",), "ipv4": ("a", "256.0.0.1", "192.0.2"), "ipv6": ("a", "12345::1", "1::2::3"),
    "uri": _WRONG_URIS, "iri": _WRONG_URIS, "uri-reference": ("a b", "\\a"), "iri-reference": ("\\a",),
    "uri-template": ("/{a",), "uuid": ("a", "123e4567-e89b-42d3-a456-42661417400g"), "json-pointer": ("a", "/~2"),
    "relative-json-pointer": ("a",), "regex": ("(",),
}  # fmt: skip
# The first spelling of one format is plainly right or wrong for every other.
PLAINEST = {spellings.split()[0] for spellings in SPELLINGS.values()}


@lru_cache(maxsize=256)
def _dialects_differ(pattern: str, text: str) -> bool:
    try:
        return matches(pattern, text) != bool(PYTHON.search(pattern, text))
    except (re.error, regex.error, OverflowError):
        return False


def _of_pattern(part: Subschema, text: Json) -> bool:
    return isinstance(text, str) and _dialects_differ(str(part.keywords["pattern"]), text)


def _of_key_patterns(part: Subschema, members: Json) -> bool:
    return isinstance(members, dict) and any(starmap(_dialects_differ, product(part.patterns, members)))


def _of_format(part: Subschema, text: Json) -> bool:
    if (name := str(part.keywords["format"])) not in FORMATS or not isinstance(text, str):
        return False
    return not (format_check(name)(text) or text in MISSPELLINGS[name] or text in PLAINEST)


def _of_multiple(part: Subschema, number: Json) -> bool:
    step = part.keywords["multipleOf"]
    if not isinstance(number, int | float) or isinstance(number, bool) or not isinstance(step, float) or not step:
        return False
    return (number / step).is_integer() == bool(Fraction(repr(number)) % Fraction(repr(step)))


def _under(keyword: str, part: Subschema, value: Json) -> bool:
    """A place's parts leave out the subschemas that only test a value, its items or its keys."""
    tested = value if keyword in ("contains", "propertyNames") and isinstance(value, dict | list) else [value]
    return any(is_disputed(Place(part, (), part.under(keyword)), one) for one in tested)


_DISPUTES: dict[str, Callable[[Subschema, Json], bool]] = {
    "pattern": _of_pattern,
    "patternProperties": _of_key_patterns,
    "format": _of_format,
    "multipleOf": _of_multiple,
    **{keyword: partial(_under, keyword) for keyword in ("not", "if", "contains", "propertyNames")},
}


def is_disputed(place: Place, value: Json) -> bool:
    for part in place.parts:
        for keyword in part.keywords:
            if keyword in _DISPUTES and _DISPUTES[keyword](part, value):
                return True
    if isinstance(value, list):
        return any(is_disputed(place.item(index), item) for index, item in enumerate(value))
    if isinstance(value, dict):
        return any(is_disputed(place.member(key), member) for key, member in value.items())
    # Such as 1.0, and any fraction that is lost in a large number.
    return isinstance(value, float) and value.is_integer() and not place.offers(value)
