"""Chat completions, which OpenAI and most other servers offer."""

import json

from ...scoring.parse.calls import sent_name
from ...scoring.parse.lookup import fields, first_of
from ...scoring.parse.messages import read_call
from ..completion import SEND_BACK, Body
from ..wire import Wire
from .api import Api, Send, objects_in
from .chat_request import arguments_text

# Beside a call, DeepSeek and OpenRouter demand these back. Gemini keeps its signature in the call's `extra_content`.
_REASONING = ("reasoning_content", "reasoning_details")


def _earlier(call: Body) -> Body:
    """By the name that its tool is offered under."""
    made = read_call(call)
    return call | {"function": {"name": sent_name(made.name), "arguments": arguments_text(made.arguments)}}


def _message(message: Body) -> Body:
    if calls := message.get("tool_calls"):
        message = message | {"tool_calls": list(map(_earlier, calls))}
    kept: list[Body] = message.get(SEND_BACK) or [{}]
    return {name: value for name, value in message.items() if name != SEND_BACK} | kept[0]


def _translated(body: Body) -> Body:
    sent = body | {"messages": list(map(_message, body["messages"]))}
    if sent.get("max_completion_tokens"):
        # OpenAI refuses a limit under both its names.
        sent.pop("max_tokens", None)
    return {name: value for name, value in sent.items() if value is not None}


def _send_back(response: Body) -> list[Body] | None:
    message = fields(first_of(response.get("choices")).get("message"))
    calls = objects_in(message.get("tool_calls"))
    kept = {name: message[name] for name in _REASONING if calls and message.get(name)}
    kept |= {"tool_calls": calls} if any(call.get("extra_content") for call in calls) else {}
    return [kept] if kept else None


def poster(wire: Wire, route: str, key: str) -> Send:
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
    return lambda body: wire.post(wire.url.path + route, headers, json.dumps(body, allow_nan=False).encode())


_ROUTE = "/chat/completions"
OPENAI_CHAT = Api(
    maker="OpenAI",
    key_variable="OPENAI_API_KEY",
    url_variable="OPENAI_BASE_URL",
    url="https://api.openai.com/v1",
    url_ending="usually ends in /v1",
    route=_ROUTE,
    translated=_translated,
    connect=lambda wire, _, key: poster(wire, _ROUTE, key),
    send_back=_send_back,
    dialect=None,
    takes_pdfs=None,
)
