"""The options `match` and `weight`, where files are scored: a rule may be `module:function`, and a fault is an `InputError`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ..errors import InputError
from ..scoring.fields.field_rules import FieldRules, MatchOptions
from .importing import imported


@contextmanager
def refusing(place: object = None) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(*(f"{place}: {line}" if place else line for line in error.args)) from None


def _function(name: str) -> object:
    try:
        found = imported(name)
    except ValueError as error:
        raise ValueError(f"{name} is neither a rule nor a function: {error}") from None
    if not callable(found):
        raise ValueError(f"{name} is no function; name one that takes the expected value and the actual one")
    return found


def given_rules(options: MatchOptions) -> FieldRules:
    with refusing():
        return FieldRules.among(options, _function)


def remembered_rules(given: FieldRules, run: Mapping[str, object], file: object) -> FieldRules:
    """The rules given now, laid over those that the run in this file stored."""
    with refusing(file):
        return given.over(run)
