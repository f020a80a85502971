"""A Pydantic class's JSON Schema, marked with what the class reads. `scoring/schema/marks.py` describes the marks."""

import inspect
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, time
from functools import partial
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from ..scoring.core.objects import json_text
from ..scoring.core.values import Json
from ..scoring.schema.keywords import MARK, subschemas

# One of pydantic-core's schemas, or the JSON Schema that is made of it.
Node = dict[str, Any]

# Pydantic reads these with functions of its own, so only their formats tell them apart.
_BY_FORMAT = {
    **dict.fromkeys(("path", "file-path", "directory-path"), "path"),
    **{name: name for name in ("email", "ipv6", "ipvanyaddress")},
    **{name: name for of in ("4", "6", "any") for name in (f"ipv{of}network", f"ipv{of}interface")},
}


def _add(described: Node, **mark: object) -> None:
    if mark := {key: value for key, value in mark.items() if value not in (None, {}, [])}:
        described[MARK] = described.get(MARK, {}) | mark


def _typed(kind: str, core: Node, described: Node) -> None:
    zone = core.get("tz_constraint") if kind == "date-time" else None
    for branch in described.get("anyOf", [described]):
        if branch.get("type") in ("string", "array"):
            _add(branch, type=f"{zone} {kind}" if zone in ("naive", "aware") else kind)


def _text(core: Node, described: Node) -> None:
    def is_set(option: str) -> bool:
        return bool(core.get(option, core["config"].get(f"str_{option}")))

    case = "lower" if is_set("to_lower") else "upper" if is_set("to_upper") else None
    _add(described, type=case, strip=is_set("strip_whitespace") or None)


def _made(core: Node, described: Node) -> None:
    """A factory's value is a default, unless it differs from call to call or tells the time."""
    if (make := core.get("default_factory")) and not core.get("default_factory_takes_data"):
        with suppress(Exception):
            if (value := make()) == make() and not isinstance(value, date | time):
                _add(described, default=json.loads(json_text(value)))


def _paths(name: str, field: Node, config: Mapping[str, object]) -> list[list[Any]]:
    """Where the class looks for a field, in order."""
    alias = field.get("validation_alias") if config.get("validate_by_alias", True) else None
    if not alias:
        return [[name]]
    paths = [[alias]] if isinstance(alias, str) else alias if isinstance(alias[0], list) else [alias]
    return paths + [[name]] * bool(config.get("validate_by_name") or config.get("populate_by_name"))


def _named(core: Node, described: Node) -> None:
    inner, aliases, dumped = core, {}, {}
    while "schema" in inner:
        inner = inner["schema"]
    if not (fields := inner.get("fields")) or not (declared := described.get("properties")):
        return
    for name, field in fields.items() if isinstance(fields, dict) else ((one["name"], one) for one in fields):
        paths = _paths(name, field, core["config"])
        key = next((path[0] for path in paths if len(path) == 1 and path[0] in declared), name)
        if any(path != [key] for path in paths):
            aliases[key] = paths + [[key]] * ([key] not in paths)
        if others := sorted({name, field.get("serialization_alias") or name} - {key}):
            dumped[key] = others
    computed = {
        one[key] for one in inner.get("computed_fields", ()) for key in ("property_name", "alias") if key in one
    }
    _add(described, aliases=aliases, dumped=dumped, computed=sorted(computed))


# By the type of pydantic-core's schema.
_MARKERS: dict[str, Callable[[Node, Node], None]] = {
    **{name: partial(_typed, name) for name in ("date", "time", "decimal", "uuid", "set")},
    **dict.fromkeys(("model", "dataclass", "typed-dict"), _named),
    "datetime": partial(_typed, "date-time"),
    "timedelta": partial(_typed, "duration"),
    "url": partial(_typed, "uri"),
    "frozenset": partial(_typed, "set"),
    "str": _text,
    "default": _made,
}


class _Marking(GenerateJsonSchema):
    # That of the class whose fields are being described.
    _core_config: Mapping[str, object] = {}

    def _marking(self, describe: Callable[[Any], Node], core: Any) -> Node:
        outer, self._core_config = self._core_config, core.get("config", self._core_config)
        try:
            described = dict(describe(core))
            _MARKERS[core["type"]](core | {"config": self._core_config}, described)
            return described
        finally:
            self._core_config = outer

    def build_schema_type_to_method(self) -> dict[Any, Callable[[Any], Node]]:
        methods = super().build_schema_type_to_method().items()
        return {name: partial(self._marking, method) if name in _MARKERS else method for name, method in methods}


def marked_schema(model: Any) -> Json:
    """Of a model, a TypeAdapter or any type that Pydantic can describe. Raises what Pydantic raises."""
    describe = getattr(model, "model_json_schema", None) or getattr(model, "json_schema", None)
    describe = describe or TypeAdapter(model).json_schema
    # A class may have replaced the method with one that takes nothing.
    takes = inspect.signature(describe).parameters
    takes_generator = "schema_generator" in takes or any(one.kind is one.VAR_KEYWORD for one in takes.values())
    schema: Json = json.loads(json_text(describe(schema_generator=_Marking) if takes_generator else describe()))
    for node in subschemas(schema):
        _add(node, type=_BY_FORMAT.get(str(node.get("format"))))
        # JSON Schema describes `float | str` as it does a Decimal.
        by_type = {str(one.get("type")): one for one in node.get("anyOf", ()) if "decimal" not in str(one.get(MARK))}
        if by_type.keys() >= {"number", "string"}:
            _add(by_type["string"], verbatim=True)
        # Keys are compared as they are written, so a mark alone must not give them a schema.
        if list(node.get("propertyNames") or ()) == [MARK]:
            del node["propertyNames"]
    return schema
