"""The calls that a reply makes, in whatever way it delivers them."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ..core.limits import MAX_BYTES, Limit
from ..core.reply import Reply, ToolCall, Turn
from ..core.result import Failure
from ..core.rows import Row, meta_of
from ..core.values import Json, json_type
from ..core.wording import clip
from ..parse.calls import sent_name, written_calls
from ..parse.delivery import cut_off, malformed, said
from ..parse.json_text import parse_strict
from ..parse.lookup import records
from ..parse.messages import is_own, is_users, of_message
from ..parse.syntaxes import NO_TOOLS, Offer, calls_in
from ..parse.turns import last_turn
from ..schema.view import view_of

Made = tuple[str, dict[str, Any]]

# How markup writes each type but text. A number counts only in its shortest form, so that `1.10` and `1e3` stay text.
_LOOKS = {
    "null": "null|None",
    "boolean": "[tT]rue|[fF]alse",
    "integer": r"0|-?[1-9]\d*",
    "number": r"-?(?:0|[1-9]\d*)\.(?:0|\d*[1-9])",
    "array": r"\[.*\]",
    "object": r"\{.*\}",
}
_NO_WORDS = re.compile(r"<[^<>]*+>?|\A\s*+\[[^\]]*+\Z|`{3}\w*+|[\W_]")


def _is_text(parameters: Json, key: str, written: str) -> bool:
    """Where the schema allows text and more, a value is text unless it looks like one of the other types."""
    place = view_of(parameters).member(key)
    others = (looks for name, looks in _LOOKS.items() if name in place.types)
    is_other = not place.offers(written) and any(re.fullmatch(looks, written, re.DOTALL) for looks in others)
    return "string" in place.types and not is_other


def answer_offer(schema: str | None) -> Offer:
    """For a row without tools, whose own schema types the arguments of a call that is its answer."""
    return Offer(is_text=lambda tool, key, written: _is_text(json.loads(schema or "{}"), key, written))


def _parsed(call: ToolCall) -> Made:
    try:
        arguments = parse_strict(call.arguments.strip() or "{}")
    except Failure as failure:
        detail = f"the arguments of {call.name or 'a call'}: {failure.detail}"
        raise Failure(failure.reason, detail, call.arguments) from None
    if not call.name or not isinstance(arguments, dict):
        detail = f"the arguments of {call.name} are of type {json_type(arguments)}, and no object"
        raise Failure("syntax", detail if call.name else "a call has no name", call.arguments)
    return call.name, arguments


def check_parsed_calls(reply: Reply) -> None:
    """Raise ValueError for parsed data that is no call: most likely a response that we do not know."""
    data = json.loads(reply.text) if reply.parsed and not reply.calls else []
    if data == [] or calls_in(data, NO_TOOLS):
        return
    first = data[0] if isinstance(data, list) else data
    found = f"a dict with the keys {clip(str(list(first)))}" if isinstance(first, dict) else clip(reply.text)
    raise ValueError(
        f"the row expects tool calls, and {found} is neither a call nor a response that structbench knows; "
        'pass the text that the model wrote, or calls such as {"name": "tool", "arguments": {}}'
    )


def _after_prompt(turn: Turn, row: Row) -> tuple[Reply, ...]:
    """A row's prompt may end in calls and their results. A tool's result in the user's name is stored as blank."""
    messages = records(meta_of(row).get("messages") if turn.has_prompt else None)
    start = max((n for n, one in enumerate(messages) if is_users(one) and one.get("content")), default=0)
    given = [of_message(message).text.strip() for message in messages[start:] if is_own(message)]
    if sum(text in step.text for text, step in zip(given, turn.steps, strict=False)) < len(given):
        raise ValueError(
            "the conversation does not repeat the assistant's messages that end the row's prompt, so it is not known "
            "which calls are new; pass only the messages that follow the prompt"
        )
    return turn.steps[len(given) :]


def whole_turn(reply: Reply, row: Row) -> Reply:
    """For a tool-call row: one reply with every call since the user last spoke. Raises ValueError if that is unknown."""
    turn = reply.turn
    with suppress(Failure, Limit):
        if not (turn or reply.calls) and len(reply.text) <= MAX_BYTES and len(texts := last_turn(reply.text)) > 1:
            turn = Turn(tuple(map(Reply, texts)), has_prompt=True)
    if turn is None:
        check_parsed_calls(reply)
        return reply
    if not turn.steps:
        raise ValueError("this response's sources do not say which calls the model made; pass the chat's messages")
    steps = _after_prompt(turn, row)
    calls = tuple(call for step in steps for call in step.calls)
    text = reply.text if reply.turn else steps[-1].text if steps else ""
    # A call that only hands over the agent's answer is in no step.
    text = text or "".join(call.arguments for call in reply.calls if not calls)
    with suppress(Failure, Limit):
        if len(steps) != 1 and not calls:
            text = "\n".join(said(step).text for step in steps)
    return reply._replace(text=text, calls=calls, parsed=False, turn=None)


def made_calls(reply: Reply, tools: Mapping[str, Json]) -> list[Made]:
    """`tools` holds each tool's parameters, by the name that it is sent under. Raises Failure."""
    offer = Offer(
        lambda name: sent_name(name) in tools,
        lambda tool, key, written: _is_text(tools.get(sent_name(tool), True), key, written),
    )
    if reply.finish == "malformed_call":
        raise malformed()
    try:
        calls = reply.calls or written_calls(reply.text, offer)
        made = list(map(_parsed, calls))
    except Failure:
        if reply.cut_off:
            raise cut_off() from None
        raise
    if reply.cut_off and not (reply.calls or (calls and reply.text.rstrip().endswith(("]", "}", ">", "`", ")")))):
        raise cut_off()
    if not calls and "[]" not in reply.text and not _NO_WORDS.sub("", reply.text):
        detail = "the model wrote only reasoning" if reply.reasoning.strip() else "the reply has no words"
        raise Failure("empty", detail)
    return made
