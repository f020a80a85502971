"""Anthropic's Messages API, through its SDK."""

from ...errors import InputError
from ..completion import Body
from ..wire import Wire
from .api import Api, Send, objects_in
from .chat_request import ChatRequest, Piece, Said, arguments_of, declared, merged

_MAKER = "Anthropic"
# The API demands a limit, and a judge's requests have none.
_MAX_TOKENS = 4096
_BLOCKS = {"image_url": "image", "file": "document"}


def _cached(block: Body, given: Body) -> Body:
    return block | {name: given[name] for name in ("cache_control",) if name in given}


def _block(piece: Piece) -> Body:
    if piece.kind == "text":
        return _cached({"type": "text", "text": piece.text}, piece.given)
    if piece.kind not in _BLOCKS or (piece.kind == "file" and piece.media_type != "application/pdf"):
        raise piece.refusal(_MAKER)
    inline = {"type": "base64", "media_type": piece.media_type, "data": piece.data}
    source = inline if piece.data else {"type": "url", "url": piece.url}
    return _cached({"type": _BLOCKS[piece.kind], "source": source}, piece.given)


def _plain(blocks: list[Body]) -> str | list[Body]:
    return blocks[0]["text"] if len(blocks) == 1 and blocks[0].keys() == {"type", "text"} else blocks


def _blocks(said: Said) -> list[Body]:
    if said.send_back:
        return said.send_back
    blocks = list(map(_block, said.pieces))
    if said.result_of:
        blocks = [{"type": "tool_result", "tool_use_id": said.result_of.id, "content": _plain(blocks) or ""}]
    blocks += [
        {"type": "tool_use", "id": one.id, "name": one.name, "input": arguments_of(one.arguments)} for one in said.calls
    ]
    return [*blocks[:-1], _cached(blocks[-1], said.given)]


def _translated(body: Body) -> Body:
    request = ChatRequest(body)
    if request.wants_json and not request.form:
        raise InputError(f"{_MAKER}'s API has no mode for JSON without a schema; use --constrained alone")
    turns = ((role, [block for said in run for block in _blocks(said)]) for role, run in request.turns(_MAKER))
    form = {"type": "json_schema", "schema": request.form.get("schema")}
    sent = {
        "model": request.model,
        "system": _plain([block for said in request.instructions(_MAKER) for block in _blocks(said)]) or None,
        "messages": [{"role": role, "content": _plain(blocks)} for role, blocks in turns],
        "temperature": request.temperature,
        "max_tokens": request.max_tokens or _MAX_TOKENS,
        "output_config": {"format": form} if request.form else None,
        "tools": [declared(function, "input_schema") for function in request.functions] or None,
        "tool_choice": request.forced and {"type": "tool", "name": request.forced},
    }
    return merged(sent, request.extra)


def _said(response: Body) -> list[Body]:
    """The API writes empty text blocks, and refuses them."""
    return [block for block in objects_in(response.get("content")) if str(block.get("text", "-")).strip()]


def _send_back(response: Body) -> list[Body] | None:
    blocks = _said(response)
    return blocks if any(block.get("type") not in ("text", "tool_use") for block in blocks) else None


def _continued(request: Body, response: Body) -> Body | None:
    if response.get("stop_reason") != "pause_turn":
        return None
    paused = [{"role": "assistant", "content": blocks}] if (blocks := _said(response)) else []
    return request | {"messages": [*request["messages"], *paused]}


def _connect(wire: Wire, base_url: str, key: str) -> Send:
    import anthropic

    from .relay import NO_KEY, http_client

    # The time limit is the wire's. With its own default, the SDK would refuse a large `max_tokens` unasked.
    client = anthropic.Anthropic(
        api_key=key or NO_KEY, base_url=base_url, http_client=http_client(wire), max_retries=0, timeout=None
    )

    def send(body: Body) -> str:
        # The SDK has no argument for a temperature, nor for all that --extra-body may hold.
        rest = dict(body)
        needed = {name: rest.pop(name, None) for name in ("model", "messages", "max_tokens")}
        try:
            return client.messages.with_raw_response.create(**needed, extra_body=rest).http_response.text
        except anthropic.APIConnectionError as error:
            raise error.__cause__ or error from None

    return send


ANTHROPIC = Api(
    maker=_MAKER,
    key_variable="ANTHROPIC_API_KEY",
    url_variable="ANTHROPIC_BASE_URL",
    url="https://api.anthropic.com",
    url_ending="has no /v1 at its end",
    sdk=("anthropic", "anthropic"),
    translated=_translated,
    connect=_connect,
    send_back=_send_back,
    continued=_continued,
    dialect="anthropic",
    # 5 MB in base64.
    most_picture_bytes=3_750_000,
    longest_picture_side=8_000,
)
