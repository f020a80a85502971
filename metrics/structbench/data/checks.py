"""The checks that every row passes before it is written or used."""

import json
from typing import NoReturn

from ..errors import InputError
from ..scoring.core.cache import cached
from ..scoring.core.findings import describe
from ..scoring.core.limits import Limit
from ..scoring.core.result import BadTask, Score
from ..scoring.core.rows import Row
from ..scoring.engine import score
from ..scoring.graders import check_limits, prepare
from ..scoring.schema.strict import strict_schema
from ..scoring.tasks.table import TASK_TYPES, right_answer
from .problems import Problems
from .rows import Task
from .schemas import constrains_nothing


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


_read_gold = json.JSONDecoder(parse_constant=_no_constant).decode


def _text_fault(column: str, text: str) -> str | None:
    try:
        text.encode()
        if column != "prompt":
            _read_gold(text) if column == "gold" else json.loads(text)
    except UnicodeError:
        return f"the {column} holds half of a surrogate pair, which is not valid text"
    except ValueError as error:
        return f"the {column} is not JSON ({error})"
    return None


@cached
def _schema_fault(schema: str, holds_tools: bool) -> str | None:
    check_limits(schema, None)
    if problem := _text_fault("schema", schema):
        return problem
    return None if holds_tools or isinstance(json.loads(schema), dict | bool) else "the schema is not a JSON object"


def _strict_fault(task: Task, row: Row) -> str | None:
    """Why strict rules could judge no reply to the task, or would fail its own gold."""
    if isinstance(unusable := prepare(row, "strict"), Score):
        return unusable.detail
    kind = TASK_TYPES[task.task_type]
    if task.gold and kind.tools and (found := score(right_answer(row), row, "strict")).reason != "ok":
        return f"the gold does not satisfy the tool's parameters: {found.detail}"
    if task.gold and task.schema and kind.gold_must_validate:
        problem = strict_schema(task.schema).violation(json.loads(task.gold), task.gold)
        return problem and f"the gold does not satisfy the schema: {describe([problem])}"
    return _call_fault(task) if task.gold and kind.tools else None


def _call_fault(task: Task) -> str | None:
    parameters = {tool["name"]: tool.get("parameters", {}) for tool in json.loads(str(task.schema))}
    for call in json.loads(str(task.gold)):
        schema = strict_schema(json.dumps(parameters.get(call["name"], {})))
        if "allowed" not in call and (problem := schema.violation(call.get("arguments", {}), str(task.gold))):
            return f"the gold does not satisfy the tool's parameters: {call['name']}: {describe([problem])}"
    return None


def fault(task: Task, usable: bool = False) -> str | None:
    """What is wrong with a task. With `usable`, also that strict rules could judge no reply to it."""
    if not isinstance(task.prompt, str) or not task.prompt.strip():
        return "the prompt is empty or not text"
    kind = TASK_TYPES.get(task.task_type)
    row = {"task_type": task.task_type, "schema": task.schema, "gold": task.gold, "meta": task.meta}
    try:
        check_limits(None, task.gold)
        if problem := (
            _text_fault("prompt", task.prompt)
            or (task.schema and _schema_fault(task.schema, bool(kind and kind.tools)))
            or (task.gold and _text_fault("gold", task.gold))
        ):
            return problem
        if usable and kind and not kind.visual:
            return _strict_fault(task, row)
        if kind is None or kind.reads_gold or task.schema is None:
            prepare(row, "published")
        if kind and kind.gold_must_validate and task.schema and task.gold:
            return _strict_fault(task, row)
    except (ValueError, BadTask, Limit) as error:
        return str(error.__cause__ or error)
    return None


def check_task(task: Task, place: str, problems: Problems) -> bool:
    """Puts what is wrong with a user's task into `problems`, and returns whether replies to it can be scored."""
    problem = fault(task, usable=True)
    if not (problem or task.gold) and constrains_nothing(json.loads(task.schema or "{}")):
        problem = "the schema constrains nothing, so every reply would follow it; give a JSON Schema"
    if problem:
        problems.refuse(problem, place)
    return not problem


class RowChecker:
    def __init__(self) -> None:
        self._places: dict[str, str] = {}

    def check(self, name: str, place: str, problem: str | None, remedy: str) -> None:
        """Raises InputError if the row has a problem, or an earlier row has its id."""
        if earlier := self._places.get(name):
            problem = f"its id is also that of {earlier}"
        if problem:
            raise InputError(f"{place} (id {name!r}): {problem}. {remedy}")
        self._places[name] = place
