"""Count, for each field of gold, how often answers had it right, wrong or not at all."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from ..core.result import Score
from ..core.values import field_name

COUNTS = ("right", "wrong", "missing", "unexpected")
COLUMNS = ("subset", "field", "n", *COUNTS, "precision", "recall", "f1")

# For each field, its four counts.
FieldCounts = Mapping[str, Sequence[int]]


def field_counts(score: Score) -> FieldCounts:
    counts: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0, 0])
    for path in score.right or ():
        counts[field_name(path)][0] += 1
    for path in score.unread:
        counts[field_name(path)][2] += 1
    for finding in score.findings:
        # An answer such as `{}` is itself a leaf, but no field.
        if finding.kind != "schema" and (finding.path or finding.kind != "unexpected"):
            counts[field_name(finding.path)][COUNTS.index(finding.kind)] += 1
    return counts


class FieldTable:
    def __init__(self) -> None:
        self._totals: dict[tuple[str, str], list[int]] = defaultdict(lambda: [0, 0, 0, 0])

    def add(self, subset: str, counts: FieldCounts, times: int = 1) -> None:
        for field, numbers in counts.items():
            total = self._totals[subset, field]
            for index, number in enumerate(numbers):
                total[index] += number * times

    def lines(self) -> list[dict[str, Any]]:
        """Each subset's weakest field first. `n` is how often gold has the field. A share of nothing is None."""
        lines: list[dict[str, Any]] = []
        for key, (right, wrong, missing, unexpected) in self._totals.items():
            in_gold, in_answers = right + wrong + missing, right + wrong + unexpected
            shares = (
                right / in_answers if in_answers else None,
                right / in_gold if in_gold else None,
                2 * right / (in_gold + in_answers),
            )
            lines.append(dict(zip(COLUMNS, (*key, in_gold, right, wrong, missing, unexpected, *shares), strict=True)))
        return sorted(lines, key=lambda line: (line["subset"], not line["n"], line["f1"], -line["n"], line["field"]))
