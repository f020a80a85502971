"""The one paired test, which gates, comparisons and ranks all use.

Between equal models, each row's difference is as likely to be a gain as a loss. The p-value is the chance that random
signs give a total as low as the real one. It is computed and not drawn, so it can be as small as the rows allow.
"""

import itertools
from typing import NamedTuple

import numpy
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[numpy.float64]

# Scores closer than this are equal: they differ only by how floats were added.
TIE = 1e-9
# Of the two-sided test.
SIGNIFICANT = 0.05
_TRIED = 4


class Sampled(NamedTuple):
    """Each row's mean, number of samples, and their squared distances from the mean. Rows lie along the last axis."""

    means: Floats
    counts: Floats
    squares: Floats


def changes(before: Sampled, after: Sampled) -> Floats:
    difference = after.means - before.means
    return numpy.where(numpy.abs(difference) < TIE, 0.0, difference)


def _weighted(before: Sampled, after: Sampled, weights: ArrayLike) -> tuple[Floats, Floats]:
    """Each row's change, and its variance between equal models, which is its square if the samples are equally many.

    Otherwise the change is skewed: one sample is mostly right where twenty seldom all are. Such a row counts as at least
    as uncertain as it would be if its samples were dealt out to the two runs at random.
    """
    change = changes(before, after)
    variances = change**2
    if (unequal := before.counts != after.counts).any():
        total, product = before.counts + after.counts, before.counts * after.counts
        dealt = ((before.squares + after.squares) * total / product + variances) / (total - 1)
        variances = numpy.where(unequal, numpy.maximum(variances, dealt), variances)
    scale = numpy.divide(weights, numpy.max(weights))
    return change * scale, variances * scale**2


def _chance_below(total: Floats, sizes: Floats) -> Floats:
    """By the binomial distribution with the same second and fourth moments, which is exact for changes of one size."""
    from scipy.special import betainc, ndtr

    changed, reach, variance, fourth = (
        terms.sum(axis=-1, keepdims=True) for terms in (sizes > 0, sizes, sizes**2, numpy.square(sizes**2))
    )
    with numpy.errstate(invalid="ignore", divide="ignore"):
        z, tosses = total / numpy.sqrt(variance), variance**2 / fourth
        losses = (tosses - z * numpy.sqrt(tosses)) / 2
        chance = betainc(losses.clip(min=TIE), (tosses - losses + 1).clip(min=TIE), 0.5)
    # With changes of several sizes, that binomial ends too soon.
    chance = numpy.where(numpy.abs(tosses - changed) < 1e-6, chance, numpy.maximum(chance, ndtr(z)))
    return numpy.select([total > reach - TIE, total < -reach - TIE], [1.0, 0.0], numpy.maximum(chance, 0.5**changed))


def _lower_tail(change: Floats, variances: Floats) -> Floats:
    """The largest changes are tried with every sign, since a few outliers fit no curve."""
    sizes = numpy.sort(numpy.sqrt(variances), axis=-1)
    largest, others = sizes[..., -_TRIED:], sizes[..., :-_TRIED]
    signs = numpy.array(list(itertools.product((-1.0, 1.0), repeat=largest.shape[-1])))
    tail = _chance_below(change.sum(axis=-1, keepdims=True) - largest @ signs.T, others).mean(axis=-1)
    # A loss that outweighs all the gains together is a loss under any signs that give so low a total.
    gains = change.clip(min=0).sum(axis=-1, keepdims=True)
    decisive = numpy.count_nonzero((-change > gains + TIE) & (change**2 > variances * (1 - TIE)), axis=-1)
    return numpy.asarray(numpy.minimum(tail, 0.5**decisive))


def drop_p(before: Sampled, after: Sampled, weights: ArrayLike = 1.0) -> Floats:
    """One-sided, for a drop of the weighted total. With several lines of rows, there is a p-value for each."""
    return _lower_tail(*_weighted(before, after, weights))


def difference_p(before: Sampled, after: Sampled, weights: ArrayLike = 1.0) -> Floats:
    """Two-sided."""
    weighted, variances = _weighted(before, after, weights)
    downwards = numpy.where(weighted.sum(axis=-1, keepdims=True) > 0, -weighted, weighted)
    return numpy.minimum(1.0, 2 * _lower_tail(downwards, variances))


def holm(p_values: ArrayLike) -> Floats:
    """Each p-value, raised to allow for having made all these comparisons."""
    given = numpy.asarray(p_values, dtype=float)
    order, adjusted = numpy.argsort(given), numpy.empty_like(given)
    adjusted[order] = numpy.maximum.accumulate(given[order] * numpy.arange(len(given), 0, -1)).clip(max=1)
    return adjusted
