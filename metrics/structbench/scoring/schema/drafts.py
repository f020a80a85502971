"""python-jsonschema's validators, with patterns that can be stopped and without access to the network."""

from collections.abc import Callable, Mapping
from itertools import islice
from types import FunctionType
from typing import Any

import jsonschema
import referencing
from jsonschema.protocols import Validator
from referencing.jsonschema import Schema

from ..core.findings import Finding
from ..core.limits import Limit
from ..core.values import Json
from .patterns import RegexDialect
from .violations import violation

# With a registry of its own, a validator resolves the metaschemas and never fetches anything.
OFFLINE: referencing.Registry[Schema] = referencing.Registry()

_STOCK = (
    jsonschema.Draft3Validator,
    jsonschema.Draft4Validator,
    jsonschema.Draft6Validator,
    jsonschema.Draft7Validator,
    jsonschema.Draft201909Validator,
    jsonschema.Draft202012Validator,
)


def _rebind(function: object, dialect: RegexDialect, scopes: dict[str, dict[str, object]]) -> object:
    """A copy of one of jsonschema's functions, and of those it calls, in which `re` is the dialect.

    The library has no hook for its regular expressions, and four keywords reach them through private helpers.
    """
    if not isinstance(function, FunctionType) or not function.__module__.startswith("jsonschema."):
        return function
    if function.__module__ not in scopes:
        scope = scopes[function.__module__] = {}
        scope.update({name: _rebind(item, dialect, scopes) for name, item in function.__globals__.items()}, re=dialect)
    copy = FunctionType(
        function.__code__, scopes[function.__module__], function.__name__, function.__defaults__, function.__closure__
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def guarded_drafts(dialect: RegexDialect, overrides: Mapping[str, Callable[..., object]]) -> dict[type, Any]:
    """Each stock validator class, mapped to one that uses the dialect and the overriding keywords."""
    scopes: dict[str, dict[str, object]] = {}
    drafts: dict[type, Any] = {}

    def evolve(self: Any, *, schema: Schema, _resolver: object = None) -> object:
        # As in the stock method, a subschema's own `$schema` chooses its draft.
        draft = type(self)
        if schema is not True and schema is not False and "$schema" in schema:
            draft = drafts.get(jsonschema.validators.validator_for(schema, default=draft), draft)
        return draft(
            schema, format_checker=self.format_checker, registry=OFFLINE, _resolver=_resolver or self._resolver
        )

    extend: Any = jsonschema.validators.extend
    for stock in _STOCK:
        keywords = {name: overrides.get(name) or _rebind(f, dialect, scopes) for name, f in stock.VALIDATORS.items()}
        drafts[stock] = extend(stock, keywords)
        drafts[stock].evolve = evolve
    return drafts


def errors_in(validator: Validator, value: Json, most: int | None = None) -> list[jsonschema.ValidationError]:
    """Raises what the validator raises on a schema that it cannot follow."""
    try:
        return list(islice(validator.iter_errors(value), most))
    except BaseException as problem:
        # Running out of stack inside the library's Rust collections comes back as a panic.
        if isinstance(problem, RecursionError) or type(problem).__name__ == "PanicException":
            raise Limit("validation went too deep: the schema refers to itself without end") from None
        raise


def first_violation(validator: Validator, value: Json) -> Finding | None:
    """What is wrong with the value, or None."""
    if (error := next(iter(errors_in(validator, value, 1)), None)) is None:
        return None
    place, rule, found = error.absolute_path, error.absolute_schema_path, error.instance
    if error.validator == "required" and isinstance(error.validator_value, list) and isinstance(found, dict):
        absent = next(name for name in error.validator_value if name not in found)
        return violation(error.message, (*place, str(absent)), rule, None)
    return violation(error.message, place, rule, found)
