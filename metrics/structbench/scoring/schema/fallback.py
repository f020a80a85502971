"""Strict validation in Python: for schemas that jsonschema-rs cannot compile, and values that it cannot bound."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import jsonschema
import regex
from jsonschema.protocols import Validator

from ..core.findings import Finding
from ..core.result import BadTask
from ..core.values import Json
from ..core.wording import clip
from .breaches import Breach, breaches_of
from .drafts import OFFLINE, errors_in, first_violation, guarded_drafts
from .formats import FORMATS, format_check
from .keywords import draft_of
from .marks import apply_marks
from .patterns import ECMA, compile_ecma
from .subschema import Subschema, reachable


def _strings_only(check: Callable[[str], object]) -> Callable[[object], bool]:
    return lambda value: not isinstance(value, str) or bool(check(value))


def _format_checker(of_class: Mapping[str, Callable[[str], bool]]) -> jsonschema.FormatChecker:
    checker = jsonschema.FormatChecker(formats=())
    for name, check in {**{name: format_check(name) for name in FORMATS}, **of_class}.items():
        checker.checks(name, raises=ValueError)(_strings_only(check))
    return checker


_SCHEMA_FORMATS = jsonschema.FormatChecker(formats=())
_SCHEMA_FORMATS.checks("regex", raises=regex.error)(_strings_only(compile_ecma))


def _multiple_of(
    validator: Validator, factor: float, value: float, schema: Json
) -> Iterator[jsonschema.ValidationError]:
    if not validator.is_type(value, "number"):
        return
    if (isinstance(value, float) and not math.isfinite(value)) or Fraction(repr(value)) % Fraction(repr(factor)):
        yield jsonschema.ValidationError(f"{value!r} is not a multiple of {factor}")


_DRAFTS = guarded_drafts(ECMA, {"multipleOf": _multiple_of, "divisibleBy": _multiple_of})
_KEYWORDS_2019 = _DRAFTS[jsonschema.Draft201909Validator].VALIDATORS
_stock_unevaluated = _KEYWORDS_2019["unevaluatedProperties"]


def _unevaluated_2019(validator: Validator, rule: Json, value: Json, schema: dict[str, Json]) -> object:
    """The library forgets, in this draft, that a sibling `additionalProperties` leaves no key unevaluated."""
    return () if "additionalProperties" in schema else _stock_unevaluated(validator, rule, value, schema)


_KEYWORDS_2019["unevaluatedProperties"] = _unevaluated_2019


@contextmanager
def _following() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise BadTask(f"the schema cannot be followed: {clip(str(error), 200)}") from None


class FallbackSchema:
    def __init__(self, schema: Json) -> None:
        self._schema, formats = schema, apply_marks(schema)
        self._draft: Any = jsonschema.validators.validator_for({"$schema": draft_of(schema).uri})
        self._validator = _DRAFTS[self._draft](schema, format_checker=_format_checker(formats), registry=OFFLINE)

    def check_usable(self) -> None:
        """Raise `BadTask` if the schema breaks its metaschema, or leads to a document outside itself."""
        try:
            self._draft.check_schema(self._schema, format_checker=_SCHEMA_FORMATS)
            remote = self._remote_reference()
        except jsonschema.SchemaError as error:
            place = "/".join(map(str, error.absolute_path))
            raise BadTask(f"the schema is invalid at #/{place}: {clip(error.message, 200)}") from None
        except Exception as error:
            raise BadTask(f"the schema cannot be read: {error}") from None
        if remote:
            raise BadTask(f"the schema needs {remote}, and references are never fetched; inline it")

    def _remote_reference(self) -> str | None:
        metaschemas = self._validator._resolver._registry
        for node in reachable([Subschema(self._schema)], Subschema.applied):
            document = (reference := str(node.keywords.get("$ref"))).partition("#")[0]
            if node.dangles and document and node.resolve(document) is None and document not in metaschemas:
                return reference
        return None

    def violation(self, value: Json) -> Finding | None:
        with _following():
            return first_violation(self._validator, value)

    def holds(self, part: Subschema, value: Json) -> bool:
        """Whether the value satisfies one subschema of the document."""
        with _following():
            return not errors_in(self._validator.evolve(schema=part.written, _resolver=part.scope.resolver), value, 1)

    def breaches(self, value: Json) -> list[Breach]:
        with _following():
            return breaches_of(errors_in(self._validator, value))
