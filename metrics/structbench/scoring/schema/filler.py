"""The smallest values that follow a schema. The first of them is a dummy that says nothing."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, repeat

from ..core.values import ABSENT, Json
from .merged import Merged, ways
from .pattern_example import example
from .scalars import MOST_VALUES, count_of, numbers, texts
from .subschema import Subschema

# Stands for a value that could not be made.
NO_VALUE: Json = ABSENT
LARGEST = 20_000
_DEEPEST, _MOST_WAYS, _MOST_TRIES, _FEW = 40, 100, 5_000, 4
# The keywords that say which type a schema without `type` is about.
_IMPLIED_BY = {
    "object": """properties required patternProperties additionalProperties propertyNames minProperties maxProperties
        dependencies dependentRequired unevaluatedProperties""",
    "array": "items prefixItems contains minItems maxItems uniqueItems unevaluatedItems",
    "string": "pattern format minLength maxLength",
    "number": "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf",
}
KINDS = ("string", "number", "boolean", "null", "object", "array")
_TEXT = Subschema({"type": "string"})


def kinds_of(node: Merged) -> list[str]:
    """The types that it names, with null last, or else those that its keywords are about."""
    if types := node.types:
        return sorted(types, key="null".__eq__)
    return [kind for kind, keywords in _IMPLIED_BY.items() if not node.keywords.isdisjoint(keywords.split())]


def needed_with(node: Merged, keys: Sequence[str]) -> list[str]:
    """The keys, and all that an object must have once it has them."""
    needed = list(keys)
    for key in needed:
        needed += [other for other in node.dependents.get(key, ()) if other not in needed]
    return needed


class Filler:
    """Without `holds`, which says whether a value satisfies a subschema, every value is a guess."""

    def __init__(self, holds: Callable[[Subschema, Json], bool] | None = None) -> None:
        self._holds = holds
        # The search gives up when this count is too high. Set it to 0 to begin another.
        self.tries = 0
        self._known: dict[tuple[Subschema, ...], Json] = {}
        self._open: set[tuple[Subschema, ...]] = set()

    def first(self, schemas: Sequence[Subschema]) -> Json:
        """`NO_VALUE` if no value is found."""
        key = tuple(schemas)
        if key not in self._known and key not in self._open and len(self._open) < _DEEPEST:
            self._open.add(key)
            try:
                if (value := next(self.values(schemas), NO_VALUE)) is not NO_VALUE:
                    self._known[key] = value
            finally:
                self._open.remove(key)
        return self._known.get(key, NO_VALUE)

    def values(self, schemas: Sequence[Subschema], most: int = 30) -> Iterator[Json]:
        """At most so many are tried for each type in each branch."""
        for node in islice(ways(schemas), _MOST_WAYS):
            self.tries += 1
            if self.tries > _MOST_TRIES:
                return
            for kind in [] if node.is_impossible else kinds_of(node) or KINDS:
                yield from self.of_kind(node, kind, most)

    def of_kind(self, node: Merged, kind: str, most: int = 30) -> Iterator[Json]:
        """The schema's own examples come last, for what cannot be worked out."""
        shown = (one for part in node.parts for one in [*part.listed("examples"), part.keywords.get("default")] if one)
        for value in node.options or chain(islice(self._guesses(node, kind, most), most), shown):
            size = len(json.dumps(value)) if isinstance(value, dict | list) else 0
            self.tries += 1 + size // 100
            if size > LARGEST:
                return
            if not self._holds or all(self._holds(schema, value) for schema in node.schemas):
                yield value

    def _guesses(self, node: Merged, kind: str, most: int) -> Iterator[Json]:
        match kind:
            case "object":
                return self._objects(node, most)
            case "array":
                least = max(count_of(node, "minItems"), count_of(node, "minContains", "contains" in node.keywords))
                lists = (self.items(node, count) for count in range(least, least + _FEW))
                return (items for items in lists if items is not NO_VALUE)
            case "integer" | "number":
                return numbers(node)
            case "string":
                return texts(node)
        return iter([False, True] if kind == "boolean" else [None])

    def items(self, node: Merged, count: int, containing: int | None = None) -> Json:
        """A list of that many items, so many of which are made for `contains`. `NO_VALUE` if there is none."""
        if count > MOST_VALUES:
            return NO_VALUE
        wanted = [schema for part in node.parts for schema in part.under("contains")]
        containing = count_of(node, "minContains", 1) if containing is None else containing
        is_unique, items, seen = node.first("uniqueItems") is True, [], set()
        sources: dict[tuple[Subschema, ...], Iterator[Json]] = {}
        for index in range(count):
            schemas = (*node.item(index), *(wanted if index >= count - containing else ()))
            if (first := self.first(schemas)) is NO_VALUE:
                return NO_VALUE
            source = sources.setdefault(schemas, self.values(schemas, count + _FEW) if is_unique else repeat(first))
            items.append(next((one for one in source if not is_unique or repr(one) not in seen), first))
            seen.add(repr(items[-1]) if is_unique else "")
        return items

    def other_keys(self, node: Merged) -> Iterator[str]:
        """Keys that `properties` does not list: one for each of the patterns, and then others."""
        patterns = [pattern for part in node.parts for pattern in part.patterns]
        naming = [schema for part in node.parts for schema in part.under("propertyNames")]
        matching = (example(pattern, 1, variant) for variant in range(_FEW) for pattern in patterns)
        names = chain(matching, self.values([_TEXT, *naming], MOST_VALUES))
        return (name for name in names if isinstance(name, str) and name not in node.keys)

    def members(self, node: Merged, keys: Sequence[str], count: int = 0) -> Json:
        """An object with these keys, and with more until it has that many. `NO_VALUE` if there is none."""
        members = {key: self.first(node.member(key)) for key in needed_with(node, keys)}
        for key in islice(chain(node.keys, self.other_keys(node)), count + 100) if len(members) < count else ():
            if len(members) < count and (value := self.first(node.member(key))) is not NO_VALUE:
                members[key] = value
        return NO_VALUE if any(value is NO_VALUE for value in members.values()) else members

    def _objects(self, node: Merged, most: int) -> Iterator[Json]:
        """The smallest, and then those that differ from it in one member. Deeper members vary less, so that this ends."""
        smallest = self.members(node, node.required, min(count_of(node, "minProperties"), MOST_VALUES))
        if isinstance(smallest, dict):
            yield smallest
            for key in dict.fromkeys([*smallest, *node.keys] or islice(self.other_keys(node), 1)):
                if self.first(schemas := node.member(key)) is not NO_VALUE:
                    others = islice(self.values(schemas, most // 2), key in smallest, _FEW)
                    yield from ({**smallest, key: value} for value in others)


def filler(schema: Json) -> Json:
    """`"a"`, 0, false and the first choice, in each required field. If none is required, the first is filled."""
    maker, root = Filler(), Subschema(schema)
    node = Merged([root], first_branches=True)
    value = maker.first([root]) if kinds_of(node) or node.options else {}
    if value in ({}, []) and not node.options:
        fuller = maker.items(node, 1) if value == [] else maker.members(node, [], 1)
        value = value if fuller is NO_VALUE else fuller
    return None if value is NO_VALUE else value
