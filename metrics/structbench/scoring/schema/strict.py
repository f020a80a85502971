"""Strict validation: the declared draft, ECMA-262 patterns, exact `multipleOf` and every standard format.

jsonschema-rs does the work. It cannot be interrupted, so it gets only what it is known to finish quickly: patterns run
on its linear-time engine, and the rare cases marked below go to the Python validator, which the deadline can stop.
"""

import json
import re
from functools import cached_property
from typing import TYPE_CHECKING, Any

import jsonschema_rs

from ..core.cache import BoundedCache
from ..core.deadline import off_the_clock
from ..core.findings import Finding, breach
from ..core.limits import Limit
from ..core.refs import is_recursive
from ..core.result import BadColumn, BadTask
from ..core.rows import column_json
from .formats import LATER_FORMATS, format_check
from .substance import Root
from .violations import violation

if TYPE_CHECKING:
    from .fallback import FallbackSchema

_LINEAR_PATTERNS = jsonschema_rs.RegexOptions()
_LONG_TEXT = 20_000
_SHALLOW = 4
_HUGE_NUMBER = re.compile(r"\d{19}|\d[eE][+-]?\d\d")


def _deeper_than(value: Any, levels: int) -> bool:
    if type(value) is dict:
        value = value.values()
    elif type(value) is not list:
        return False
    return levels == 0 or any(_deeper_than(child, levels - 1) for child in value if type(child) in (dict, list))


class StrictSchema:
    """A compiled schema. Raises `BadTask` if no validator can use it."""

    def __init__(self, text: str) -> None:
        self._text = text
        schema = column_json(text, "schema")
        if not isinstance(schema, dict | bool):
            raise BadTask("the schema is neither an object nor a boolean")
        self._native: Any = None
        try:
            self._native = jsonschema_rs.validator_for(
                schema,
                formats={name: format_check(name) for name in LATER_FORMATS} if "format" in text else None,
                validate_formats=True,
                pattern_options=_LINEAR_PATTERNS,
                offline=True,
            )
        except (ValueError, jsonschema_rs.ReferencingError):
            self._fallback.check_usable()
        self._may_branch = "$ref" in text or "Ref" in text
        self.root = Root(schema, text)

    @cached_property
    def _fallback(self) -> "FallbackSchema":
        with off_the_clock():
            from .fallback import FallbackSchema
        return FallbackSchema(json.loads(self._text))

    @cached_property
    def _recursive(self) -> bool:
        return is_recursive(json.loads(self._text))

    def violation(self, value: Any, source: str) -> Finding | None:
        """What is wrong with the value, or None. `source` is the text that it came from."""
        long = len(source) > _LONG_TEXT
        # Comparing and dividing numbers beyond 64 bits is slow, and quadratic under `uniqueItems`.
        if self._native is None or (
            long and ("uniqueItems" in self._text or "multipleOf" in self._text) and _HUGE_NUMBER.search(source)
        ):
            return self._fallback.violation(value)
        try:
            if self._native.is_valid(value):
                return None
            # Unlike the verdict, the explanation visits every branch for every element.
            if not long and not (self._may_branch and _deeper_than(value, _SHALLOW) and self._recursive):
                self._native.validate(value)
        except jsonschema_rs.ValidationError as error:
            if isinstance(kind := error.kind, jsonschema_rs.ValidationErrorKind.Required):
                return violation(error.message, (*error.instance_path, str(kind.property)), error.schema_path, None)
            return violation(error.message, error.instance_path, error.schema_path, error.instance)
        except UnicodeError:
            return self._fallback.violation(value)
        try:
            explanation = self._fallback.violation(value)
        except (Limit, BadTask):
            explanation = None
        return explanation or breach((), "the answer breaks the schema, and is too large or too deep to say where")

    def lenient_violation(self, value: Any, source: str) -> Finding | None:
        """As `violation`, for a value that may hold NaN or infinities, which only the Python validator knows."""
        if "NaN" in source or "Infinity" in source:
            return self._fallback.violation(value)
        return self.violation(value, source)


_COMPILED: BoundedCache[str, StrictSchema] = BoundedCache(StrictSchema, len)


def strict_schema(text: str | None) -> StrictSchema:
    if text is None:
        raise BadColumn("schema", "is missing, and this task type needs it")
    return _COMPILED[text]
