"""Parse one JSON document within the limits: as Python's `json` does, or as RFC 8259 says."""

import json
import math
import re
from collections import Counter
from decimal import Decimal
from typing import Any, NoReturn

from ..core.limits import MAX_DEPTH, MAX_DIGITS, Limit, check_digits, too_deep, too_many_digits
from ..core.result import Failure
from ..core.wording import show

# A string, which may be unterminated, or a bracket.
TOKEN = re.compile(r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?|[\[\]{}]')
_NO_BRACKETS = re.compile(r'(?:[^"\[\]{}]++|"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?)++')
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


def may_be_too_deep(text: str) -> bool:
    if text.count("{") + text.count("[") <= MAX_DEPTH:
        return False
    # Take out strings and all else but brackets, then the innermost pairs, a few times.
    brackets = _NO_BRACKETS.sub("", text)
    for _ in range(10):
        brackets = brackets.replace("{}", "").replace("[]", "")
    return len(brackets) > MAX_DEPTH - 20


def _has_long_number(text: str) -> bool:
    """A number that is too long covers two of these samples in a row, bar its point and its exponent."""
    return re.search(r"[\d.eE+-]{2}", text[:: MAX_DIGITS // 2]) is not None


class JsonParser:
    """Calling it gives the parsed value, or raises a `Failure` that gives the place."""

    def __init__(self, **hooks: Any) -> None:
        decoder: Any = json.JSONDecoder(**hooks)
        self._short, self._scan = decoder.decode, decoder.scan_once
        # Only a long text can hold a number that is too long, and hooks cost a call for every number.
        self._long = json.JSONDecoder(**{"parse_int": _integer, "parse_float": _lenient_float, **hooks}).decode

    def bare(self, text: str) -> tuple[Any] | None:
        """The value, if the text is plainly one value within the limits and nothing else. Most replies are."""
        if (len(text) > MAX_DIGITS and _has_long_number(text)) or (len(text) > MAX_DEPTH and may_be_too_deep(text)):
            return None
        try:
            value, end = self._scan(text, 0)
        except (StopIteration, ValueError, Failure, Limit):
            return None
        return (value,) if end == len(text) else None

    def __call__(self, text: str) -> Any:
        if found := self.bare(text):
            return found[0]
        decode = self._short if len(text) <= MAX_DIGITS or not _has_long_number(text) else self._long
        cut = _too_deep_at(text) if len(text) > MAX_DEPTH and may_be_too_deep(text) else None
        try:
            return decode(text if cut is None else text[:cut])
        except json.JSONDecodeError as error:
            raise (too_deep() if error.pos == cut else _explain(text, error).of(text)) from None
        except Failure as failure:
            raise failure.of(text) from None


# A value and where it ends. Repeated keys and NaN go unnoticed.
scan_hastily = json.JSONDecoder(parse_float=_finite_float).scan_once  # type: ignore[attr-defined]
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
