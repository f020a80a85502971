"""What a run's requests took and how they went, as opposed to how the replies scored."""

import math
from array import array
from collections import Counter
from dataclasses import dataclass, field

from .record import Result

Figures = dict[str, float | None]


@dataclass
class RequestFigures:
    """Of the results of one rule set."""

    constraints: Counter[str] = field(default_factory=Counter)
    tokens: Counter[str] = field(default_factory=Counter)
    latencies: "array[float]" = field(default_factory=lambda: array("d"))
    costs: "array[float]" = field(default_factory=lambda: array("d"))
    right_of_priced: int = 0

    def add(self, result: Result) -> None:
        if result.constraint:
            self.constraints[result.constraint] += 1
        if result.prompt_tokens is not None or result.completion_tokens is not None:
            asked, written = result.prompt_tokens or 0, result.completion_tokens or 0
            self.tokens.update(replies=1, prompt_tokens=asked, completion_tokens=written)
        if result.latency is not None:
            self.latencies.append(result.latency)
        if result.cost is not None:
            self.costs.append(result.cost)
            self.right_of_priced += result.value == 1

    def update(self, other: "RequestFigures") -> None:
        self.constraints.update(other.constraints)
        self.tokens.update(other.tokens)
        self.latencies += other.latencies
        self.costs += other.costs
        self.right_of_priced += other.right_of_priced

    def _coverage(self) -> Figures:
        """JSONSchemaBench's three figures for constrained decoding. A schema that went only as a hint was not accepted."""
        asked, followed = self.constraints.total(), self.constraints["followed"]
        accepted = asked - self.constraints["refused"] - self.constraints["hint"]
        return {
            "requests": asked,
            "declared_coverage": accepted / asked,
            "empirical_coverage": followed / asked,
            "compliance_rate": followed / accepted if accepted else None,
        }

    def _usage(self) -> Figures:
        usage: Figures = dict(self.tokens)
        if self.latencies:
            import numpy

            usage["latency_median"], usage["latency_p95"] = numpy.percentile(self.latencies, [50, 95]).tolist()
        if self.costs:
            usage["cost"] = cost = math.fsum(self.costs)
            usage["cost_per_reply"] = cost / len(self.costs)
            usage["cost_per_right_answer"] = cost / self.right_of_priced if self.right_of_priced else None
        return usage

    def summary(self) -> dict[str, Figures]:
        figures = {"constrained": self._coverage() if self.constraints else {}, "usage": self._usage()}
        return {name: figure for name, figure in figures.items() if figure}
