"""From a reply as the model delivered it to the reply that strict rules read."""

import re

from ..core.limits import Limit
from ..core.reply import Reply
from ..core.result import Failure
from .calls import answering_calls, call_messages
from .reasoning import IsDocument, without_reasoning
from .syntaxes import NO_TOOLS, Offer
from .turns import last_turn

# Most replies begin so, and are then neither a whole chat nor a call in a family's syntax.
_BARE_JSON = ('{"', "{\n", '["', "[{", "[\n  {")
_CLOSERS = re.compile(r"(?:\s|`|<\|END_CODE\|>|</repaired_json>)*+", re.IGNORECASE)
_ENDS_ITSELF = re.compile(r"(?s)[\[{\"].*[\]}\"]|<.*>|\\documentclass.*\\end\{document\}")


def cut_off(answer: str | None = None) -> Failure:
    detail = "the reply hit the token cap before its answer ended; allow the model more tokens"
    return Failure("truncated", detail, answer)


def malformed() -> Failure:
    return Failure("syntax", "the provider could not read what the model wrote")


def said(reply: Reply, is_document: IsDocument | None = None, *, all_counts: bool = True) -> Reply:
    """The assistant's last turn, less its reasoning. Beside calls made through an API, the text is of no account."""
    if reply.calls:
        return reply
    text, messages = reply.text, ""
    if not text.startswith(_BARE_JSON):
        text = last_turn(text, is_document)[-1]
        messages = call_messages(text)
    text = messages or without_reasoning(text, is_document, all_counts=all_counts)
    return reply if text is reply.text else reply._replace(text=text)


def delivered(
    reply: Reply, is_document: IsDocument | None = None, wrapper: tuple[str, str] = ("", ""), offer: Offer = NO_TOOLS
) -> Reply:
    """A reply whose text is the arguments of its one tool call, or else what it said outside its reasoning."""
    if reply.finish == "malformed_call":
        raise malformed()
    reply = said(reply, is_document, all_counts=False)
    is_written = not (reply.calls or reply.text.startswith(_BARE_JSON))
    calls = answering_calls(reply.text, offer, is_document) if is_written else reply.calls
    if len(calls) == 1:
        return reply._replace(text=calls[0].arguments.join(wrapper))
    if calls:
        reply = reply._replace(text=without_reasoning(reply.text, is_document) if reply.calls else "")
    if (not reply.text or reply.text.isspace()) and not reply.cut_off:
        if calls:
            raise Failure("empty", f"the reply makes {len(calls):,} tool calls, so none of them is its answer")
        if reply.reasoning.strip():
            raise Failure("empty", "the model wrote only reasoning, and no answer after it")
    return reply


def ends_with_answer(text: str, answer: str | None, known_whole: bool = False) -> bool:
    """Whether a text that was cut off had just finished its answer.

    Bare YAML, TOML or CSV could always have gone on, so it needs a closing fence or marker, unless it is `known_whole`.
    """
    answer = (answer or "").strip()
    if not answer or (start := text.rfind(answer)) < 0 or not _CLOSERS.fullmatch(text, start + len(answer)):
        return False
    if known_whole or text[start + len(answer) :].strip():
        return True
    return _ENDS_ITSELF.fullmatch(answer) is not None and not re.match(r"\[.*\]\s*\n[\w#\"]", answer)


def spoken(reply: Reply) -> str:
    """What the model said outside its reasoning, which is nothing if that never ended."""
    try:
        return delivered(reply).text
    except (Failure, Limit):
        return ""
