"""A user's own task, from Python objects or from a record of a file."""

import hashlib
import json
import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from ..errors import InputError
from ..files.records import Record, folded, is_columnar, match_columns, read_records
from ..scoring.core.objects import json_text, restored_json
from ..scoring.core.rows import Row
from ..scoring.core.values import is_null, without_nulls
from ..scoring.parse.responses import read_replies
from .asked import NO_PROMPT
from .checks import fault
from .rows import Task, to_json
from .schemas import constrains_nothing, schema_text
from .tools import expected_calls, tool_definitions, tool_task

log = logging.getLogger("structbench")

COLUMNS = {
    "prompt": ["prompt", "question", "instruction", "input", "query", "messages", "text", "document"],
    "schema": ["schema", "json_schema"],
    "gold": ["gold", "expected", "expected_output", "ground_truth", "answer", "target", "reference"],
    "tools": ["tools", "functions"],
    "id": ["id", "task_id"],
    "task_type": ["task_type"],
    "meta": ["meta"],
}
# The columns that may be parts of a prompt, in the order in which they are joined.
PROMPT_PARTS = [
    folded(name)
    for name in """system system_prompt instruction instructions task context document documents passage article transcript
    source_text text content body input inputs input_text question query user user_prompt messages""".split()
]


class BadTaskError(InputError, ValueError):
    """Also a ValueError, as for a malformed row."""


def _messages(prompt: object) -> list[dict[str, str]] | None:
    if isinstance(prompt, list) and prompt and all(isinstance(turn, dict) and "content" in turn for turn in prompt):
        return [
            {
                "role": turn.get("role") or "user",
                "content": read_replies({"role": "assistant", "content": turn["content"]})[0].text,
            }
            for turn in prompt
        ]
    return None


def _prompt_text(prompt: object) -> str:
    """Empty for what is neither text, messages nor data."""
    if messages := _messages(prompt):
        return "\n\n".join(turn["content"] for turn in messages)
    return to_json(prompt) if isinstance(prompt, dict | list) else prompt if isinstance(prompt, str) else ""


def _as_text(column: str, value: object) -> str | None:
    try:
        text = value if isinstance(value, str | None) else restored_json(value)
    except ValueError as error:
        raise ValueError(f"the {column} {error}") from None
    except RecursionError:
        raise ValueError(f"the {column} is nested too deeply, or holds itself") from None
    return text if text and text.strip() and not is_null(value) else None


def make_task(prompt: object, schema: object, gold: object, tools: object, task_type: str | None, meta: Row) -> Task:
    """Raises ValueError. It is not yet checked that gold fits the schema."""
    answer = _as_text("gold", gold)
    if "origin" in meta and not task_type:
        # The user's own `origin` takes the place of ours, which says whose task it is.
        meta = {**meta, "own": True}
    if tools is not None:
        if answer is None:
            raise ValueError("a task with tools needs gold: the expected calls, or [] for none")
        if not (text := _prompt_text(prompt)).strip():
            raise ValueError("the prompt is empty or not text")
        made = tool_task(
            _messages(prompt) or [{"role": "user", "content": text}], tool_definitions(tools), expected_calls(answer)
        )
        return replace(made, meta={**meta, **made.meta})
    described = schema_text(_as_text("schema", schema) if isinstance(schema, dict) else schema)
    if not (answer or described):
        raise ValueError("a task needs a prompt, and a schema, gold or both")
    chosen = task_type or ("extraction" if answer else "jsonschema")
    return Task(chosen, _prompt_text(prompt), described, answer, dict(meta))


def own_fault(task: Task) -> str | None:
    """What is wrong with a user's task, who unlike a benchmark's publisher can put it right."""
    if problem := fault(task, usable=True):
        return problem
    if not task.gold and constrains_nothing(json.loads(task.schema or "{}")):
        return "the schema constrains nothing, so every reply would follow it; give a JSON Schema"
    return None


def task(
    prompt: object = "",
    schema: object = None,
    gold: object = None,
    *,
    tools: object = None,
    id: str | None = None,
    subset: str = "tasks",
    task_type: str | None = None,
    meta: Row | None = None,
) -> Record:
    """One row of your own, for `score`, `run` or a reward.

    `schema` and `gold` are Pydantic classes and instances, dicts or JSON text. An instance as gold brings its own
    schema. With `tools`, gold is a list of `name` and `arguments`. The id is by default a hash of the task. Raises
    InputError if gold breaks the schema, or an annotation is not understood.
    """
    if schema is None and tools is None and hasattr(gold, "model_json_schema"):
        schema = type(gold)
    try:
        made = make_task(prompt, schema, gold, tools, task_type, meta or {})
    except ValueError as error:
        raise BadTaskError(str(error)) from None
    if problem := own_fault(made if prompt else replace(made, prompt="?")):
        raise BadTaskError(problem)
    digest = hashlib.sha256(ascii((made.prompt, made.schema, made.gold)).encode()).hexdigest()
    return made.row(f"task-{digest[:16]}" if id is None else str(id), subset, "own")


def _meta(value: object) -> Record:
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return {"meta": value}
    return value if isinstance(value, dict) else {"meta": value} if value else {}


@dataclass
class TaskReader:
    """Reads the records of one file. `schema` is for those that have none of their own."""

    path: Path
    schema: str | None = None
    renamed: Mapping[str, str] = field(default_factory=dict)
    _said: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.synonyms = COLUMNS | {ours: [theirs] for ours, theirs in self.renamed.items()}
        self._columnar = is_columnar(self.path)
        # Most records of a file have the same columns.
        self._layout = lru_cache(64)(self._find_columns)

    def _find_columns(self, names: tuple[str, ...]) -> tuple[dict[str, str], list[str]]:
        """Which column is each of ours, and which others may be parts of the prompt, in their order."""
        columns = match_columns(names, self.synonyms)
        taken = {name for ours, name in columns.items() if ours != "prompt"}
        parts = [name for name in names if folded(name) in PROMPT_PARTS and name not in taken]
        return columns, sorted(parts, key=lambda name: PROMPT_PARTS.index(folded(name)))

    def is_header(self, names: list[str]) -> bool:
        found = match_columns(names, self.synonyms).keys()
        return {"prompt"} < found or ("prompt" in found and self.schema is not None)

    def _say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            log.warning("%s: %s", self.path, message)

    def _prompt(self, record: Record, main: str | None, candidates: list[str]) -> tuple[object, list[str]]:
        """The prompt, and the columns that it is made of."""
        parts = [name for name in candidates if record[name] not in (None, "")]
        if main and (folded(main) == "prompt" or "prompt" in self.renamed or parts in ([], [main])):
            if unused := [name for name in parts if name != main and str(record[name]) not in str(record[main])]:
                self._say(
                    f"only {main!r} is sent to the model, and not {' or '.join(map(repr, unused))}; put that in the prompt if it belongs there"
                )
            return record[main], [main]
        if len(parts) > 1:
            self._say(f"the prompt is the columns {', '.join(parts)}, joined")
        return "\n\n".join(_prompt_text(record[name]) or str(record[name]) for name in parts), parts

    def task(self, record: Record, needs_prompt: bool = True) -> tuple[Task, str]:
        """The task and its id, which may be empty. Raises ValueError."""
        columns, candidates = self._layout(tuple(record))
        fields = {ours: record[theirs] for ours, theirs in columns.items()}
        prompt, used = self._prompt(record, columns.get("prompt"), candidates)
        schema, gold, tools = (
            None if fields.get(name) == "" else fields.get(name) for name in ("schema", "gold", "tools")
        )
        # In a struct column, Arrow gives each row the other rows' keys as nulls.
        padded = self._columnar and isinstance(gold, dict | list) and gold != without_nulls(gold)
        if self._columnar:
            schema, tools, gold = without_nulls(schema), without_nulls(tools), without_nulls(gold) if tools else gold
        schema = self.schema if schema is None else schema
        if (needs_prompt and not used) or (schema is None and gold is None):
            raise ValueError(f"a task needs a prompt, and a schema, gold or both; the columns are {', '.join(record)}")
        task_type = fields.get("task_type")
        if padded and not tools and (task_type not in (None, "", "extraction") or '"default"' in str(schema)):
            self._say(
                "gold is a struct column, to which Arrow may have added nulls; if right answers fail, store it as JSON text"
            )
        meta = {name: value for name, value in record.items() if name not in (*columns.values(), *used)} | _meta(
            fields.get("meta")
        )
        made = make_task(prompt if prompt or needs_prompt else NO_PROMPT, schema, gold, tools, task_type, meta)
        if padded and own_fault(made):
            made = replace(made, gold=json_text(without_nulls(gold)))
        return made, str("" if fields.get("id") is None else fields["id"]).strip()

    def tasks(self) -> Iterator[tuple[Task, str, str]]:
        """Each with its id, which is by default its number, and its place."""
        for number, (place, record) in enumerate(read_records(self.path, self.is_header), 1):
            try:
                made, name = self.task(record)
            except ValueError as error:
                remedy = "Fix it, or map a column with `build --column NAME.gold=THEIR_NAME`"
                raise InputError(f"{self.path}, {place}: {error}. {remedy}") from None
            yield made, name or f"{number:06}", f"{self.path}, {place}"
