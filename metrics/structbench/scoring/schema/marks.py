"""What a Pydantic class reads and JSON Schema cannot say. It travels in the schema, under the keyword `x-pydantic`.

On a field, the mark has a `type`, which is "set" or the name of a reader, or the `default` that a factory makes. On a
text, `strip` says that the class drops the white space around it, and `verbatim` that it is never read as a number. On
an object it has `aliases`, the paths from which the class reads each member; `dumped`, the other names under which it
writes each; and `computed`, the members that it writes and never reads.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import jsonschema_rs

from ..core.choices import ANY
from ..core.result import BadTask
from ..core.values import ABSENT, Json, equal
from ..core.wording import show
from .keywords import MARK, subschemas
from .readers import OF_SECONDS, READERS, read
from .subschema import Subschema
from .view import Place

_NAMES = {"type": "array", "items": {"type": "string"}}
_PATHS = {"type": "array", "items": {"type": "array", "minItems": 1, "items": {"type": ["string", "integer"]}}}
_PARTS = {
    "aliases": {"type": "object", "additionalProperties": _PATHS},
    "dumped": {"type": "object", "additionalProperties": _NAMES},
    "computed": _NAMES,
}
_is_sound = jsonschema_rs.Draft202012Validator({"properties": _PARTS}).is_valid


def _mark(keywords: Mapping[str, Json]) -> dict[str, Any]:
    return mark if isinstance(mark := keywords.get(MARK), dict) else {}


def marked_type(keywords: Mapping[str, Json]) -> str:
    return str(_mark(keywords).get("type", ""))


def is_marked(place: Place, name: str) -> bool:
    return any(name in _mark(part.keywords) for part in place.parts)


def _is_readable(kind: str, text: str) -> bool:
    return read(kind, text) is not None


def apply_marks(schema: Json) -> dict[str, Callable[[str], bool]]:
    """Changes a schema so that it allows what its class reads. Returns the checks of the formats that it then names."""
    formats: dict[str, Callable[[str], bool]] = {}
    for node in subschemas(schema):
        if not _is_sound(_mark(node)):
            raise BadTask(f'"{MARK}" is {show(node[MARK])}; make the schema from its class again')
        if "default" in _mark(node):
            node["default"] = node[MARK]["default"]
        if (kind := marked_type(node)) == "set":
            node.pop("uniqueItems", None)
        elif kind in READERS:
            node["format"], formats[kind] = kind, partial(_is_readable, kind)
            if kind in OF_SECONDS and node.get("type") == "string":
                node["type"] = ["string", "number"]
    return formats


class ClassReading(NamedTuple):
    """How a class reads the value at one place. Each tuple names the readers to try."""

    of_text: tuple[str, ...] = ()
    of_numbers: tuple[str, ...] = ()
    is_set: bool = False

    def normal(self, value: Json) -> Json:
        """A field in its one spelling. What the class would not read stays as it is."""
        if isinstance(value, str | int | float) and not isinstance(value, bool):
            for kind in self.of_text if isinstance(value, str) else self.of_numbers:
                if (found := read(kind, value)) is not None:
                    return found
        return value


def reading_at(place: Place) -> ClassReading | None:
    """None where values are read as they are written. In a union, a branch that needs no conversion wins."""
    if not (kinds := [kind for part in place.parts if (kind := marked_type(part.keywords))]):
        return None
    plain = {
        str(name)
        for part in place.parts
        if not (marked_type(part.keywords) or part.options)
        for name in part.type_names
    }
    return ClassReading(
        () if "string" in plain else tuple(kind for kind in kinds if kind in READERS),
        () if plain & {"integer", "number"} else tuple(kind for kind in kinds if kind in OF_SECONDS),
        "set" in kinds and "array" not in plain,
    )


def has_aliases(text: str, *, of_gold: bool = False) -> bool:
    """Whether `as_declared` may change a value under this schema."""
    return MARK in text and any(f'"{name}"' in text for name in ["aliases", "computed", "strip"] + ["dumped"] * of_gold)


def _at(value: Any, path: list[str | int]) -> Any:
    try:
        for step in path:
            value = ABSENT if isinstance(value, str) else value[step]
    except (LookupError, TypeError):
        return ABSENT
    return value


def _renamed(part: Subschema, value: dict[str, Json], of_gold: bool) -> dict[str, Json]:
    mark = _mark(part.keywords)
    aliases, dumped = mark.get("aliases", {}), mark.get("dumped", {}) if of_gold else {}
    found, used = {}, set(mark.get("computed", ()))
    for key in aliases | dumped:
        paths = [*aliases.get(key, [[key]]), *([name] for name in dumped.get(key, ()))]
        if given := [path for path in paths if _at(value, path) is not ABSENT]:
            found[key] = _at(value, given[0])
            used.update(path[0] for path in given)
    return {key: member for key, member in value.items() if key in part.properties or key not in used} | found


def _fit(part: Subschema, value: dict[str, Json]) -> tuple[bool, bool, int]:
    """How well an object suits one class of a union."""
    offered = ((value[key], member.options) for key, member in part.properties.items() if key in value)
    suits = all(not options or any(equal(given, option) for option in options) for given, options in offered)
    return suits, value.keys() >= set(part.required), len(value.keys() & part.properties.keys())


def as_declared(place: Place, value: Json, *, of_gold: bool = False) -> Json:
    """A value with each member under the name that the schema declares. Gold may be as the class dumps it."""
    if isinstance(value, str):
        return value.strip() if is_marked(place, "strip") else value
    if isinstance(value, list):
        return [as_declared(place.item(index), item, of_gold=of_gold) for index, item in enumerate(value)]
    if not isinstance(value, dict) or not place.parts:
        return value
    if of_gold and list(value) == [ANY] and isinstance(value[ANY], list):
        return {ANY: [as_declared(place, option, of_gold=True) for option in value[ANY]]}
    tried = [(part, _renamed(part, value, of_gold)) for part in place.parts if part.properties]
    members = max(tried, key=lambda pair: _fit(*pair))[1] if tried else value
    return {key: as_declared(place.member(key), member, of_gold=of_gold) for key, member in members.items()}
