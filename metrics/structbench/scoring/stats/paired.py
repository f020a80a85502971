"""Paired comparison of two runs over the rows that both have scored."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy

from ..tasks.table import TASK_TYPES

SEED = 0
RESAMPLES = 10_000
# Scores closer than this are equal: they differ only by how floats were added.
_TIE = 1e-9


class RowScore(NamedTuple):
    """A row's mean over its samples, and the reason of its worst."""

    value: float
    reason: str
    subset: str
    task_type: str
    # Of the row's schema and gold. Results of format 1 have none.
    row_hash: str | None = None


def _interval(observed: float, resampled: Any, rows: int) -> list[float]:
    """Rows that all differ alike resample to one value, yet up to 3 in so many of those not seen may differ otherwise."""
    low, high = (float(bound) for bound in numpy.percentile(resampled, [2.5, 97.5]))
    if high - low < _TIE:
        unseen = 1 - 0.05 ** (1 / rows)
        return [observed - unseen * (observed + 1), observed + unseen * (1 - observed)]
    return [low, high]


def _test(strata: Sequence[Sequence[float]]) -> dict[str, Any]:
    """The mean of the strata's mean differences, its bootstrap interval, and a two-sided sign-flip p-value.

    Rows with the same difference are drawn together, so the cost does not grow with their number. The p-value is the share of
    random changes of sign that give a difference at least as large as the observed one.
    """
    rng = numpy.random.default_rng(SEED)
    observed, resampled, flipped = 0.0, numpy.zeros(RESAMPLES), numpy.zeros(RESAMPLES)
    for differences in strata:
        weight, left = 1 / (len(differences) * len(strata)), len(differences)
        undrawn = numpy.full(RESAMPLES, left)
        for difference, count in sorted(Counter(differences).items()):
            drawn = rng.binomial(undrawn, count / left)
            undrawn, left = undrawn - drawn, left - count
            observed += weight * difference * count
            resampled += weight * difference * drawn
            flipped += weight * difference * (2 * rng.binomial(count, 0.5, RESAMPLES) - count)
    extreme = int(numpy.count_nonzero(numpy.abs(flipped) >= abs(observed) - _TIE))
    rows = sum(map(len, strata))
    return {
        "difference": observed,
        "ci95": _interval(observed, resampled, rows),
        "p_value": (extreme + 1) / (RESAMPLES + 1),
        # For a drop alone: the share of the changes of sign that give a difference at least as low.
        "p_drop": (int(numpy.count_nonzero(flipped <= observed + _TIE)) + 1) / (RESAMPLES + 1),
        # What would be found four times in five. Fewer than about eight rows that flip one way seldom show anything.
        "detectable": min(1.0, max(2.8 * float(flipped.std()), 8 / rows)),
    }


def _change(before: RowScore, after: RowScore) -> float:
    return 0.0 if abs(after.value - before.value) < _TIE else round(after.value - before.value, 12)


def _paired(pairs: Sequence[tuple[RowScore, RowScore]]) -> dict[str, Any]:
    benchmarks: dict[str, list[tuple[RowScore, RowScore]]] = defaultdict(list)
    for pair in pairs:
        benchmarks[TASK_TYPES[pair[0].task_type].benchmark].append(pair)
    strata = [group for _, group in sorted(benchmarks.items())]
    changes = [_change(*pair) for pair in pairs]
    return {
        "n": len(pairs),
        "scores": [
            float(numpy.mean([numpy.mean([pair[side].value for pair in group]) for group in strata])) for side in (0, 1)
        ],
        **_test([[_change(*pair) for pair in group] for group in strata]),
        "better": sum(change > 0 for change in changes),
        "worse": sum(change < 0 for change in changes),
        "tied": changes.count(0),
    }


def paired_rows(first: Mapping[str, RowScore], second: Mapping[str, RowScore]) -> dict[str, tuple[RowScore, RowScore]]:
    """The rows that both runs scored against the same schema and gold, as far as their hashes tell."""
    pairs = ((name, first[name], second[name]) for name in sorted(first.keys() & second.keys()))
    return {name: (a, b) for name, a, b in pairs if a.row_hash == b.row_hash or None in (a.row_hash, b.row_hash)}


def overall(first: Mapping[str, RowScore], second: Mapping[str, RowScore]) -> dict[str, Any]:
    return _paired(list(paired_rows(first, second).values()))


def compare(first: Mapping[str, RowScore], second: Mapping[str, RowScore]) -> dict[str, Any]:
    """Differences are the second run's score less the first's. The runs must have a row in common."""
    pairs = paired_rows(first, second)
    subsets = sorted({before.subset for before, _ in pairs.values()})
    flipped = [
        {
            "id": name,
            "difference": _change(*pair),
            "values": [side.value for side in pair],
            "reasons": [side.reason for side in pair],
        }
        for name, pair in pairs.items()
        if _change(*pair)
    ]
    return _paired(list(pairs.values())) | {
        "unpaired": len(first.keys() ^ second.keys()),
        "only_in_first": len(first.keys() - second.keys()),
        "changed": len(first.keys() & second.keys()) - len(pairs),
        "subsets": {name: _paired([pair for pair in pairs.values() if pair[0].subset == name]) for name in subsets},
        "flipped": sorted(flipped, key=lambda row: -abs(_change(*pairs[str(row["id"])]))),
    }


def holm(p_values: Sequence[float]) -> list[float]:
    """Each p-value, raised to allow for having made all these comparisons."""
    adjusted, highest = list(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = adjusted[index] = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
    return adjusted
