"""What OpenAI's two APIs share: keys, errors, and the rules for tools and schemas."""

import json
import re
from types import MappingProxyType

from . import schema_rules
from .face import Call, StrictApi
from .sdk_types import faults

_FAULTS = {
    "unknown": ("Unknown parameter: '{}'.", "unknown_parameter"),
    "missing": ("Missing required parameter: '{}'.", "missing_required_parameter"),
    "invalid": ("Invalid value for '{}'.", "invalid_value"),
}
_NAME = "[a-zA-Z0-9_-]{1,64}"
BROKEN_ARGUMENTS = '{"name": "Rex" "legs"}'


class OpenAiApi(StrictApi):
    key_variable, url_variable, suffix = "OPENAI_API_KEY", "OPENAI_BASE_URL", "/v1"
    FAILURES = MappingProxyType(
        {
            "key": (401, "Incorrect API key provided.", {"code": "invalid_api_key"}),
            "model": (404, "The model does not exist or you do not have access to it.", {"code": "model_not_found"}),
            "credit": (429, "You exceeded your current quota.", {"code": "insufficient_quota"}),
            "rate": (429, "Rate limit reached for requests.", {"code": "rate_limit_exceeded"}),
            "busy": (503, "The engine is currently overloaded.", {"type": "server_error"}),
            "too long": (400, "Your input exceeds the context window.", {"code": "context_length_exceeded"}),
        }
    )

    def key_in(self, headers):
        return headers.get("Authorization", "").removeprefix("Bearer ")

    def error(self, message, status, **details):
        return {"error": {"message": message, "type": "invalid_request_error", "param": None, "code": None} | details}

    def check_types(self, body, kind):
        for fault, path in faults(body, kind):
            place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)[1:]
            self.need(False, _FAULTS[fault][0].format(place), param=place, code=_FAULTS[fault][1])
        self.need(
            "temperature" not in self.rejects or "temperature" not in body,
            "Unsupported parameter: 'temperature' is not supported with this model.",
            param="temperature",
        )

    def check_name(self, name):
        self.need(re.fullmatch(_NAME, name), f"Invalid 'name': string does not match pattern '^{_NAME}$'.")

    def read_call(self, function, call_id, longest_id):
        self.check_name(function["name"])
        self.need(0 < len(call_id) <= longest_id, "Invalid id: string too long.", code="string_above_max_length")
        try:
            return Call(function["name"], json.loads(function["arguments"]))
        except ValueError:
            return Call(function["name"], function["arguments"])

    def read_tool(self, asked, function):
        name, parameters = function["name"], function.get("parameters")
        self.check_name(name)
        rules = schema_rules.openai_strict if function.get("strict") else schema_rules.openai_tool
        objection = parameters is not None and rules(parameters)
        message = f"Invalid schema for function '{name}': {objection}."
        self.need(not objection, message, param="tools[0].parameters", code="invalid_function_parameters")
        asked.tools[name] = parameters

    def read_choice(self, asked, choice):
        self.need(choice is None or asked.tools, "'tool_choice' is only allowed when 'tools' are specified.")
        if isinstance(choice, dict):
            self.need(choice.get("function", choice)["name"] in asked.tools, "Tool choice not found in 'tools'.")
        asked.forced = choice not in (None, "auto", "none")
        message = "Unsupported value: 'tool_choice' does not support 'required' with this model."
        is_refused = asked.forced and "forced call" in self.rejects
        self.need(not is_refused, message, param="tool_choice", code="unsupported_value")

    def read_format(self, asked, kind, details, param):
        told = " ".join([*asked.system, *(turn.text for turn in asked.turns)]).lower()
        self.need(kind != "json_object" or "json" in told, "'messages' must contain the word 'json' in some form.")
        if kind != "json_schema":
            return
        self.check_name(details["name"])
        rules = schema_rules.openai_strict if details.get("strict") else schema_rules.openai_tool
        objection = rules(details["schema"])
        message = f"Invalid schema for response_format '{details['name']}': {objection}."
        self.need(not objection, message, param=param, code="invalid_json_schema")
        asked.schema = details["schema"] if details.get("strict") else None
