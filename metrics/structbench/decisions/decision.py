"""Say which model to choose, and what that choice rests on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..files.display import number
from ..results.prices import dollars
from ..scoring.stats.signs import SIGNIFICANT, TIE
from ..scoring.stats.summary import Summary
from .runs import COST_UNIT
from .wording import listed, rows

# Of the models that failures hold back, how many the decision names.
_HELD_BACK = 2


@dataclass(frozen=True, kw_only=True)
class Decision:
    sentence: str
    # The model with the highest score, and the others of rank 1.
    best: str | None
    not_worse: list[str]
    # Of all these, among those with a cost.
    cheapest: str | None


@dataclass(frozen=True, kw_only=True)
class Basis:
    # How many rows the models are ranked on, and how many the ranked ones have that could have been scored.
    rows: int
    of_rows: int
    # The highest.
    baseline: float | None


def _about_scores(ranked: Sequence[Summary], basis: Basis, can_tell: bool) -> str:
    best, others = ranked[0], [entry["model"] for entry in ranked[1:] if entry["rank"] == 1]
    extent = f"{basis.rows:,} of {rows(basis.of_rows)}" if basis.of_rows > basis.rows else rows(basis.rows)
    name, score = best["model"], number(best["score"]) + f" on {extent}" * (basis.of_rows > basis.rows)
    if len(ranked) == 1:
        return f"{name} is the only ranked model, at {score}"
    if not can_tell:
        return (
            f"{name} scores {number(best['score'])}, but on {extent} no model could be shown to be better than another"
        )
    if others:
        place = "shares the highest score" if best["score"] - ranked[1]["score"] < TIE else "has the highest score"
        return (
            f"{name} {place}, {score}, and {listed(others)} {'is' if len(others) == 1 else 'are'} not shown to be worse"
        )
    if any(entry["behind_by_failures"] for entry in ranked):
        return f"{name} has the highest score, {score}"
    return f"{name} is best, at {score}, and the next, {ranked[1]['model']}, is shown to be worse"


def _about_costs(top: Sequence[Summary], worthy: Sequence[Summary], cheapest: Summary | None) -> str:
    if cheapest is None:
        return "; their costs are not known" if len(worthy) > 1 else ""
    name, cost = cheapest["model"], f"{dollars(cheapest['cost'])} {COST_UNIT}"
    if len(top) == 1:
        return f"; it costs {cost}"
    among = "of these" if len(worthy) == len(top) else "above the baseline"
    figures = f"{name}, which scores {number(cheapest['score'])} at {cost}"
    if unpriced := [entry["model"] for entry in worthy if entry["cost"] is None]:
        return f"; the cheapest {among} with a known cost is {figures}, but none is known for {listed(unpriced)}"
    return f"; the cheapest {among} is {figures}"


def _held_back(entries: Sequence[Summary], basis: Basis) -> Iterator[str]:
    """The models that might have led, but for the rows that they have no score for."""
    for entry in sorted(entries, key=lambda entry: -entry["score_with_zeros"]):
        name, lacks = entry["model"], rows(basis.rows - entry["rows"])
        if entry["behind_by_failures"]:
            yield f"{name} is behind only because it has no score for {lacks}, which get 0; its answers are not shown to be worse."
        elif entry["unranked"] and entry["score_with_zeros"] > entries[0]["score"] + TIE:
            yield f"But {name}, unranked for lack of {lacks}, would lead at {number(entry['score_with_zeros'])} even with 0 for those."


def decide(entries: Sequence[Summary], basis: Basis) -> Decision:
    """From a leaderboard's entries, best first."""
    if not (ranked := [entry for entry in entries if entry["rank"]]):
        return Decision(
            sentence="No model has enough scored rows to be ranked.", best=None, not_worse=[], cheapest=None
        )
    top = [entry for entry in ranked if entry["rank"] == 1]
    can_tell = len(top) < len(ranked) or 2 * (len(ranked) - 1) * 0.5**basis.rows < SIGNIFICANT
    above = [entry for entry in top if entry["score"] > (basis.baseline or 0) + TIE]
    worthy = (above or top) if can_tell else []
    cheapest = min(
        (entry for entry in worthy if entry["cost"] is not None), key=lambda entry: entry["cost"], default=None
    )
    sentences = [f"{_about_scores(ranked, basis, can_tell)}{_about_costs(top, worthy, cheapest)}."]
    sentences += list(_held_back(entries, basis))[:_HELD_BACK]
    if not above and basis.baseline is not None:
        sentences.append(f"No ranked model scores above the baseline of {number(basis.baseline)}.")
    best, *others = (entry["model"] for entry in top)
    return Decision(
        sentence=" ".join(sentences), best=best, not_worse=others, cheapest=cheapest["model"] if cheapest else None
    )
