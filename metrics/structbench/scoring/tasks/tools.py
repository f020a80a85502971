"""The tools and the expected calls of a `tool_call` row."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..core.choices import ANY, alternatives
from ..core.result import BadColumn
from ..core.rows import column_json
from ..core.values import Json
from ..parse.calls import sent_name
from .gold import Layout


class Choice(NamedTuple):
    """The values that gold allows at one place. An object among them is a dict of choices."""

    values: list[object]
    optional: bool = False


class Call(NamedTuple):
    name: str
    arguments: dict[str, Choice]
    # As BFCL writes it: for each argument a list of values, with "" among them if it may be left out.
    allowed: dict[str, list[Any]] | None
    # The arguments as gold has them, where it has no `allowed`.
    written: Json = None


def object_at(node: Json, key: str) -> dict[str, Json]:
    """Empty where there is no object under this key."""
    return found if isinstance(node, dict) and isinstance(found := node.get(key), dict) else {}


def read_tools(schema: str | None) -> dict[str, dict[str, Json]]:
    """Each tool's parameters, by the name that it is sent under."""
    tools = column_json(schema, "schema")
    is_list = isinstance(tools, list)
    if not is_list or not all(isinstance(tool, dict) and isinstance(tool.get("name"), str) for tool in tools):
        raise BadColumn("schema", "must hold a list of tools, each with a name and parameters")
    return {sent_name(tool["name"]): object_at(tool, "parameters") for tool in reversed(tools)}


def _with_choices(value: object, is_listed: bool) -> Any:
    """Each object as a dict of choices. Under `allowed`, an object whose members are all lists gives their values."""
    if isinstance(value, list):
        return [_with_choices(item, is_listed) for item in value]
    if not isinstance(value, dict):
        return value
    if options := alternatives(value):
        return {ANY: _choice(options, is_listed)}
    are_options = is_listed and all(isinstance(inner, list) and inner for inner in value.values())
    return {
        key: _choice(inner if are_options else alternatives(inner) or [inner], is_listed)
        for key, inner in value.items()
    }


def _choice(values: Sequence[object], is_listed: bool) -> Choice:
    return Choice(_with_choices(values, is_listed), ("" if is_listed else None) in values)


def plain_call(name: str, arguments: Json) -> Call:
    return Call(name, _with_choices(arguments, is_listed=False), None, arguments)


def read_calls(gold: str | None) -> list[Call]:
    listed, calls = column_json(gold, "gold"), []
    for call in listed if isinstance(listed, list) else [listed if alternatives(listed) else {}]:
        given = call.get("allowed", call.get("arguments", {})) if isinstance(call, dict) else None
        if alternatives(call) or alternatives(given):
            example = f'{{"city": {{"{ANY}": ["NYC", "New York"]}}}}'
            raise BadColumn(
                "gold", f'has "{ANY}" around a call or all its arguments; put it around one, as in {example}'
            )
        if not isinstance(given, dict) or not isinstance(call.get("name"), str):
            example = '[{"name": "f", "arguments": {}}]'
            raise BadColumn("gold", f"must hold a list of calls, such as {example}, or [] for none")
        if "allowed" not in call:
            calls.append(plain_call(call["name"], given))
        elif all(isinstance(values, list) for values in given.values()):
            calls.append(Call(call["name"], {key: _choice(values, True) for key, values in given.items()}, given))
        else:
            raise BadColumn("gold", "must give a list of values for each argument under 'allowed'")
    return calls


def first_choice(value: object) -> Any:
    """One value that gold allows."""
    if isinstance(value, dict) and ANY in value:
        return first_choice(value[ANY].values[0])
    if isinstance(value, dict):
        chosen = {key: [one for one in values if one != "" or not may_go] for key, (values, may_go) in value.items()}
        return {key: first_choice(options[0]) for key, options in chosen.items() if options}
    return [first_choice(item) for item in value] if isinstance(value, list) else value


NO_CALL = "None of these tools can do that."


def _example(gold: str) -> str:
    calls = [{"name": call.name, "arguments": first_choice(call.arguments)} for call in read_calls(gold)]
    return json.dumps(calls, ensure_ascii=False) if calls else NO_CALL


CALLS = Layout(_example, lambda gold: iter(()), lambda golds: [])
