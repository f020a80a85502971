"""From a schema to its probes."""

import json
from collections.abc import Iterable

from ...scoring.core.values import Json
from ...scoring.schema.filler import filler
from ...scoring.schema.strict import strict_schema
from .probe import Probe


def probes(schema: Json, examples: Iterable[Json] = ()) -> list[Probe]:
    """Raises `BadTask` if the schema cannot be used. If no probe is valid, the schema has not been tested."""
    strict, found = strict_schema(json.dumps(schema)), []
    values: list[Json] = [filler(schema), None, True, 0, 9, -1, 0.5, "a", [], {}, *examples]
    for value in values:
        fault = strict.violation(value, text := json.dumps(value, ensure_ascii=False))
        found.append(Probe(text=text, valid=not fault, path=fault.path if fault else (), keyword="type"))
    return found
