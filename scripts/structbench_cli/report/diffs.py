"""The fields in which a failed reply differs from what its row expects."""

import json
from functools import partial
from typing import Any

from structbench import Score
from structbench.scoring.deadline import in_time
from structbench.scoring.extract import find_json_strict
from structbench.scoring.keypaths import exists, lone_child_as_list, strict_steps
from structbench.scoring.leaves import ABSENT, differences, path_text, shape
from structbench.scoring.limits import Limit
from structbench.scoring.plain_data import comparable
from structbench.scoring.reasoning import without_reasoning
from structbench.scoring.result import Failure, clip
from structbench.scoring.rules_structeval_text import read_answer

from ..dataset import Row

# A field, the expected value and the actual one. None stands for a field that is not there.
Diff = list[tuple[str, str | None, str | None]]


def _shown(value: Any) -> str | None:
    return None if value is ABSENT else clip(json.dumps(value, ensure_ascii=False), 300)


def _against(answer: Any, gold: Any) -> Diff:
    found = differences(shape(answer), shape(gold))
    return [(clip(path_text(path), 120), _shown(expected), _shown(actual)) for path, expected, actual in found]


def _diff(row: Row, reply: str) -> Diff:
    gold = json.loads(row["gold"])
    if row["task_type"] != "structeval_text":
        return _against(find_json_strict(without_reasoning(reply))[0], gold)
    language = gold["format"].lower()
    tree = read_answer(reply, language)
    if gold.get("value") is not None:
        return _against(comparable(tree, language), comparable(gold["value"], language))
    as_list = (lone_child_as_list,) if language == "xml" else ()
    return [(path, "any value", None) for path in gold["paths"] if not exists(tree, strict_steps(path), *as_list)]


def field_diff(row: Row, reply: str, strict: Score) -> Diff:
    if strict.reason not in ("wrapper", "schema", "keys", "values") or row["task_type"] == "structeval_visual":
        return []
    if row["task_type"] == "jsonschema" or not row.get("gold"):
        field, _, problem = strict.detail.partition(": ")
        if " is a required property" in problem:
            name = problem.partition(" is a required property")[0].strip("\"'")
            return [(name if field == "the root" else f"{field}.{name}", "any value", None)]
        return [(field, "what the schema allows", problem)] if strict.reason == "schema" and problem else []
    try:
        return in_time(partial(_diff, row), reply)
    except (Failure, Limit):
        return []
