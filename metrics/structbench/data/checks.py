"""The checks that every row passes before it is written or used."""

import json
from typing import NoReturn

from ..errors import InputError
from ..scoring.core.findings import describe
from ..scoring.core.limits import Limit
from ..scoring.core.result import BadTask
from ..scoring.engine import prepare
from ..scoring.schema.strict import strict_schema
from ..scoring.tasks.table import TASK_TYPES
from .rows import Entry


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


def _fault(entry: Entry) -> str | None:
    task = entry.task
    if not isinstance(task.prompt, str) or not task.prompt.strip():
        return "the prompt is empty or not text"
    parsed = {}
    for column, text in (("prompt", task.prompt), ("schema", task.schema), ("gold", task.gold)):
        try:
            if text is not None and text.encode() and column != "prompt":
                parsed[column] = json.loads(text, parse_constant=_no_constant if column == "gold" else None)
        except UnicodeError:
            return f"the {column} holds half of a surrogate pair, which is not valid text"
        except (ValueError, RecursionError) as error:
            return f"the {column} is not JSON ({error})"
    if "schema" in parsed and not isinstance(parsed["schema"], dict | bool):
        return "the schema is not a JSON object"
    try:
        kind = TASK_TYPES.get(task.task_type)
        if kind is None or kind.reads_gold or task.schema is None:
            prepare(entry.row(), "published")
        if task.schema and task.gold and (problem := strict_schema(task.schema).violation(parsed["gold"], task.gold)):
            return f"the gold does not satisfy the schema: {describe([problem])}"
    except (ValueError, BadTask, Limit) as error:
        return str(error)
    return None


class RowChecker:
    def __init__(self) -> None:
        self._places: dict[str, str] = {}

    def check(self, entry: Entry, remedy: str) -> None:
        earlier = self._places.get(entry.id)
        fault = f"its id is also that of {earlier}" if earlier else _fault(entry)
        if fault:
            raise InputError(f"{entry.place} (id {entry.name!r}): {fault}. {remedy}")
        self._places[entry.id] = entry.place
