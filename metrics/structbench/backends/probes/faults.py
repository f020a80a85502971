"""What an invalid value breaks, as our validator reports it."""

from collections.abc import Sequence
from typing import NamedTuple

from jsonschema_rs import ValidationError

from ...scoring.core.values import Json, Path
from ...scoring.schema.strict import StrictSchema

# What is broken where the schema is just `false`.
FALSE = "false"


class Fault(NamedTuple):
    path: Path
    keyword: str


def _is_mistyped(error: ValidationError, path: Path) -> bool:
    return error.kind.name == "type" and tuple(error.instance_path) == path


def _alone(errors: Sequence[ValidationError]) -> list[Fault]:
    if len({(tuple(error.instance_path), error.kind.name, *error.schema_path[-1:]) for error in errors}) != 1:
        return []
    error = errors[0]
    path, name, details = tuple(error.instance_path), error.kind.name, error.kind.as_dict()
    keyword = {"falseSchema": FALSE, "propertyNames": name}.get(name) or str(error.schema_path[-1])
    branches = details.get("context")
    if isinstance(branches, list) and all(branches):
        # A branch for another type is not the one that the value was meant for.
        typed = [one for one in branches if not any(_is_mistyped(inner, path) for inner in one)]
        return [fault for branch in typed or branches for fault in _alone(branch)]
    keys = [details["property"]] if "property" in details else details.get("unexpected")
    if isinstance(keys, list) and keyword != "unevaluatedItems":
        return [Fault((*path, str(keys[0])), keyword)] if len(keys) == 1 else []
    return [Fault(path, keyword)]


def sole_faults(strict: StrictSchema, value: Json, text: str) -> list[Fault]:
    """Each fault that alone makes the value invalid. Under a union, each branch may give one."""
    if (errors := strict.quick_errors(value, text)) is not None:
        return _alone(errors)
    return faults if len(faults := all_faults(strict, value)) == 1 else []


def all_faults(strict: StrictSchema, value: Json) -> list[Fault]:
    return [
        Fault(breach.finding.path, FALSE if breach.wanted is None and breach.keyword == "not" else breach.keyword)
        for breach in strict.breaches(value)
    ]
