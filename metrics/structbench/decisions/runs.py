"""What comparisons and leaderboards need of each run: its rows, its name, its prices and a signature like the others'."""

import itertools
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from ..replies.models import file_model
from ..results.prices import Price, priced_twice, read_prices
from ..results.record import Result
from ..results.repricing import repriced
from ..results.results import Results
from ..scoring.stats.paired import RowScore, spread
from ..scoring.stats.summary import unscored_reason
from ..scoring.tasks.table import is_visual

COST_UNIT = "per 1,000 rows"

# For each part of a signature, what it stands for and the flags that set it.
_SIGNED = {
    "scorer": ("the scorer's version", "this release"),
    "rules": ("the rule set", "the same --rules"),
    "judge": ("the judge", "the same --judge"),
    "match": ("how fields are matched", "the same --match"),
    "weight": ("the fields' weights", "the same --weight"),
}


@dataclass(kw_only=True)
class RunRows:
    """One run's rows by their ids, under one rule set."""

    # Of the schema and gold of every row, scored or not.
    hashes: dict[str, str | None] = field(default_factory=dict)
    scores: dict[str, RowScore] = field(default_factory=dict)
    # Why most of a row's samples have no score. The others still stand in `scores`.
    unscored: dict[str, str] = field(default_factory=dict)
    # For the other rows with unscored samples, the share of these.
    partly: dict[str, float] = field(default_factory=dict)
    # The cost of a row's scored replies, how many of them have one, and how many there are.
    costs: dict[str, tuple[float, int, int]] = field(default_factory=dict)
    # Otherwise a row's samples are the choices of one response, whose whole cost stands with the first.
    charges_each: bool = False

    def add(self, samples: Sequence[Result], is_judged: bool, with_fields: bool) -> None:
        row, scored = samples[0], [one for one in samples if one.value is not None and is_judged]
        self.hashes[row.id] = row.row_hash
        if len(scored) < len(samples):
            lost = Counter(
                one.reason if one.value is None else "no_judge" for one in samples if one.value is None or not is_judged
            )
            if reason := unscored_reason(lost, len(samples)):
                self.unscored[row.id] = reason
            else:
                self.partly[row.id] = lost.total() / len(samples)
        if scored:
            values = [one.value or 0.0 for one in scored]
            _, worst = min(zip(values, (one.reason for one in scored), strict=True))
            fields = [one.fields for one in scored if one.fields is not None] if with_fields else ()
            self.scores[row.id] = RowScore(spread(values), worst, row.subset, row.task_type, row.row_hash, fields)
        if costs := [one.cost for one in scored if one.cost is not None]:
            self.costs[row.id] = sum(costs), len(costs), len(scored)
            self.charges_each |= len(scored) > 1 and scored[-1].cost is not None

    @property
    def judged(self) -> set[str]:
        """The rows on which a reply can be judged."""
        return {row for row in self.hashes if self.unscored.get(row) != "bad_task"}

    def cost(self, rows: Iterable[str]) -> float | None:
        """Dollars for one reply to each of 1,000 such rows. None unless at least half of the scored ones have a cost."""
        scored = [name for name in rows if name in self.scores]
        found = (self.costs[name] for name in scored if name in self.costs)
        known = [cost / (charged if self.charges_each else replies) for cost, charged, replies in found]
        return 1000 * statistics.fmean(known) if known and 2 * len(known) >= len(scored) else None


def _needs_a_judge(result: Result) -> bool:
    """Without a judge, visual rows are left out for all models alike. A judged field holds back only some of them."""
    return result.reason == "no_judge" and not is_visual(result.row)


def read_rows(results: Results, rules: str | None, *, with_fields: bool = False) -> RunRows:
    rows, subsets = RunRows(), results.summary(rules)["subsets"]
    for _, group in itertools.groupby(results.records(results.under(rules)[1]), lambda result: result.id):
        samples = list(group)
        if subsets[samples[0].subset]["score"] is None and any(map(_needs_a_judge, samples)):
            raise InputError(
                f"{results.files[0]} has no score, since the row {samples[0].id} has a field that needs a judge's "
                "verdict; score its replies with --judge"
            )
        rows.add(samples, subsets[samples[0].subset]["score"] is not None, with_fields)
    return rows


def shared_signature(runs: Sequence[Results], rules: str | None) -> str:
    files: dict[str, Path] = {}
    for run in runs:
        files.setdefault(run.summary(rules)["signature"], run.files[0])
    if len(files) > 1:
        parts = [set(signature.split("|")) for signature in files]
        keys = sorted({part.partition(":")[0] for part in set.union(*parts) - set.intersection(*parts)})
        whats, remedies = zip(*(_SIGNED.get(key, (key, "the same options")) for key in keys), strict=True)
        raise InputError(
            f"the runs' signatures differ in {' and '.join(whats)}, so their scores do not compare",
            *(f"  {file}: {signature}" for signature, file in files.items()),
            f"Score both with {' and '.join(remedies)}. For stored results: structbench score FILE --dataset TASKS --out NEW",
        )
    return next(iter(files))


def names_of(runs: Sequence[Results], alike: str) -> list[str]:
    """Each run's model. Runs of one model take the form `alike`, with as much of the file's path as tells them apart."""

    def name(run: Results) -> str:
        path = run.files[0].parts
        if not (others := {other.files[0].parts for other in runs if other.model == run.model} - {path}):
            return run.model
        ends = (path[-length:] for length in range(1, len(path) + 1))
        end = next((end for end in ends if all(other[-len(end) :] != end for other in others)), path)
        return alike.format(model=run.model, file=Path(*end))

    names = list(map(name, runs))
    return [f"{one} ({at + 1})" if names.count(one) > 1 else one for at, one in enumerate(names)]


def priced(runs: Sequence[Results], names: Sequence[str], price: Price | None) -> list[Results]:
    """A price may name a run as it is shown, by its file, or by its model."""
    prices = read_prices(price)
    aliases = [
        (name, str(run.files[0]), run.files[0].name, run.model, file_model(run.files[0]))
        for name, run in zip(names, runs, strict=True)
    ]
    prices.check(names, [alias for known in aliases for alias in known])
    each = list(map(prices.of, aliases))
    if unused := prices.named.keys() - {name for found in each for name in found.named}:
        known = next(known for known in aliases if min(unused) in known)
        raise priced_twice(name for name in prices.named if name in known)
    return [repriced(run, found) for run, found in zip(runs, each, strict=True)]
