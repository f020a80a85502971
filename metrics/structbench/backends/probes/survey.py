"""Visit each place and branch of a schema, and find the smallest valid value there."""

import heapq
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count, islice

from ...scoring.core.values import Json, json_type
from ...scoring.schema.filler import KINDS, NO_VALUE, Filler, kinds_of
from ...scoring.schema.merged import Merged, ways
from ...scoring.schema.subschema import Subschema
from .faults import Fault
from .labels import Labeller
from .spots import Spot, holding_parts, second_values, steps
from .variations import Setting, variations

_MOST_WAYS, _MOST_VISITS, _MOST_CHECKS, _MOST_TRIED, _DEEPEST, _LEVELS = 200, 4, 10_000, 8, 40, 5
# The keywords that a place's first value says most about.
_TELLING = ("const", "enum", "format", "pattern", "oneOf", "anyOf", "if", "dependencies", "dependentSchemas", "allOf")
# Places are alike if they have the same types, pattern and format, and the same of these.
_SHAPING = {"minLength", "maxLength", "minimum", "maximum", "items", "properties", "additionalProperties", "enum"}


def _deeper(spot: Spot, top: Spot, value: Json) -> Iterator[Json]:
    for _ in range(_LEVELS):
        yield (value := spot.within(value, top))


def _hopeless(node: Merged, filler: Filler) -> Iterator[Json]:
    """Where no value is valid, a decoder may still take one that follows a part of the schema."""
    yield from (option for part in node.parts for option in part.options[:1])
    if node.required:
        yield filler.members(node, [key for key in node.required if filler.first(node.member(key)) is not NO_VALUE])
    yield from (value for kind in kinds_of(node) for value in islice(filler.of_kind(node, kind), 1))
    yield 1


class Survey:
    def __init__(self, schema: Json, labels: Labeller) -> None:
        self._labels, self._checks = labels, 0
        self._guessing, self._checking = Filler(), Filler(self._holds)
        self._order, self._visits = count(), Counter[object]()
        self.pending: list[tuple[int, int, int, Spot]] = []
        # By keyword, an iterator for each place. Each step of one labels a candidate.
        self.varying: dict[str, deque[Iterator[object]]] = defaultdict(deque)
        self._queue(Spot(schemas=(Subschema(schema),)))

    def _queue(self, spot: Spot) -> None:
        """A definition that many places use is visited again only after all the others."""
        self._visits.update([spot.schemas, (spot.path, spot.schemas)])
        heapq.heappush(self.pending, (self._visits[spot.schemas], len(spot.path), next(self._order), spot))

    def _holds(self, part: Subschema, value: Json) -> bool:
        self._checks += 1
        return self._checks < _MOST_CHECKS and self._labels.strict.holds(part, value)

    def _smallest(self, spot: Spot, node: Merged, kind: str) -> Json:
        """A guess is quick, and mostly right. Only checking each part can keep a condition unmet."""
        can_check = self._checks < _MOST_CHECKS
        for maker in [self._guessing] * (not can_check or "if" not in node.keywords) + [self._checking] * can_check:
            maker.tries = 0
            for value in islice(maker.of_kind(node, kind), 1 if maker is self._guessing else _MOST_TRIED):
                if self._labels.is_valid(spot.within(value)):
                    return value
        return NO_VALUE

    def visit_next(self) -> None:
        spot, covered = heapq.heappop(self.pending)[-1], set[Subschema]()
        for node in islice(ways(spot.schemas), _MOST_WAYS):
            if node.is_impossible or covered.issuperset(node.parts):
                continue
            for kind in KINDS[:1] if node.options else kinds_of(node) or KINDS:
                if (base := self._smallest(spot, node, kind)) is not NO_VALUE:
                    covered.update(node.parts)
                    self._settle(spot, node, base)
        if not covered:
            self._vary(spot, spot.keyword, _hopeless(Merged(spot.schemas, first_branches=True), self._guessing))

    def _vary(self, spot: Spot, keyword: str, values: Iterable[Json]) -> None:
        def labelled() -> Iterator[None]:
            about, is_first = Fault(spot.path, keyword), keyword != "type"
            for value in values:
                probe = self._labels.add(spot.within(value), about)
                yield
                if is_first and probe and not probe.valid:
                    self._labels.add(spot.elsewhere().within(value), about)
                    is_first = False
                self._guessing.tries = 0

        self.varying[keyword].append(labelled())

    def _settle(self, spot: Spot, node: Merged, base: Json) -> None:
        keyword = next((name for name in _TELLING if name in node.keywords), spot.keyword)
        self._labels.add(spot.within(base), Fault(spot.path, keyword))
        told = node.types, node.first("pattern"), node.first("format"), sorted(node.keywords & _SHAPING)
        self._visits[likeness := (json_type(base), str(told))] += 1
        for name, values in variations(Setting(node, base, self._guessing, self._visits[likeness] > 2)):
            self._vary(spot, name, values)
        if top := spot.repeated(parts := holding_parts(node)):
            self._vary(spot, "$ref", _deeper(spot, top, base))
        elif len(spot.path) < _DEEPEST:
            seconds = second_values(node, base, self._guessing)
            inside = Spot(schemas=(), above=spot, holder=base, holder_parts=parts, seconds=seconds)
            for step, name in steps(node, base, self._guessing).items():
                schemas = tuple(node.member(step) if isinstance(step, str) else node.item(step))
                if not self._visits[(path := (*spot.path, step)), schemas] and self._visits[schemas] < _MOST_VISITS:
                    self._enter(spot, node, replace(inside, schemas=schemas, path=path, keyword=name))

    def _enter(self, spot: Spot, node: Merged, below: Spot) -> None:
        """Makes room for a member or an item in the value above, which may then need others."""
        step, self._guessing.tries = below.path[-1], 0
        if isinstance(step, int) and isinstance(below.holder, list) and len(below.holder) < step:
            below = replace(below, holder=self._guessing.items(node, step))
        if below.holder is NO_VALUE:
            return
        if step not in node.keys and all(schema.written in (True, {}) for schema in below.schemas):
            self._vary(below, below.keyword, [1])
            return
        guess = self._guessing.first(below.schemas)
        if guess is not NO_VALUE and not self._labels.is_valid(below.within(guess)):
            demand = Subschema({"required": [step]} if isinstance(step, str) else {"minItems": step + 1})
            holder = self._smallest(spot, Merged([*node.schemas, demand]), json_type(below.holder))
            if holder is NO_VALUE:
                # Another branch above may have room for it.
                self._vary(below, below.keyword, [guess])
                return
            below = replace(below, holder=holder)
        self._queue(below)
