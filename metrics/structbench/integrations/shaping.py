"""A reward with a gradient for a model that gets nothing right yet.

Credit for merely parsing would go to `{}` as well. So all extra credit is scaled by how well the reply's field names
match this row's own, which an answer that ignores the task cannot do.
"""

import json
import re
from functools import lru_cache

from ..scoring.core.reply import Reply
from ..scoring.core.result import Score
from ..scoring.core.rows import Row, column_text
from ..scoring.parse.delivery import spoken
from ..scoring.tasks.gold import keys_in
from ..scoring.tasks.table import TASK_TYPES

_MOST, _MOST_FOR_VALUES = 0.2, 0.5
# How far through the checks a reply got. Empty, trivial and over-limit replies earn nothing.
_PROGRESS = {"truncated": 0.4, "syntax": 0.4, "wrapper": 0.6, "schema": 0.8, "keys": 0.9, "values": 1.0}
_NAME = re.compile(
    r"""["']([^"'\n]{1,80})["']\s*+:|^[ \t-]*+([\w.-]++)[ \t]*+[:=]|[{,][ \t]*+(\w++):|<([\w.-]++)""", re.M
)
_READ = 100_000


@lru_cache(maxsize=1024)
def _expected_names(task_type: str, schema: str | None, gold: str | None) -> frozenset[str]:
    if schema is not None:
        return frozenset(keys_in(json.loads(schema), "properties"))
    return frozenset(TASK_TYPES[task_type].gold.names(gold or "null"))


def shaped_value(score: Score, reply: Reply, row: Row) -> float | None:
    progress = _PROGRESS.get(score.reason)
    if score.value is None or progress is None:
        return score.value
    if earned := TASK_TYPES[row["task_type"]].partial_credit:
        return score.value + (1 - score.value) * _MOST_FOR_VALUES * score.metrics[earned]
    expected = _expected_names(row["task_type"], column_text(row, "schema"), column_text(row, "gold"))
    text = (score.answer or spoken(reply))[:_READ]
    named = {"".join(groups) for groups in _NAME.findall(text)} - {"repaired_json"}
    if not named:
        named = {cell.strip(' "') for line in text.splitlines()[:2] if "," in line for cell in line.split(",")}
    copies_schema = "properties" in named - expected
    if copies_schema or not expected:
        return score.value
    return score.value + (1 - score.value) * _MOST * progress * len(named & expected) / len(named | expected)
