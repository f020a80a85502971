"""Gemini's generateContent, through Google's SDK."""

import mimetypes
from collections.abc import Collection

from ...scoring.parse.lookup import fields, first_of, pick, snake_case
from ..completion import Body
from ..wire import Wire
from .api import Api, Send, objects_in
from .chat_request import ChatRequest, Piece, Said, arguments_of, declared, merged

_MAKER = "Gemini"
# Gemini 3 wants the signature of each step's first call. This one is Google's, for calls that the model did not make.
_MADE_UP = "skip_thought_signature_validator"
# What the SDK is given as its config, from a request and from its `generationConfig`. The rest goes as it is.
_CONFIG = ("systemInstruction", "tools", "toolConfig")
_GENERATION = ("temperature", "maxOutputTokens", "responseMimeType", "responseJsonSchema")


def _part(piece: Piece) -> Body:
    if piece.kind == "text":
        return {"text": piece.text}
    if piece.data:
        return {"inlineData": {"mimeType": piece.media_type, "data": piece.data}}
    if piece.kind != "image_url":
        raise piece.refusal(_MAKER)
    return {"fileData": {"mimeType": mimetypes.guess_type(piece.url)[0] or "image/jpeg", "fileUri": piece.url}}


def _parts(said: Said, own_ids: Collection[str]) -> list[Body]:
    if said.send_back:
        return said.send_back
    if call := said.result_of:
        result = {"name": call.name, "response": {"output": said.text}} | (
            {"id": call.id} if call.id in own_ids else {}
        )
        return [{"functionResponse": result}, *(_part(piece) for piece in said.pieces if piece.kind != "text")]
    calls: list[Body] = [
        {"functionCall": {"name": one.name, "args": arguments_of(one.arguments)}} for one in said.calls
    ]
    return [*map(_part, said.pieces), *(first | {"thoughtSignature": _MADE_UP} for first in calls[:1]), *calls[1:]]


def _respelt(theirs: Body, ours: Body) -> Body:
    """The API takes names in snake case too. Spelt as ours, the user's replace them."""
    names = {snake_case(name): name for name in ours}
    spelt = {names.get(name, name): value for name, value in theirs.items()}
    inner = (name for name in spelt if isinstance(spelt[name], dict) and isinstance(ours.get(name), dict))
    return spelt | {name: _respelt(spelt[name], ours[name]) for name in inner}


def _translated(body: Body) -> Body:
    request = ChatRequest(body)
    own_calls = (part.get("functionCall", {}) for said in request.messages for part in said.send_back or ())
    own_ids = {call["id"] for call in own_calls if "id" in call}
    system = [{"text": said.text} for said in request.instructions(_MAKER)]
    functions = [declared(function, "parametersJsonSchema") for function in request.functions]
    generation = {
        "temperature": request.temperature,
        "maxOutputTokens": request.max_tokens,
        "responseMimeType": "application/json" if request.wants_json else None,
        "responseJsonSchema": request.form.get("schema"),
    }
    sent = {
        "model": request.model,
        "systemInstruction": {"parts": system} if system else None,
        "contents": [
            {"role": "user" if role == "user" else "model", "parts": [p for said in run for p in _parts(said, own_ids)]}
            for role, run in request.turns(_MAKER)
        ],
        "generationConfig": {name: value for name, value in generation.items() if value is not None},
        "tools": [{"functionDeclarations": functions}] if functions else None,
        "toolConfig": request.forced
        and {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": [request.forced]}},
    }
    return merged(sent, _respelt(request.extra, sent))


def _send_back(response: Body) -> list[Body] | None:
    parts = objects_in(pick(first_of(response.get("candidates")), "content.parts"))
    return parts if any(pick(fields(part), "thought_signature", "function_call.id") for part in parts) else None


def _continued(request: Body, response: Body) -> Body | None:
    candidate = first_of(response.get("candidates"))
    token = candidate.get("finish_reason") == "CONTINUATION" and candidate.get("continuation_token")
    return request | {"continuationToken": token} if token else None


def _connect(wire: Wire, base_url: str, key: str) -> Send:
    from google import genai
    from google.genai.types import GenerateContentConfig, HttpOptions

    from .relay import NO_KEY, http_client

    # The SDK retries nothing unless it is told to.
    options = HttpOptions(base_url=base_url, httpx_client=http_client(wire))
    client = genai.Client(vertexai=False, api_key=key or NO_KEY, http_options=options)

    def send(body: Body) -> str:
        rest: Body = body | {"generationConfig": dict(body.get("generationConfig", {}))}
        model, contents = rest.pop("model", ""), rest.pop("contents", [])
        config = {name: rest.pop(name) for name in _CONFIG if name in rest}
        config |= {name: rest["generationConfig"].pop(name, None) for name in _GENERATION}
        config |= {"automaticFunctionCalling": {"disable": True}, "shouldReturnHttpResponse": True}
        checked = GenerateContentConfig.model_validate(config | {"httpOptions": {"extraBody": rest}})
        response = client.models.generate_content(model=model, contents=contents, config=checked).sdk_http_response
        return (response and response.body) or ""

    return send


GEMINI = Api(
    maker=_MAKER,
    key_variable="GEMINI_API_KEY",
    url_variable="GOOGLE_GEMINI_BASE_URL",
    url="https://generativelanguage.googleapis.com",
    url_ending="has no version at its end",
    sdk=("google.genai", "gemini"),
    translated=_translated,
    connect=_connect,
    send_back=_send_back,
    continued=_continued,
    dialect="gemini",
    refused_pictures=("image/gif",),
)
