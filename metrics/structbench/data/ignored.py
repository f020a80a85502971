"""The keywords and formats of a user's schema that have no effect on any score."""

import difflib
import json
from collections.abc import Collection, Iterator

from ..scoring.core.cache import cached
from ..scoring.core.values import Json
from ..scoring.fields.guide import ANNOTATIONS
from ..scoring.schema.formats import FORMATS
from ..scoring.schema.keywords import APPLICATORS, MARK, REFERENCES
from ..scoring.schema.subschema import Subschema, reachable

CONSTRAINTS = frozenset(
    """type enum const properties required items prefixItems additionalProperties patternProperties propertyNames not contains
    minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength pattern format minItems maxItems uniqueItems
    minProperties maxProperties dependencies dependentRequired dependentSchemas unevaluatedProperties unevaluatedItems""".split()
)
_UNDERSTOOD = CONSTRAINTS.union(APPLICATORS, REFERENCES, ANNOTATIONS, (MARK, "default", "minContains", "maxContains"))
# These are meant for readers and for models, or only hold what references lead to.
_NOTES = frozenset(
    """title description examples example $comment discriminator deprecated readOnly writeOnly contentEncoding contentMediaType
    contentSchema externalDocs propertyOrdering nullable name strict $schema $id id $anchor $dynamicAnchor $recursiveAnchor
    $vocabulary $defs definitions components""".split()
)
# Pydantic's and OpenAPI's names for what is any text or any number.
_PLAIN_FORMATS = ("binary", "password", "base64", "base64url", "byte", "int32", "int64", "float", "double")


def _named(name: str, known: Collection[str]) -> str:
    return f'"{name}"' + "".join(f' (is "{near}" meant?)' for near in difflib.get_close_matches(name, known, 1, 0.8))


def _in_part(part: Subschema) -> Iterator[str]:
    for keyword in part.keywords:
        if keyword not in _UNDERSTOOD and keyword not in _NOTES:
            yield _named(keyword, _UNDERSTOOD | _NOTES)
        elif keyword in CONSTRAINTS | APPLICATORS and keyword not in part.in_force.keywords:
            yield f'"{keyword}" (under the draft that "$schema" names)'
    name = part.keywords.get("format")
    if isinstance(name, str) and name not in FORMATS + _PLAIN_FORMATS and MARK not in part.keywords:
        yield f"the format {_named(name, FORMATS)}"


@cached
def ignored_in(text: str) -> tuple[str, ...]:
    """Each in words, for a schema or a list of tools."""
    schema = json.loads(text)
    roots: list[Json] = [tool.get("parameters") for tool in schema] if isinstance(schema, list) else [schema]
    parts = reachable(map(Subschema, roots), Subschema.applied)
    return tuple(dict.fromkeys(found for part in parts for found in _in_part(part)))
