"""Check JSON against the TypedDicts in which the OpenAI and Anthropic SDKs describe their requests."""

import types
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Literal, NotRequired, Required, Union, get_args, get_origin

from typing_extensions import get_type_hints, is_typeddict

_SCALARS = {str: (str,), int: (int,), float: (int, float), bool: (bool,), type(None): (type(None),)}


@cache
def _members(record):
    return get_type_hints(record, include_extras=True)


def _record_faults(value, record, path):
    members = _members(record)
    for name in value.keys() & members.keys():
        yield from faults(value[name], members[name], (*path, name))
    yield from (("unknown", (*path, name)) for name in value.keys() - members.keys())
    required = (name for name, member in members.items() if get_origin(member) is Required)
    yield from (("missing", (*path, name)) for name in required if name not in value)


def faults(value, kind, path=()):
    """Each is "unknown", "missing" or "invalid", with the path of the field."""
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (Required, NotRequired, Annotated):
        yield from faults(value, inner[0], path)
    elif origin in (Union, types.UnionType):
        tries = []
        for one in inner:
            tries.append(list(faults(value, one, path)))
            if not tries[-1]:
                return
        # The alternative that was meant is the one whose tag fits.
        misfits = {("invalid", path), ("invalid", (*path, "type")), ("invalid", (*path, "role"))}
        yield from min(tries, key=lambda found: (bool(misfits & set(found)), len(found)))
    elif is_typeddict(kind) and isinstance(value, dict):
        yield from _record_faults(value, kind, path)
    elif origin is Literal or kind in _SCALARS:
        if not (value in inner if inner else type(value) in _SCALARS[kind]):
            yield "invalid", path
    elif origin in (dict, Mapping):
        if not isinstance(value, dict):
            yield "invalid", path
    elif origin and isinstance(value, list):
        for number, item in enumerate(value):
            yield from faults(item, inner[0], (*path, number))
    elif kind is not object:
        yield "invalid", path
