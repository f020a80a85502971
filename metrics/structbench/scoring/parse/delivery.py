"""From a reply as the model delivered it to the reply that strict rules read."""

import re

from ..core.limits import Limit, check_size
from ..core.reply import Reply
from ..core.result import Failure
from .calls import begins_with_call, harmony_calls, marked_calls
from .reasoning import IsDocument, without_reasoning

_CLOSERS = re.compile(r"(?:\s|`|<\|END_CODE\|>|</repaired_json>)*+", re.IGNORECASE)
_ENDS_ITSELF = re.compile(r"(?s)[\[{\"].*[\]}\"]|<.*>|\\documentclass.*\\end\{document\}")


def cut_off(answer: str | None = None) -> Failure:
    return Failure(
        "truncated", "the reply hit the token cap before its answer ended; allow the model more tokens", answer
    )


def said(reply: Reply, is_document: IsDocument | None = None) -> Reply:
    """The reply less its reasoning. Where it has calls, what it says beside them is of no account."""
    if calls := reply.calls or harmony_calls(reply.text):
        check_size("".join([call.arguments for call in calls]))
        return reply._replace(text="" if len(calls) == 1 or not reply.calls else reply.text, calls=calls)
    text = without_reasoning(reply.text, is_document)
    return reply if text is reply.text else reply._replace(text=text)


def delivered(reply: Reply, is_document: IsDocument | None = None, wrapper: tuple[str, str] = ("", "")) -> Reply:
    """A reply whose text is the arguments of its one tool call, or else what it said outside its reasoning."""
    reply = said(reply, is_document)
    calls = reply.calls or (marked_calls(reply.text) if begins_with_call(reply.text) else ())
    if len(calls) == 1:
        return reply._replace(text=calls[0].arguments.join(wrapper))
    text = without_reasoning(reply.text, is_document) if reply.calls else reply.text
    if (not text or text.isspace()) and not reply.cut_off:
        if reply.calls:
            raise Failure("empty", f"the reply makes {len(reply.calls):,} tool calls, so none of them is its answer")
        if reply.reasoning.strip():
            raise Failure("empty", "the model wrote only reasoning, and no answer after it")
    return reply if text is reply.text else reply._replace(text=text)


def ends_with_answer(text: str, answer: str | None, known_whole: bool = False) -> bool:
    """Whether a text that was cut off had just finished its answer.

    Bare YAML, TOML or CSV could always have gone on, so it needs a closing fence or marker, unless it is `known_whole`.
    """
    answer = (answer or "").strip()
    if not answer or (start := text.rfind(answer)) < 0 or not _CLOSERS.fullmatch(text, start + len(answer)):
        return False
    closed = bool(text[start + len(answer) :].strip())
    return (
        closed
        or known_whole
        or (_ENDS_ITSELF.fullmatch(answer) is not None and not re.match(r"\[.*\]\s*\n[\w#\"]", answer))
    )


def spoken(reply: Reply) -> str:
    """What the model said outside its reasoning, which is nothing if that never ended."""
    try:
        return delivered(reply).text
    except (Failure, Limit):
        return ""
