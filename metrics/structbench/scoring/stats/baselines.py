"""What a model would score without doing the task: the best constant answer, and each task type's shortcuts."""

import zlib
from collections import defaultdict
from statistics import fmean
from typing import Any

from ..core.reply import Reply
from ..core.rows import Row, column_text
from ..core.vision import Vision
from ..engine import NO_VISION, value_with
from ..tasks.table import TASK_TYPES
from .summary import group_of

BASELINES = {
    "constant": "the best fixed answer",
    "filler": "a dummy built from the schema or the listed paths alone",
    "schema_copy": "a copy of the schema",
    "source_copy": "the task's own source, handed back",
    "no_call": "never calling a tool",
    "printed_prompt": "the prompt, printed as a picture",
    "json_repair": "what the json-repair package makes of the broken text",
}


def _sample(rows: list[Row]) -> list[Row]:
    """It depends only on the rows' ids."""
    most = TASK_TYPES[rows[0]["task_type"]].baseline_rows
    return sorted(rows, key=lambda row: zlib.crc32(ascii(row.get("id")).encode()))[:most]


def _scores(rows: list[Row], rules: str, vision: Vision) -> tuple[dict[str, list[float]], str | None]:
    """Each baseline's values on rows of one task type, and the best constant answer."""
    kind = TASK_TYPES[rows[0]["task_type"]]
    learnt = kind.gold.constants([gold for row in rows if (gold := column_text(row, "gold"))])
    constants = [kind.wrap(answer) for answer in (*kind.constants, *learnt)]
    values: dict[str, list[float]] = defaultdict(list)
    # Row by row, so that each schema is compiled once however small the cache.
    for row in rows:
        answers = {
            name: kind.wrap(answer) for name, make in kind.shortcuts.items() if (answer := make(row)) is not None
        }
        for name, answer in (*answers.items(), *zip(constants, constants, strict=True)):
            if (value := value_with(Reply(answer), row, rules, vision)) is not None:
                values[name].append(value)
    best = max(
        (answer for answer in constants if answer in values), key=lambda answer: fmean(values[answer]), default=None
    )
    return {
        name: found for name in BASELINES if (found := values.get(best or name if name == "constant" else name))
    }, best


class Baselines:
    """Collects rows, and adds `baselines` to a summary and to each of its subsets."""

    def __init__(self) -> None:
        self._rows: dict[tuple[str, str], list[Row]] = defaultdict(list)

    def add(self, row: Row) -> None:
        task_type, subset, *_ = group_of(row)
        rows = self._rows[subset, task_type]
        rows.append(row)
        if len(rows) >= 2 * TASK_TYPES[task_type].baseline_rows:
            rows[:] = _sample(rows)

    @property
    def has_pictures(self) -> bool:
        return any(TASK_TYPES[task_type].visual for _, task_type in self._rows)

    def annotate(self, summary: dict[str, Any], rules: str, vision: Vision = NO_VISION) -> None:
        """Each figure is over the rows that the baseline applies to, and None if there are none."""
        overall: dict[str, dict[str, list[float]]] = {name: defaultdict(list) for name in BASELINES}
        subsets: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for (subset, task_type), collected in self._rows.items():
            if TASK_TYPES[task_type].visual and not (vision.judge and summary["subsets"][subset]["score"] is not None):
                continue
            values, best = _scores(_sample(collected), rules, vision)
            for name, found in values.items():
                overall[name][TASK_TYPES[task_type].benchmark] += found
                subsets[subset][name] += found
            if values:
                means = {name: fmean(found) if (found := subsets[subset][name]) else None for name in BASELINES}
                summary["subsets"][subset]["baselines"] = means | {"constant_answer": best}
        if subsets or (not self.has_pictures and self._rows):
            summary["baselines"] = {
                name: fmean([fmean(found) for found in benchmarks.values()]) if benchmarks else None
                for name, benchmarks in overall.items()
            }
