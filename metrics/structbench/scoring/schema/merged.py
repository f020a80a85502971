"""Several subschemas that one value must all satisfy, read as one. For code that writes a value, or a simpler schema."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from ..core.values import Json, equal
from .subschema import ALL_TYPES, Subschema, reachable

_TIGHTEST = {
    **dict.fromkeys(("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"), max),
    **dict.fromkeys(("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"), min),
}


def _read(schema: Subschema) -> Subschema:
    """Old drafts pass over all that stands beside a reference."""
    return schema.in_force if "$ref" in schema.keywords else schema


class Merged:
    """With their references and `allOf` taken in; with `first_branches`, the first branch of each open fork too.

    A fork is open unless one of its branches is among the given schemas.
    """

    def __init__(self, schemas: Iterable[Subschema], *, first_branches: bool = False) -> None:
        given = list(schemas)
        self.open: list[list[Subschema]] = []

        def beside(schema: Subschema) -> list[Subschema]:
            part = _read(schema)
            forks = [fork for fork in part.forks if set(given).isdisjoint(fork)] if first_branches else []
            self.open += forks
            return part.conjuncts + [fork[0] for fork in forks]

        self.parts = [_read(schema) for schema in reachable(given, beside)]
        # What was given, and the branches that were taken.
        self.schemas = given + [fork[0] for fork in self.open]
        self.keywords = {keyword for part in self.parts for keyword in part.keywords}
        self.required = list(dict.fromkeys(key for part in self.parts for key in part.required))
        # What a schema builds on comes before what it adds.
        self.keys = list(dict.fromkeys(key for part in self.parts[::-1] for key in part.properties))
        self.by_position = max((len(part.positions) for part in self.parts), default=0)
        self.has_items = any(part.under("items") or part.positions for part in self.parts)

    def first(self, keyword: str) -> Json:
        return next((part.keywords[keyword] for part in self.parts if keyword in part.keywords), None)

    def number(self, keyword: str) -> float | None:
        """The tightest value of a bound, and the nearest of any other numeric keyword."""
        if keyword not in self.keywords:
            return None
        values = (part.keywords.get(keyword) for part in self.parts)
        numbers = [one for one in values if isinstance(one, int | float) and not isinstance(one, bool)]
        if not numbers:
            return None
        return _TIGHTEST[keyword](numbers) if keyword in _TIGHTEST else numbers[0]

    @cached_property
    def types(self) -> list[str]:
        """The types that `type` allows in every part, in the order written."""
        allowed = ALL_TYPES.intersection(*(part.only("type").types for part in self.parts))
        named = dict.fromkeys(str(name) for part in self.parts for name in part.type_names)
        return [name for name in named if name in allowed]

    @cached_property
    def dependents(self) -> dict[str, list[str]]:
        """For each key, the others that an object must have with it."""
        found: dict[str, list[str]] = {}
        for listing in (
            part.keywords.get(name) for part in self.parts for name in ("dependencies", "dependentRequired")
        ):
            for key, others in listing.items() if isinstance(listing, dict) else ():
                found.setdefault(key, []).extend(map(str, others) if isinstance(others, list) else ())
        return found

    @cached_property
    def options(self) -> list[Json]:
        """The values that every `enum` and `const` offers."""
        first, *others = [part.options for part in self.parts if part.options] or [[]]
        return [option for option in first if all(any(equal(option, one) for one in other) for other in others)]

    @property
    def is_impossible(self) -> bool:
        """Whether the parts have no type in common, or no option."""
        if any(part.options for part in self.parts) and not self.options:
            return True
        return not ALL_TYPES.intersection(*(part.types for part in self.parts))

    def member(self, key: str) -> list[Subschema]:
        return [schema for part in self.parts for schema in part.member(key)]

    def item(self, index: int) -> list[Subschema]:
        return [schema for part in self.parts for schema in part.item(index)]


def ways(schemas: Sequence[Subschema]) -> Iterator[Merged]:
    """Every choice of branches, those first that leave the fewest first branches. There may be very many."""
    pending = deque([list(schemas)])
    while pending:
        yield (node := Merged(given := pending.popleft(), first_branches=True))
        for index, fork in enumerate(node.open):
            pending += ([*node.schemas[: len(given) + index], branch] for branch in fork[1:])
