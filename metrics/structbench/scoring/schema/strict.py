"""Strict validation: the declared draft, ECMA-262 patterns, exact `multipleOf` and every standard format.

jsonschema-rs does the work. It cannot be interrupted, so it gets only what it is known to finish quickly: patterns run
on its linear-time engine, and the rare cases marked below go to the Python validator, which the deadline can stop.
"""

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import jsonschema_rs

from ..core.cache import cached
from ..core.deadline import in_time, off_the_clock
from ..core.findings import Finding, breach
from ..core.limits import Limit
from ..core.result import BadColumn, BadTask
from ..core.rows import column_json
from ..core.values import Json
from .breaches import Breach
from .effort import branching, checks_per_value, may_multiply
from .formats import LATER_FORMATS, format_check
from .keywords import MARK
from .marks import apply_marks, as_declared, has_aliases
from .subschema import Subschema
from .substance import Root
from .view import view_of
from .violations import violation

if TYPE_CHECKING:
    from .fallback import FallbackSchema

_LINEAR_PATTERNS = jsonschema_rs.RegexOptions()
_LONG_TEXT = 20_000
_SHALLOW = 5
# Values times checks for each: about half of the time limit. Explaining a failure takes far longer than finding it.
_MOST_CHECKS, _MOST_EXPLAINED = 30_000_000, 1_000_000
# Below this product of the two texts' lengths, only many references can make for much work.
_SMALL = 50_000_000
_UNEXPLAINED = breach((), "the answer breaks the schema, and is too large or too deep to say where")
_FORMAT = re.compile(r'"format"\s*:\s*"([a-z-]+)"')
_HUGE_NUMBER = re.compile(r"\d{19}|\d[eE][+-]?\d\d")


def _later_formats(text: str) -> dict[str, Callable[[str], bool]]:
    return {name: format_check(name) for name in _FORMAT.findall(text) if name in LATER_FORMATS}


def _deeper_than(value: Json, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_deeper_than(child, levels - 1) for child in children)


class StrictSchema:
    """A compiled schema. Raises `BadTask` if no validator can use it."""

    def __init__(self, text: str) -> None:
        self._text = text
        schema = column_json(text, "schema")
        if not isinstance(schema, dict | bool):
            raise BadTask("the schema is neither an object nor a boolean")
        self._formats = apply_marks(schema) if MARK in text else {}
        self._aliased = view_of(schema) if has_aliases(text) else None
        self._native: Any = None
        try:
            self._native = jsonschema_rs.validator_for(
                schema,
                formats=((_later_formats(text) if "format" in text else {}) | self._formats) or None,
                validate_formats=True,
                pattern_options=_LINEAR_PATTERNS,
                offline=True,
            )
        except (ValueError, jsonschema_rs.ReferencingError):
            self._fallback.check_usable()
        self._may_branch = ("$ref" in text or "Ref" in text) and 'Of"' in text
        self._small = _SMALL // len(text)
        if self._may_branch and may_multiply(text):
            self._checks_per_value = self._weigh(schema)
            self._small = min(self._small, _MOST_EXPLAINED // self._checks_per_value)
        # Up to this length, the verdict on a text needs no deadline.
        self.quick_length = min(self._small, _LONG_TEXT) if self._native else 0
        self.root = Root(schema, text)

    @cached_property
    def _fallback(self) -> "FallbackSchema":
        with off_the_clock():
            from .fallback import FallbackSchema
        return FallbackSchema(json.loads(self._text))

    @cached_property
    def _branching(self) -> int:
        return branching(json.loads(self._text))

    def _weigh(self, schema: Json) -> int:
        try:
            return checks_per_value(schema)
        except RecursionError:
            return _MOST_CHECKS

    @cached_property
    def _checks_per_value(self) -> int:
        return self._weigh(json.loads(self._text))

    def _checks(self, source: str) -> int:
        """About how many checks the value in this text takes, where that may be many."""
        if len(source) <= self._small:
            return 0
        values = source.count(",") + source.count("[") + source.count("{") + 1 + len(source) // 50
        return values * self._checks_per_value

    def _may_stall(self, source: str) -> bool:
        # Comparing and dividing numbers beyond 64 bits is slow, and quadratic under `uniqueItems`.
        divides = len(source) > _LONG_TEXT and ("uniqueItems" in self._text or "multipleOf" in self._text)
        return self._checks(source) > _MOST_CHECKS or bool(divides and _HUGE_NUMBER.search(source))

    def declared(self, value: Json) -> Any:
        """The value with its members under their declared names, where the schema's class has aliases."""
        return as_declared(self._aliased, value) if self._aliased else value

    def accepts(self, value: Json, source: str) -> bool:
        """Whether the value is valid. `source` is the text that it came from."""
        try:
            if len(source) <= self.quick_length or (self._native and not self._may_stall(source)):
                return bool(self._native.is_valid(value))
        except UnicodeError:
            return in_time(self._fallback.violation, value) is None
        return self._fallback.violation(value) is None

    def explanation(self, value: Json, source: str) -> Finding:
        """What is wrong with an invalid value. Unlike the verdict, this visits every branch for every element."""
        try:
            if self._explains_quickly(value, source):
                with suppress(UnicodeError):
                    self._native.validate(value)
            return in_time(self._fallback.violation, value) or _UNEXPLAINED
        except jsonschema_rs.ValidationError as error:
            if isinstance(kind := error.kind, jsonschema_rs.ValidationErrorKind.Required):
                return violation(error.message, (*error.instance_path, str(kind.property)), error.schema_path, None)
            return violation(error.message, error.instance_path, error.schema_path, error.instance)
        except (Limit, BadTask, RecursionError):
            return _UNEXPLAINED

    def violation(self, value: Json, source: str) -> Finding | None:
        return None if self.accepts(value, source) else self.explanation(value, source)

    def breaches(self, value: Json) -> list[Breach]:
        """Every violation. This takes far longer than the verdict, and needs a deadline."""
        return self._fallback.breaches(value)

    def quick_errors(self, value: Json, source: str) -> list[jsonschema_rs.ValidationError] | None:
        """Every error as jsonschema-rs gives it, or None where only `breaches` can tell."""
        with suppress(UnicodeError):
            return list(self._native.iter_errors(value)) if self._explains_quickly(value, source) else None
        return None

    def holds(self, part: Subschema, value: Json) -> bool:
        """Whether the value satisfies one subschema. This needs a deadline."""
        return self._fallback.holds(part, value)

    def _explains_quickly(self, value: Json, source: str) -> bool:
        is_small = self._native and len(source) <= _LONG_TEXT and self._checks(source) < _MOST_EXPLAINED
        return bool(is_small) and not (self._may_branch and self._may_explode(value, source))

    def _may_explode(self, value: Json, source: str) -> bool:
        """Where several branches of a choice lead into one value, each level multiplies an explanation's work."""
        brackets = source.count("{") + source.count("[")
        if brackets <= _SHALLOW or not _deeper_than(value, _SHALLOW) or self._branching < 2:
            return False
        return _deeper_than(value, int(math.log(_MOST_EXPLAINED * _SHALLOW / brackets, self._branching)) + 1)

    def lenient_violation(self, value: Json, source: str) -> Finding | None:
        """As `violation`, for a value that may hold NaN or infinities, which only the Python validator knows."""
        if "NaN" in source or "Infinity" in source:
            return self._fallback.violation(value)
        return self.violation(value, source)


_compiled = cached(StrictSchema)


def strict_schema(text: str | None) -> StrictSchema:
    if text is None:
        raise BadColumn("schema", "is missing, and this task type needs it")
    return _compiled(text)
