"""What the columns of a user's tasks are for, as their names and their values tell."""

import json
import re
from collections.abc import Collection
from functools import lru_cache

from ..files.records import folded
from ..scoring.core.objects import plain_object
from ..scoring.parse.extract import unfenced
from .listings import is_field
from .literals import parsed

COLUMNS = {
    "prompt": ["prompt", "question", "instruction", "input", "query", "messages", "text", "document"],
    "schema": ["schema", "json_schema"],
    "gold": ["gold", "expected", "expected_output", "ground_truth", "answer", "target", "reference"],
    "tools": ["tools", "functions"],
    "id": ["id", "task_id"],
    "task_type": ["task_type"],
    "meta": ["meta"],
}


def _names(text: str) -> list[str]:
    return list(map(folded, text.split()))


SYSTEM = _names("system system_prompt")
# These hold what a task is about, and alone do not say what to do with it.
TEXTS = _names("document documents passage article transcript source_text text content body")
# The columns that may be parts of a prompt, in the order in which they are joined.
PROMPT_PARTS = [
    *SYSTEM,
    *_names("instruction instructions task context"),
    *TEXTS,
    *_names("input inputs input_text question query user user_prompt messages"),
]
CHATS = _names("messages conversations conversation contents")
# pandas leaves its row numbers behind under these names.
ROW_NUMBERS = ["", *_names("unnamed_0 index_level_0 index")]

_IS_GOLD = re.compile(r"gold|ground.?truth|(^|_)(gt|expected|correct|true|ideal)(_|$)")
_MAY_BE_GOLD = re.compile(
    r"(^|_)(answer|target|reference|label|truth|annotation|solution|output|completion|response|chosen|result"
    r"|rationale|explanation|reasoning)s?$"
)
_MAY_HOLD_GOLD = re.compile(r"answer|target|reference|label|truth|annotat|solution|output|extract|parse|result")


def data_in(cell: object) -> dict[str, object] | list[object] | None:
    """The object or the list that a cell holds, as such or as text."""
    if isinstance(cell, str):
        text = (unfenced(cell) or "") if cell.lstrip().startswith("```") else cell
        cell = parsed(text, python=True) if text.lstrip()[:1] in ("{", "[") else None
    else:
        cell = list(cell) if isinstance(cell, tuple) else plain_object(cell)
    return cell if isinstance(cell, dict | list) else None


def _squeezed(text: str) -> str:
    return "".join(text.replace("\\n", "").split()).replace('"', "").replace("'", "").replace("\\", "")


def holds(cell: object, gold: str | None) -> bool:
    """Whether a cell has this gold in it, in any layout, as JSON or as Python prints it. `[1]` may be there by chance."""
    if not re.search(r"[{[]", str(cell)) or not (answer := data_in(gold)):
        return False
    text = _squeezed(str(cell))
    forms = map(_squeezed, {json.dumps(answer), json.dumps(answer, ensure_ascii=False), str(answer)})
    return data_in(cell) == answer or any(len(form) > 4 and form in text for form in forms)


@lru_cache(maxsize=4096)
def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", name).lower()


def is_gold(name: str, cell: object) -> bool:
    """Whether a column is taken for gold even where a template asks for it."""
    words = _words(name)
    return bool(_IS_GOLD.search(words) or (_MAY_HOLD_GOLD.search(words) and data_in(cell)))


def may_be_gold(name: str, cell: object, fields: Collection[str]) -> bool:
    """Whether a column may give the answer away, by its name or by holding the answer's `fields` at any depth."""
    waiting = [(name, cell)]
    while waiting:
        key, value = waiting.pop()
        if is_gold(key, value) or _MAY_BE_GOLD.search(_words(key)) or is_field(key, fields):
            return True
        data = data_in(value)
        waiting += (
            zip(map(str, data), data.values(), strict=True)
            if isinstance(data, dict)
            else (("", item) for item in data or ())
        )
    return False
