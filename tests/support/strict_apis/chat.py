"""Chat completions, as OpenAI serves them, and as llama.cpp and vLLM differ."""

import json
import re

import pytest

from .face import MODEL, Asked, Refusal, file_in
from .openai_api import BROKEN_ARGUMENTS, OpenAiApi

_FINISH = {"stop": "stop", "cut": "length", "filtered": "content_filter", "malformed": "tool_calls"}


class ChatApi(OpenAiApi):
    provider, route = "openai-chat", re.compile("/v1/chat/completions")

    def __init__(self):
        self._types = pytest.importorskip("openai.types.chat.completion_create_params")
        super().__init__()

    def _read_content(self, turn, content):
        for part in [{"type": "text", "text": content}] if isinstance(content, str) else content or ():
            if part["type"] == "text":
                turn.texts.append(part["text"])
            elif part["type"] == "file":
                self.need(part["file"].get("filename"), "Missing required parameter: 'file.filename'.")
                turn.files.append(file_in(part["file"]["file_data"]))
            else:
                turn.files.append(file_in(part["image_url"]["url"]))

    def _read_messages(self, asked, messages):
        waiting, unanswered = [], "An assistant message with 'tool_calls' must be followed by tool messages."
        for message in messages:
            role, content = message["role"], message.get("content")
            self.need(role == "tool" or not waiting, unanswered)
            if role in ("system", "developer"):
                asked.system += [content] if isinstance(content, str) else [part["text"] for part in content]
            elif role == "tool":
                self.need(message["tool_call_id"] in waiting, "A 'tool' message must respond to 'tool_calls'.")
                waiting.remove(message["tool_call_id"])
                asked.turn("user").results.append(content if isinstance(content, str) else content[0]["text"])
            else:
                calls = message.get("tool_calls", ())
                self.need(content is not None or calls, "Invalid value for 'content': expected a string, got null.")
                self._read_content(turn := asked.turn("user" if role == "user" else "model"), content)
                turn.calls += [self.read_call(call["function"], call["id"], 40) for call in calls]
                waiting = [call["id"] for call in calls]
        self.need(not waiting, unanswered)

    def read(self, body):
        # The API takes a tool's name beside its result, which the SDK's types leave out.
        unnamed = [{key: one[key] for key in one if (one["role"], key) != ("tool", "name")} for one in body["messages"]]
        self.check_types(body | {"messages": unnamed}, self._types.CompletionCreateParamsNonStreaming)
        cap = body.get("max_tokens", body.get("max_completion_tokens"))
        asked = Asked(body=body, model=body["model"], max_tokens=cap, temperature=body.get("temperature"))
        self._read_messages(asked, body["messages"])
        for tool in body.get("tools", ()):
            self.read_tool(asked, tool["function"])
        self.read_choice(asked, body.get("tool_choice"))
        form = body.get("response_format", {})
        self.read_format(asked, form.get("type"), form.get("json_schema"), "response_format")
        return asked

    def write(self, said, asked):
        calls = [(name, json.dumps(arguments)) for name, arguments in said.calls]
        if said.ending == "malformed":
            calls = [(next(iter(asked.tools)), BROKEN_ARGUMENTS)]
        message = {"role": "assistant", "content": said.text or (None if calls else ""), "refusal": None}
        if calls:
            message["tool_calls"] = [
                {"id": f"call_{next(self.numbers)}", "type": "function", "function": {"name": name, "arguments": text}}
                for name, text in calls
            ]
        finish = "tool_calls" if calls and said.ending == "stop" else _FINISH[said.ending]
        read, written = said.fresh_tokens + said.cached_tokens, said.answer_tokens + said.reasoning_tokens
        usage = {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
            "prompt_tokens_details": {"cached_tokens": said.cached_tokens},
            "completion_tokens_details": {"reasoning_tokens": said.reasoning_tokens},
        }
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return 200, {"id": "c", "object": "chat.completion", "model": MODEL, "choices": [choice], "usage": usage}, {}


class _OpenServer(ChatApi):
    """It needs no key and takes any schema, but parses earlier calls for the model's chat template."""

    def __init__(self):
        super().__init__()
        self.key = None

    def read_call(self, function, call_id, longest_id):
        call = super().read_call(function, call_id, longest_id)
        if not isinstance(call.arguments, dict):
            raise Refusal(
                (500, self.error("Failed to parse tool call arguments as JSON", 500, type="server_error"), {})
            )
        return call

    def read_format(self, asked, kind, details, param):
        asked.schema = details and details["schema"]


class LlamaCppChat(_OpenServer):
    """With "forced call" in `rejects`, the model's chat template has no tools, so that they are dropped in silence."""

    def read_choice(self, asked, choice):
        asked.forced = choice == "required" and "forced call" not in self.rejects

    def write(self, said, asked):
        if said.ending != "malformed":
            return *super().write(said, asked)[:2], {"Server": "llama.cpp"}
        message = "The model produced output that does not match the expected peg-native format"
        return 500, {"error": {"code": 500, "message": message, "type": "server_error"}}, {"Server": "llama.cpp"}


class VllmWithoutParser(_OpenServer):
    def read_choice(self, asked, choice):
        if not asked.tools or choice == "none":
            return
        message = '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'
        if choice not in (None, "auto"):
            named = f'function "{choice["function"]["name"]}"' if isinstance(choice, dict) else f'"{choice}"'
            message = f"tool_choice={named} requires --tool-call-parser to be set"
        raise Refusal(self.bad_request(message, type="BadRequestError", code=400))
