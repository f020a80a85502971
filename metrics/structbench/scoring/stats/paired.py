"""Paired comparison of two runs over the rows that both have scored: overall, by config and by field."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple, TypedDict

import numpy

from .field_table import FieldCounts
from .intervals import Average, weighted_mean
from .signs import SIGNIFICANT, TIE, Floats, Sampled, changes, difference_p, drop_p
from .summary import benchmarks_of

# Of the intervals. The tests draw nothing.
SEED = 0
RESAMPLES = 10_000


class Spread(NamedTuple):
    """Of one row's samples."""

    mean: float
    samples: int = 1
    # The sum of their squared distances from the mean.
    squares: float = 0.0


def spread(values: Sequence[float]) -> Spread:
    if len(values) == 1:
        return Spread(values[0])
    mean = weighted_mean(Counter(values))
    return Spread(mean, len(values), math.fsum((value - mean) ** 2 for value in values))


def sampled(spreads: Iterable[Spread]) -> Sampled:
    return Sampled(*numpy.array(list(zip(*spreads, strict=True)), dtype=float))


class RowScore(NamedTuple):
    """A row's scored samples, and the reason of its worst."""

    spread: Spread
    reason: str
    subset: str
    task_type: str
    # Of the row's schema and gold. Results of format 1 have none.
    row_hash: str | None = None
    # Of each sample that was compared field by field.
    fields: Sequence[FieldCounts] = ()

    @property
    def value(self) -> float:
        return self.spread.mean


RowPair = tuple[RowScore, RowScore]


class Change(TypedDict):
    """Of the second run's score less the first's, over `n` rows."""

    n: int
    scores: list[float]
    difference: float
    p_value: float
    # One-sided: for this drop, and for the drop if the second run had scored 0 on every row.
    p_drop: float
    p_worst: float
    better: int
    worse: int
    tied: int


class ScoreChange(Change):
    ci95: list[float]
    # What would be found four times in five.
    detectable: float


class FieldChange(Change):
    """A field's score is the mean of its F1 in each row where gold or either run has it."""

    subset: str
    field: str


class Flip(TypedDict):
    id: str
    difference: float
    values: list[float]
    reasons: list[str]


class Paired(ScoreChange):
    # How many rows only one run scored, only the first did, and both did but against other gold or schemas.
    unpaired: int
    only_in_first: int
    changed: int
    subsets: dict[str, ScoreChange]
    fields: list[FieldChange]
    flipped: list[Flip]


def benchmarks(rows: Collection[RowScore]) -> list[str]:
    names = benchmarks_of({(row.subset, row.task_type) for row in rows})
    return [names[row.subset, row.task_type] for row in rows]


def average(rows: Collection[RowScore]) -> Average:
    found = Average()
    for benchmark, row in zip(benchmarks(rows), rows, strict=True):
        found.add(benchmark, row.value)
    return found


def row_weights(rows: Collection[RowScore]) -> Floats:
    """Each row's share of the score, in which benchmarks weigh the same."""
    sizes = Counter(names := benchmarks(rows))
    return numpy.array([1 / (sizes[name] * len(sizes)) for name in names])


def _change(before: Sampled, after: Sampled, weights: Floats) -> Change:
    moved, nothing = changes(before, after), numpy.zeros_like(weights)
    return Change(
        n=len(weights),
        scores=[float(numpy.average(side.means, weights=weights)) for side in (before, after)],
        difference=round(float(moved @ weights), 12) + 0.0,
        p_value=float(difference_p(before, after, weights)),
        p_drop=float(drop_p(before, after, weights)),
        p_worst=float(drop_p(before, after._replace(means=nothing, squares=nothing), weights)),
        better=int((moved > 0).sum()),
        worse=int((moved < 0).sum()),
        tied=int((moved == 0).sum()),
    )


def _interval(change: Change, resampled: Floats) -> list[float]:
    """The bootstrap's percentiles, which are rough on few rows, so the test decides on which side of 0 they end."""
    observed, rows = change["difference"], change["n"]
    low, high = (float(bound) for bound in numpy.percentile(resampled, [2.5, 97.5]))
    if high - low < TIE:
        # Rows that all change alike leave room for unseen ones that change the other way, or at all if none changed.
        room = 2 * abs(observed) * (1 - 0.025 ** (1 / rows)) if observed else 1 - 0.05 ** (1 / rows)
        low, high = max(-1.0, observed - room), min(1.0, observed + room)
    if change["p_value"] >= SIGNIFICANT:
        return [min(low, 0.0), max(high, 0.0)]
    return [max(low, 0.0), high] if observed > 0 else [low, min(high, 0.0)]


def _resampled(names: list[str], moved: Floats) -> Floats:
    """The bootstrap within each benchmark. Rows that changed alike are drawn together, so many rows cost no more."""
    parts = defaultdict[str, Counter[float]](Counter)
    for name, change in zip(names, moved.round(12).tolist(), strict=True):
        parts[name][change] += 1
    rng, resampled = numpy.random.default_rng(SEED), numpy.zeros(RESAMPLES)
    for _, counts in sorted(parts.items()):
        weight, left = 1 / (counts.total() * len(parts)), counts.total()
        undrawn = numpy.full(RESAMPLES, left)
        for change, count in sorted(counts.items()):
            drawn = rng.binomial(undrawn, count / left)
            undrawn, left = undrawn - drawn, left - count
            resampled += weight * change * drawn
    return resampled


def difference(pairs: Collection[RowPair]) -> ScoreChange:
    first, second = zip(*pairs, strict=True)
    before, after, weights = (
        sampled(row.spread for row in first),
        sampled(row.spread for row in second),
        row_weights(first),
    )
    change, moved = _change(before, after, weights), changes(before, after)
    # Fewer than about eight rows that change one way seldom show anything. If none changed, a whole row's score may.
    floor = 8 * (float(numpy.abs(moved[moved != 0]).mean()) if moved.any() else 1) / len(pairs)
    return {
        **change,
        "scores": [average(first).mean, average(second).mean],
        "ci95": _interval(change, _resampled(benchmarks(first), moved)),
        "detectable": min(1.0, max(2.8 * float(numpy.linalg.norm(moved * weights)), floor)),
    }


def _f1(counts: tuple[int, ...] | None) -> float:
    """An answer is right to leave out a field that gold lacks, so inventing one is a drop."""
    right, wrong, missing, unexpected = counts or (1, 0, 0, 0)
    return 2 * right / (2 * (right + wrong) + missing + unexpected)


def field_changes(pairs: Iterable[RowPair]) -> list[FieldChange]:
    """The largest drop comes first. However many values or samples a row has, it counts once for each field."""
    seen = defaultdict[tuple[str, str], Counter[tuple[Spread, ...]]](Counter)
    for before, after in pairs:
        if all(sides := (before.fields, after.fields)):
            for name in {name for side in sides for counts in side for name in counts}:
                both = tuple(spread([_f1(counts.get(name)) for counts in side]) for side in sides)
                seen[before.subset, name][both] += 1

    @cache
    def tested(*rows: tuple[Spread, ...]) -> Change:
        first, second = map(sampled, zip(*rows, strict=True))
        return _change(first, second, numpy.full(len(rows), 1 / len(rows)))

    found: list[FieldChange] = [
        {"subset": subset, "field": name, **tested(*sorted(rows.elements()))}
        for (subset, name), rows in sorted(seen.items())
    ]
    return sorted(found, key=lambda field: (field["difference"], field["p_drop"], field["scores"][1]))


def paired_rows(first: Mapping[str, RowScore], second: Mapping[str, RowScore]) -> dict[str, RowPair]:
    """The rows that both runs scored against the same schema and gold, as far as their hashes tell."""
    pairs = ((name, first[name], second[name]) for name in sorted(first.keys() & second.keys()))
    return {name: (a, b) for name, a, b in pairs if a.row_hash == b.row_hash or None in (a.row_hash, b.row_hash)}


def compare(first: Mapping[str, RowScore], second: Mapping[str, RowScore]) -> Paired:
    """The runs must have a row in common."""
    pairs, subsets = paired_rows(first, second), defaultdict[str, list[RowPair]](list)
    for pair in pairs.values():
        subsets[pair[0].subset].append(pair)
    flipped = [
        Flip(id=name, difference=round(b.value - a.value, 12), values=[a.value, b.value], reasons=[a.reason, b.reason])
        for name, (a, b) in pairs.items()
        if abs(b.value - a.value) >= TIE
    ]
    overall = difference(pairs.values())
    return {
        **overall,
        "unpaired": len(first.keys() ^ second.keys()),
        "only_in_first": len(first.keys() - second.keys()),
        "changed": len(first.keys() & second.keys()) - len(pairs),
        "subsets": {name: difference(subsets[name]) if len(subsets) > 1 else overall for name in sorted(subsets)},
        "fields": field_changes(pairs.values()),
        "flipped": sorted(flipped, key=lambda row: -abs(row["difference"])),
    }
