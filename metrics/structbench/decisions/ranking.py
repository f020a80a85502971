"""Rank models that have a score for the same rows, by testing the others against the leader."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy

from ..scoring.stats.paired import RowScore, row_weights, sampled
from ..scoring.stats.signs import SIGNIFICANT, TIE, Sampled, difference_p


@dataclass(kw_only=True)
class Standing:
    rank: int = 1
    # The numbers of the leaders, of higher ranks, that are significantly better.
    beaten_by: list[int] = field(default_factory=list)


def standings(models: Sequence[Sequence[RowScore]]) -> list[Standing]:
    """The models come by falling score, and all list the same rows in the same order.

    A leader shares its rank with those below it, down to the first that is shown to be worse. That one leads the next.
    The two were picked by their scores, so each test allows for all the pairs of models from the one to the other.
    """
    found, leader = [Standing() for _ in models], 0
    if len(models) < 2:
        return found
    lines, weights = [sampled(row.spread for row in model) for model in models], row_weights(models[0])
    stacked = numpy.array(lines).swapaxes(0, 1)
    # How many different models score more than each, and at least as much. Those with the same rows' scores are one.
    scores, different = stacked[0] @ weights, numpy.sort(numpy.unique(stacked[0], axis=0) @ weights)
    above, reached = (len(different) - numpy.searchsorted(different, scores + tie) for tie in (TIE, -TIE))
    while leader + 1 < len(models):
        spans = numpy.maximum(reached[leader + 1 :] - above[leader], 2)
        p_values = difference_p(lines[leader], Sampled(*stacked[:, leader + 1 :]), weights) * spans * (spans - 1) / 2
        if not (worse := (leader + 1 + numpy.flatnonzero(p_values < SIGNIFICANT)).tolist()):
            break
        for at in worse:
            found[at].beaten_by.append(leader)
        leader = worse[0]
        for standing in found[leader:]:
            standing.rank = leader + 1
    return found


def is_shown_worse(rows: Sequence[RowScore], leaders: Sequence[RowScore]) -> bool:
    """On just these rows, as `compare` would test them."""
    ours, theirs, weights = (
        sampled(row.spread for row in rows),
        sampled(row.spread for row in leaders),
        row_weights(rows),
    )
    return bool((theirs.means - ours.means) @ weights > TIE and difference_p(theirs, ours, weights) < SIGNIFICANT)
