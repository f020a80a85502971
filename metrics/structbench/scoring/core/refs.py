"""Follow a schema's local references and combinators, for the checks that read a schema without validating."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")


def _objects(node: Any) -> Iterator[dict[str, Any]]:
    pending = [node]
    while pending:
        node = pending.pop()
        if type(node) is dict:
            yield node
            pending += node.values()
        elif type(node) is list:
            pending += node


def resolve(root: Any, reference: str) -> Any:
    """The subschema that a reference names, or None if the document has none."""
    document, _, fragment = reference.partition("#")
    if fragment and not fragment.startswith("/"):
        names = (fragment, reference, f"#{fragment}")
        keywords = ("$anchor", "$dynamicAnchor", "$id", "id")
        return next((node for node in _objects(root) if any(node.get(key) in names for key in keywords)), None)
    node = root
    if document:
        ids = ((node, str(node.get("$id", node.get("id"))).rstrip("#")) for node in _objects(root))
        node = next((node for node, name in ids if name.endswith(document) or document.endswith(f"/{name}")), None)
    for step in unquote(fragment).split("/")[1:]:
        step = step.replace("~1", "/").replace("~0", "~")
        if isinstance(node, list) and step.isdecimal() and int(step) < len(node):
            node = node[int(step)]
        elif isinstance(node, dict):
            node = node.get(step)
        else:
            return None
    return node


def referenced(root: Any, node: dict[str, Any]) -> list[Any]:
    return [resolve(root, node[keyword]) for keyword in _REFERENCES if isinstance(node.get(keyword), str)]


def listed(node: dict[str, Any], keyword: str) -> list[Any]:
    value = node.get(keyword)
    return value if isinstance(value, list) else []


def mapped(node: dict[str, Any], keyword: str) -> dict[str, Any]:
    value = node.get(keyword)
    return value if isinstance(value, dict) else {}


def in_place(root: Any, start: list[Any]) -> list[dict[str, Any]]:
    """The given subschemas, and every other that may describe the same value as they do."""
    found: dict[int, dict[str, Any]] = {}
    pending = list(start)
    while pending:
        node = pending.pop()
        if not isinstance(node, dict) or id(node) in found:
            continue
        found[id(node)] = node
        for keyword, value in node.items():
            if keyword in ("allOf", "anyOf", "oneOf"):
                pending += listed(node, keyword)
            elif keyword in ("then", "else"):
                pending.append(value)
            elif keyword in ("dependentSchemas", "dependencies"):
                pending += mapped(node, keyword).values()
            elif keyword in _REFERENCES and isinstance(value, str):
                pending.append(resolve(root, value))
    return list(found.values())


def is_recursive(root: Any) -> bool:
    """Whether references may form a cycle. Any that is not a plain pointer is assumed to."""
    finished: set[str] = set()

    def cycles(node: Any, trail: frozenset[str]) -> bool:
        found = {part[key] for part in _objects(node) for key in _REFERENCES if isinstance(part.get(key), str)}
        for reference in found:
            if reference in finished:
                continue
            if reference in trail or not reference.startswith("#/") or len(trail) > 50:
                return True
            target = resolve(root, reference)
            if target is None or cycles(target, trail | {reference}):
                return True
            finished.add(reference)
        return False

    return cycles({key: value for key, value in root.items() if key not in ("definitions", "$defs")}, frozenset())
