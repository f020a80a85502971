"""Gemini's generateContent, with the demands of Gemini 3."""

import base64
import itertools
import json
import re
from types import MappingProxyType

import pydantic
import pytest

from . import schema_rules
from .face import MODEL, Asked, Call, StrictApi

_FINISH = {
    "stop": "STOP",
    "cut": "MAX_TOKENS",
    "filtered": "SAFETY",
    "malformed": "MALFORMED_FUNCTION_CALL",
    "paused": "CONTINUATION",
}
_STATUSES = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE"}
_NAME = "[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}"
_SKIP = base64.urlsafe_b64decode("skip_thought_signature_validator")
_RPC = "type.googleapis.com/google.rpc"
_BAD_KEY = {"details": [{"@type": f"{_RPC}.ErrorInfo", "reason": "API_KEY_INVALID", "domain": "googleapis.com"}]}
_SOON = {"details": [{"@type": f"{_RPC}.RetryInfo", "retryDelay": "0s"}]}
_QUOTA = "You exceeded your current quota, please check your plan and billing details.\n* Quota exceeded for metric: generate_content_requests, limit: 10\nPlease retry in 1.5ms."


class GeminiApi(StrictApi):
    provider, route = "gemini", re.compile("/v1(?:beta)?/models/(?P<model>[^/:]+):generateContent")
    key_variable, url_variable = "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"
    FAILURES = MappingProxyType(
        {
            "key": (400, "API key not valid. Please pass a valid API key.", _BAD_KEY),
            "model": (404, "models/another is not found for API version v1.", {}),
            "credit": (429, "Your prepayment credits are depleted. Please go to AI Studio to manage your billing.", {}),
            "rate": (429, _QUOTA, _SOON),
            "busy": (503, "The model is overloaded. Please try again later.", {}),
            "too long": (400, "The input token count (1200000) exceeds the maximum number of tokens allowed.", {}),
        }
    )

    def __init__(self):
        types = pytest.importorskip("google.genai.types")
        super().__init__()
        self._fields = {
            "contents": types.Content,
            "systemInstruction": types.Content,
            "tools": types.Tool,
            "toolConfig": types.ToolConfig,
            "generationConfig": types.GenerationConfig,
            "safetySettings": types.SafetySetting,
        }

    def key_in(self, headers):
        return headers.get("x-goog-api-key")

    def error(self, message, status, **details):
        return {"error": {"code": status, "message": message, "status": _STATUSES[status]} | details}

    def _typed(self, body, name):
        """A field's values as the SDK's objects, which take no unknown names."""
        given = body.get(name, [])
        try:
            return [
                self._fields[name].model_validate_json(json.dumps(one))
                for one in (given if isinstance(given, list) else [given])
            ]
        except pydantic.ValidationError as error:
            self.need(
                False,
                f"Invalid JSON payload received. Unknown name \"{error.errors()[0]['loc'][-1]}\" at '{name}': Cannot find field.",
            )

    def _read_part(self, turn, part):
        if part.thought_signature not in (None, _SKIP):
            turn.reasoning = self.unsealed(base64.b64encode(part.thought_signature).decode())
            self.need(turn.reasoning is not None, "Corrupted thought signature.")
        if call := part.function_call:
            self.need(turn.role == "model" and re.fullmatch(_NAME, call.name), "Invalid function call.")
            turn.calls.append(Call(call.name, call.args or {}))
        elif result := part.function_response:
            self.need(turn.role == "user" and result.name, "function_response.name: Name cannot be empty.")
            self.need(
                '"$ref":' not in json.dumps(result.response),
                "The referenced name in function_response.response does not match to a display_name.",
            )
            turn.results.append(
                "".join(value if isinstance(value, str) else json.dumps(value) for value in result.response.values())
            )
        elif part.inline_data:
            turn.files.append((part.inline_data.mime_type, part.inline_data.data))
            self.need(
                re.fullmatch("image/(png|jpeg|webp|hei[cf])|application/pdf", turn.files[-1][0]),
                "Unsupported MIME type",
            )
        else:
            self.need(
                part.text or part.thought_signature, "Unable to submit request because it must have a text parameter."
            )
            turn.texts += [] if part.thought else [part.text or ""]

    def _read_contents(self, asked, contents):
        self.need(contents, "contents is not specified")
        unsigned = False
        for content in contents:
            self.need(content.role in ("user", "model"), "Please use a valid role: user, model.")
            self.need(content.parts, "contents.parts must not be empty.")
            for part in content.parts:
                self._read_part(asked.turn(content.role), part)
            # The current turn begins with the user's last words.
            unsigned &= content.role == "model" or any(part.function_response for part in content.parts)
            unsigned |= any(
                not part.thought_signature for part in [part for part in content.parts if part.function_call][:1]
            )
        for before, after in itertools.pairwise([None, *contents, None]):
            called = [part.function_call.name for part in before.parts if part.function_call] if before else []
            answered = [part.function_response.name for part in after.parts if part.function_response] if after else []
            self.need(
                sorted(called) == sorted(answered),
                "Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.",
            )
        self.need(
            not asked.turns[0].calls, "Please ensure that function call turn comes immediately after a user turn."
        )
        self.need(asked.turns[-1].role == "user", "Please ensure that single turn requests end with a user role.")
        is_signed = not unsigned and not any(map(self.lacks_its_reasoning, asked.turns))
        self.need(is_signed, "Function call is missing a thought_signature in functionCall parts.")

    def _read_tools(self, asked, body):
        for function in (one for tool in self._typed(body, "tools") for one in tool.function_declarations):
            self.need(re.fullmatch(_NAME, function.name), "function_declarations.name: Invalid function name.")
            self.need(function.name not in asked.tools, f"Duplicate function declaration found: {function.name}")
            schema = asked.tools[function.name] = function.parameters_json_schema
            objection = schema is not None and schema_rules.gemini_tool(schema)
            self.need(not objection, objection)
        for choice in (config.function_calling_config for config in self._typed(body, "toolConfig")):
            asked.forced, named = choice.mode == "ANY", set(choice.allowed_function_names or ())
            self.need(asked.tools, "Function calling config is set without function_declarations.")
            self.need(named <= (asked.tools.keys() if asked.forced else set()), "allowed_function_names is not valid.")
            is_refused = asked.forced and "forced call" in self.rejects
            self.need(not is_refused, "Function calling mode `ANY` is not enabled for this model.")

    def read(self, body, model):
        for name in body.keys() - {"continuationToken"}:
            self.need(name in self._fields, f'Invalid JSON payload received. Unknown name "{name}": Cannot find field.')
            self._typed(body, name)
        (config,) = self._typed({"generationConfig": {}} | body, "generationConfig")
        asked = Asked(body=body, model=model, max_tokens=config.max_output_tokens, temperature=config.temperature)
        is_refused = config.temperature is not None and "temperature" in self.rejects
        self.need(not is_refused, "temperature is not supported by this model.")
        asked.system += [part.text for one in self._typed(body, "systemInstruction") for part in one.parts]
        self.need(all(asked.system), "system_instruction: it must have a text parameter.")
        self._read_contents(asked, self._typed(body, "contents"))
        self._read_tools(asked, body)
        if (schema := config.response_json_schema) is not None:
            self.need(
                config.response_mime_type == "application/json", "response_json_schema needs a response_mime_type."
            )
            objection = schema_rules.gemini_answer(schema)
            self.need(not objection, objection)
            asked.schema = schema
        return asked

    def write(self, said, asked):
        calls = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in said.calls]
        texts = [{"text": said.text}] if said.text else []
        for signed in (calls or texts)[:1]:
            signed["thoughtSignature"] = self.seal(said.reasoning)
        parts = [*([{"text": said.reasoning, "thought": True}] if said.reasoning else []), *texts, *calls]
        candidate = {"index": 0, "finishReason": _FINISH[said.ending]}
        candidate |= {"content": {"role": "model", "parts": parts}} if parts else {}
        if said.ending == "malformed":
            candidate["finishMessage"] = "Malformed function call: print(default_api.answer(name="
        if said.ending == "paused":
            candidate["continuationToken"] = self.seal(said.text)
        read = said.fresh_tokens + said.cached_tokens
        usage = {
            "promptTokenCount": read,
            "cachedContentTokenCount": said.cached_tokens,
            "candidatesTokenCount": said.answer_tokens,
            "thoughtsTokenCount": said.reasoning_tokens,
            "totalTokenCount": read + said.answer_tokens + said.reasoning_tokens,
        }
        usage = {name: count for name, count in usage.items() if count}
        return 200, {"candidates": [candidate], "usageMetadata": usage, "modelVersion": MODEL, "responseId": "r"}, {}
