"""Find the JSON in a reply."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..core.result import Failure
from .json_text import JsonParser, closing, parse_lenient, parse_strict

# A block ends at backticks that begin or end a line, so that backticks inside a JSON string stay in it.
FENCE = re.compile(
    r"(?<!`)(?P<ticks>`{3,}+)[ \t]*+(?P<language>[\w+#.-]*+)[ \t]*+\r?\n"
    r"(?P<code>.*?)(?:(?P<closed>^[ \t]*+(?P=ticks)|(?P=ticks)(?=[ \t]*+\r?$))|\Z)",
    re.DOTALL | re.MULTILINE,
)
_FENCE_OPENING = re.compile(r"`{3,}+(?:[ \t]*+[\w+#.-]*+[ \t]*+\r?\n|json\b)?", re.IGNORECASE)
_OPENER = re.compile(r"[\[{]")
# Brackets that are never closed and that begin no JSON, however broken: ":-[ sorry", "[0, 1)", "a { sign".
_STRAY = re.compile(
    r"\[\s*+(?!true|false|null|True|False|None|NaN)[^\W\d]|\[-?[\d.]++,\s*+-?[\w.]++\)|\{\s*+\w++\b(?!\s*+[:=\"])"
)
# What follows a value when it is a piece of a larger, broken one.
_CONTINUES = re.compile(r'[ \t]*+\]|\s*+\}|\s*+,\s*+"[^"\n]*+"\s*+:')


class Found(NamedTuple):
    value: Any
    text: str
    # Whether it is all of the reply.
    whole: bool = False


def unfenced(text: str) -> str | None:
    """The code inside a fence that surrounds the whole text, or None if there is no such fence."""
    text = text.strip()
    opening = _FENCE_OPENING.match(text)
    if opening is None or not text[opening.end() :].endswith("```"):
        return None
    return text[opening.end() :].rstrip("`")


def top_level_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where the outermost brackets in prose begin and end. One that never closes runs to the end of the text."""
    position = 0
    while opener := _OPENER.search(text, position):
        start = opener.start()
        end = closing(text, start)
        if end is None and _STRAY.match(text, start):
            position = start + 1
            continue
        if end is None or _CONTINUES.match(text, end):
            end = len(text)
        yield start, end
        position = end


def _last_that_parses(candidates: list[str], parse: JsonParser, failures: list[Failure]) -> Found | None:
    for candidate in reversed(candidates):
        try:
            return Found(parse(candidate), candidate.strip())
        except Failure as failure:
            failures.append(failure)
    return None


def _fenced_code(reply: str) -> list[str]:
    blocks = [block["code"] for block in FENCE.finditer(reply)]
    if not blocks and (inline := unfenced(reply)) is not None:
        return [inline]
    return blocks


def find_json_strict(reply: str) -> Found:
    """The whole reply, else the last fenced block that parses, else the last complete value in the prose."""
    try:
        return Found(parse_strict(reply), reply.strip(), True)
    except Failure as failure:
        whole = failure
    failures: list[Failure] = []
    found = _last_that_parses(_fenced_code(reply), parse_strict, failures)
    if found:
        return found
    spans = [reply[start:end] for start, end in top_level_spans(reply)]
    in_prose: list[Failure] = []
    found = _last_that_parses(spans, parse_strict, in_prose)
    if found:
        return found
    # The likeliest attempt at an answer: a fenced block, else the longest bracketed stretch.
    by_length = sorted(zip(reversed(spans), in_prose, strict=True), key=lambda pair: -len(pair[0]))
    failures += [failure for _, failure in by_length]
    raise failures[0] if failures else whole


def find_json_lenient(reply: str) -> Found:
    """The whole reply, else the last fenced block, else the first `{` to the last `}`."""
    start, end = reply.find("{"), reply.rfind("}")
    failures: list[Failure] = []
    if found := _last_that_parses([reply], parse_lenient, failures):
        return found
    blocks = _fenced_code(reply)[-1:]
    braces = [reply[start : end + 1]] if 0 <= start < end else []
    if found := _last_that_parses(braces + blocks, parse_lenient, failures):
        return found
    raise failures[0] if len(failures) == 1 or (start == 0 and not blocks) else failures[1]
