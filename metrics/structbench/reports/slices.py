"""Scores by the facts in rows' `meta`."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator

from ..files.display import number, span
from ..results.record import Result
from ..results.results import Results
from ..scoring.core.rows import meta_of
from ..scoring.stats.intervals import Average, weighted_mean

# A key with more values than this names rows rather than grouping them.
_MOST_VALUES = 50


def facts(result: Result) -> Iterator[tuple[str, str]]:
    """The title of each table that the row could count in, and its value there."""
    for key, fact in meta_of(result.row).items():
        if isinstance(fact, str | int | float) and len(str(fact)) <= 60:
            yield f"{result.task_type} by {key}", str(fact)


def slice_name(title: str, value: str) -> str:
    return f"{title}: {value}"


def _averages(results: Results) -> dict[str, dict[str, dict[str, Average]]]:
    """By title, value and rule set."""
    slices: dict[str, dict[str, dict[str, Average]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(Average)))
    for _, of_row in itertools.groupby(results.records(), lambda result: result.id):
        values: dict[str, Counter[float]] = defaultdict(Counter)
        for result in of_row:
            if result.value is not None:
                values[result.rules][result.value] += 1
        for title, fact in facts(result):
            if len(slices[title]) <= _MOST_VALUES:
                averages = slices[title][fact]
                for rules, counts in values.items():
                    averages[rules].add(result.task_type, weighted_mean(counts))
    return slices


def slice_tables(results: Results) -> dict[str, dict[str, list[str]]]:
    """For each task type and key, a line for each value, unscored and then worst first, under the name of its slice."""
    last, tables = results.rules[-1], defaultdict[str, dict[str, list[str]]](dict)
    for title, groups in sorted(_averages(results).items()):
        if 1 < len(groups) <= _MOST_VALUES and any(averages[last].rows > 1 for averages in groups.values()):
            means = {value: averages[last].mean if averages[last].rows else -1 for value, averages in groups.items()}
            for value in sorted(groups, key=lambda value: (means[value], value)):
                averages = groups[value]
                scores = [number(averages[rules].mean if averages[rules].rows else None) for rules in results.rules]
                spread = averages[last].estimate() if averages[last].rows else None
                extent = span(spread.low, spread.high) if spread else "none scored"
                tables[title][slice_name(title, value)] = [
                    value or "(empty)",
                    f"{averages[last].rows:,}",
                    *scores,
                    extent,
                ]
    return tables
