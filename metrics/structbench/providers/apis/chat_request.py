"""Reads a request for chat completions, for the APIs that need it in another form."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

from ...errors import InputError
from ...scoring.core.reply import ToolCall
from ...scoring.parse.calls import sent_name
from ...scoring.parse.lookup import fields
from ...scoring.parse.messages import read_call
from ..completion import SEND_BACK, Body
from ..faults import parsed

_DATA_URL = re.compile(r"data:([\w.+/-]+)[^,]*;base64,")
_INSTRUCTING = ("system", "developer")
_OURS = ("model", "messages", "temperature", "max_tokens", "max_completion_tokens", "response_format")


@dataclass(frozen=True, kw_only=True)
class Piece:
    """A part of a message: text, a picture, a file or sound. All but text have `data` or a `url`, unless they are uploaded."""

    # The part's type in chat completions.
    kind: str
    text: str = ""
    url: str = ""
    media_type: str = ""
    # In base64.
    data: str = ""
    # The part as it was given, and what it holds under its type.
    given: Body = field(default_factory=dict)
    inner: Body = field(default_factory=dict)

    def refusal(self, maker: str) -> InputError:
        held = self.media_type or ("a file's id" if "file_id" in self.inner else self.kind)
        return InputError(
            f"a message holds {held}, which this API of {maker} does not take; give it as text, a picture or a PDF"
        )


def _piece(part: Body) -> Piece:
    if (kind := part["type"]) in ("text", "refusal"):
        return Piece(kind="text", text=part[kind], given=part)
    inner: Body = part[kind] if isinstance(part.get(kind), dict) else {"url": part.get(kind)}
    url = inner.get("url") or inner.get("file_data") or ""
    piece = Piece(kind=kind, url=url, given=part, inner=inner)
    if head := _DATA_URL.match(url):
        return replace(piece, media_type=head[1], data=url[head.end() :])
    return replace(piece, media_type=f"audio/{inner.get('format')}", data=inner["data"]) if "data" in inner else piece


@dataclass(frozen=True, kw_only=True)
class Said:
    """One message."""

    role: str
    pieces: list[Piece]
    calls: list[ToolCall]
    # For a tool's result, the call that it answers.
    result_of: ToolCall | None
    given: Body

    @property
    def send_back(self) -> list[Body] | None:
        return self.given.get(SEND_BACK)

    @property
    def text(self) -> str:
        return "\n\n".join(piece.text for piece in self.pieces if piece.text)

    @property
    def is_text(self) -> bool:
        return all(piece.kind == "text" for piece in self.pieces)


def _read(messages: list[Body]) -> Iterator[Said]:
    """These APIs refuse blank text, an empty message, and a call without a plain name and an id of its own."""
    # The last calls, by the ids that they were given with.
    waiting: dict[str | None, ToolCall] = {}
    used: set[str] = set()
    for message in messages:
        content = message.get("content") or message.get("refusal") or []
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
        pieces = [piece for piece in map(_piece, parts) if piece.kind != "text" or piece.text.strip()]
        made = list(map(read_call, message.get("tool_calls") or filter(None, [message.get("function_call")])))
        calls, result_of = [], None
        for call in made:
            name = call.id if SEND_BACK in message and call.id else sent_name(call.id or "call")
            used.add(name := f"{name}_{len(used)}" if name in used and SEND_BACK not in message else name)
            calls.append(ToolCall(sent_name(call.name), call.arguments, name))
        waiting = dict(zip((call.id for call in made), calls, strict=True)) or waiting
        if message["role"] in ("tool", "function"):
            result_of = waiting.get(message.get("tool_call_id"))
        if not (pieces or calls or result_of or message["role"] in _INSTRUCTING):
            pieces = [Piece(kind="text", text="(nothing)")]
        role = message["role"] if message["role"] in ("assistant", *_INSTRUCTING) else "user"
        yield Said(role=role, pieces=pieces, calls=calls, result_of=result_of, given=message)


def arguments_of(text: str) -> Body:
    """For APIs that take only an object."""
    arguments = parsed(text or "{}")
    return arguments if isinstance(arguments, dict) else {"arguments": text}


def arguments_text(arguments: str) -> str:
    """vLLM and llama.cpp refuse an earlier call whose arguments they cannot parse."""
    return arguments if isinstance(parsed(arguments), dict) else json.dumps(arguments_of(arguments))


def declared(function: Body, schema_field: str) -> Body:
    """A tool, with its parameters under the API's name for them. An empty description is left out."""
    described = {"description": function["description"]} if function.get("description") else {}
    return {"name": function["name"], **described, schema_field: function["parameters"]}


def merged(ours: Body, theirs: Body) -> Body:
    """The user's fields over ours, at any depth. Null removes a field."""
    both = ours | theirs
    for name, value in theirs.items():
        if isinstance(value, dict) and isinstance(ours.get(name), dict):
            both[name] = merged(ours[name], value)
    return {name: value for name, value in both.items() if value is not None}


class ChatRequest:
    def __init__(self, body: Body) -> None:
        self.model, self.temperature = body.get("model"), body.get("temperature")
        self.max_tokens = body.get("max_completion_tokens") or body.get("max_tokens")
        self.messages = list(_read(body["messages"]))
        form = fields(body.get("response_format"))
        # What `response_format` asks for: any JSON, or a `schema` with its `name` and whether it is `strict`.
        self.wants_json = form.get("type") in ("json_object", "json_schema")
        self.form: Body = dict(fields(form.get("json_schema")))
        self.functions: list[Body] = [tool["function"] for tool in body.get("tools") or () if "function" in tool]
        self.forced = self.functions[0]["name"] if self.functions and body.get("tool_choice") == "required" else None
        read = (*_OURS, *["tools"] * bool(self.functions), *["tool_choice"] * bool(self.forced))
        # The rest came with --extra-body, and is in the API's own terms.
        self.extra = {name: value for name, value in body.items() if name not in read}

    def instructions(self, maker: str) -> list[Said]:
        """The system messages, for APIs that take them apart from the others."""
        given = [said for said in self.messages if said.role in _INSTRUCTING and said.pieces]
        if not all(said.is_text for said in given):
            raise InputError(f"a system message has a picture or a file, and {maker}'s API takes only text there")
        return given

    def turns(self, maker: str) -> Iterator[tuple[str, list[Said]]]:
        """The other messages, with those of one side together. Results are the user's, and follow their calls' order."""
        if not (others := [said for said in self.messages if said.role not in _INSTRUCTING]):
            raise InputError(f"it has only a system message, and {maker}'s API needs one of the user")
        places = {call: place for said in others for place, call in enumerate(said.calls)}
        for role, run in groupby(others, lambda said: said.role):
            yield role, sorted(run, key=lambda said: places[said.result_of] if said.result_of else math.inf)
