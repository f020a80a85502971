"""Pair two long lists without comparing every two items: by how much each two could have in common at most."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Literal

import numpy
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from ..core.deadline import off_the_clock
from ..core.values import Path
from .assignment import best_pairs_in_order
from .comparators import Match
from .nodes import Node, name_of
from .numbers import core_of, is_number

# Work goes in steps of this many cells, so that the deadline can step in.
_CELLS_AT_ONCE = 1_000_000
# After this many cells, the best pairing so far is taken.
_MOST_CELLS = 20_000_000
# The items that have a field, with its normal value and its node. An item with an inner list may be there many times.
_Column = list[tuple[int, Hashable, Node]]
# Whether two `opaque` fields are equal shows only when they are compared.
_Kind = Literal["number", "text", "other", "opaque"]
_LOOSENED_BY = {"number": "tolerance", "text": "similarity"}
Credit = Callable[[Node, Node], float]


def _columns(items: Sequence[Node]) -> dict[tuple[Path, Match, float, _Kind], _Column]:
    columns = defaultdict(list)
    for n, item in enumerate(items):
        for path, field in item.fields(of_every_option=True):
            normal = core_of(field.signature)
            kind: _Kind = "number" if is_number(normal) else "text" if isinstance(normal, str) else "other"
            if field.has_two_readings or field.match.is_slow:
                kind = "opaque"
            columns[name_of(path), field.match, field.weight, kind].append((n, normal, field))
    return columns


def _near(ours: _Column, theirs: _Column, match: Match, kind: _Kind, credit: Credit) -> NDArray[Any]:
    """For the values of two columns, the most of their weight that each pair may earn."""
    if kind == "opaque":
        with off_the_clock():
            return numpy.array([[credit(one, other) for _, _, other in theirs] for _, _, one in ours])
    if kind == "text":
        least = max(match.rules["similarity"] - 1e-6, 0)
        texts = ([str(text) for _, text, _ in side] for side in (ours, theirs))
        return numpy.asarray(cdist(*texts, scorer=Levenshtein.normalized_similarity, score_cutoff=least) >= least)
    left, right = (
        numpy.array([max(min(value, 1e300), -1e300) for _, value, _ in side if is_number(value)], float)
        for side in (ours, theirs)
    )
    slack = (match.tolerance + 2e-15 * (numpy.abs(left) + match.tolerance))[:, None]
    return numpy.asarray((right >= left[:, None] - slack) & (right <= left[:, None] + slack))


def _upper_bounds(ours: Sequence[Node], theirs: Sequence[Node], credit: Credit) -> NDArray[numpy.float64]:
    """Weights that are never too low, and mostly exact for records without inner lists."""
    bounds, others = numpy.zeros((len(ours), len(theirs))), _columns(theirs)
    for key, left in _columns(ours).items():
        (_, match, weight, kind), right = key, others.get(key, [])
        has_floats = any(type(value) is float for _, value, _ in left + right)
        if right and (has_floats or kind == "opaque" or _LOOSENED_BY.get(kind) in match.rules):
            columns, starts = numpy.unique([n for n, _, _ in right], return_index=True)
            for start in range(0, len(left), step := _CELLS_AT_ONCE // len(right) + 1):
                part = left[start : start + step]
                near = _near(part, right, match, kind, credit)
                near = numpy.maximum.reduceat(near, starts, axis=1) if len(columns) < len(right) else near
                for (row, _, _), cells in zip(part, near, strict=True):
                    bounds[row, columns] += weight * cells
            continue
        holders: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, column in enumerate((left, right)):
            for (n, value), times in Counter(cell[:2] for cell in column).items():
                for occurrence in range(times):
                    holders[value, occurrence][side].append(n)
        for some, other in holders.values():
            if some and other:
                bounds[numpy.ix_(some, other)] += weight
    return bounds


def _best_pairs(worth: NDArray[numpy.float64]) -> list[tuple[int, int]]:
    with off_the_clock():
        from scipy.optimize import linear_sum_assignment
    return list(zip(*(side.tolist() for side in linear_sum_assignment(worth, maximize=True)), strict=True))


def _total(pairs: list[tuple[int, int, float]]) -> float:
    return sum(weight for _, _, weight in pairs)


def best_by_bounds(
    ours: Sequence[Node], theirs: Sequence[Node], shared: Credit, credit: Credit, in_order: bool
) -> list[tuple[int, int, float]]:
    """The best pairing by upper bounds is the best of all, once each of its pairs has been shown to reach its bound."""
    worth = _upper_bounds(ours, theirs, credit)
    # What a round costs, in cells: solving, and then comparing the pairs field by field.
    cost = worth.size * (20 if in_order else 1) + 1000 * sum(len(item.paths()) for item in ours)
    best: list[tuple[int, int, float]] = []
    for _ in range(2 + _MOST_CELLS // cost):
        pairs = best_pairs_in_order(worth.tolist()) if in_order else _best_pairs(worth)
        hoped = sum(worth[pair] for pair in pairs)
        for row, column in pairs:
            worth[row, column] = worth[row, column] and shared(ours[row], theirs[column])
        best = max(best, [(*pair, float(worth[pair])) for pair in pairs if worth[pair]], key=_total)
        if _total(best) > hoped * (1 - 1e-12) - 1e-12:
            break
    return best
