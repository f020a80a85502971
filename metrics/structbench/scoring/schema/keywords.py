"""JSON Schema's drafts, and the keywords under which a schema holds other schemas."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..core.values import Json


class Draft(NamedTuple):
    """`ignored` holds the keywords of other drafts. Where `lone_references`, all beside a `$ref` is ignored too."""

    uri: str
    id_keyword: str
    lone_references: bool
    ignored: frozenset[str]


_OF_3 = frozenset({"extends"})
_FROM_2020 = frozenset({"prefixItems", "$dynamicRef"})
_FROM_2019 = _FROM_2020 | {"$recursiveRef", "unevaluatedItems", "unevaluatedProperties", "dependentSchemas"}
_FROM_7 = _FROM_2019 | {"if", "then", "else"}
_FROM_6 = _FROM_7 | {"const", "contains", "propertyNames"}
_FROM_4 = _FROM_6 | {"allOf", "anyOf", "oneOf", "not"}
LATEST = Draft("https://json-schema.org/draft/2020-12/schema", "$id", False, _OF_3 | {"$recursiveRef"})
_DRAFTS = {
    "draft-03": Draft("http://json-schema.org/draft-03/schema", "id", True, _FROM_4),
    "draft-04": Draft("http://json-schema.org/draft-04/schema", "id", True, _OF_3 | _FROM_6),
    "draft-06": Draft("http://json-schema.org/draft-06/schema", "$id", True, _OF_3 | _FROM_7),
    "draft-07": Draft("http://json-schema.org/draft-07/schema", "$id", True, _OF_3 | _FROM_2019),
    "2019-09": Draft("https://json-schema.org/draft/2019-09/schema", "$id", False, _OF_3 | _FROM_2020),
    "2020-12": LATEST,
}

REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
# `schemas` is OpenAPI's.
_DEFINITIONS = frozenset({"$defs", "definitions", "schemas"})
_BY_NAME = _DEFINITIONS | {"properties", "patternProperties", "dependentSchemas", "dependencies"}
# The keywords whose subschemas apply to the value, or to what it holds.
APPLICATORS = (_BY_NAME - _DEFINITIONS).union(
    """allOf anyOf oneOf not if then else extends items prefixItems additionalItems unevaluatedItems contains
    additionalProperties unevaluatedProperties propertyNames""".split()
)
_HOLDERS = APPLICATORS | _DEFINITIONS
_NAMES = frozenset({"id", "$id", "$anchor", "$dynamicAnchor"})
# Our own keyword, for what a Pydantic class reads.
MARK = "x-pydantic"
_DATA = ("enum", "const", "default", "examples", "example", MARK)


def draft_of(schema: Json, default: Draft = LATEST) -> Draft:
    if not isinstance(schema, dict) or "$schema" not in schema:
        return default
    return next((draft for name, draft in _DRAFTS.items() if name in str(schema["$schema"])), default)


def held(keyword: str, value: Json) -> list[Json]:
    """The schemas in a keyword's value."""
    if isinstance(value, list):
        return value
    return list(value.values()) if keyword in _BY_NAME and isinstance(value, dict) else [value]


def named_below(schema: Json) -> Iterator[Json]:
    """The outermost schemas below one that have an identifier or an anchor, under the keywords of any draft."""
    pending = [schema]
    while pending:
        if isinstance(node := pending.pop(), dict):
            if node is not schema and not _NAMES.isdisjoint(node):
                yield node
                continue
            for keyword in filter(_HOLDERS.__contains__, node):
                pending += held(keyword, node[keyword])


def subschemas(schema: Json) -> Iterator[dict[str, Any]]:
    """Every schema in a document, under unknown keywords too, since a reference may point anywhere.

    The caller may change each before its own subschemas are reached.
    """
    pending = [schema]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            pending += node
        elif isinstance(node, dict):
            yield node
            for keyword, value in node.items():
                if isinstance(value, dict | list) and keyword not in _DATA:
                    pending += held(keyword, value)
