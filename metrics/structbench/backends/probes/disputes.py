"""Values on which validators reasonably differ. No claim may rest on one."""

import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import Any

from ...scoring.core.values import Json
from ...scoring.schema.formats import FORMATS, format_check
from ...scoring.schema.patterns import PYTHON, matches
from ...scoring.schema.scalars import SPELLINGS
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
    except re.error:
        return False


def _of_pattern(pattern: Json, text: Json) -> bool:
    return isinstance(pattern, str) and isinstance(text, str) and _dialects_differ(pattern, text)


def _of_format(name: Json, text: Json) -> bool:
    if name not in FORMATS or not isinstance(text, str):
        return False
    return not (format_check(str(name))(text) or text in MISSPELLINGS[str(name)] or text in PLAINEST)


def _of_multiple(step: Any, number: Json) -> bool:
    if not isinstance(number, int | float) or isinstance(number, bool) or not isinstance(step, float) or not step:
        return False
    return (number / step).is_integer() == bool(Fraction(repr(number)) % Fraction(repr(step)))


_DISPUTES: dict[str, Callable[[Json, Json], bool]] = {
    "pattern": _of_pattern,
    "format": _of_format,
    "multipleOf": _of_multiple,
}


def is_disputed(place: Place, value: Json) -> bool:
    if isinstance(value, list):
        return any(is_disputed(place.item(index), item) for index, item in enumerate(value))
    if isinstance(value, dict):
        return any(is_disputed(place.member(key), member) for key, member in value.items())
    return any(
        disputes(part.keywords[keyword], value)
        for part in place.parts
        for keyword, disputes in _DISPUTES.items()
        if keyword in part.keywords
    )
