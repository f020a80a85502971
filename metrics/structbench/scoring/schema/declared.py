"""Which of an answer's keys and values its schema foresees."""

from collections.abc import Iterator

from ..core.findings import Finding, breach
from ..core.values import Json, Path, json_type
from .view import Place


def _declares(place: Place, key: str) -> bool:
    return any(
        part.naming(key) or key in part.required or any(rest.keywords for rest in part.member(key))
        for part in place.parts
    )


def undeclared_keys(place: Place, value: Json, path: Path = ()) -> Iterator[Finding]:
    """The keys that the schema does not declare, in the objects for which it declares any."""
    if isinstance(value, list):
        for index, child in enumerate(value):
            if isinstance(child, (dict, list)):
                yield from undeclared_keys(place.item(index), child, (*path, index))
    elif isinstance(value, dict):
        unlisted = value.keys() - place.keys
        declares_keys = unlisted and any(part.properties or part.patterns for part in place.parts)
        for key, child in value.items():
            if declares_keys and key in unlisted and not _declares(place, key):
                yield breach((*path, key), "the schema does not declare this key", child)
            elif isinstance(child, (dict, list)):
                yield from undeclared_keys(place.member(key), child, (*path, key))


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
