"""OpenAI's Responses API, and how llama.cpp's copy of it differs."""

import json
import re

import pytest

from .face import MODEL, Asked, Refusal, file_in
from .openai_api import BROKEN_ARGUMENTS, OpenAiApi

_INCOMPLETE = {"cut": "max_output_tokens", "filtered": "content_filter"}


class ResponsesApi(OpenAiApi):
    provider, route = "openai-responses", re.compile("/v1/responses")

    def __init__(self):
        self._types = pytest.importorskip("openai.types.responses.response_create_params")
        super().__init__()

    def _read_message(self, asked, item):
        role, content = item["role"], item["content"]
        kind = "output_text" if role == "assistant" else "input_text"
        parts = [{"type": kind, "text": content}] if isinstance(content, str) else content
        if role in ("system", "developer"):
            asked.system += [part["text"] for part in parts]
            return
        turn = asked.turn("model" if role == "assistant" else "user")
        self.need("id" not in item or item.get("phase"), "A message must come back with its 'phase'.")
        for part in parts:
            if part["type"] == kind:
                turn.texts.append(part["text"])
                continue
            self.need(role == "user", f"Invalid value: '{part['type']}'. Supported values are: 'output_text'.")
            self.need(part["type"] == "input_image" or part.get("filename"), "Missing required parameter: 'filename'.")
            turn.files.append(file_in(part.get("image_url") or part["file_data"]))

    def _read_reasoning(self, asked, item, following):
        if not item.get("encrypted_content"):
            message = f"Item with id '{item['id']}' not found. Items are not persisted when `store` is set to false."
            raise Refusal((404, self.error(message, 404, param="input"), {}))
        reasoning = asked.turn("model").reasoning = self.unsealed(item["encrypted_content"])
        self.need(reasoning, "The encrypted content could not be verified.", code="invalid_encrypted_content")
        self.need(
            following.get("type") in ("function_call", "reasoning") or following.get("role") == "assistant",
            f"Item '{item['id']}' of type 'reasoning' was provided without its required following item.",
        )

    def read_items(self, asked, items):
        waiting = []
        for item, following in zip(items, [*items[1:], {}], strict=True):
            kind = item.get("type", "message")
            if kind == "reasoning":
                self._read_reasoning(asked, item, following)
            elif kind == "function_call":
                self.need(item.get("id", "fc").startswith("fc"), "Invalid 'id'. Expected an ID that begins with 'fc'.")
                asked.turn("model").calls.append(self.read_call(item, item["call_id"], 64))
                waiting.append(item["call_id"])
            elif kind == "function_call_output":
                self.need(item["call_id"] in waiting, "No tool call found for function call output.")
                waiting.remove(item["call_id"])
                output = item["output"]
                asked.turn("user").results.append(output if isinstance(output, str) else output[0]["text"])
            else:
                self._read_message(asked, item)
        self.need(not waiting, f"No tool output found for function call {waiting}.")
        self.need(
            not any(map(self.lacks_its_reasoning, asked.turns)),
            "Item of type 'function_call' was provided without its required 'reasoning' item.",
        )

    def read(self, body):
        self.check_types(body, self._types.ResponseCreateParamsNonStreaming)
        # The API would take such a request, and keep the user's data.
        self.need(body.get("store") is False, "This mock takes only requests whose 'store' is false.")
        is_refused = "encrypted reasoning" in self.rejects and "reasoning.encrypted_content" in body.get("include", ())
        self.need(not is_refused, "Encrypted content is not supported with this model.", param="include")
        cap = body.get("max_output_tokens")
        self.need(cap is None or cap >= 16, "Invalid 'max_output_tokens': expected a value >= 16.")
        asked = Asked(body=body, model=body["model"], max_tokens=cap, temperature=body.get("temperature"))
        asked.system += filter(None, [body.get("instructions")])
        given = body["input"]
        self.read_items(asked, [{"role": "user", "content": given}] if isinstance(given, str) else given)
        for tool in body.get("tools", ()):
            self.read_tool(asked, tool | {"strict": tool["strict"] is not False})
        self.read_choice(asked, body.get("tool_choice"))
        form = body.get("text", {}).get("format", {})
        self.read_format(asked, form.get("type"), form, "text.format.schema")
        return asked

    def _output(self, said, asked):
        if said.reasoning:
            sealed = {"encrypted_content": self.seal(said.reasoning)}
            summary = [{"type": "summary_text", "text": said.reasoning}]
            yield {"id": f"rs_{next(self.numbers)}", "type": "reasoning", "summary": summary} | sealed
        if said.text:
            content = [{"type": "output_text", "text": said.text, "annotations": [], "logprobs": []}]
            message = {"id": f"msg_{next(self.numbers)}", "type": "message", "role": "assistant", "content": content}
            yield message | {"status": "completed", "phase": "commentary" if said.calls else "final_answer"}
        calls = [(name, json.dumps(arguments)) for name, arguments in said.calls]
        for name, text in [(next(iter(asked.tools)), BROKEN_ARGUMENTS)] if said.ending == "malformed" else calls:
            ids = {"id": f"fc_{(number := next(self.numbers))}", "call_id": f"call_{number}"}
            yield ids | {"type": "function_call", "name": name, "arguments": text, "status": "completed"}

    def write(self, said, asked):
        read, written = said.fresh_tokens + said.cached_tokens, said.answer_tokens + said.reasoning_tokens
        usage = {
            "input_tokens": read,
            "output_tokens": written,
            "total_tokens": read + written,
            "input_tokens_details": {"cached_tokens": said.cached_tokens},
            "output_tokens_details": {"reasoning_tokens": said.reasoning_tokens},
        }
        reason = _INCOMPLETE.get(said.ending)
        state = {"status": "incomplete" if reason else "completed", "incomplete_details": reason and {"reason": reason}}
        head = {"id": "resp_1", "object": "response", "model": MODEL, "error": None}
        return 200, head | state | {"output": list(self._output(said, asked)), "usage": usage}, {}


class LlamaCppResponses(ResponsesApi):
    """As build 9222 was seen to behave. It ignores `text.format`, and never says that a reply was cut off."""

    def read_items(self, asked, items):
        self.need(
            all("type" in item for item in items if item.get("role") == "assistant"), "Cannot determine type of 'item'"
        )
        super().read_items(asked, items)

    def read_choice(self, asked, choice):
        asked.forced = choice == "required"

    def read_format(self, asked, kind, details, param):
        pass

    def write(self, said, asked):
        status, response, _ = super().write(said, asked)
        if said.ending == "cut":
            response["usage"] |= {
                "output_tokens": asked.max_tokens,
                "total_tokens": said.fresh_tokens + asked.max_tokens,
            }
        del response["incomplete_details"]
        return status, response | {"status": "completed"}, {"Server": "llama.cpp"}
