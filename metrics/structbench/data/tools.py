"""Tools as users define them, as rows hold them, and as models are offered them."""

import json
import re
from collections.abc import Sequence
from typing import Any

from ..scoring.core.objects import plain_object
from ..scoring.core.rows import Row, column_text
from ..scoring.core.values import Json
from ..scoring.parse.calls import sent_name
from ..scoring.parse.lookup import fields, pick, word
from ..scoring.parse.messages import read_call
from .rows import Task, to_json
from .schemas import ONLY_IN_SCHEMAS, for_model, schema_text

Messages = list[dict[str, str]]
# A tool's definition, or an expected call, as a row holds it.
Tool = dict[str, Any]

_NO_PARAMETERS: Json = {"type": "object", "properties": {}}
# Where a request, or one of Gemini's tools, keeps its list.
_LISTS = ("tools", "tool_config.tools", "function_declarations", "tool_calls")
_PARAMETERS = ("parameters_json_schema", "parameters", "input_schema.json", "input_schema")


def _listed(value: object, what: str) -> list[object]:
    try:
        value = plain_object(json.loads(value) if isinstance(value, str) else value)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the {what} are not JSON ({error})") from None
    if isinstance(value, dict) and isinstance(inner := pick(fields(value), *_LISTS), list):
        value = inner
    if not isinstance(value, list | tuple):
        return [value]
    return [item for given in value for item in ([given] if isinstance(given, str) else _listed(given, what))]


def _of_gemini(schema: object) -> object:
    """Gemini's own schemas have types in capitals and counts as text, and its SDK gives snake case and nulls."""
    if not isinstance(schema, dict):
        return list(map(_of_gemini, schema)) if isinstance(schema, list) else schema
    converted: dict[str, object] = {}
    for name, value in schema.items():
        key = {"ref": "$ref", "defs": "$defs"}.get(name) or re.sub(r"_(.)", lambda step: step[1].upper(), name)
        if key in ("properties", "$defs") and isinstance(value, dict):
            value = {member: _of_gemini(inner) for member, inner in value.items() if inner is not None}
        elif key in ("items", "anyOf", "additionalProperties"):
            value = _of_gemini(value)
        elif isinstance(value, str):
            is_count = key.startswith(("min", "max")) and value.isdecimal()
            value = int(value) if is_count else value.lower() if key == "type" else value
        if value not in (None, "type_unspecified"):
            converted[key] = value.replace("#/defs/", "#/$defs/") if key == "$ref" and isinstance(value, str) else value
    if converted.get("type") in ("integer", "number") and isinstance(options := converted.get("enum"), list):
        converted["enum"] = [json.loads(option) if isinstance(option, str) else option for option in options]
    return converted


def _definition(given: object) -> Tool:
    if isinstance(given, type):
        given = {"name": given.__name__, "description": given.__doc__, "parameters": given}
    tool = fields(pick(fields(given), "function", "tool_spec")) or fields(given)
    if not (name := word(tool, "name")):
        raise ValueError(f"each tool needs a name, and this has none: {str(given)[:80]}")
    if tool.get("parameter_definitions"):
        raise ValueError(f"the tool {name} has Cohere's old parameter_definitions; give a JSON Schema as parameters")
    parameters = pick(tool, *_PARAMETERS) or _NO_PARAMETERS
    if isinstance(parameters, dict) and str(parameters.get("type")).isupper():
        parameters = _of_gemini(parameters)
    schema = json.loads(schema_text(parameters) or "{}")
    return {"name": name, "description": word(tool, "description") or "", "parameters": schema}


def tool_definitions(tools: object) -> list[Tool]:
    """From OpenAI's, Anthropic's, Gemini's, Bedrock's or MCP's definitions, or from Pydantic models."""
    # Bedrock marks where its cache ends with an entry among the tools.
    defined = [_definition(tool) for tool in _listed(tools, "tools") if "cache_point" not in fields(tool)]
    names = [sent_name(tool["name"]) for tool in defined]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"two tools would be sent as {repeated[0]}; rename one")
    return defined


def listed_tools(given: object) -> list[object]:
    """Each definition, if these are tools. A schema, a class or a response format holds none."""

    def is_tool(item: object) -> bool:
        outer = fields(item)
        is_marked = outer.get("type") == "function" or pick(outer, "function.name", "tool_spec.name")
        return bool(is_marked or (word(outer, "name") and pick(outer, *_PARAMETERS) is not None))

    try:
        value = json.loads(given) if isinstance(given, str) else given
        is_schema = isinstance(value, type) or (isinstance(value, dict) and not ONLY_IN_SCHEMAS.isdisjoint(value))
        items = [] if is_schema else _listed(value, "tools")
    except (ValueError, RecursionError):
        return []
    return items if any(map(is_tool, items)) else []


def is_built_in(tool: object) -> bool:
    """Whether it is one that the provider runs itself, such as a web search, and so has no parameters of the user's."""
    outer = fields(tool)
    return word(outer, "type") not in (None, "function", "custom") and pick(outer, *_PARAMETERS) is None


def expected_calls(gold: object) -> list[Tool]:
    calls = []
    for given in _listed(gold, "expected calls"):
        call = read_call(given)
        try:
            arguments = json.loads(call.arguments)
        except ValueError:
            arguments = None
        if not call.name or not isinstance(arguments, dict):
            raise ValueError(f"each expected call needs a name and an object of arguments, unlike {str(given)[:80]}")
        allowed = {"allowed": given["allowed"]} if isinstance(given, dict) and "allowed" in given else None
        calls.append({"name": call.name} | (allowed or {"arguments": arguments}))
    return calls


def tool_task(messages: Messages, tools: Sequence[Tool], calls: Sequence[Tool], **meta: object) -> Task:
    """Its prompt is complete for a model that has no support for tools."""
    listed = "\n".join(to_json(tool | {"parameters": for_model(tool["parameters"])}) for tool in tools) or "(none)"
    turns = (f"{turn['role']}: {turn['content']}" for turn in messages)
    asked = messages[0]["content"] if len(messages) == 1 else "\n\n".join(turns)
    prompt = (
        f"You can call these tools:\n{listed}\n\nRequest:\n{asked}\n\n"
        'Reply with a JSON list of the calls to make, such as [{"name": "tool", "arguments": {"key": "value"}}], and '
        "nothing else. If no tool serves the request, say so in a sentence instead."
    )
    return Task("tool_call", prompt, to_json(tools), to_json(calls), meta | {"messages": messages})


def as_function(name: str, description: str, parameters: Json) -> Tool:
    function = {"name": sent_name(name), "description": description, "parameters": for_model(parameters)}
    return {"type": "function", "function": function}


def offered_tools(row: Row) -> list[Tool]:
    """A row's tools as OpenAI's API and chat templates take them."""
    tools = json.loads(column_text(row, "schema") or "[]")
    return [
        as_function(tool["name"], tool.get("description") or "", tool.get("parameters") or _NO_PARAMETERS)
        for tool in tools
    ]
