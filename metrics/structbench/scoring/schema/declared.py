"""Which of an answer's keys and values its schema foresees."""

from collections.abc import Iterator

from ..core.findings import Finding, breach
from ..core.values import Json, Path, json_type
from .subschema import Subschema
from .view import Place


def _declares(place: Place, key: str) -> bool:
    return any(
        part.naming(key) or key in part.required or any(rest.keywords for rest in part.member(key))
        for part in place.parts
    )


def _lists_keys(part: Subschema, or_none: bool) -> bool:
    is_empty = "properties" in part.keywords and "additionalProperties" not in part.keywords
    return bool(part.properties or part.patterns or (or_none and is_empty))


def undeclared_keys(place: Place, value: Json, path: Path = (), *, or_none: bool = False) -> Iterator[Finding]:
    """The keys that the schema does not declare, in the objects for which it declares any.

    With `or_none`, also in those that have an empty `properties` and say nothing of other keys.
    """
    if isinstance(value, list):
        for index, child in enumerate(value):
            if isinstance(child, (dict, list)):
                yield from undeclared_keys(place.item(index), child, (*path, index), or_none=or_none)
    elif isinstance(value, dict):
        unlisted = value.keys() - place.keys
        declares_keys = unlisted and any(_lists_keys(part, or_none) for part in place.parts)
        for key, child in value.items():
            if declares_keys and key in unlisted and not _declares(place, key):
                yield breach((*path, key), "the schema does not declare this key", child)
            elif isinstance(child, (dict, list)):
                yield from undeclared_keys(place.member(key), child, (*path, key), or_none=or_none)


def not_an_object(answer: Json) -> Finding | None:
    if isinstance(answer, dict):
        return None
    return breach((), f"expected a JSON object, got a value of type {json_type(answer)}", answer)


def unoffered_values(place: Place, value: Json, path: Path = ()) -> Iterator[tuple[Path, str | float]]:
    """The strings and numbers that the schema does not offer as a choice."""
    if isinstance(value, dict):
        for key, child in value.items():
            yield from unoffered_values(place.member(key), child, (*path, key))
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield from unoffered_values(place.item(index), child, (*path, index))
    elif isinstance(value, str | int | float) and not isinstance(value, bool) and not place.offers(value):
        yield path, value
