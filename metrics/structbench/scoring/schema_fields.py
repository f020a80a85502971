"""ifparse's two checks of an answer's fields, which are not JSON Schema validation."""

from typing import Any

from .leaves import Path, equal, json_type, path_text
from .limits import MAX_DEPTH
from .patterns import ECMA
from .result import show, some
from .schema_refs import in_place, listed, mapped, referenced


def _has_type(value: Any, name: Any) -> bool:
    if name == "integer":
        return json_type(value) == "number" and (isinstance(value, int) or value.is_integer())
    return bool(json_type(value) == name)


def mismatch(root: Any, node: Any, value: Any, path: Path = (), hops: int = 0) -> str | None:
    """The first place without exactly the required keys, the right type or a listed enum value."""
    if not isinstance(node, dict) or hops > MAX_DEPTH:
        return f"{path_text(path)}: no value is allowed here" if node is False else None
    types = listed(node, "type") or ([node["type"]] if "type" in node else [])
    if types and not any(_has_type(value, name) for name in types):
        return f"{path_text(path)}: expected {' or '.join(map(str, types))}, got {show(value)}"
    options = [node["const"]] if "const" in node else listed(node, "enum")
    if options and not any(equal(value, option) for option in options):
        return f"{path_text(path)}: {show(value)} is not one of {show(options)}"
    for part in listed(node, "allOf") + referenced(root, node):
        if problem := mismatch(root, part, value, path, hops + 1):
            return problem
    for keyword in ("anyOf", "oneOf"):
        problems = [mismatch(root, branch, value, path, hops + 1) for branch in listed(node, keyword)]
        if problems and all(problems):
            return problems[0]
    children: list[tuple[str | int, Any, Any]] = []
    if isinstance(value, dict):
        properties = mapped(node, "properties")
        if properties or listed(node, "required"):
            wanted = set(map(str, listed(node, "required") if "required" in node else properties))
            for label, keys in (("missing", wanted - value.keys()), ("unexpected", value.keys() - wanted)):
                if keys:
                    return f"{path_text(path)}: {label} {some(sorted(keys))}"
        children = [(key, properties.get(key), child) for key, child in value.items()]
    elif isinstance(value, list):
        children = [(index, node.get("items"), child) for index, child in enumerate(value)]
    return next(filter(None, (mismatch(root, sub, child, (*path, step)) for step, sub, child in children)), None)


def undeclared(root: Any, nodes: list[Any], value: Any, path: Path = ()) -> str | None:
    """The first key that the schema does not declare, in an object for which it declares any."""
    if not isinstance(value, dict | list):
        return None
    parts = in_place(root, nodes)
    if isinstance(value, list):
        for index, child in enumerate(value):
            if problem := undeclared(root, [_item_schema(part, index) for part in parts], child, (*path, index)):
                return problem
        return None
    declares_keys = any(mapped(part, "properties") or mapped(part, "patternProperties") for part in parts)
    for key, child in value.items():
        schemas = [schema for part in parts for schema in _member_schemas(part, key)]
        if declares_keys and not schemas:
            return f"{path_text((*path, key))}: the schema does not declare this key"
        if problem := undeclared(root, schemas, child, (*path, key)):
            return problem
    return None


def _item_schema(node: dict[str, Any], index: int) -> Any:
    by_position = listed(node, "prefixItems") or listed(node, "items")
    return by_position[index] if index < len(by_position) else node.get("items")


def _member_schemas(node: dict[str, Any], key: str) -> list[Any]:
    schemas = [schema for pattern, schema in mapped(node, "patternProperties").items() if ECMA.search(pattern, key)]
    if key in mapped(node, "properties"):
        schemas.append(node["properties"][key])
    elif not schemas and mapped(node, "additionalProperties"):
        schemas.append(node["additionalProperties"])
    elif key in listed(node, "required"):
        schemas.append(True)
    return schemas
