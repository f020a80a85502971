"""The one summary of scores, which `compute`, `summarize` and every command give.

A tally counts distinct outcomes instead of adding up floats. It stays small however many rows there are, and its
summary does not depend on the order of the rows.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..core.reasons import REASONS
from ..core.result import Score
from ..core.rows import Row, column_text, default_rules
from ..core.values import is_null
from ..core.version import check_rules, signature
from ..core.vision import JUDGED_REASONS
from ..inputs import as_rows
from ..tasks.table import TASK_TYPES, checks_values
from .intervals import Average, weighted_mean

# Its keys depend on the rows, since each named metric has one.
Summary = dict[str, Any]

_OF_THE_JUDGE = ("VQA_score", "final_eval_score")
_RANKS: dict[str, int] = {reason: rank for rank, reason in enumerate(REASONS)}


class Outcome(NamedTuple):
    """What a summary needs of one reply's score."""

    value: float | None
    reason: str
    metrics: tuple[tuple[str, float], ...]
    # Where a run had repair turns, the value if it had been stopped after each.
    by_turn: tuple[float | None, ...] = ()


class Group(NamedTuple):
    """What a summary needs of a row."""

    task_type: str
    subset: str
    # The part of the benchmark, if it has parts.
    part: str | None
    # None where results of format 1 do not say.
    values_checked: bool | None
    # The ways in which its gold breaks its schema.
    gold_faults: tuple[str, ...] = ()


def group_of(row: Row, rules: str) -> Group:
    task_type, subset = row["task_type"], row.get("subset")
    part_of = TASK_TYPES[task_type].gold.part
    part = part_of(column_text(row, "gold") or "") if part_of else None
    return Group(
        task_type, subset if subset and isinstance(subset, str) else task_type, part, checks_values(row, rules)
    )


# For each subset and task type, the benchmark that its rows are averaged in.
Benchmarks = dict[tuple[str, str], str]


def benchmarks_of(parts: Iterable[tuple[str, str]]) -> Benchmarks:
    """A subset that mixes task types, as a user's file may, is one benchmark, so that all its rows weigh the same."""
    usual = {(subset, task_type): TASK_TYPES[task_type].benchmark for subset, task_type in parts}
    kinds = Counter(subset for subset, _ in {(subset, benchmark) for (subset, _), benchmark in usual.items()})
    return {part: benchmark if kinds[part[0]] == 1 else part[0] for part, benchmark in usual.items()}


# How often each outcome occurred among the samples of one row.
_Samples = Collection[tuple[Outcome, int]]


def unscored_reason(lost: Counter[str], samples: int) -> str | None:
    """Why a row counts as unscored, which it does if most of its samples are. `lost` has the reasons of those."""
    return max(sorted(lost), key=lost.__getitem__) if 2 * lost.total() > samples else None


class _Totals:
    """The figures of one subset, or of all."""

    def __init__(self, turns: int, benchmarks: Benchmarks) -> None:
        self._benchmarks = benchmarks
        self._reasons: Counter[str] = Counter()
        self._unscored = self._rows = self._invalid_gold = 0
        self._gold_faults: Counter[str] = Counter()
        self._unscored_rows: Counter[str] = Counter()
        # How many of the other rows had each share of their samples unscored.
        self._partly: Counter[float] = Counter()
        self._task_types: set[str] = set()
        self._score, self._checked, self._rendered = Average(), Average(), Average()
        self._metrics: dict[str, Average] = defaultdict(Average)
        self._by_turn = [Average() for _ in range(turns)]
        # For each benchmark that has parts: all its rows, and those of each part.
        self._whole: dict[str, Average] = defaultdict(Average)
        self._parts: dict[str, dict[str, Average]] = defaultdict(lambda: defaultdict(Average))
        # How many rows of each benchmark had so many scored samples and so many passes.
        self._passes: Counter[tuple[str, int, int]] = Counter()

    def add(self, group: Group, samples: _Samples, rows: int, unjudged: bool) -> None:
        """A row counts once, at the mean of its samples. That is what clusters the errors by row."""
        self._task_types.add(group.task_type)
        self._rows += rows
        self._invalid_gold += rows * bool(group.gold_faults)
        self._gold_faults.update(dict.fromkeys(group.gold_faults, rows))
        metrics: dict[str, dict[float, int]] = defaultdict(dict)
        lost = Counter[str]()
        for outcome, count in samples:
            self._reasons[outcome.reason] += count * rows
            lost[outcome.reason] += count * (outcome.value is None)
            for name, number in outcome.metrics:
                metrics[name][number] = metrics[name].get(number, 0) + count
        self._unscored += lost.total() * rows
        if reason := unscored_reason(lost, sum(count for _, count in samples)) or (unjudged and "no_judge"):
            self._unscored_rows[reason] += rows
        elif lost.total():
            self._partly[lost.total() / sum(count for _, count in samples)] += rows
        of_the_judge = _OF_THE_JUDGE if TASK_TYPES[group.task_type].visual else metrics
        for name in metrics.keys() - (of_the_judge if unjudged else ()):
            self._metrics[name].add("", weighted_mean(metrics[name]), rows)
        if "render_score" in metrics and TASK_TYPES[group.task_type].visual:
            self._rendered.add("", weighted_mean(metrics["render_score"]), rows)
        if not unjudged and (scored := [sample for sample in samples if sample[0].value is not None]):
            self._add_values(group, scored, rows)

    def _add_values(self, group: Group, samples: _Samples, rows: int) -> None:
        benchmark, values = self._benchmarks[group.subset, group.task_type], Counter[float]()
        for outcome, count in samples:
            values[outcome.value or 0.0] += count
        mean = weighted_mean(values)
        self._score.add(benchmark, mean, rows)
        self._passes[benchmark, values.total(), values[1]] += rows
        if group.values_checked is not None:
            self._checked.add("", float(group.values_checked), rows)
        if group.part:
            self._whole[benchmark].add(benchmark, mean, rows)
            self._parts[benchmark][group.part].add(benchmark, mean, rows)
        for turn, average in enumerate(self._by_turn):
            values = Counter()
            for outcome, count in samples:
                values[(outcome.by_turn[turn] if turn < len(outcome.by_turn) else outcome.value) or 0.0] += count
            average.add(benchmark, weighted_mean(values), rows)

    def summary(self, signature: str) -> Summary:
        overall = self._score.estimate() if self._score.rows else None
        # Results that a later release stored may hold reasons that this one does not know. They come last.
        reasons = sorted(self._reasons, key=lambda reason: (_RANKS.get(reason, len(_RANKS)), reason))
        summary: Summary = {
            "score": overall.mean if overall else None,
            "stderr": overall.stderr if overall else None,
            "ci95": [overall.low, overall.high] if overall else None,
            "n": self._reasons.total(),
            "unscored": self._unscored,
            "rows": self._rows,
            "unscored_rows": dict(sorted(self._unscored_rows.items())),
            "wholly_right": self._pass_rates(1)[0] if overall else None,
            "reasons": {name: self._reasons[name] for name in reasons},
            "signature": signature,
            "values_checked": self._checked.mean if self._checked.rows else None,
        }
        if self._partly:
            summary["partly_unscored"] = {"rows": self._partly.total(), "share": weighted_mean(self._partly)}
        if self._invalid_gold:
            causes = sorted(self._gold_faults.items(), key=lambda cause: (-cause[1], cause[0]))
            summary["invalid_gold"] = {"rows": self._invalid_gold, "causes": dict(causes)}
        if self._rendered.rows:
            summary["render_rate"] = self._rendered.mean
        if len(self._task_types) == 1:
            summary |= {name: self._metrics[name].mean for name in sorted(self._metrics)}
        for benchmark, parts in sorted(self._parts.items()):
            means = {name: parts[name].mean for name in sorted(parts)}
            summary[benchmark] = means | {
                "mean_of_subsets": math.fsum(means.values()) / len(means),
                "mean_of_rows": self._whole[benchmark].mean,
            }
        if any(samples > 1 for _, samples, _ in self._passes):
            summary["samples"] = self._samples()
        if overall and self._by_turn:
            summary["by_turn"] = [average.mean for average in self._by_turn]
        return summary

    def _pass_rates(self, k: int) -> tuple[float, float]:
        """Unbiased estimates of the chances that one of k samples scores 1, and that all do."""
        any_pass, all_pass = Average(), Average()
        for (benchmark, samples, passes), rows in self._passes.items():
            draws = math.comb(samples, k)
            any_pass.add(benchmark, (draws - math.comb(samples - passes, k)) / draws, rows)
            all_pass.add(benchmark, math.comb(passes, k) / draws, rows)
        return any_pass.mean, all_pass.mean

    def _samples(self) -> dict[str, float]:
        """Rates only for the numbers of samples that every row has, so that all are of the same rows."""
        counts = [samples for _, samples, _ in self._passes]
        least = min(counts)
        rates: dict[str, float] = {"rows": self._passes.total(), "least_per_row": least, "most_per_row": max(counts)}
        for k in sorted({k for k in (1, 2, 3, 4, 5, 8, 10, 16, 32, 64, 100, least) if k <= min(least, 1024)}):
            rates[f"pass@{k}"], rates[f"pass^{k}"] = self._pass_rates(k)
        return rates


class OutcomeTally:
    """Counts the outcomes of replies under one rule set."""

    def __init__(self) -> None:
        # Rows that may get further samples, and how many of the others had the same outcomes.
        self._open: dict[tuple[Hashable, Group], Counter[Outcome]] = defaultdict(Counter)
        self._closed: Counter[tuple[Group, _Samples]] = Counter()

    def add(self, row: Hashable | None, group: Group, outcome: Outcome) -> None:
        """Replies with the same `row` are its samples. None stands for a row that has no other reply."""
        if row is None:
            self._closed[group, ((outcome, 1),)] += 1
        else:
            self._open[row, group][outcome] += 1

    def update(self, other: "OutcomeTally") -> None:
        """Take in the tally of another shard, which may hold further samples of open rows."""
        self._closed.update(other._closed)
        for key, samples in other._open.items():
            self._open[key].update(samples)

    def close_rows(self) -> None:
        """Say that the rows so far get no further samples, so that their names need not be kept."""
        self._closed.update((group, frozenset(samples.items())) for (_, group), samples in self._open.items())
        self._open.clear()

    def _unjudged(self, has_judge: bool) -> set[tuple[str, str]]:
        """The task types and subsets that got no verdict. Only failed pictures, or right fields, have values there."""
        reasons: dict[tuple[str, str], set[str]] = defaultdict(set)
        for group, samples in self._closed:
            if TASK_TYPES[group.task_type].visual or not has_judge:
                reasons[group.task_type, group.subset].update(outcome.reason for outcome, _ in samples)
        return {
            name
            for name, found in reasons.items()
            if "no_judge" in found and (not TASK_TYPES[name[0]].visual or found.isdisjoint(JUDGED_REASONS))
        }

    def summary(self, signature: str) -> Summary:
        self.close_rows()
        unjudged = self._unjudged(has_judge="|judge:" in signature)
        turns = max((len(outcome.by_turn) for _, samples in self._closed for outcome, _ in samples), default=0)
        benchmarks = benchmarks_of((group.subset, group.task_type) for group, _ in self._closed)
        names, whole = sorted({subset for subset, _ in benchmarks}), _Totals(turns, benchmarks)
        subsets = {name: _Totals(turns, benchmarks) if len(names) > 1 else whole for name in names}
        for (group, samples), rows in self._closed.items():
            for totals in {whole, subsets[group.subset]}:
                totals.add(group, samples, rows, (group.task_type, group.subset) in unjudged)
        return whole.summary(signature) | {"subsets": {name: subsets[name].summary(signature) for name in names}}


def scored_rows(scores: Sequence[Score], rows: object) -> list[Row]:
    listed = as_rows(rows)
    if len(scores) != len(listed):
        raise ValueError(f"got {len(scores)} scores for {len(listed)} rows; pass the rows that were scored")
    return listed


def _shared_tasks(rows: list[Row]) -> Iterator[Hashable | None]:
    """For each row whose id occurs again, that id with its task. None for the other rows."""
    ids = ["" if is_null(name := row.get("id")) else str(name) for row in rows]
    times = Counter(ids)
    for name, row in zip(ids, rows, strict=True):
        yield (name, column_text(row, "schema"), column_text(row, "gold")) if name and times[name] > 1 else None


def summarize(scores: Sequence[Score], rows: object, rules: str | None = None, *, judge: str | None = None) -> Summary:
    """What the metric's `compute` returns, for scores that you already have.

    Rows with the same id and the same task are samples of one row, and so are the choices of one response. The scores
    must all be of one rule set. `judge` names any judge that gave them.
    """
    listed, tally = scored_rows(scores, rows), OutcomeTally()
    named = {name for name in (rules, *(score.rules for score in scores)) if name is not None}
    for given in named:
        check_rules(given)
    if len(named) > 1:
        raise ValueError("both published and strict rules are among these scores and `rules`; score all under one")
    if len(matchings := {(score.samples or (score,))[0].matching for score in scores}) > 1:
        raise ValueError("these scores were matched in different ways; score all with the same `match` and `weight`")
    rules = named.pop() if named else default_rules(listed)
    for number, (score, row, shared) in enumerate(zip(scores, listed, _shared_tasks(listed), strict=True)):
        name, group = shared or (number if score.samples else None), group_of(row, rules)
        if faults := (score.samples or (score,))[0].gold_faults:
            group = group._replace(gold_faults=faults)
        for sample in score.samples or (score,):
            tally.add(name, group, Outcome(sample.value, sample.reason, tuple(sample.metrics.items())))
    return tally.summary(signature(rules, judge, min(matchings, default="")))
