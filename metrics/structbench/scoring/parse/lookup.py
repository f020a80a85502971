"""Look into a dict or a library's object alike."""

import re
from collections.abc import Mapping
from functools import lru_cache

from ..core.values import is_null

Fields = Mapping[str, object]


@lru_cache(maxsize=4096)
def snake_case(key: object) -> str:
    return re.sub(r"(?<=[a-z])[A-Z]", lambda capital: f"_{capital[0].lower()}", str(key))


def fields(value: object) -> Fields:
    """The top level of a dict or of a library's object, with its keys in snake case. Anything else has none."""
    if isinstance(value, type):
        return {}
    if not isinstance(value, Mapping):
        value = {**getattr(value, "__dict__", {}), **(getattr(value, "__pydantic_extra__", None) or {})}
    return {snake_case(key): None if is_null(item) else item for key, item in value.items()}


def pick(record: Fields, *paths: str) -> object:
    """What stands at the first of these dotted paths that leads to anything."""
    for path in paths:
        key, _, rest = path.partition(".")
        found = record.get(key)
        if found is not None and (found := pick(fields(found), rest) if rest else found) is not None:
            return found
    return None


def listed(value: object) -> list[object]:
    """The items of a list, a tuple or an array. Anything else has none."""
    if callable(as_list := getattr(value, "tolist", None)):
        value = as_list()
    return list(value) if isinstance(value, list | tuple) else []


def records(value: object) -> list[Fields]:
    return list(map(fields, listed(value)))


def first_of(value: object) -> Fields:
    return fields(next(iter(listed(value)), None))


def word(record: Fields, *paths: str) -> str | None:
    """As `pick`, where only text will do."""
    found = pick(record, *paths)
    return text if isinstance(text := getattr(found, "value", found), str) else None
