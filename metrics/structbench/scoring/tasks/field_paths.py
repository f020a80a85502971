"""The places that `match` and `weight` may name in a row, for each layout of gold. All positions of a list are 0."""

import json
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, islice

from ..core.cache import cached
from ..core.choices import ANY
from ..core.values import Json, Path
from ..schema.view import view_of
from .tools import first_choice, object_at, read_calls

# From a row's `schema` and `gold`.
FieldPaths = Callable[[str | None, str | None], Iterator[Path]]

# A schema that holds itself has places without end.
_MOST_PLACES = 5_000


def _in_gold(gold: Json, path: Path = ()) -> Iterator[Path]:
    yield path
    if isinstance(gold, dict) and isinstance(options := gold.get(ANY), list):
        yield from (found for option in options for found in _in_gold(option, path))
    elif isinstance(gold, dict):
        yield from (found for key, member in gold.items() for found in _in_gold(member, (*path, key)))
    elif isinstance(gold, list):
        yield from (found for item in gold or [None] for found in _in_gold(item, (*path, 0)))


def _nearest_first(schema: Json, root: Path) -> Iterator[Path]:
    pending = deque([(view_of(schema), root)])
    while pending:
        place, path = pending.popleft()
        yield path
        pending += [(place.member(key), (*path, key)) for key in place.keys]
        items = (place.item(index) for index in range(place.by_position + 1))
        pending += [(item, (*path, 0)) for item in items if item.schemas or "array" in place.types]


@cached
def _in_schema(schema: str) -> list[Path]:
    return list(islice(_nearest_first(json.loads(schema), ()), _MOST_PLACES))


def of_data(schema: str | None, gold: str | None) -> Iterator[Path]:
    yield from _in_gold(json.loads(gold or "null"))
    yield from _in_schema(schema or "true")


def of_document(schema: str | None, gold: str | None) -> Iterator[Path]:
    """Only a document's stated `value` is compared field by field."""
    return _in_gold(value) if (value := json.loads(gold or "{}").get("value")) else iter(())


def of_calls(schema: str | None, gold: str | None) -> Iterator[Path]:
    for call in read_calls(gold):
        yield from _in_gold(first_choice(call.arguments), (call.name,))
    tools = (_nearest_first(object_at(tool, "parameters"), (tool["name"],)) for tool in json.loads(schema or "[]"))
    yield from islice(chain.from_iterable(tools), _MOST_PLACES)
