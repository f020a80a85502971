"""OpenAI's Responses API."""

from collections.abc import Iterator
from dataclasses import replace

from ..completion import Body
from .api import objects_in
from .chat_request import ChatRequest, Piece, Said, arguments_text, merged
from .openai_chat import OPENAI_CHAT, poster


def _part(piece: Piece) -> Body:
    if piece.kind == "text":
        return {"type": "input_text", "text": piece.text}
    if piece.kind == "image_url":
        return {"type": "input_image", "image_url": piece.url, "detail": piece.inner.get("detail", "auto")}
    if piece.kind == "file":
        return {"type": "input_file", **piece.inner}
    raise piece.refusal("OpenAI")


def _items(said: Said) -> Iterator[Body]:
    content = said.text if said.is_text else list(map(_part, said.pieces))
    if said.send_back:
        yield from said.send_back
    elif said.result_of:
        yield {"type": "function_call_output", "call_id": said.result_of.id, "output": content}
    else:
        yield from [{"type": "message", "role": said.role, "content": content}] if content else ()
        for call in said.calls:
            yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}


def _readable(item: Body) -> Body:
    return item | {"arguments": arguments_text(item["arguments"])} if item.get("type") == "function_call" else item


def _translated(body: Body) -> Body:
    request = ChatRequest(body)
    form = {"type": "json_schema", **request.form} if request.form else {"type": "json_object"}
    sent = {
        "model": request.model,
        "input": [_readable(item) for said in request.messages for item in _items(said)],
        "temperature": request.temperature,
        "max_output_tokens": request.max_tokens,
        "text": {"format": form} if request.wants_json else None,
        # This API would make tools strict by itself, which chat completions and the other providers do not.
        "tools": [{"type": "function", "strict": False, **function} for function in request.functions] or None,
        "tool_choice": request.forced and "required",
        "store": False,
    }
    return merged(sent, request.extra)


def _send_back(response: Body) -> list[Body] | None:
    """Nothing is stored, so reasoning can come back only with its content, and an id only with its reasoning."""
    items = objects_in(response.get("output"))
    reasoning = [item for item in items if item.get("type") == "reasoning"]
    if not all(item.get("encrypted_content") for item in reasoning):
        items, reasoning = [merged(item, {"id": None}) for item in items if item not in reasoning], []
    # Reasoning must be followed by what it led to, which a reply that was cut off may lack.
    while items and items[-1] in reasoning:
        items = items[:-1]
    return items if any(item in reasoning or item.get("phase") for item in items) else None


_ROUTE = "/responses"
OPENAI_RESPONSES = replace(
    OPENAI_CHAT,
    route=_ROUTE,
    translated=_translated,
    connect=lambda wire, _, key: poster(wire, _ROUTE, key),
    send_back=_send_back,
    # llama.cpp calls every response complete.
    is_cut_off=lambda request, reply: reply.usage.completion_tokens == request.get("max_output_tokens", -1),
    dialect="openai-strict",
    takes_pdfs=True,
)
