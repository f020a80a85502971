"""Parse one JSON document within the limits: as Python's `json` does, or as RFC 8259 says."""

import json
import math
import re
from collections import Counter
from decimal import Decimal
from typing import Any, NoReturn

from ..core.limits import MAX_DEPTH, MAX_DIGITS, check_digits, too_deep, too_many_digits
from ..core.result import Failure
from ..core.wording import show

# A string, which may be unterminated, or a bracket.
TOKEN = re.compile(r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?|[\[\]{}]')
_CUT_LITERAL = re.compile(r"(?:t(?:ru?)?|f(?:a(?:ls?)?)?|n(?:ul?)?|-|(?<=\d)(?:\.|[eE][+-]?)|\\?u[0-9a-fA-F]{0,4})?\s*")


def _integer(number: str) -> int:
    check_digits(number)
    return int(number)


def _lenient_float(number: str) -> float:
    check_digits(number)
    return float(number)


def _finite_float(number: str) -> float | int:
    """A float, or an integer where the number is too large for one."""
    value = float(number)
    if len(number) > MAX_DIGITS:
        check_digits(number)
    if not math.isinf(value):
        return value
    if len(number.lower().partition("e")[2].lstrip("+0")) > 5 or Decimal(number).adjusted() >= MAX_DIGITS:
        raise too_many_digits()
    return int(Decimal(number))


def _no_constant(name: str) -> NoReturn:
    raise Failure("syntax", f"{name} is not a JSON value")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) != len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise Failure("syntax", f"the key {show(key)} appears twice in one object")
    return mapping


class JsonParser:
    """Calling it gives the parsed value, or raises a `Failure` that gives the place."""

    def __init__(self, **hooks: Any) -> None:
        self._short = json.JSONDecoder(**hooks).decode
        # Only a long text can hold a number that is too long, and hooks cost a call for every number.
        self._long = json.JSONDecoder(**{"parse_int": _integer, "parse_float": _lenient_float, **hooks}).decode

    def __call__(self, text: str) -> Any:
        decode = self._short if len(text) <= MAX_DIGITS else self._long
        cut = _too_deep_at(text) if len(text) > MAX_DEPTH and text.count("{") + text.count("[") > MAX_DEPTH else None
        try:
            return decode(text if cut is None else text[:cut])
        except json.JSONDecodeError as error:
            raise (too_deep() if error.pos == cut else _explain(text, error).of(text)) from None
        except Failure as failure:
            raise failure.of(text) from None


parse_lenient = JsonParser()
parse_strict = JsonParser(parse_float=_finite_float, parse_constant=_no_constant, object_pairs_hook=_unique_keys)


def _too_deep_at(text: str) -> int | None:
    """The position just after the first bracket that goes past the depth limit."""
    depth = 0
    for token in TOKEN.finditer(text):
        char = text[token.start()]
        if char in "[{":
            depth += 1
            if depth > MAX_DEPTH:
                return token.end()
        elif char != '"':
            depth -= 1
    return None


def closing(text: str, start: int) -> int | None:
    """The position just after the bracket that closes the one at `start`, or None if it stays open."""
    depth = 0
    for token in TOKEN.finditer(text, start):
        char = text[token.start()]
        if char != '"':
            depth += 1 if char in "[{" else -1
            if depth == 0:
                return token.end()
    return None


def _explain(text: str, error: json.JSONDecodeError) -> Failure:
    body = text.strip()
    if not body:
        return Failure("empty", "there is no answer in the reply")
    place = f"line {error.lineno}, column {error.colno}"
    if body[0] in '[{"' and error.msg != "Extra data":
        if error.msg.startswith("Unterminated string") or (
            error.msg.startswith("Invalid control") and not text[error.pos :].strip()
        ):
            return Failure("truncated", f"the JSON ends inside a string ({place})")
        if _CUT_LITERAL.fullmatch(text, error.pos):
            return Failure("truncated", f"the JSON ends at {place} while still open")
    return Failure("syntax", f"{error.msg.removesuffix(' at')} at {place}, near {show(text[error.pos :][:30])}")
