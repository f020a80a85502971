"""What a model would score without reading the task: the best constant answer, and a copy of the schema."""

import math
import zlib
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ..core.reply import Reply
from ..core.rows import Row, column_text
from ..engine import score_with
from ..tasks.table import TASK_TYPES
from .summary import group_of

CONSTANTS = ("{}", "[]", "null", '""', "0", '{"a":1}', "a: 1", "a = 1", "<a>1</a>", "a\n1")
# Per subset. Beyond this, a sample that depends only on the rows' ids stands for the rest.
MAX_ROWS = 2_000


def _values(replies: Iterable[str], rows: list[Row], rules: str) -> list[float]:
    scores = (score_with(Reply(reply), row, rules) for reply, row in zip(replies, rows, strict=True))
    return [score.value for score in scores if score.value is not None]


def _mean(values: list[float]) -> float:
    return math.fsum(values) / len(values)


class Baselines:
    """Collects rows, and adds `baselines` to a summary and to each of its subsets."""

    def __init__(self) -> None:
        self._rows: dict[tuple[str, str], list[Row]] = defaultdict(list)

    def add(self, row: Row) -> None:
        task_type, subset, *_ = group_of(row)
        if not TASK_TYPES[task_type].visual:
            rows = self._rows[subset, task_type]
            rows.append(row)
            if len(rows) >= 2 * MAX_ROWS:
                rows[:] = _sample(rows)

    def annotate(self, summary: dict[str, Any], rules: str) -> None:
        if not self._rows:
            return
        overall: dict[str, dict[str, list[float]]] = {"constant": defaultdict(list), "schema_copy": defaultdict(list)}
        for (subset, task_type), collected in self._rows.items():
            rows, kind = _sample(collected), TASK_TYPES[task_type]
            learnt = kind.gold.constants([gold for row in rows if (gold := column_text(row, "gold"))])
            answers = [kind.wrap(answer) for answer in (*CONSTANTS, *learnt)]
            # Row by row, so that each schema is compiled once however small the cache.
            table = [_values(answers, [row] * len(answers), rules) for row in rows]
            columns = list(zip(*(values for values in table if len(values) == len(answers)), strict=True))
            if not columns:
                continue
            best = max(range(len(answers)), key=lambda index: math.fsum(columns[index]))
            with_schema = [row for row in rows if column_text(row, "schema")]
            copies = _values((kind.wrap(column_text(row, "schema") or "") for row in with_schema), with_schema, rules)
            summary["subsets"][subset]["baselines"] = {
                "constant": _mean(list(columns[best])),
                "constant_answer": answers[best],
                "schema_copy": _mean(copies) if copies else None,
            }
            overall["constant"][kind.benchmark] += columns[best]
            if copies:
                overall["schema_copy"][kind.benchmark] += copies
        summary["baselines"] = {
            name: _mean([_mean(values) for values in benchmarks.values()]) if benchmarks else None
            for name, benchmarks in overall.items()
        }


def _sample(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: zlib.crc32(ascii(row.get("id")).encode()))[:MAX_ROWS]
