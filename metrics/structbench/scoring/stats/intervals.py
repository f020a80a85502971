"""Means with a standard error and a 95% interval that stay sensible at 0, at 1 and on few rows."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

_Z = 1.959963984540054


class Estimate(NamedTuple):
    mean: float
    stderr: float
    low: float
    high: float


def weighted_mean(counts: Mapping[float, int]) -> float:
    """The mean of values given with how often each occurred. It does not depend on their order."""
    if len(counts) == 1:
        return next(iter(counts))
    return math.fsum([value * count for value, count in counts.items()]) / sum(counts.values())


def estimate(counts: Mapping[float, int]) -> Estimate:
    """Wilson's interval. Partial scores vary less than passes and fails do, so they count as more rows."""
    n, mean = sum(counts.values()), weighted_mean(counts)
    squares = math.fsum([count * (value - mean) ** 2 for value, count in counts.items()])
    stderr = math.sqrt(squares / (n - 1) / n) if n > 1 else 0.0
    # Exactly n for scores of 0 and 1. The added 1 keeps a run of equal scores from giving an interval of no width.
    rows = n * (n * mean * (1 - mean) + 1) / (squares + 1)
    pull = _Z**2 / rows
    centre = (mean + pull / 2) / (1 + pull)
    half = math.sqrt(pull * mean * (1 - mean) + pull**2 / 4) / (1 + pull)
    return Estimate(mean, stderr, max(0.0, min(centre - half, mean)), min(1.0, max(centre + half, mean)))


def mean_of(parts: Sequence[Estimate]) -> Estimate:
    """The unweighted mean of independent estimates. Each side of the interval combines the parts' own distances."""
    if len(parts) == 1:
        return parts[0]
    mean = math.fsum(part.mean for part in parts) / len(parts)
    stderr, below, above = (
        math.sqrt(math.fsum(distance**2 for distance in side)) / len(parts)
        for side in zip(*((part.stderr, part.mean - part.low, part.high - part.mean) for part in parts), strict=True)
    )
    return Estimate(mean, stderr, max(0.0, mean - below), min(1.0, mean + above))
