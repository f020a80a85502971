"""Short texts that a regular expression matches. Lookarounds and back-references are passed over, so some may not."""

import importlib
import re
from functools import lru_cache
from random import Random
from typing import Any

from ..core.deadline import off_the_clock

LONGEST_TEXT = 5_000
# The standard library's own parser has no public name.
_PARSER = importlib.import_module("re._parser")
_RESPELLED = {r"\(\?<\w+>": "(", r"\\p\{Lu\}": "A", r"\\p\{Nd?\}": "0", r"\\p\{\w+\}": "a"}
_CHARACTERS = 'a0A -_./:é"\\'
_CATEGORIES = {"DIGIT": "0123456789", "SPACE": " ", "WORD": "aA0_"}


def _members(operation: object, operand: Any) -> str:
    """Some of the characters that one part of a set stands for."""
    match str(operation):
        case "LITERAL":
            return chr(operand)
        case "RANGE":
            inside = (one for one in _CHARACTERS if operand[0] <= ord(one) <= operand[1])
            return "".join([*inside, *map(chr, operand)])
    members = _CATEGORIES[str(operand).rpartition("_")[2]]
    return _all_but(members) if "NOT" in str(operand) else members


def _all_but(members: str) -> str:
    return "".join(one for one in _CHARACTERS if one not in members) or "~"


class _Walk:
    """Variant 0 makes every first choice. Variant n takes the nth alternative of the first choice, and draws the rest."""

    def __init__(self, variant: int, spare: int) -> None:
        self._variant, self._spare = variant, spare
        self._random, self._has_branched = Random(variant) if variant else None, False

    def _draw(self, count: int) -> int:
        return self._random.randrange(count) if self._random else 0

    def _repeated(self, least: int, most: int, nodes: Any) -> str:
        text, wanted = "", least + self._draw(3)
        for count in range(min(most, LONGEST_TEXT)):
            if (count >= wanted and self._spare <= 0) or len(text) > LONGEST_TEXT or self._spare < -LONGEST_TEXT:
                break
            spare, piece = self._spare, self.text(nodes)
            text, self._spare = text + piece, spare - max(1, len(piece)) if count >= wanted else self._spare
            if not piece:
                break
        return text

    def _piece(self, operation: object, operand: Any) -> str:
        match str(operation):
            case "LITERAL":
                return chr(operand)
            case "ANY" | "NOT_LITERAL":
                choices = _all_but(chr(operand or 0))
            case "IN":
                choices = "".join(_members(*part) for part in operand if str(part[0]) != "NEGATE")
                choices = _all_but(choices) if str(operand[0][0]) == "NEGATE" else choices
            case "BRANCH":
                index = self._draw(len(operand[1])) if self._has_branched else self._variant % len(operand[1])
                self._has_branched = True
                return self.text(operand[1][index])
            case "SUBPATTERN":
                return self.text(operand[-1])
            case "MAX_REPEAT" | "MIN_REPEAT":
                return self._repeated(*operand)
            case _:
                return ""
        return choices[self._draw(len(choices))]

    def text(self, nodes: Any) -> str:
        return "".join(self._piece(*node) for node in nodes)


@lru_cache(maxsize=1024)
def _parsed(pattern: str) -> Any:
    with off_the_clock():
        from .patterns import silently
    for written, read in _RESPELLED.items():
        pattern = re.sub(written, read, pattern)
    return silently(_PARSER.parse, pattern)


@lru_cache(maxsize=1024)
def example(pattern: str, length: int, variant: int = 0) -> str | None:
    """Parts are repeated until the text has this length, if they can be. None if Python cannot read the pattern."""
    try:
        text = _Walk(variant, 0).text(tree := _parsed(pattern))
        return text if len(text) >= length else _Walk(variant, length - len(text)).text(tree)
    except (re.error, OverflowError, RecursionError):
        return None
