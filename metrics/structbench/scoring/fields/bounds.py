"""For two long lists, how much each pair of records could have in common, all at once."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy

from .comparators import RELATIVE, Match
from .guide import Guide
from .nodes import Node

_ROWS_AT_ONCE = 200
# The records that have a field, and its normal value in each. A record with an inner list may be there many times.
_Column = tuple[list[int], list[Any]]


def _columns(records: Sequence[Node], guides: dict[Any, Guide]) -> dict[Any, _Column]:
    columns: dict[Any, _Column] = defaultdict(lambda: ([], []))
    for number, record in enumerate(records):
        for path, field in record.fields():
            kind = bool if isinstance(field.normal, bool) else str if isinstance(field.normal, str) else float
            key = (
                tuple([None if isinstance(step, int) else step for step in path]),
                kind,
                field.guide.match,
                field.weight,
            )
            guides[key] = field.guide
            columns[key][0].append(number)
            columns[key][1].append(field.normal)
    return columns


def _near(ours: list[Any], theirs: list[Any], match: Match) -> Any:
    """Which values of one column may equal which of the other."""
    if match.name == "similarity":
        from rapidfuzz.distance import Levenshtein
        from rapidfuzz.process import cdist

        least = max(match.limit - 1e-6, 0)
        return cdist(ours, theirs, scorer=Levenshtein.normalized_similarity, score_cutoff=least) >= least
    left, right = (numpy.array([max(min(value, 1e300), -1e300) for value in side], float) for side in (ours, theirs))
    slack = (match.limit * (1 + 1e-6) + 2 * RELATIVE * numpy.abs(left))[:, None]
    return (right >= left[:, None] - slack) & (right <= left[:, None] + slack)


def _classes(values: list[Any], kind: type, match: Match) -> dict[Any, Any]:
    """For each value, a name that it shares with all that it may equal."""
    if kind is str and match.name == "similarity":
        return dict.fromkeys(values)
    if kind is not float or (match.name != "tolerance" and set(map(type, values)) == {int}):
        return {value: value for value in values}
    classes: dict[Any, Any] = {}
    slack, last = match.limit * (1 + 1e-6) if match.name == "tolerance" else 0, None
    for value in sorted(set(values)):
        apart = last is None or max(abs(value), abs(last)) > 1e300 or value - last > slack + 2 * RELATIVE * abs(value)
        classes[value], last = value if apart else classes[last], value
    return classes


def upper_bounds(ours: Sequence[Node], theirs: Sequence[Node]) -> Any:
    """A matrix of weights that is exact for records without inner lists, and never too low."""
    guides: dict[Any, Guide] = {}
    left, right = _columns(ours, guides), _columns(theirs, guides)
    bounds = numpy.zeros((len(ours), len(theirs)))
    for key in sorted(left.keys() & right.keys(), key=repr):
        (path, kind, match, weight), (rows, values), (columns, others) = key, left[key], right[key]
        if None not in path and (kind, match.name) in ((str, "similarity"), (float, "tolerance")):
            # A few rows at a time, so that the deadline can step in.
            for start in range(0, len(rows), _ROWS_AT_ONCE):
                part = slice(start, start + _ROWS_AT_ONCE)
                bounds[numpy.ix_(rows[part], columns)] += weight * _near(values[part], others, match)
            continue
        classes = _classes(values + others, kind, match)
        holders: dict[Any, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, (numbers, cells) in enumerate((left[key], right[key])):
            for (number, name), times in Counter(zip(numbers, map(classes.get, cells), strict=True)).items():
                for occurrence in range(times):
                    holders[name, occurrence][side].append(number)
        for some, other in holders.values():
            if len(some) * len(other) == 1:
                bounds[some[0], other[0]] += weight
            elif some and other:
                bounds[numpy.ix_(some, other)] += weight
    return bounds
