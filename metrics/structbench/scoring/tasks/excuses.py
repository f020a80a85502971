"""Gold may break its schema. A reply is then not charged for the violations that gold has too."""

import json
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from functools import partial

from ..core.choices import ANY, alternatives, chosen
from ..core.deadline import in_time
from ..core.findings import Finding
from ..core.limits import MAX_SECONDS, SECONDS_PER_GOLD, Limit
from ..core.result import BadTask
from ..core.values import Json, Path
from ..core.wording import show
from ..fields.guide import guide_for
from ..schema.breaches import Breach
from ..schema.marks import as_declared, has_aliases
from ..schema.strict import strict_schema


def _most_options(gold: Json) -> int:
    if options := alternatives(gold):
        return max(len(options), *map(_most_options, options))
    inner = gold.values() if isinstance(gold, dict) else gold if isinstance(gold, list) else ()
    return max(map(_most_options, inner), default=1)


def _counted(breaches: list[Breach]) -> Counter[Hashable]:
    counts: Counter[Hashable] = Counter()
    for breach in breaches:
        counts[breach.identity] += breach.times
    return counts


def _mends(breach: Breach) -> Iterator[Json]:
    """Gold's value as the schema would have it: 5 for "5", "5" for 5, or an enum's own spelling."""
    found = breach.found
    if breach.keyword == "type" and isinstance(found, int | float):
        yield show(found)
    elif breach.keyword == "type" and isinstance(found, str):
        with suppress(ValueError, RecursionError):
            if isinstance(value := json.loads(found, parse_constant=str), int | float):
                yield value
    elif breach.keyword == "enum" and isinstance(found, str):
        yield from (one for one in breach.wanted if isinstance(one, str) and one.casefold() == found.casefold())


def _offering(gold: Json, others: Mapping[Path, list[Json]], path: Path = ()) -> Json:
    """Gold with further right values at some places. Where it has choices of its own, it stays as it is."""
    if isinstance(gold, dict):
        return gold if ANY in gold else {key: _offering(one, others, (*path, key)) for key, one in gold.items()}
    if isinstance(gold, list):
        return [_offering(one, others, (*path, index)) for index, one in enumerate(gold)]
    return {ANY: [gold, *others[path]]} if path in others else gold


class GoldSchema:
    """A schema as it applies to the replies to one gold. `gold` is what they are to be compared with."""

    __slots__ = ("_excused", "breaches", "compiled", "gold")

    def __init__(self, schema: str | None, gold: Json, text: str) -> None:
        self.compiled = strict_schema(schema)
        if schema and has_aliases(schema, of_gold=True):
            gold = as_declared(guide_for(schema).place, gold, of_gold=True)
        self.gold = gold
        self.breaches: list[Breach] = []
        self._excused: dict[Hashable, int] = {}
        try:
            for number in range(_most_options(gold) if ANY in text else 1):
                if not self.compiled.accepts(plain := chosen(gold, number) if ANY in text else gold, text):
                    in_time(partial(self._excuse, number), plain, MAX_SECONDS + SECONDS_PER_GOLD * len(text))
        except Limit as limit:
            raise BadTask(f"the gold cannot be checked against the schema: {limit.failure.detail}") from None

    def _excuse(self, number: int, plain: Json) -> None:
        found = self.compiled.breaches(plain)
        self.breaches += [breach for breach in found if breach.identity not in self._excused]
        self._excused = Counter(self._excused) | _counted(found)
        if not number and (others := {one.finding.path: mends for one in found if (mends := list(_mends(one)))}):
            self.gold = _offering(self.gold, others)

    @property
    def faults(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(breach.cause for breach in self.breaches)) if self.breaches else ()

    def violation(self, answer: Json, text: str) -> Finding | None:
        """The first that gold does not have too."""
        if not self.breaches:
            return self.compiled.violation(answer, text)
        left = Counter(self._excused)
        for breach in () if self.compiled.accepts(answer, text) else self.compiled.breaches(answer):
            left[breach.identity] -= breach.times
            if left[breach.identity] < 0:
                return breach.finding
        return None
