"""Count results as they pass, so that summaries need not go through them again."""

from collections import Counter, defaultdict

from ..scoring.stats.baselines import Baselines
from ..scoring.stats.summary import Group, Outcome, OutcomeTally, Summary
from .record import Result
from .requests_made import RequestFigures

_EXAMPLES = 5


class Totals:
    """Takes results row by row. The totals of a `shard` keep every row open, since other shards may answer it too."""

    def __init__(self, *, shard: bool = False) -> None:
        self.signatures: dict[str, str] = {}
        # Both in the order in which they were met.
        self.metric_names: dict[str, float] = {}
        self.models: dict[str, None] = {}
        self.baselines = Baselines()
        # For each subset, how many replies had these counts for a field, under strict rules.
        self.fields: dict[str, Counter[tuple[str, tuple[int, ...]]]] = defaultdict(Counter)
        # How many ids of replies had no row, and a few of them.
        self.unknown = 0
        self.unknown_ids: list[str] = []
        # For each reason that left a reply unscored, the first one's id and detail.
        self.unscored: dict[str, str] = {}
        self._missing_ids: list[str] = []
        self._tallies: dict[str, OutcomeTally] = defaultdict(OutcomeTally)
        self._requests: dict[str, RequestFigures] = defaultdict(RequestFigures)
        # By rule set, the replies that lost marks and ended at the token limit.
        self.cut_off: Counter[str] = Counter()
        self._is_shard = shard
        self._row_id: str | None = None

    def add(self, result: Result) -> None:
        if result.id != self._row_id and not self._is_shard:
            self._begin_row(result)
        self.signatures[result.rules] = result.signature
        self.metric_names.update(result.metrics)
        if result.value is None and result.reason not in self.unscored:
            self.unscored[result.reason] = f"{result.id}: {result.detail}"
        if result.model:
            self.models[result.model] = None
        self._tallies[result.rules].add(
            result.id,
            Group(result.task_type, result.subset, result.part, result.values_checked, result.gold_faults),
            Outcome(result.value, result.reason, tuple(result.metrics.items()), result.by_turn),
        )
        self._requests[result.rules].add(result)
        if result.finish_reason == "length" and result.value is not None and result.value < 1:
            self.cut_off[result.rules] += 1
        if result.fields and result.rules == "strict":
            self.fields[result.subset].update(result.fields.items())

    def _begin_row(self, first: Result) -> None:
        self._row_id = first.id
        for tally in self._tallies.values():
            tally.close_rows()
        if first.reason == "missing":
            self._missing_ids += [first.id] if len(self._missing_ids) < _EXAMPLES else []
        elif first.has_task:
            self.baselines.add(first.row)

    def update(self, shard: "Totals") -> None:
        self.signatures |= shard.signatures
        self.metric_names |= shard.metric_names
        self.models |= shard.models
        self.unscored |= shard.unscored
        self.cut_off += shard.cut_off
        for subset, counted in shard.fields.items():
            self.fields[subset].update(counted)
        for rules in shard.signatures:
            self._tallies[rules].update(shard._tallies[rules])
            self._requests[rules].update(shard._requests[rules])

    def summary(self, rules: str) -> Summary:
        summary = self._tallies[rules].summary(self.signatures[rules])
        if self.unknown:
            summary |= {"unknown": self.unknown, "unknown_ids": self.unknown_ids[:_EXAMPLES]}
        summary |= self._requests[rules].summary()
        if self._missing_ids:
            summary["missing_ids"] = self._missing_ids
        return summary
