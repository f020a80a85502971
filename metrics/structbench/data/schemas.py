"""A user's schema, in whatever form they have it, as a JSON Schema; and the same as a model may see it."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.text import read_text
from ..scoring.core.choices import ANY
from ..scoring.core.limits import MAX_SCHEMA_DEPTH, Limit
from ..scoring.core.objects import restored_json
from ..scoring.core.result import BadTask, Failure
from ..scoring.core.values import Json, is_null
from ..scoring.core.wording import some
from ..scoring.fields.guide import ANNOTATIONS, guide_for
from ..scoring.parse.json_text import too_deep_at
from ..scoring.schema.keywords import MARK, subschemas
from ..scoring.schema.marks import as_declared, has_aliases, reading_at
from ..scoring.schema.readers import read
from ..scoring.schema.strict import strict_schema
from ..scoring.schema.view import Place, view_of
from .ignored import CONSTRAINTS
from .importing import imported, split_name
from .rows import to_json

_WRAPPERS = """response_format text output_config generationConfig responseJsonSchema format json_schema function schema
    parameters input_schema inputSchema""".split()
# A wrapper has a `type` or a `format` of its own, but none of these.
ONLY_IN_SCHEMAS = (CONSTRAINTS - {"type", "format"}) | {"$ref", "allOf", "anyOf", "oneOf"}


class _TooDeep(InputError, ValueError):
    """A ValueError too, so that readers of files add the place."""

    def __init__(self, problem: str = f"the schema is nested more than {MAX_SCHEMA_DEPTH} levels deep") -> None:
        super().__init__(f"{problem}; flatten it, or let it refer to itself")


def _within_limits(schema: object) -> str:
    """A schema's text, unless it is too deep to be read."""
    try:
        text = schema if isinstance(schema, str) else to_json(schema)
    except RecursionError:
        raise _TooDeep from None
    if too_deep_at(text, MAX_SCHEMA_DEPTH) is not None:
        raise _TooDeep
    return text


def _unwrapped(schema: Json) -> Json:
    """The schema inside a response format or a tool's definition."""
    if isinstance(schema, list) and len(schema) == 1:
        schema = schema[0]
    while isinstance(schema, dict) and ONLY_IN_SCHEMAS.isdisjoint(schema):
        inner = next((schema[key] for key in _WRAPPERS if isinstance(schema.get(key), dict)), None)
        if inner is None or schema.get("type") not in (None, "json_schema", "function", "custom"):
            break
        schema = inner
    return schema


def _convert_nullable(schema: Json) -> None:
    """OpenAPI 3.0's way to allow null, which JSON Schema's validators pass over."""
    for node in subschemas(schema):
        if node.get("nullable") is not True:
            continue
        del node["nullable"]
        if combined := {key: node.pop(key) for key in ("$ref", "allOf", "anyOf", "oneOf", "const") if key in node}:
            node["anyOf"] = [combined, {"type": "null"}]
        if "type" in node:
            types = node["type"] if isinstance(node["type"], list) else [node["type"]]
            node["type"] = types if "null" in types else [*types, "null"]
        if isinstance(node.get("enum"), list) and None not in node["enum"]:
            node["enum"].append(None)


def constrains_nothing(schema: Json) -> bool:
    view = view_of(schema)
    is_silent = all(CONSTRAINTS.isdisjoint(part.keywords) and not part.dangles for part in view.parts)
    return is_silent and bool(view.allowed_types)


@lru_cache(maxsize=256)
def _of_text(text: str) -> str:
    try:
        schema = _unwrapped(json.loads(_within_limits(text)))
    except ValueError:
        return text  # The check of every row says what is wrong with it.
    _convert_nullable(schema)
    return text if schema == json.loads(text) else to_json(schema)


def _described(model: object) -> str:
    try:
        from .classes import marked_schema

        schema = marked_schema(model)
    except RecursionError:
        raise _TooDeep("the type is nested too deeply for Pydantic to describe it") from None
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(f"{model!r} gives no JSON Schema ({cause}); pass a Pydantic model or a dict") from None
    return _within_limits(schema)


_of_class = lru_cache(maxsize=256)(_described)


def schema_text(schema: object) -> str | None:
    """Of JSON text, a dict, a Pydantic model or instance, or any type that Pydantic can describe."""
    if schema is None or isinstance(schema, str):
        return _of_text(schema) if schema and schema.strip() else None
    if isinstance(schema, dict | list | bool):
        return _of_text(_within_limits(schema))
    model = type(schema) if hasattr(type(schema), "model_json_schema") else schema
    return _of_class(model) if isinstance(model, type) else _described(model)


def is_name(given: object) -> bool:
    return isinstance(given, os.PathLike) or (isinstance(given, str) and not given.lstrip().startswith("{"))


def named_schema(name: object) -> str | None:
    """What `--schema` names: a JSON, YAML or Python file, or `module:Class`. A schema itself is taken as it is."""
    try:
        found = named_schemas(str(name)) if is_name(name) else {"": name}
        if len(found) > 1:
            classes = [split_name(one)[1] for one in found]
            raise ValueError(f"the schema could be {some(classes, 20)}; name one, as in {next(iter(found))}")
        return usable_text(*found.values())
    except (ValueError, BadTask) as error:
        raise InputError(f"--schema {name if is_name(name) else ''}: {error}") from None


def usable_text(given: object) -> str | None:
    """As `schema_text`, for a schema that can be validated against. Raises ValueError or BadTask."""
    if (text := schema_text(given)) is None:
        return None
    try:
        schema = json.loads(_within_limits(text))
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not JSON ({error}); remove any comment, fence or trailing comma") from None
    strict_schema(text)
    if constrains_nothing(schema):
        raise ValueError("it constrains nothing, so every reply would follow it; give a JSON Schema")
    return text


def named_schemas(name: str) -> dict[str, object]:
    """What a name stands for, by name. Only a Python file may hold several. Raises ValueError."""
    path = Path(name).expanduser()
    if path.suffix == ".py":
        return _root_classes(name, vars(imported(name)))
    if not path.exists() and split_name(name)[1]:
        try:
            return {name: imported(name)}
        except ValueError as error:
            raise ValueError(f"{error}; name a file, or module:Class") from None
    if not (text := read_text(path).strip()):
        raise ValueError("the file is empty; give a JSON Schema")
    return {name: _from_yaml(text) if path.suffix.lower() in (".yaml", ".yml") else text}


def _from_yaml(text: str) -> object:
    from ..scoring.parse.yaml_text import strict_yaml

    with suppress(ValueError, RecursionError):
        return json.loads(text)
    try:
        return strict_yaml(text, as_1_2=True)
    except (Failure, Limit) as error:
        raise ValueError((error.failure if isinstance(error, Limit) else error).detail) from None


def _uses(user: type, used: type) -> bool:
    """Whether one class inherits from another, or has it in a field."""
    if used in (*user.__mro__, *getattr(user, "__orig_bases__", ())):
        return True
    try:
        names = json.loads(_of_class(user)).get("$defs", ())
    except ValueError:
        return False
    return any(re.search(f"(^|_){re.escape(used.__name__)}(_|$)", name) for name in names)


def _root_classes(file: str, module: Mapping[str, object]) -> dict[str, object]:
    """The models, dataclasses and TypedDicts of a file that no other there uses, unless they use that one in turn."""
    signs = ("model_json_schema", "__dataclass_fields__", "__required_keys__")
    defined = {
        one: name
        for name, one in reversed(list(module.items()))
        if isinstance(one, type) and one.__module__ == module["__name__"] and any(hasattr(one, sign) for sign in signs)
    }
    unused = [one for one in defined if all(_uses(one, other) for other in defined if _uses(other, one))]
    if not defined:
        raise ValueError(f"it defines no Pydantic model, dataclass or TypedDict; name the schema as {file}:NAME")
    return {f"{file}:{defined[one]}": one for one in sorted(unused or defined, key=defined.__getitem__)}


def _spelt(place: Place, value: object) -> object:
    """Where a class reads a moment or a decimal, any spelling of it will do, and its digits are all kept."""
    if isinstance(value, dict):
        return {key: _spelt(place if key == ANY else place.member(str(key)), one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [_spelt(place.item(index) if "array" in place.types else place, one) for index, one in enumerate(value)]
    if isinstance(value, datetime | Decimal) and (reading := reading_at(place)) and not is_null(value):
        text = value.isoformat() if isinstance(value, datetime) else str(value)
        return text if any(read(kind, text) for kind in reading.of_text) else value
    return value


def gold_text(gold: object, schema: str | None) -> str:
    """Gold, as text or as Python's objects, in the JSON that its schema's class reads. Raises ValueError."""
    if not schema or MARK not in schema:
        return gold if isinstance(gold, str) else restored_json(gold)
    try:
        place = guide_for(schema).place
        value: Any = json.loads(gold) if isinstance(gold, str) else gold
    except (ValueError, BadTask):
        return gold_text(gold, None)  # The check of every row says what is wrong with it.
    declared = as_declared(place, value, of_gold=True) if has_aliases(schema, of_gold=True) else value
    return gold if isinstance(gold, str) and declared == value else restored_json(_spelt(place, declared))


def for_model(schema: Json) -> Json:
    """A copy without the annotations that say how answers are scored."""
    bare: Json = json.loads(_within_limits(schema))
    for node in subschemas(bare):
        for name in (*ANNOTATIONS, MARK):
            node.pop(name, None)
    return bare
