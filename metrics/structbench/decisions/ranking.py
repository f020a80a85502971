"""Rank models that have a score for the same rows, and say which to choose."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy

from ..files.display import number
from ..results.prices import dollars
from ..scoring.stats.paired import RowScore, row_weights, sampled
from ..scoring.stats.signs import Sampled, difference_p, holm
from ..scoring.stats.summary import Summary
from .runs import COST_UNIT, SIGNIFICANT
from .wording import listed, rows


def beaten_by(models: Sequence[Sequence[RowScore]]) -> list[list[int]]:
    """For each model, the numbers of those that are significantly better. All list the same rows in the same order."""
    if len(models) < 2:
        return [[] for _ in models]
    lines, weights = [sampled(row.spread for row in model) for model in models], row_weights(models[0])
    stacked = numpy.array(lines).swapaxes(0, 1)
    tests = [difference_p(line, Sampled(*stacked[:, at + 1 :]), weights) for at, line in enumerate(lines[:-1])]
    differ = numpy.zeros((len(models), len(models)), dtype=bool)
    differ[numpy.triu_indices(len(models), 1)] = holm(numpy.concatenate(tests)) < SIGNIFICANT
    scores = stacked[0] @ weights
    return [numpy.flatnonzero(line).tolist() for line in (differ | differ.T) & (scores > scores[:, None])]


@dataclass(frozen=True, kw_only=True)
class Decision:
    sentence: str
    # The model with the highest score, and the others that no model is shown to beat.
    best: str | None
    not_worse: list[str]
    # Of all these, among those with a cost.
    cheapest: str | None


def _about_scores(top: Sequence[Summary], ranked: int, total: int) -> str:
    best, others = top[0], [entry["model"] for entry in top[1:]]
    score, verb = number(best["score"]), "is" if len(others) == 1 else "are"
    if ranked == 1:
        return f"{best['model']} is the only ranked model, at {score}"
    if not others:
        return f"{best['model']} is best, at {score}, and every other ranked model is shown to be worse"
    if ranked * (ranked - 1) * 0.5**total >= SIGNIFICANT:
        return f"{best['model']} scores {score}, but on {rows(total)} no model could be shown to be better than another"
    place = "shares the highest score" if number(top[1]["score"]) == score else "has the highest score"
    return f"{best['model']} {place}, {score}, and {listed(others)} {verb} not shown to be worse"


def decide(entries: Sequence[Summary], total: int) -> Decision:
    """From a leaderboard's entries, best first, and the number of rows that they are ranked on."""
    if not (top := [entry for entry in entries if entry["rank"] == 1]):
        return Decision(
            sentence="No model has enough scored rows to be ranked.", best=None, not_worse=[], cheapest=None
        )
    sentence = _about_scores(top, sum(entry["rank"] is not None for entry in entries), total)
    unpriced = [entry["model"] for entry in top if entry["cost"] is None]
    cheapest = min((entry for entry in top if entry["cost"] is not None), key=lambda entry: entry["cost"], default=None)
    if cheapest:
        cost = f"{dollars(cheapest['cost'])} {COST_UNIT}"
        if len(top) == 1:
            sentence += f"; it costs {cost}"
        elif unpriced:
            sentence += f"; {cheapest['model']} is the cheapest with a known cost, at {cost}, but none is known for {listed(unpriced)}"
        else:
            sentence += f"; the cheapest of these is {cheapest['model']}, at {cost}"
    elif len(top) > 1:
        sentence += "; their costs are not known"
    best, *others = (entry["model"] for entry in top)
    return Decision(
        sentence=f"{sentence}.", best=best, not_worse=others, cheapest=cheapest["model"] if cheapest else None
    )
