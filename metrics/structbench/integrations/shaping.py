"""A reward with a gradient for a model that gets nothing right yet.

Credit for merely parsing would go to `{}` as well. So all extra credit is scaled by how well the reply's field names
match this row's own, which an answer that ignores the task cannot do.
"""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ..scoring.inputs import Row, column_text, reply_text
from ..scoring.keypaths import CSV, split_path
from ..scoring.result import Score

_MOST = 0.2
# How far through the checks a reply got. Empty, trivial and over-limit replies earn nothing.
_PROGRESS = {"truncated": 0.4, "syntax": 0.4, "wrapper": 0.6, "schema": 0.8, "keys": 0.9, "values": 1.0}
_NAME = re.compile(
    r"""["']([^"'\n]{1,80})["']\s*+:|^[ \t-]*+([\w.-]++)[ \t]*+[:=]|[{,][ \t]*+(\w++):|<([\w.-]++)""", re.M
)
_READ = 100_000


def _keys(node: Any, under: str | None) -> Iterator[str]:
    """The keys of every object, or of every object that stands under the given key."""
    if isinstance(node, dict):
        names = node if under is None else node.get(under)
        yield from names if isinstance(names, dict) else ()
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _keys(child, under)


@lru_cache(maxsize=1024)
def _expected_names(task_type: str, schema: str | None, gold: str | None) -> frozenset[str]:
    if schema is not None:
        return frozenset(_keys(json.loads(schema), "properties"))
    data = json.loads(gold or "null")
    if task_type.startswith("structeval"):
        steps = (step for path in data.get("paths", ()) for step in split_path(path))
        return frozenset(step.removeprefix(CSV) for step in steps if step[0] not in "[*")
    return frozenset(_keys(data, None))


def shaped_value(score: Score, completion: Any, row: Row) -> float | None:
    progress = _PROGRESS.get(score.reason)
    if score.value is None or progress is None:
        return score.value
    expected = _expected_names(row["task_type"], column_text(row, "schema"), column_text(row, "gold"))
    text = reply_text(completion).rpartition("</think>")[2][:_READ]
    named = {"".join(groups) for groups in _NAME.findall(text)} - {"repaired_json"}
    if not named:
        named = {cell.strip(' "') for line in text.splitlines()[:2] if "," in line for cell in line.split(",")}
    copies_schema = "properties" in named - expected
    if copies_schema or not expected:
        return score.value
    return score.value + (1 - score.value) * _MOST * progress * len(named & expected) / len(named | expected)
