"""The checks that every row passes before it is written or used."""

import json
from collections.abc import Iterator
from typing import NoReturn

from ..errors import InputError
from ..scoring.core.cache import cached
from ..scoring.core.choices import ANY, chosen
from ..scoring.core.limits import Limit
from ..scoring.core.result import BadTask, Score
from ..scoring.core.rows import Row
from ..scoring.core.values import Json, field_name
from ..scoring.engine import score
from ..scoring.fields.guide import guide_for
from ..scoring.graders import check_limits, prepare
from ..scoring.parse.calls import sent_name
from ..scoring.schema.declared import undeclared_keys
from ..scoring.schema.strict import strict_schema
from ..scoring.tasks.excuses import GoldSchema
from ..scoring.tasks.gold import DATA
from ..scoring.tasks.table import TASK_TYPES, right_answer
from ..scoring.tasks.tools import read_calls, read_tools
from .ignored import ignored_in
from .problems import Problems
from .rows import Task
from .schemas import constrains_nothing

_IF_BROKEN = "Mend the gold or the schema. Until then, a reply is not charged for the same violation"
_IF_LACKING = "A reply that follows the schema will miss them; add them to it, or take them out of the gold"
_IF_IGNORED = "They change no score; mend any that is misspelt"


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


def _row(task: Task) -> Row:
    return {"task_type": task.task_type, "schema": task.schema, "gold": task.gold, "meta": task.meta}


def _strict_fault(task: Task, row: Row) -> str | None:
    """Why strict rules could judge no reply to the task, or would fail its own gold."""
    if isinstance(unusable := prepare(row, "strict"), Score):
        return unusable.detail
    if task.gold and TASK_TYPES[task.task_type].tools:
        for _, parameters, _ in _parts(task):
            strict_schema(parameters)
        if (found := score(right_answer(row), row, "strict")).reason != "ok":
            return f"the gold does not satisfy the tool's parameters: {found.detail}"
    return None


def _parts(task: Task) -> Iterator[tuple[str, str, Json]]:
    """The parts of gold that a schema describes, each behind the words that name it and that schema."""
    kind = TASK_TYPES.get(task.task_type)
    if kind and kind.tools and task.gold:
        tools, calls = read_tools(task.schema), (one for one in read_calls(task.gold) if one.written is not None)
        yield from ((f"{call.name}: ", json.dumps(tools[sent_name(call.name)]), call.written) for call in calls)
    elif kind and kind.gold is DATA and task.schema and task.gold not in (None, "null"):
        yield "", task.schema, json.loads(str(task.gold))


def breaks_schema(task: Task) -> bool:
    """Whether the task's gold breaks its schema, or the task cannot be used at all."""
    return bool(fault(task, usable=True) or _gold_faults(task))


def _gold_faults(task: Task) -> tuple[str, ...]:
    return prepare(_row(task), "strict").gold_faults


def fault(task: Task, usable: bool = False) -> str | None:
    """What is wrong with a task. With `usable`, also that strict rules could judge no reply to it."""
    if not isinstance(task.prompt, str) or not task.prompt.strip():
        return "the prompt is empty or not text"
    kind = TASK_TYPES.get(task.task_type)
    row = _row(task)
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
            breaks = "; ".join(_gold_faults(task)[:3])
            return f"the gold does not satisfy the schema: {breaks}" if breaks else _strict_fault(task, row)
    except (ValueError, BadTask, Limit) as error:
        return str(error.__cause__ or error)
    return None


def _check_gold(task: Task, place: str, problems: Problems, called: str) -> None:
    for name, schema, gold in _parts(task):
        breaches = GoldSchema(schema, gold, str(task.gold)).breaches if _gold_faults(task) else []
        for breach in breaches:
            problems.notice(f"{called} breaks its schema", place, _IF_BROKEN, case=name + breach.cause)
        said = {breach.finding.path for breach in breaches}
        for found in undeclared_keys(guide_for(schema).place, chosen(gold) if ANY in str(task.gold) else gold):
            if found.path not in said:
                field = name + field_name(found.path)
                problems.notice(f"{called} has fields that the schema lacks", place, _IF_LACKING, case=field)


def check_task(task: Task, place: str, problems: Problems, column: str | None = None) -> bool:
    """Puts what is wrong with a task into `problems`, and returns whether replies can be scored. `column` held its gold."""
    called = "the gold" if column in (None, "gold") else f"the gold in {column!r}"
    problem = fault(task, usable=True)
    if not (problem or task.gold) and constrains_nothing(json.loads(task.schema or "{}")):
        problem = "the schema constrains nothing, so every reply would follow it; give a JSON Schema"
    if problem:
        problems.refuse(problem.replace("the gold", called, 1), place)
        return False
    for keyword in ignored_in(task.schema) if task.schema else ():
        problems.notice("these parts of the schema are ignored", remedy=_IF_IGNORED, case=keyword)
    _check_gold(task, place, problems, called)
    return True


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
