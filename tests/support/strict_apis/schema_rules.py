"""The schemas that each API refuses, from its maker's documents and SDK, and from public reports of its errors.

Each function gives the first objection, or None. Nothing here may be taken from structbench's own adapters.
"""

import re
from functools import cache
from urllib.parse import unquote

import jsonschema_rs

_BY_NAME = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")
_IN_PLACE = "items prefixItems additionalItems additionalProperties anyOf oneOf allOf not if then else contains propertyNames unevaluatedItems unevaluatedProperties".split()
_NOTES = {"title", "description", "default", "examples", "$comment", "$schema", "$id", "$defs", "definitions"}
_FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
_SHAPE = {"type", "properties", "required", "additionalProperties", "items", "enum", "const", "anyOf", "$ref"}
_BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength"}
_OPENAI = _NOTES | _SHAPE | _BOUNDS | {"pattern", "format", "minItems", "maxItems"}
_ANTHROPIC = _NOTES | _SHAPE | {"allOf", "pattern", "format", "minItems"}
_LOOKAROUND = {"(?=", "(?!", "(?<=", "(?<!"}


def _children(node):
    for keyword in _BY_NAME:
        if isinstance(named := node.get(keyword), dict):
            yield from (((keyword, name), inner) for name, inner in named.items())
    for keyword in _IN_PLACE:
        if isinstance(inner := node.get(keyword), list):
            yield from (((keyword, str(number)), one) for number, one in enumerate(inner))
        elif keyword in node and not (keyword == "additionalProperties" and isinstance(inner, bool)):
            yield (keyword,), inner


def nodes(schema, path=()):
    """(path, subschema) for all of them. A subschema of true or false is given as one with no keywords."""
    yield path, schema if isinstance(schema, dict) else {}
    for step, inner in _children(schema) if isinstance(schema, dict) else ():
        yield from nodes(inner, path + step)


def _types(node):
    return node["type"] if isinstance(node.get("type"), list) else [node.get("type")]


def _target(root, reference):
    """None for a reference that leads out of the schema, or nowhere."""
    if not reference.startswith("#"):
        return None
    if reference[1:2] not in ("", "/"):
        return next((node for _, node in nodes(root) if node.get("$anchor") == reference[1:]), None)
    for step in unquote(reference).split("/")[1:]:
        step = step.replace("~1", "/").replace("~0", "~")
        try:
            root = root[int(step) if isinstance(root, list) else step]
        except (LookupError, ValueError, TypeError):
            return None
    return root


def _has_loop(root, passes):
    """`passes(node, step)` says which ways down from a node count."""
    state = {}

    def loops(node):
        if not isinstance(node, dict) or id(node) in state:
            return state.get(id(node), False)
        state[id(node)] = True
        inner = [one for step, one in _children(node) if step[0] not in _NOTES and passes(node, step)]
        state[id(node)] = any(map(loops, [*inner, _target(root, node.get("$ref", ""))]))
        return state[id(node)]

    return any(loops(node) for _, node in nodes(root) if "$ref" in node)


def _regex_marks(pattern):
    """Its escapes and the openings of its groups, outside character classes."""
    return set(re.findall(r"\[(?:\\.|[^\]\\])*\]|(\\.|\(\?<?[=!])", pattern, re.DOTALL))


@cache
def _metaschema():
    return jsonschema_rs.Draft202012Validator(
        {"$ref": "https://json-schema.org/draft/2020-12/schema"}, validate_formats=False, offline=True
    )


def _first(objections):
    def first(schema):
        if not isinstance(schema, dict):
            return "the schema must be an object"
        if error := next(_metaschema().iter_errors(schema), None):
            return f"it must match JSON Schema draft 2020-12: at {error.instance_path}, {error.message[:200]}"
        return next(objections(schema), None)

    return first


def _openai_root(schema):
    if schema.get("type") != "object":
        yield f"schema must be a JSON Schema of 'type: \"object\"', got 'type: \"{schema.get('type')}\"'"
    if schema.keys() & {"oneOf", "anyOf", "allOf", "enum", "not"}:
        yield "schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level"
    for path, node in nodes(schema):
        if "array" in _types(node) and "items" not in node:
            yield f"In context={path}, array schema missing items"


def _openai_strict_node(root, node):
    if extra := node.keys() - _OPENAI:
        yield f"'{min(extra)}' is not permitted"
    if "$ref" in node and len(node) > 1:
        yield f"$ref cannot have keywords {node.keys() - {'$ref'}}"
    if "$ref" in node and not re.fullmatch(r"#(/(\$defs|definitions)/[^/ ]+)?", node["$ref"]):
        yield "reference can only point to definitions defined at the top level of the schema"
    if "$ref" in node and _target(root, node["$ref"]) is None:
        yield "reference to component which was not found in the schema"
    if not node.keys() & {"type", "anyOf", "$ref"}:
        yield "schema must have a 'type' key"
    if "object" in _types(node) and node.get("additionalProperties") is not False:
        yield "'additionalProperties' is required to be supplied and to be false"
    if set(node.get("required", ())) != set(node.get("properties", ())):
        yield "'required' is required to be supplied and to be an array including every key in properties"
    if node.get("format", "date") not in _FORMATS:
        yield f"'{node['format']}' is not a valid format"
    if _regex_marks(node.get("pattern", "")) & _LOOKAROUND:
        yield "regex lookaround is not supported"
    words = [value for value in node.get("enum", ()) if isinstance(value, str)]
    if len(words) > 250 and sum(map(len, words)) > 15_000:
        yield "the enum's strings are longer than 15000 characters in all"


def _openai_strict(schema):
    yield from _openai_root(schema)
    everything = list(nodes(schema))
    for path, node in everything:
        yield from (f"In context={path}, {objection}" for objection in _openai_strict_node(schema, node))
    values = [value for _, node in everything for value in node.get("enum", ())]
    members = [name for _, node in everything for name in node.get("properties", ())]
    others = [word for _, node in everything for word in (*node.get("$defs", ()), node.get("const"))]
    objects = {path for path, node in everything if "object" in _types(node)}
    depth = max(sum(path[:end] in objects for end in range(len(path) + 1)) for path in objects)
    length = sum(len(word) for word in (*values, *members, *others) if isinstance(word, str))
    for what, count, limit in (
        ("enum values", len(values), 1000),
        ("object properties", len(members), 5000),
        ("levels of nesting", depth, 10),
        ("characters of names and values", length, 120_000),
    ):
        if count > limit:
            yield f"{count} {what} exceeds limit of {limit}"


def _anthropic_node(root, node):
    if extra := node.keys() - _ANTHROPIC:
        yield f"For '{node.get('type')}' type, property '{min(extra)}' is not supported"
    if not node.keys() & {"type", "anyOf", "allOf", "$ref", "enum", "const"}:
        yield "Empty schema that accepts any JSON value is not supported. Please specify a concrete type"
    if "anyOf" in node and (beside := node.keys() - _NOTES - {"anyOf"}):
        yield f"For 'anyOf', '{min(beside)}' is not supported"
    parts = [part for part in node.get("allOf", ()) if isinstance(part, dict)]
    if len(parts) > 1 and any(part.keys() & {"$ref", "anyOf", "allOf"} for part in parts):
        yield "'allOf' with '$ref', 'anyOf' or 'allOf' in it is not supported"
    if len({str(part["type"]) for part in parts if "type" in part}) > 1:
        yield "'allOf' has conflicting types"
    if "object" in _types(node) and node.get("additionalProperties") is not False:
        yield "For 'object' type, 'additionalProperties' must be explicitly set to false"
    if any(isinstance(value, dict | list) for value in (*node.get("enum", ()), node.get("const"))):
        yield "Enum values must be strings, numbers, booleans or null"
    if node.get("minItems", 0) > 1:
        yield "For 'array' type, 'minItems' values other than 0 or 1 are not supported"
    if node.get("format", "uri") not in _FORMATS | {"uri"}:
        yield f"For 'string' type, format '{node['format']}' is not supported"
    if _regex_marks(node.get("pattern", "")) & {*_LOOKAROUND, *(f"\\{mark}" for mark in "bBk123456789")}:
        yield "Unsupported regex feature in pattern field"
    if "$ref" in node and _target(root, node["$ref"]) is None:
        yield "External or undefined references are not supported"


def _anthropic_answer(schema):
    for _, node in nodes(schema):
        yield from _anthropic_node(schema, node)
    if _has_loop(schema, lambda node, step: True):
        yield "Circular reference detected in schema definitions. Recursive schemas are not supported"
    members = [
        (member, name in node.get("required", ()))
        for _, node in nodes(schema)
        for name, member in node.get("properties", {}).items()
    ]
    if (optional := sum(not is_required for _, is_required in members)) > 24:
        yield f"Schemas contains too many optional parameters ({optional}) (limit: 24)"
    if (unions := sum("anyOf" in member or isinstance(member.get("type"), list) for member, _ in members)) > 16:
        yield f"Schemas contains too many parameters with union types ({unions}) (limit: 16)"


def _anthropic_tool(schema):
    if schema.get("type") != "object":
        yield "type: Input should be 'object'"
    if schema.keys() & {"oneOf", "anyOf", "allOf"}:
        yield "input_schema does not support oneOf, allOf, or anyOf at the top level"
    if not all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name) for name in schema.get("properties", ())):
        yield "properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'"


def _gemini_answer(schema):
    for path, node in nodes(schema):
        place = ".".join(path) or "top-level"
        if "$ref" in node and not all(keyword.startswith("$") for keyword in node):
            yield f"schema at {place} can only contain properties starting with '$' when $ref is present"
        if "$ref" in node and _target(schema, node["$ref"]) is None:
            yield f"reference to undefined schema at {place}"
        if set(node.get("required", ())) - set(node.get("properties", ())):
            yield f"schema at {place} requires unspecified property"
    if _has_loop(schema, lambda node, step: step[0] != "properties" or step[1] in node.get("required", ())):
        yield "ref loops are only supported if they include optional properties"


def _gemini_tool(schema):
    if schema.get("type") != "object":
        yield "parameters schema should be of type OBJECT"
    yield from _gemini_answer(schema)


openai_strict, openai_tool = _first(_openai_strict), _first(_openai_root)
anthropic_answer, anthropic_tool = _first(_anthropic_answer), _first(_anthropic_tool)
gemini_answer, gemini_tool = _first(_gemini_answer), _first(_gemini_tool)
