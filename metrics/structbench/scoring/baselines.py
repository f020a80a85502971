"""What a model would score without reading the task: the best constant answer, and a copy of the schema."""

import json
import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from .engine import score_with
from .inputs import Row, column_text
from .summary import group_of
from .task_types import TASK_TYPES

CONSTANTS = ("{}", "[]", "null", '""', "0", '{"a":1}', "a: 1", "a = 1", "<a>1</a>", "a\n1")
# Per subset. Beyond this, a sample that depends only on the rows' ids stands for the rest.
MAX_ROWS = 2_000


def _learnt_constants(rows: list[Row]) -> list[str]:
    """Answers that suit these rows' gold: the commonest sets of keys, each key with its commonest value."""
    if TASK_TYPES[rows[0]["task_type"]].benchmark == "structeval":
        return _common_documents(rows)
    golds = [gold for row in rows if isinstance(gold := json.loads(column_text(row, "gold") or "null"), dict)]
    answers = []
    for keys, _ in Counter(tuple(sorted(gold)) for gold in golds).most_common(3):
        alike = [gold for gold in golds if gold.keys() == set(keys)]
        usual = {key: Counter(json.dumps(gold[key]) for gold in alike).most_common(1)[0][0] for key in keys}
        answers.append(json.dumps({key: json.loads(value) for key, value in usual.items()}))
    return answers


def _common_documents(rows: list[Row]) -> list[str]:
    """A CSV table with the commonest headers, since extra columns cost nothing."""
    paths = Counter(path for row in rows for path in json.loads(column_text(row, "gold") or "{}").get("paths", ()))
    headers = [path.removeprefix("csv::") for path, _ in paths.most_common() if path.startswith("csv::")][:100]
    return [",".join(headers) + "\n" + ",".join("x" * len(headers))] if headers else []


def _values(replies: Iterable[str], rows: list[Row], rules: str) -> list[float]:
    scores = (score_with(reply, row, rules) for reply, row in zip(replies, rows, strict=True))
    return [score.value for score in scores if score.value is not None]


def _mean(values: list[float]) -> float:
    return math.fsum(values) / len(values)


class Baselines:
    """Collects rows, and adds `baselines` to a summary and to each of its subsets."""

    def __init__(self) -> None:
        self._rows: dict[tuple[str, str], list[Row]] = defaultdict(list)

    def add(self, row: Row) -> None:
        task_type, subset, _ = group_of(row)
        if not TASK_TYPES[task_type].visual:
            rows = self._rows[subset, task_type]
            rows.append(row)
            if len(rows) >= 2 * MAX_ROWS:
                rows[:] = _sample(rows)

    def annotate(self, summary: dict[str, Any], rules: str) -> None:
        overall: dict[str, dict[str, list[float]]] = {"constant": defaultdict(list), "schema_copy": defaultdict(list)}
        for (subset, task_type), collected in self._rows.items():
            rows, kind = _sample(collected), TASK_TYPES[task_type]
            answers = [kind.wrap(answer) for answer in (*CONSTANTS, *_learnt_constants(rows))]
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
