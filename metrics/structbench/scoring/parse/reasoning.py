"""Remove a model's reasoning, and leave alone the tags that are part of its answer."""

import re
from collections.abc import Callable

from ..core.result import Failure
from .extract import FENCE, top_level_spans
from .json_text import parse_lenient

_OPEN, _CLOSE = "<think>", "</think>"
_WRAPPERS = (
    re.compile(r"(<\|BEGIN_CODE\|>)|<\|END_CODE\|>", re.IGNORECASE),
    re.compile(r"(<repaired_json>)|</repaired_json>"),
)


def without_reasoning(reply: str, is_document: Callable[[str], bool] | None = None) -> str:
    """Drop leading `<think>…</think>` blocks, or all up to a `</think>` that has no opener.

    `is_document` recognises a bare answer in a format other than JSON, so that a tag in the middle of one of its lines
    is kept.
    """
    if "think>" not in reply:
        return reply
    if reply.lstrip().startswith(_OPEN):
        while reply.lstrip().startswith(_OPEN):
            _, closed, reply = reply.partition(_CLOSE)
            if not closed:
                raise Failure("truncated", "the reply ends inside <think>; allow the model more tokens")
        return reply
    if _parses(reply) or _CLOSE not in reply:
        return reply
    values = [(start, end) for start, end in top_level_spans(reply) if _parses(reply[start:end])]
    blocks = [(block.start(), block.end()) for block in FENCE.finditer(reply) if block["closed"]]
    whole_document = is_document is not None and is_document(reply)

    def in_answer(tag: re.Match[str]) -> bool:
        at, end = tag.span()
        mid_line = reply[at - 1 : at] not in ("", "\n") and reply[end : end + 1] not in ("", "\n", "\r")
        return (
            (whole_document and mid_line)
            or any(start < at < stop for start, stop in values)
            or any(start < at < stop and "```" not in reply[stop:] for start, stop in blocks)
            or _is_wrapped(reply, at)
        )

    for tag in re.finditer("</?think>", reply):
        if not in_answer(tag):
            return reply[tag.end() :] if tag[0] == _CLOSE else reply
    return reply


def _parses(text: str) -> bool:
    try:
        parse_lenient(text)
    except Failure:
        return False
    return True


def _is_wrapped(reply: str, position: int) -> bool:
    """Whether the nearest marker before the position opens an answer, and the nearest after it closes one."""
    for marker in _WRAPPERS:
        before = marker.findall(reply, 0, position)
        after = marker.search(reply, position)
        if before and before[-1] and after and not after[1]:
            return True
    return False
