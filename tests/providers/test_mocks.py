"""The mocks take what the makers' SDKs send, and refuse what the real APIs refuse. Else the other tests prove nothing."""

import pytest
import requests

from tests.support.strict_apis import schema_rules
from tests.support.strict_apis.chat import ChatApi
from tests.support.strict_apis.face import KEY, Call, Said
from tests.support.strict_apis.gemini import GeminiApi
from tests.support.strict_apis.messages import MessagesApi
from tests.support.strict_apis.responses import ResponsesApi

USER = {"role": "user", "content": "Hi"}
HI = {"role": "user", "parts": [{"text": "Hi"}]}
SOUND = {
    ChatApi: ("/v1/chat/completions", {"model": "m", "messages": [USER]}),
    ResponsesApi: ("/v1/responses", {"model": "m", "input": [USER], "store": False}),
    MessagesApi: ("/v1/messages", {"model": "m", "messages": [USER], "max_tokens": 9}),
    GeminiApi: ("/v1/models/m:generateContent", {"contents": [HI]}),
}  # fmt: skip
HEADERS = {"Authorization": f"Bearer {KEY}", "x-api-key": KEY, "anthropic-version": "2023-06-01", "x-goog-api-key": KEY}


def post(api, headers=HEADERS, **changes):
    route, body = SOUND[type(api)]
    body = {name: value for name, value in (body | changes).items() if value is not None}
    return requests.post(api.url + route, json=body, headers=headers)


FAULTY = {
    ChatApi: [
        ({"top_k": 1}, "Unknown parameter: 'top_k'"),
        ({"messages": [USER | {"native": []}]}, "messages[0].native"),
        ({"messages": [USER, {"role": "tool", "tool_call_id": "a", "content": "1"}]}, "must respond"),
        ({"tools": [{"type": "function", "function": {"name": "a.b"}}]}, "pattern"),
    ],
    ResponsesApi: [
        ({"max_tokens": 99}, "Unknown parameter: 'max_tokens'"),
        ({"store": None}, "'store'"),
        ({"input": [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}]}, "input[0].content[0]"),
        ({"input": [USER, {"type": "function_call_output", "call_id": "a", "output": "1"}]}, "No tool call"),
        ({"tools": [{"type": "function", "function": {"name": "a"}}]}, "tools[0]"),
    ],
    MessagesApi: [
        ({"max_tokens": None}, "max_tokens: Field required"),
        ({"response_format": {}}, "response_format: Extra inputs"),
        ({"messages": [{"role": "tool", "content": "1"}]}, "role"),
        ({"messages": [USER | {"content": [{"type": "text", "text": ""}]}]}, "non-whitespace"),
        ({"messages": [USER | {"content": [{"type": "tool_result", "tool_use_id": "a"}]}]}, "unexpected"),
    ],
    GeminiApi: [
        ({"model": "m"}, 'Unknown name "model"'),
        ({"generationConfig": {"max_tokens": 1}}, 'Unknown name "max_tokens"'),
        ({"contents": [HI | {"role": "assistant"}]}, "valid role"),
        ({"contents": [HI | {"parts": [{"functionResponse": {"name": "a", "response": {}}}]}]}, "number of function"),
    ],
}


@pytest.mark.parametrize("kind", SOUND)
def test_a_sound_request_is_taken_and_faulty_ones_are_not(kind):
    with kind() as api:
        assert post(api).ok and api.asked[0].prompt == "Hi" and not post(api, headers={}).ok
        for changes, cause in FAULTY[kind]:
            answer = post(api, **changes)
            assert answer.status_code == 400 and cause in answer.json()["error"]["message"]


def after_responses(reply, keep):
    result = {"type": "function_call_output", "call_id": reply["output"][1]["call_id"], "output": "1"}
    return {"input": [USER, *reply["output"][not keep :], result]}


def after_messages(reply, keep):
    result = {"type": "tool_result", "tool_use_id": reply["content"][1]["id"], "content": "1"}
    said = {"role": "assistant", "content": reply["content"][not keep :]}
    return {"messages": [USER, said, USER | {"content": [result]}]}


def after_gemini(reply, keep):
    call = reply["candidates"][0]["content"]["parts"][1]
    said = {"role": "model", "parts": [call if keep else {"functionCall": call["functionCall"]}]}
    return {"contents": [HI, said, HI | {"parts": [{"functionResponse": {"name": "a", "response": {"output": "1"}}}]}]}


@pytest.mark.parametrize(
    ("kind", "after"), [(ResponsesApi, after_responses), (MessagesApi, after_messages), (GeminiApi, after_gemini)]
)
def test_reasoning_must_come_back_with_its_call(kind, after):
    with kind() as api:
        api.says(Said(calls=(Call("a", {}),), reasoning="Hm"))
        reply = post(api).json()
        assert post(api, **after(reply, True)).ok, api.refused
        assert api.asked[-1].turns[1].reasoning == "Hm" and post(api, **after(reply, False)).status_code == 400


def holding(member, **more):
    return {"type": "object", "properties": {"a": member}, "required": ["a"], "additionalProperties": False} | more


RULES = "openai_strict openai_tool anthropic_answer anthropic_tool gemini_answer gemini_tool".split()
TEXT = {"type": "string"}


@pytest.mark.parametrize(
    ("schema", "refused_by"),
    [
        (holding(TEXT), ""),
        (holding(TEXT | {"required": True}), " ".join(RULES)),
        (TEXT, "openai_strict openai_tool anthropic_tool gemini_tool"),
        (holding(TEXT, anyOf=[holding(TEXT)]), "openai_strict openai_tool anthropic_answer anthropic_tool"),
        (holding({"type": "array"}), "openai_strict openai_tool"),
        (holding(TEXT, required=[]), "openai_strict"),
        (holding({"type": "object"}), "openai_strict anthropic_answer"),
        (holding({"oneOf": [TEXT]}), "openai_strict anthropic_answer"),
        (holding(TEXT | {"pattern": "(?!a)"}), "openai_strict anthropic_answer"),
        (holding(TEXT | {"pattern": r"\(?![(?!]"}), ""),
        (holding({"type": "integer", "minimum": 1}), "anthropic_answer"),
        (holding({"type": "integer", "enum": list(range(1001))}), "openai_strict"),
        (holding({"$ref": "#"}), "anthropic_answer gemini_answer gemini_tool"),
        (holding({"$ref": "#"}, required=[]), "openai_strict anthropic_answer"),
        (
            holding({"$ref": "#/$defs/a", "title": "A"}, **{"$defs": {"a": TEXT}}),
            "openai_strict gemini_answer gemini_tool",
        ),
        (holding(TEXT, properties={"a b": TEXT}, required=["a b"]), "anthropic_tool"),
    ],
)
def test_who_refuses_which_schema(schema, refused_by):
    assert [name for name in RULES if getattr(schema_rules, name)(schema)] == refused_by.split()
