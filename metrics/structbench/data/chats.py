"""Reads a conversation, in the spelling of any provider or fine-tuning format, as the messages of OpenAI's chat API."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..files.records import Record
from ..scoring.core.objects import json_text, plain_object
from ..scoring.core.reply import Reply
from ..scoring.parse.lookup import fields, listed, pick, word
from ..scoring.parse.messages import of_message, read_call
from ..scoring.parse.responses import as_message, read_replies
from .attachments import Attachment, Message, Part, attached, referring
from .columns import data_in
from .rows import to_json

_SPELLINGS = {
    "system": "system",
    "developer": "developer",
    "user": "user human",
    "assistant": "assistant gpt model ai bot chatgpt function_call",
    "tool": "tool observation function_response function_call_output",
    "function": "function",
}
_ROLES = {spelling: role for role, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_BODIES = ("content", "value", "parts", "tool_calls", "function_call", "arguments", "output")
# What a message says beside its role and content. Others, such as `weight`, are for trainers.
_BESIDE = ("name", "tool_calls", "tool_call_id", "function_call", "reasoning_content", "refusal", "cache_control")
# The parts that OpenAI's API takes as they are.
_PASSED = ("text", "image_url", "input_audio", "file", "refusal")
_OF_PARTS = {"type", "text", "function_call"}
# TRL marks a picture's place so, and keeps the picture in another column.
_PLACEHOLDER = {"type": "image"}


def _speaker(turn: object) -> str | None:
    return word(fields(turn), "role", "from", "type")


def _turn(given: object) -> object:
    """A Hub dataset may keep each turn as JSON text, and LangChain takes pairs of a role and a text."""
    if isinstance(given, list | tuple) and len(given) == 2 and str(given[0]) in _ROLES:
        return {"role": given[0], "content": given[1]}
    return (isinstance(given, str) and data_in(given)) or given


def turns_in(cell: object, *, needs_roles: bool = True) -> list[object]:
    """The turns of a cell that holds a conversation. Any other has none."""
    # NumPy prints no commas between the turns.
    data = data_in(cell.replace("}\n {", "}, {") if isinstance(cell, str) else cell)
    data = data_in(data["messages"]) if isinstance(data, dict) and data.keys() == {"messages"} else data
    turns = list(map(_turn, data)) if isinstance(data, list) else []
    has_body = any(not fields(turn).keys().isdisjoint(_BODIES) for turn in turns)
    has_roles = any(str(word(fields(turn), "role", "from")).lower() in _ROLES for turn in turns)
    return turns if has_body and (has_roles or not needs_roles) else []


def _filled(given: object) -> Record:
    """Less the nulls that Arrow adds."""
    given = plain_object(given)
    return {key: value for key, value in given.items() if value is not None} if isinstance(given, Mapping) else {}


def _part(given: object, folder: Path) -> Part:
    part = {"type": "text", "text": given} if isinstance(given, str) else _filled(given)
    kind, inline = part.get("type"), pick(fields(part), "inline_data.data", "file_data.file_uri")
    if kind in (None, "input_text", "output_text") and isinstance(part.get("text"), str):
        return {"type": "text", "text": part["text"]}
    if kind == "text" and not isinstance(part.get("text"), str):
        raise ValueError("a message has a part of the kind 'text' that holds no text; give it one, or remove it")
    if inline:
        return attached(inline, folder)
    if part.keys() <= {"type", "index"} and kind == "image":
        return _PLACEHOLDER
    if isinstance(found := referring(part, folder), dict) and (found is not part or kind in _PASSED):
        return found
    if kind == "input_file" and "file_id" in part:
        return {"type": "file", "file": {"file_id": part["file_id"]}}
    raise ValueError(
        f"a message has a part of the kind {kind or next(iter(part), given)!r}, which cannot be sent; "
        "give it as text, an image or a PDF"
    )


def _result(record: Mapping[str, object], content: object, folder: Path) -> Message:
    call = word(record, "tool_call_id", "tool_use_id", "call_id", "id")
    is_parts = isinstance(content, list) and content and all(word(fields(one), "type") for one in content)
    said = [_part(one, folder) for one in content] if isinstance(content, list) and is_parts else content or ""
    text = said if is_parts or isinstance(said, str) else to_json(said)
    return {"role": "tool", "content": text} | ({"tool_call_id": call} if call else {})


def _messages(given: object, folder: Path) -> Iterator[Message]:
    """Anthropic and Gemini keep calls and their results among the parts, so one turn may make several messages."""
    turn, speaker = _filled(given) or dict(fields(given)), (_speaker(given) or "user").lower()
    if speaker not in _ROLES:
        raise ValueError(f"a message has the role {speaker!r}; use system, user, assistant or tool")
    if turn.keys().isdisjoint((*_BODIES, "refusal")):
        raise ValueError("a message has no content; give each its role and its content")
    content, calls = plain_object(pick(turn, "content", "value", "parts", "output")), []
    if speaker == "function_call":
        written = data_in(content) or turn
        content, calls = None, list(map(read_call, written if isinstance(written, list) else [written]))
    elif _ROLES[speaker] == "tool":
        yield _result(turn, content, folder) | {name: turn[name] for name in _BESIDE if name in turn}
        return
    elif isinstance(content, list):
        parts = []
        for part, about in ((part, fields(part)) for part in content):
            if about.get("type") == "tool_use" or about.get("function_call"):
                calls.append(read_call(part))
            elif about.get("type") == "tool_result" or about.get("function_response"):
                result = fields(about.get("function_response")) or about
                yield _result(result, pick(result, "content", "response"), folder)
            else:
                parts.append(_part(part, folder))
        if not (content := parts or None) and not calls:
            return
    elif not isinstance(content, str | None):
        content = to_json(content)
    beside = {} if speaker == "function_call" else {name: turn[name] for name in _BESIDE if turn.get(name)}
    if calls := calls or list(map(read_call, data_in(beside.get("tool_calls")) or ())):
        beside["tool_calls"] = [
            call | {"id": made.id}
            for call, made in zip(as_message(Reply("", tuple(calls)))["tool_calls"], calls, strict=True)
        ]
    yield {"role": _ROLES[speaker], "content": content, **beside}


def _paired(messages: list[Message]) -> list[Message]:
    """Chat APIs need an id on each call and its result. Where a format has none, they pair by their order."""
    waiting: list[str] = []
    for number, message in enumerate(messages):
        for place, call in enumerate(message.get("tool_calls", ())):
            call["id"] = call["id"] or f"call{number:03}{place:02}"
        waiting = [call["id"] for call in message.get("tool_calls", ())] or waiting
        if message["role"] == "tool" and waiting:
            message.setdefault("tool_call_id", waiting.pop(0))
    return messages


@dataclass(frozen=True)
class Chat:
    # What is sent.
    messages: list[Message]
    # What the assistant says at the end, which is never sent.
    answer: Reply | None = None

    def holding(self, documents: Sequence[Part]) -> "Chat":
        """With documents in the places that are marked for them, or else at the start of the user's last turn."""
        left, messages = list(documents), [dict(message) for message in self.messages]
        for message in (one for one in messages if isinstance(one["content"], list)):
            if message["content"].count(_PLACEHOLDER) > len(left):
                raise ValueError("a message marks the place of a picture; name the pictures' column with --attach")
            message["content"] = [left.pop(0) if part == _PLACEHOLDER else part for part in message["content"]]
        if left:
            if not any(message["role"] == "user" for message in messages):
                messages.append({"role": "user", "content": []})
            last = next(message for message in reversed(messages) if message["role"] == "user")
            said = last["content"] or []
            last["content"] = left + ([{"type": "text", "text": said}] if isinstance(said, str) else said)
        return replace(self, messages=messages)


def read_chat(turns: Sequence[object], folder: Path, *, is_sent: bool = True) -> Chat:
    """Paths start from `folder`. Raises ValueError. Of a chat that is not to be sent, what cannot be read is left out."""
    end = len(turns)
    while end and _ROLES.get(str(_speaker(turns[end - 1])).lower()) == "assistant":
        end -= 1
    messages: list[Message] = []
    for turn in turns[:end]:
        try:
            messages += _messages(turn, folder)
        except ValueError:
            if is_sent:
                raise
            messages.append({"role": "user", "content": to_json(turn)})
    said = list(map(_said, turns[end:]))
    answer = Reply(said[-1].text, tuple(call for one in said for call in one.calls)) if said else None
    return Chat(_paired(messages), answer)


def _said(given: object) -> Reply:
    turn = fields(given)
    content = pick(turn, "content", "value", "parts")
    if _speaker(given) == "function_call":
        (message,) = _messages(given, Path())
        return of_message(message)
    if not isinstance(content, str | None) and not any(fields(part).keys() & _OF_PARTS for part in listed(content)):
        # It is the answer itself, already parsed.
        content = json_text(content)
    return of_message({**turn, "role": "assistant", "content": content, "tool_calls": data_in(turn.get("tool_calls"))})


def text_of(message: Message) -> str:
    """A message as people read it. A document is not named, since that text may be sent."""
    content = message["content"] or ""
    if isinstance(content, list):
        texts = [part["text"] for part in content if "text" in part]
        content = "\n\n".join(texts) or ("(a document)" if any(map(Attachment.of, content)) else "(no text)")
    calls = [call["function"] for call in message.get("tool_calls", ())]
    return "\n".join(filter(None, (content, to_json(calls) if calls else None)))


def flat_turns(cell: object) -> list[Message]:
    """A list of things that have a `content`, such as passages, with just their text."""
    if not (isinstance(cell, list) and all(isinstance(turn, dict) and "content" in turn for turn in cell)):
        return []
    texts = (read_replies({"role": "assistant", "content": turn["content"]})[0].text for turn in cell)
    return [{"role": turn.get("role") or "user", "content": text} for turn, text in zip(cell, texts, strict=True)]
