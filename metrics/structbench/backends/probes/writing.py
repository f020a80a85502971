"""A value as decoders write it: keys in the schema's order, `", "` and `": "`, few escapes and plain numbers."""

import json
from collections.abc import Mapping
from decimal import Decimal

from ...scoring.core.values import Json, equal
from ...scoring.schema.subschema import Subschema
from ...scoring.schema.view import Place

_MOST_ORDERS = 6
_quoted = json.JSONEncoder(ensure_ascii=False).encode


def _misfit(part: Subschema, members: Mapping[str, Json]) -> bool:
    """Whether the object belongs to another branch than this, to judge by its tags and its required keys."""
    tags = ((members[key], part.properties[key].options) for key in members if key in part.properties)
    is_other = any(options and not any(equal(value, option) for option in options) for value, options in tags)
    return is_other or not members.keys() >= set(part.required)


def _orders(place: Place, members: Mapping[str, Json]) -> list[tuple[str, ...]]:
    """Where several parts of the schema list the keys, decoders differ in which part they take first."""
    if len(members) < 2:
        return [tuple(members)]
    parts = [part for part in place.parts if not part.properties.keys().isdisjoint(members)]
    if len(parts) > 1:
        parts.sort(key=lambda part: _misfit(part, members))
    last = [*(key for part in place.parts for key in part.required), *members]
    turns = [parts, parts[::-1], *(parts[start:] + parts[:start] for start in range(1, min(len(parts), _MOST_ORDERS)))]
    listed = ([*(key for part in turn for key in part.properties), *last] for turn in turns[: len(parts) * 2 - 1 or 1])
    return list(dict.fromkeys(tuple(dict.fromkeys(key for key in keys if key in members)) for keys in listed))


def _texts(place: Place, value: Json) -> list[str]:
    if not isinstance(value, dict | list | float):
        return [_quoted(value)]
    # A constant is written as the schema writes it.
    if offered := [option for part in place.parts for option in part.options if equal(value, option)]:
        return [_quoted(offered[0])]
    if isinstance(value, float):
        return [f"{Decimal(repr(value)):f}".removesuffix(".0")]
    if not value:
        return [_quoted(value)]
    if isinstance(value, list):
        items = [_texts(place.item(index), item) for index, item in enumerate(value)]
        return [f"[{', '.join(one[n % len(one)] for one in items)}]" for n in range(max(map(len, items)))]
    members = {key: [f"{_quoted(key)}: {text}" for text in _texts(place.member(key), value[key])] for key in value}
    orders = _orders(place, value)
    count = max(len(orders), *map(len, members.values()))
    turns = ((members[key][n % len(members[key])] for key in orders[n % len(orders)]) for n in range(count))
    return [f"{{{', '.join(turn)}}}" for turn in map(list, turns)]


def written(place: Place, value: Json) -> list[str]:
    """Its text, and then the same in each other order of keys that the schema may mean."""
    # Half of a surrogate pair needs its escape.
    return [text.encode(errors="backslashreplace").decode() for text in dict.fromkeys(_texts(place, value))]
