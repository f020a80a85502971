"""Anthropic's Messages API, and how llama.cpp's copy of it differs."""

import base64
import re
from types import MappingProxyType

import pytest

from . import schema_rules
from .face import MODEL, Asked, Call, StrictApi
from .sdk_types import faults

_FAULTS = {"unknown": "Extra inputs are not permitted", "missing": "Field required", "invalid": "Input is not valid"}
_STOP = {
    "stop": "end_turn",
    "cut": "max_tokens",
    "filtered": "refusal",
    "malformed": "schema_enforcement_failed",
    "paused": "pause_turn",
}
_ERROR_TYPES = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error"}
_NAME = "[a-zA-Z0-9_-]{1,128}"


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


class MessagesApi(StrictApi):
    provider, route = "anthropic", re.compile("/v1/messages")
    key_variable, url_variable = "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"
    FAILURES = MappingProxyType(
        {
            "key": (401, "invalid x-api-key", {}),
            "model": (404, "model: another", {}),
            "credit": (400, "Your credit balance is too low to access the Anthropic API.", {}),
            "rate": (429, "This request would exceed your organization's rate limit of input tokens per minute.", {}),
            "busy": (529, "Overloaded", {}),
            "too long": (400, "prompt is too long: 210000 tokens > 200000 maximum", {}),
        }
    )

    def __init__(self):
        self._types = pytest.importorskip("anthropic.types.message_create_params")
        super().__init__()
        self._has_paused = False

    def key_in(self, headers):
        bearer = headers.get("Authorization", "").removeprefix("Bearer ")
        return headers.get("anthropic-version") and headers.get("x-api-key", bearer)

    def error(self, message, status):
        error = {"type": _ERROR_TYPES.get(status, "invalid_request_error"), "message": message}
        return {"type": "error", "error": error, "request_id": "req_1"}

    def _text(self, block):
        self.need(block["text"].strip(), "messages: text content blocks must contain non-whitespace text")
        return block["text"]

    def _read_block(self, turn, block):
        kind = block["type"]
        owner = {"text": turn.role, "thinking": "model", "tool_use": "model"}.get(kind, "user")
        self.need(owner == turn.role, f"messages: `{kind}` blocks are not permitted in this role's messages")
        if kind == "text":
            turn.texts.append(self._text(block))
        elif kind == "thinking":
            self.need(self.unsealed(block["signature"]) == block["thinking"], "Invalid `signature` in `thinking` block")
            self.need(not turn.calls, "messages: an assistant message must start with its `thinking` block")
            turn.reasoning = block["thinking"]
        elif kind == "tool_use":
            self.need(re.fullmatch("[a-zA-Z0-9_-]+", block["id"]), "tool_use.id: String should match pattern")
            self.need(re.fullmatch(_NAME, block["name"]), "tool_use.name: String should match pattern")
            turn.calls.append(Call(block["name"], block["input"]))
        elif kind == "tool_result":
            self.need(not (turn.texts or turn.files), "messages: `tool_result` blocks must come first in their message")
            turn.results.append("".join(map(self._text, _blocks(block.get("content") or []))))
        else:
            self.need(kind != "image" or len(block["source"]["data"]) <= 5 * 2**20, "image exceeds 5 MB maximum")
            turn.files.append((block["source"]["media_type"], base64.b64decode(block["source"]["data"], validate=True)))

    def _read_messages(self, asked, messages):
        waiting, seen = [], set()
        unanswered = "messages: `tool_use` ids were found without `tool_result` blocks immediately after"
        for message in messages:
            self.need(message["role"] != "system", 'messages: Unexpected role "system". Use the top-level `system`')
            self.need(message["content"], "messages: all messages must have non-empty content")
            role = "user" if message["role"] == "user" else "model"
            self.need(role == "user" or not waiting or asked.turns[-1].role == role, unanswered)
            for block in _blocks(message["content"]):
                self._read_block(asked.turn(role), block)
                if block["type"] == "tool_use":
                    self.need(block["id"] not in seen, "messages: `tool_use` ids must be unique")
                    seen.add(block["id"])
                    waiting.append(block["id"])
                elif block["type"] == "tool_result":
                    self.need(block["tool_use_id"] in waiting, "unexpected `tool_use_id` found in `tool_result` blocks")
                    waiting.remove(block["tool_use_id"])
            self.need(block["type"] != "thinking", "The final block in an assistant message cannot be `thinking`.")
        self.need(asked.turns, "messages: at least one message is required")
        self.need(not waiting, unanswered)
        self.need(asked.turns[-1].role == "user" or self._has_paused, "This model does not support assistant prefill.")
        self.need(not any(map(self.lacks_its_reasoning, asked.turns)), "Expected `thinking`, but found `tool_use`.")

    def _read_tools(self, asked, body):
        for number, tool in enumerate(body.get("tools", ())):
            self.need(re.fullmatch(_NAME, tool["name"]), f"tools.{number}.custom.name: String should match pattern")
            self.need(tool["name"] not in asked.tools, "tools: Tool names must be unique.")
            schema = asked.tools[tool["name"]] = tool["input_schema"]
            objection = schema_rules.anthropic_tool(schema) or (
                tool.get("strict") and schema_rules.anthropic_answer(schema)
            )
            self.need(not objection, f"tools.{number}.custom.input_schema: {objection}")
        choice = body.get("tool_choice", {})
        self.need(not choice or asked.tools, "tool_choice may only be specified while providing tools")
        self.need("name" not in choice or choice["name"] in asked.tools, "Tool not found in provided tools")
        asked.forced = choice.get("type") in ("tool", "any")
        if asked.forced:
            is_manual = body.get("thinking", {}).get("type") == "enabled"
            self.need(not is_manual, "Thinking may not be enabled when tool_choice forces tool use.")
            message = 'tool_choice: type "tool" and "any" are not supported for this model.'
            self.need("forced call" not in self.rejects, message)

    def read_format(self, asked, form):
        objection = schema_rules.anthropic_answer(form["schema"])
        self.need(not objection, f"output_config.format.schema: {objection}")
        asked.schema = form["schema"]

    def read(self, body):
        # The SDK has dropped the settings of sampling, which older models still take.
        typed = {name: value for name, value in body.items() if name not in ("temperature", "top_p", "top_k")}
        for fault, path in faults(typed, self._types.MessageCreateParamsNonStreaming):
            self.need(False, f"{'.'.join(map(str, path))}: {_FAULTS[fault]}")
        asked = Asked(
            body=body, model=body["model"], max_tokens=body["max_tokens"], temperature=body.get("temperature")
        )
        if "temperature" in body:
            self.need("temperature" not in self.rejects, "`temperature` is deprecated for this model.")
            self.need(0 <= body["temperature"] <= 1, "temperature: range: 0..1")
            self.need(
                body["temperature"] == 1 or body.get("thinking", {}).get("type", "disabled") == "disabled",
                "`temperature` may only be set to 1 when thinking is enabled.",
            )
        asked.system += map(self._text, _blocks(body.get("system") or []))
        self._read_messages(asked, body["messages"])
        self._read_tools(asked, body)
        if form := body.get("output_config", {}).get("format"):
            self.read_format(asked, form)
        return asked

    def _content(self, said):
        if said.reasoning:
            yield {"type": "thinking", "thinking": said.reasoning, "signature": self.seal(said.reasoning)}
        if said.text:
            yield {"type": "text", "text": said.text}
        for name, arguments in said.calls:
            yield {"type": "tool_use", "id": f"toolu_{next(self.numbers)}", "name": name, "input": arguments}

    def write(self, said, asked):
        self._has_paused |= said.ending == "paused"
        usage = {
            "input_tokens": said.fresh_tokens,
            "cache_read_input_tokens": said.cached_tokens - said.cached_tokens // 4,
            "cache_creation_input_tokens": said.cached_tokens // 4,
            "output_tokens": said.answer_tokens + said.reasoning_tokens,
        }
        stop = "tool_use" if said.calls and said.ending == "stop" else _STOP[said.ending]
        head = {"id": "msg_1", "type": "message", "role": "assistant", "model": MODEL, "stop_sequence": None}
        return 200, head | {"content": list(self._content(said)), "stop_reason": stop, "usage": usage}, {}


class LlamaCppMessages(MessagesApi):
    """As build 9222 was seen to behave. It ignores `output_config`."""

    def read_format(self, asked, form):
        pass

    def write(self, said, asked):
        return *super().write(said, asked)[:2], {"Server": "llama.cpp"}
