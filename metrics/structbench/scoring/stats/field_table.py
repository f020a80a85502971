"""Count, for each field of gold, how often answers had it right, wrong or not at all."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import TypedDict

from ..core.findings import Kind
from ..core.result import Score
from ..core.values import Path, field_name

_COUNTS = ("right", "wrong", "missing", "unexpected")

# For each field, those four counts.
FieldCounts = Mapping[str, tuple[int, ...]]


class Mismatch(TypedDict):
    expected: object
    actual: object
    count: int


class Suggestion(TypedDict):
    """Under `rule`, so many of the field's wrong values would be right."""

    rule: str
    mends: int
    of: int


class FieldLine(TypedDict):
    """`n` is how often gold has the field. A share of nothing is None."""

    subset: str
    field: str
    n: int
    right: int
    wrong: int
    missing: int
    unexpected: int
    precision: float | None
    recall: float | None
    f1: float
    # The commonest come first.
    mismatches: list[Mismatch]
    suggestion: Suggestion | None


@lru_cache(maxsize=1024)
def _counted(right: tuple[Path, ...], faults: tuple[tuple[Path, Kind], ...]) -> FieldCounts:
    counts: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0, 0])
    for name, times in Counter(map(field_name, right)).items():
        counts[name][0] = times
    for path, kind in faults:
        # An answer such as `{}` is itself a leaf, but no field.
        if kind != "schema" and (path or kind != "unexpected"):
            counts[field_name(path)][_COUNTS.index(kind)] += 1
    return {name: tuple(numbers) for name, numbers in counts.items()}


def field_counts(score: Score) -> FieldCounts | None:
    """None where the answer was not compared field by field."""
    if score.right is None and not score.unread:
        return None
    unread: list[tuple[Path, Kind]] = [(path, "missing") for path in score.unread]
    return _counted(score.right or (), (*unread, *((finding.path, finding.kind) for finding in score.findings)))


def field_lines(seen: Mapping[str, Counter[tuple[str, tuple[int, ...]]]]) -> list[FieldLine]:
    """From how many replies of each subset had these counts for a field. A subset's weakest field comes first."""
    totals: dict[tuple[str, str], list[int]] = defaultdict(lambda: [0, 0, 0, 0])
    for subset, counted in seen.items():
        for (field, numbers), times in counted.items():
            for index, number in enumerate(numbers):
                totals[subset, field][index] += number * times
    lines = []
    for (subset, field), (right, wrong, missing, unexpected) in totals.items():
        in_gold, in_answers = right + wrong + missing, right + wrong + unexpected
        line = FieldLine(
            subset=subset,
            field=field,
            n=in_gold,
            right=right,
            wrong=wrong,
            missing=missing,
            unexpected=unexpected,
            precision=right / in_answers if in_answers else None,
            recall=right / in_gold if in_gold else None,
            f1=2 * right / max(in_gold + in_answers, 1),
            mismatches=[],
            suggestion=None,
        )
        lines.append(line)
    return sorted(lines, key=lambda line: (line["subset"], not line["n"], line["f1"], -line["n"], line["field"]))
