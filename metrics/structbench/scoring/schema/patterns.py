"""Run a schema's regular expressions under the row's time limit.

Python's `re` cannot be stopped in the middle of a match. The `regex` package can, so each dialect is rewritten into
its syntax.
"""

import re
import threading
import warnings
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TypeVar

import regex

from ..core.deadline import seconds_left
from ..core.limits import Limit

T = TypeVar("T")

_SILENCING = threading.Lock()
_PIECE = re.compile(r"\\[pPuN]\{[^}]*\}|\\k<\w+>|\\c[A-Za-z]|\\.|\{\d*,?\d*\}|\[\^?|.", re.DOTALL)
_ASCII_WORD = "A-Za-z0-9_"
_ECMA_SPACE = r"\t\n\v\f\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_PYTHON_SPACE = r"\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"


def _classes(**members: str) -> dict[str, str]:
    """Escapes such as \\w and \\W as bracketed sets, which `regex` lets stand inside other sets too."""
    table = {f"\\{letter}": f"[{chars}]" for letter, chars in members.items()}
    return table | {f"\\{letter.upper()}": f"[^{chars}]" for letter, chars in members.items()}


def _rewrite(pattern: str, anywhere: Callable[[str], str], outside: Mapping[str, str], empty_sets: bool) -> str:
    out: list[str] = []
    members: list[str] | None = None
    opener = ""
    for piece in _PIECE.findall(pattern):
        if members is None:
            if piece[0] == "[":
                opener, members = piece, []
            elif piece in ("{", "{}"):
                out.append("\\" + piece)
            else:
                out.append(outside.get(piece) or anywhere(piece))
        elif piece == "]" and (members or empty_sets):
            out.append(f"{opener}{''.join(members)}]" if members else {"[": "(?!)", "[^": "(?s:.)"}[opener])
            members = None
        elif piece[0] in "[]&|~" or (piece == "-" and (not members or members[-1] == "-" or members[-1][0] == "[")):
            members.append("\\" + piece)
        else:
            rewritten = anywhere(piece)
            if rewritten[0] == "[" and members[-1:] == ["-"]:
                members[-1] = "\\-"
            members.append(rewritten)
    return "".join(out) + ("" if members is None else "[")


_ECMA_CLASSES = _classes(d="0-9", w=_ASCII_WORD, s=_ECMA_SPACE)
_ECMA_OUTSIDE = {"$": r"\Z", ".": r"[^\n\r\u2028\u2029]", r"\b": r"(?a:\b)", r"\B": r"(?a:\B)"}
_PYTHON_CLASSES = _classes(w=r"\p{L}\p{N}_", s=_PYTHON_SPACE)


def _ecma_escape(piece: str) -> str:
    if piece.startswith("\\u{"):
        return f"\\U{piece[3:-1]:0>8}"
    if piece.startswith("\\k<"):
        return "\\g" + piece[2:]
    if piece.startswith("\\c") and len(piece) == 3:
        return f"\\x{ord(piece[2]) % 32:02x}"
    return _ECMA_CLASSES.get(piece, piece)


@lru_cache(maxsize=4096)
def compile_ecma(pattern: str) -> "regex.Pattern[str]":
    return regex.compile(_rewrite(pattern, _ecma_escape, _ECMA_OUTSIDE, empty_sets=True), regex.V1)


def silently(read: Callable[[str], T], pattern: str) -> T:
    """Without `re`'s warnings about syntax. Two threads that did this at once would leave all warnings off."""
    with _SILENCING, warnings.catch_warnings(action="ignore"):
        return read(pattern)


@lru_cache(maxsize=4096)
def check_python(pattern: str) -> bool:
    """Raise what `re.compile` raises."""
    return silently(re.compile, pattern) is not None


@lru_cache(maxsize=4096)
def compile_python(pattern: str) -> "regex.Pattern[str]":
    check_python(pattern)
    rewritten = _rewrite(pattern, lambda piece: _PYTHON_CLASSES.get(piece, piece), {}, empty_sets=False)
    return regex.compile("(?-f)" + rewritten, regex.V1)


class RegexDialect:
    """Stands in for the `re` module where a validator only searches."""

    def __init__(self, compile_pattern: Callable[[str], "regex.Pattern[str]"]) -> None:
        self._compile = compile_pattern

    def search(self, pattern: str, text: str) -> "regex.Match[str] | None":
        compiled = self._compile(pattern)
        try:
            # Holding the GIL keeps other threads' work off the process clock that the timeout reads.
            return compiled.search(text, timeout=seconds_left(), concurrent=False)
        except (TimeoutError, MemoryError):
            raise Limit(f"matching the pattern {pattern} ran past the time limit") from None


ECMA = RegexDialect(compile_ecma)
PYTHON = RegexDialect(compile_python)


def matches(pattern: str, text: str) -> bool:
    """As strict validation reads the pattern. One that cannot be read matches nothing."""
    try:
        return ECMA.search(pattern, text) is not None
    except regex.error:
        return False
