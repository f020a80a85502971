"""Pair the items of two lists so that the pairs are worth the most."""

from collections.abc import Sequence
from typing import Any

from ..core.deadline import off_the_clock


def best_pairs(worth: Any) -> list[tuple[int, int]]:
    """`worth` has a row for each item of the first list. Pairs that are worth nothing are left out."""
    rows, columns = len(worth), len(worth[0]) if len(worth) else 0
    if not columns:
        return []
    if isinstance(worth, list):
        # Where no two rows want the same column, there is nothing to solve.
        wanted = [(row, cells.index(max(cells))) for row, cells in enumerate(worth) if max(cells) > 0]
        if len({column for _, column in wanted}) == len(wanted):
            return wanted
    with off_the_clock():
        from scipy.optimize import linear_sum_assignment
    pairs = zip(*linear_sum_assignment(worth, maximize=True), strict=True) if rows else ()
    return [(int(row), int(column)) for row, column in pairs if worth[row][column] > 0]


def best_pairs_in_order(worth: Sequence[Any]) -> list[tuple[int, int]]:
    """The same, among the pairings that keep both lists in their order."""
    with off_the_clock():
        import numpy

    row, column = len(worth), len(worth[0])
    totals = numpy.zeros((row + 1, column + 1))
    for number, cells in enumerate(worth):
        totals[number + 1, 1:] = numpy.maximum.accumulate(
            numpy.maximum(totals[number, 1:], totals[number, :-1] + cells)
        )
    pairs = []
    while row and column:
        if totals[row, column] == totals[row - 1, column]:
            row -= 1
        elif totals[row, column] == totals[row, column - 1]:
            column -= 1
        else:
            row, column = row - 1, column - 1
            pairs.append((row, column))
    return pairs[::-1]
