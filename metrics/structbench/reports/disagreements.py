"""The answers that a leaderboard's page shows side by side, chosen so that every pair of models that differs has some."""

import itertools
from collections.abc import Iterator

import numpy
from numpy.typing import NDArray

from ..decisions.leaderboard import Leaderboard
from ..results.record import Result
from ..scoring.stats.paired import RowScore
from .differences import differences
from .html import MAX_TEXT, reply_text, shortened
from .prompts import Numbered, Prompts
from .sampling import BUDGET, PAGE_SIZE

_MOST_ANSWERS, _MOST_DIFFERENCES = 6_000, 50
# The leading two, and then the leading few, get this many rows before the other models get more.
_LEADERS, _ROWS_OF_LEADERS = (2, 6), 400
# However full the page is, an answer keeps this many characters.
_LEAST_TEXT = 100


class _Grid:
    """The models' scores by row. A row that a model did not score is NaN."""

    def __init__(self, scores: list[dict[str, RowScore]]) -> None:
        self.ids = list(dict.fromkeys(name for rows in scores for name in rows))
        values = [[rows[name].value if name in rows else numpy.nan for name in self.ids] for rows in scores]
        # Scores that differ only by how floats were added are equal.
        self.values = numpy.array(values).round(9)

    def leads(self, model: int) -> NDArray[numpy.float64]:
        """For each model and row, how far `model` is ahead of it. It is 0 where either has no score."""
        leads: NDArray[numpy.float64] = numpy.nan_to_num(self.values[model] - self.values)
        return leads

    def telling(self) -> list[int]:
        """A few rows, among which each pair that differs at all has a disagreement."""
        chosen: list[int] = []
        for model in range(len(self.values)):
            differs = self.leads(model) != 0
            while (waiting := differs[differs.any(axis=1) & ~differs[:, chosen].any(axis=1)]).size:
                chosen.append(int(waiting.sum(axis=0).argmax()))
        return chosen

    def contested(self, models: int) -> list[int]:
        """The rows on which the first few models differ, with the widest differences first."""
        spread = numpy.ma.masked_invalid(self.values[:models]).std(axis=0).filled(0).round(9)
        return [int(row) for row in numpy.argsort(-spread, kind="stable") if spread[row]]


def _depths(grid: _Grid) -> dict[int, int]:
    """The rows that the page holds, and for each, how many of the leading models' answers."""
    everyone = len(grid.values)
    depths = dict.fromkeys(grid.telling(), everyone)
    wanted = [
        (row, count) for count in _LEADERS if count < everyone for row in grid.contested(count)[:_ROWS_OF_LEADERS]
    ]
    answers = 0
    for row, count in [*wanted, *((row, everyone) for row in grid.contested(everyone))]:
        if (more := count - depths.get(row, 0)) > 0 and (answers := answers + more) <= _MOST_ANSWERS:
            depths[row] = count
    return depths


def _worst_replies(results: Iterator[Result]) -> Iterator[tuple[Result, int]]:
    """For each row, its worst scored reply and the number of those."""
    for _, of_row in itertools.groupby(results, lambda result: result.id):
        if scored := [result for result in of_row if result.value is not None]:
            yield min(scored, key=lambda result: result.value or 0), len(scored)


def side_by_side(board: Leaderboard) -> dict[str, object]:
    grid = _Grid(board.row_scores)
    depths = _depths(grid)
    columns = {grid.ids[column]: column for column in depths}
    turns = {name: turn for turn, name in enumerate(columns)}
    cells: dict[str, dict[int, object]] = {name: {} for name in columns}
    prompts, answers, prompt_of = Prompts(), Numbered[object](), dict[str, int]()
    # Each answer adds its share to the room, so long answers can use what short ones leave.
    room, share = BUDGET / 4, BUDGET / 2 / max(sum(depths.values()), 1)
    for model, run in enumerate(board.runs):
        for result, samples in _worst_replies(one for one in run.records(board.rules) if one.id in columns):
            column = columns[result.id]
            if model >= depths[column] or numpy.isnan(grid.values[model, column]):
                continue
            room += share
            left = max(int(room) - prompts.size - answers.size, 0)
            most = min(MAX_TEXT, _LEAST_TEXT + left // 10)
            if result.id not in prompt_of and result.prompt:
                prompt_of[result.id] = prompts.number(result, turns[result.id], 3 * most)
            answer = {
                "reason": result.reason,
                "detail": shortened(result.detail, most),
                "reply": reply_text(result, most),
                "diff": differences(result, min(_MOST_DIFFERENCES, left // 2_000)),
                "samples": samples,
            }
            cells[result.id][model] = {"value": grid.values[model, column].item(), "answer": answers.number(answer)}
    return {
        "rows": [{"id": name, "prompt": prompt_of.get(name), "cells": cells[name]} for name in columns],
        "answers": answers.items,
        "wins": [(grid.leads(model) > 0).sum(axis=1).tolist() for model in range(len(board.runs))],
        **prompts.data(PAGE_SIZE - BUDGET),
    }
