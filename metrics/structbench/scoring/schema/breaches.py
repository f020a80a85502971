"""Every way in which a value breaks a schema, each named so that two values' ways can be compared."""

import json
from collections.abc import Hashable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from ..core.findings import Finding
from ..core.values import Json, Path, field_name, json_type
from ..core.wording import show
from .subschema import Subschema
from .violations import violation

if TYPE_CHECKING:
    from jsonschema import ValidationError

# The keywords whose value says, in a few words, what is wanted.
_BRIEF = ("type", "format", "pattern", "const", "min", "max", "exclusive", "multipleOf")


class Breach(NamedTuple):
    keyword: str
    # The keyword's value, and the value that breaks it.
    wanted: Any
    found: Any
    finding: Finding
    # What tells it from another breach of the same keyword at the same field.
    way: Hashable = None
    # A list that is two items too long has two breaches.
    times: int = 1

    @property
    def identity(self) -> Hashable:
        """The same in every item of a list."""
        return field_name(self.finding.path), self.keyword, self.way

    @property
    def cause(self) -> str:
        wanted = f": {show(self.wanted)}" if self.keyword.startswith(_BRIEF) else ""
        return f'{field_name(self.finding.path)} breaks "{self.keyword}"{wanted}'


def _way(value: Json) -> Hashable:
    """What an object or a list holds is for the comparison with gold to judge."""
    if isinstance(value, dict | list):
        return json_type(value)
    return json_type(value), " ".join(value.split()) if isinstance(value, str) else value


def _misfit(breaches: list[Breach], path: Path) -> tuple[bool, int, int]:
    """Least for the branch of a union that a value was meant for: one of its type, with its tag and with few faults."""
    of_type = any(one.keyword in ("type", "anyOf", "oneOf") and one.finding.path == path for one in breaches)
    tags = sum(one.keyword in ("const", "enum") and len(one.finding.path) == len(path) + 1 for one in breaches)
    return of_type, tags, len(breaches)


def _of_error(error: "ValidationError") -> Iterator[Breach]:
    keyword, path = str(error.validator or "not"), tuple(error.absolute_path)
    wanted: Any = error.validator_value
    found: Any = error.instance

    def breach(message: str, *below: str, way: Hashable = None, times: int = 1) -> Breach:
        finding = violation(message, (*path, *below), error.absolute_schema_path, None if below else found)
        return Breach(keyword, wanted, found, finding, way, times)

    if error.context:
        branches = groupby(error.context, lambda inner: inner.relative_schema_path[0] if inner.schema_path else None)
        nearest = min((breaches_of(list(errors)) for _, errors in branches), key=lambda one: _misfit(one, path))
        if not _misfit(nearest, path)[0] or all(one.keyword == "type" for one in nearest):
            yield from nearest
            return
    if keyword == "required" and isinstance(wanted, list):
        yield from (breach(error.message, name) for name in wanted if error.message.startswith(f"{name!r} is a"))
    elif keyword == "additionalProperties":
        named = Subschema(error.schema if isinstance(error.schema, dict) else {}).naming
        yield from (breach(f"{key!r} is not allowed", key) for key in found if not named(key))
    elif keyword in ("minItems", "maxItems", "minProperties", "maxProperties"):
        yield breach(error.message, times=abs(len(found) - int(wanted)))
    elif keyword == "uniqueItems":
        yield breach(error.message, times=max(1, len(found) - len({json.dumps(one, sort_keys=True) for one in found})))
    elif keyword in ("dependentRequired", "dependencies", "unevaluatedProperties"):
        yield breach(error.message, way=error.message)
    else:
        yield breach(error.message, way=_way(found))


def breaches_of(errors: "list[ValidationError]") -> list[Breach]:
    """Below a union, these are the breaches of the nearest branch."""
    return [breach for error in errors for breach in _of_error(error)]
