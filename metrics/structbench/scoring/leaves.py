"""Compare an answer with the expected data, field by field."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .result import show, some

Path = tuple[str | int, ...]

ABSENT: Any = object()


def equal(a: Any, b: Any) -> bool:
    """JSON's equality: `true` is not `1`, `1` is `1.0`, key order is ignored and list order counts."""
    if isinstance(a, dict):
        return isinstance(b, dict) and a.keys() == b.keys() and all(equal(value, b[key]) for key, value in a.items())
    if isinstance(a, list):
        return isinstance(b, list) and len(a) == len(b) and all(map(equal, a, b))
    return bool(a == b) and isinstance(a, bool) == isinstance(b, bool)


def json_type(value: Any) -> str:
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int | float):
        return "number"
    if isinstance(value, dict):
        return "object"
    if isinstance(value, list):
        return "array"
    return "null" if value is None else "string"


class Shape(NamedTuple):
    """The paths to a value's object keys at every level, and its leaves by path."""

    keys: set[Path]
    leaves: dict[Path, Any]


def shape(value: Any, enter_lists: bool = True) -> Shape:
    """An empty object or list is a leaf, and so is every list that is not entered."""
    found = Shape(set(), {})

    def visit(node: Any, path: Path) -> None:
        if isinstance(node, dict) and node:
            for key, child in node.items():
                step = (*path, key)
                found.keys.add(step)
                visit(child, step)
        elif enter_lists and isinstance(node, list) and node:
            for index, child in enumerate(node):
                visit(child, (*path, index))
        else:
            found.leaves[path] = node

    visit(value, ())
    return found


def matching(answer: Shape, gold: Shape) -> int:
    return sum(path in answer.leaves and equal(answer.leaves[path], leaf) for path, leaf in gold.leaves.items())


def value_metrics(answer: Shape, gold: Shape) -> dict[str, float]:
    accuracy = matching(answer, gold) / len(answer.leaves.keys() | gold.leaves.keys())
    return {"value_accuracy": accuracy, "exact_match": float(accuracy == 1)}


VALUE_METRICS = ("value_accuracy", "exact_match")


def path_text(path: Path | list[str | int]) -> str:
    text = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return text.removeprefix(".") or "the root"


def differences(answer: Shape, gold: Shape) -> Iterator[tuple[Path, Any, Any]]:
    """Each leaf that differs, as (path, expected, actual). A side that lacks the leaf is `ABSENT`."""
    for path, expected in gold.leaves.items():
        actual = answer.leaves.get(path, ABSENT)
        if not equal(expected, actual):
            yield path, expected, actual
    for path, actual in answer.leaves.items():
        if path not in gold.leaves:
            yield path, ABSENT, actual


def describe(answer: Shape, gold: Shape) -> tuple[str, str]:
    """The reason and the detail for an answer that is not equal to gold."""
    parts = [
        f"{label} {some(sorted(path_text(path) for path in paths if path[:-1] not in paths))}"
        for label, paths in (("missing", gold.keys - answer.keys), ("unexpected", answer.keys - gold.keys))
        if paths
    ]
    reason = "keys" if parts else "values"
    wrong = [found for found in differences(answer, gold) if reason == "values" or ABSENT not in found[1:]]
    for path, expected, actual in wrong[:3]:
        sides = ["nothing" if side is ABSENT else show(side) for side in (expected, actual)]
        parts.append(f"{path_text(path)}: expected {sides[0]}, got {sides[1]}")
    if len(wrong) > 3:
        parts.append(f"and {len(wrong) - 3} more")
    return reason, "; ".join(parts)
