"""A user's own task, from its prompt or its conversation, its schema or tools, and its gold."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..files.records import Record
from ..scoring.core.objects import json_text, restored_json
from ..scoring.core.reply import Reply
from ..scoring.core.rows import Row
from ..scoring.core.values import ABSENT, is_null
from ..scoring.parse.extract import json_spans
from ..scoring.parse.reasoning import without_reasoning
from .asked import GIVEN, MESSAGES, NO_PROMPT
from .attachments import Message, attachments_in, by_content
from .chats import Chat, flat_turns, read_chat, text_of, turns_in
from .checks import check_task
from .gold import gold_json
from .literals import parsed
from .problems import Problems
from .rows import Task, to_json
from .schemas import gold_text, schema_text
from .tools import expected_calls, tool_definitions, tool_task


class BadTaskError(InputError, ValueError):
    """Also a ValueError, as for a malformed row."""


def prompt_text(prompt: object) -> str:
    """Empty for what is neither text nor data."""
    if turns := flat_turns(prompt):
        return "\n\n".join(turn["content"] for turn in turns)
    return to_json(prompt) if isinstance(prompt, dict | list) else prompt if isinstance(prompt, str) else ""


def asking(prompt: object, *, with_tools: bool = False) -> Chat:
    """A prompt as the user's only turn."""
    return Chat((flat_turns(prompt) if with_tools else []) or [{"role": "user", "content": prompt_text(prompt)}])


def _bare_text(messages: Sequence[Message]) -> str | None:
    """The text of a conversation that is no more than a prompt."""
    is_bare = len(messages) == 1 and messages[0].keys() == {"role", "content"} and messages[0]["role"] == "user"
    return messages[0]["content"] if is_bare and isinstance(messages[0]["content"], str) else None


def content_id(chat: Chat, *beside: object) -> str:
    """Of what a task asks. Documents count by their bytes."""
    asked = _bare_text(chat.messages) or by_content(chat.messages)
    text = json.dumps([asked, *filter(None, beside)], sort_keys=True, default=str)
    return f"task-{hashlib.sha256(text.encode()).hexdigest()[:16]}"


def is_content_id(name: str) -> bool:
    return bool(re.fullmatch("task-[0-9a-f]{16}", name))


def answer_gold(answer: Reply, schema: object, tools: object) -> str:
    """The gold in an assistant's last turn. Where there are tools, words alone mean that none should be called."""
    text = without_reasoning(answer.text).strip()
    if answer.calls and tools is not None:
        return json_text([{"name": call.name, "arguments": call.arguments} for call in answer.calls])
    if answer.calls:
        if len(answer.calls) > 1 or schema is None:
            raise ValueError("the assistant's last turn calls tools, and the task has none; add the column tools")
        return answer.calls[0].arguments
    spans = [text[start:end] for start, end in json_spans(text)]
    if tools is not None and text:
        return f"[{', '.join(spans)}]"
    fenced = [block.strip().removeprefix("json") for block in text.split("```")[1::2]]
    for found in (text, *fenced) if len(fenced) == 1 else (text,):
        if parsed(found, python=True) is not ABSENT:
            return found.strip()
    raise ValueError("the assistant's last turn would be the gold, but it is not JSON")


def _as_text(column: str, value: object, schema: str | None = None) -> str | None:
    if is_null(value) or (isinstance(value, str) and not value.strip()):
        return None
    try:
        if column == "gold":
            return gold_text(gold_json(value) if isinstance(value, str) else value, schema)
        return restored_json(value)
    except ValueError as error:
        raise ValueError(f"the {column} {error}") from None
    except RecursionError:
        raise ValueError(f"the {column} is nested too deeply, or holds itself") from None


def described(schema: object) -> str | None:
    """A task's own schema as JSON text. Raises ValueError."""
    return schema_text(_as_text("schema", schema) if isinstance(schema, dict) else schema)


def make_task(chat: Chat, *, schema: str | None, gold: object, tools: object, task_type: str | None, meta: Row) -> Task:
    """Raises ValueError. The task is not yet checked."""
    if "origin" in meta and not task_type:
        # The user's own `origin` takes the place of ours, which says whose task it is.
        meta = {**meta, "own": True}
    turns = [{"role": message["role"], "content": text_of(message)} for message in chat.messages]
    if not any(turn["content"].strip() for turn in turns):
        raise ValueError("the prompt is empty or not text")
    sent = {GIVEN: {}, **meta, MESSAGES: chat.messages}
    answer = _as_text("gold", gold, None if tools is not None else schema)
    if tools is not None:
        if answer is None:
            raise ValueError("a task with tools needs gold: the expected calls, or [] for none")
        return replace(tool_task(turns, tool_definitions(tools), expected_calls(answer)), meta=sent)
    if not (answer or schema):
        raise ValueError("a task needs a schema, gold or both")
    prompt = turns[0]["content"] if len(turns) == 1 else "\n\n".join(": ".join(turn.values()) for turn in turns)
    chosen = task_type or ("extraction" if answer else "jsonschema")
    return Task(chosen, prompt, schema, answer, dict(meta) if _bare_text(chat.messages) else sent)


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

    `prompt` is text or chat messages. A last turn of the assistant is never sent, and is the gold unless `gold` is
    given. `schema` and `gold` are Pydantic classes and instances, dicts or JSON text. An instance as gold brings its
    own schema. With `tools`, gold is a list of `name` and `arguments`. The id is by default a hash of the task.
    Raises InputError if no reply to the task could be scored.
    """
    if schema is None and tools is None and hasattr(gold, "model_json_schema"):
        schema = type(gold)
    problems = Problems()
    try:
        turns = [] if isinstance(prompt, str) else turns_in(prompt)
        chat = read_chat(turns, Path()) if turns else asking(prompt or NO_PROMPT)
        if gold is None and chat.answer:
            gold = answer_gold(chat.answer, schema, tools)
        text = None if tools is not None else described(schema)
        made = make_task(chat.holding([]), schema=text, gold=gold, tools=tools, task_type=task_type, meta=meta or {})
        check_task(made, "", problems)
        problems.raise_refusals()
    except (ValueError, InputError) as error:
        raise BadTaskError(*map(str, error.args)) from None
    problems.log_notices()
    made = made if prompt or tools is not None else replace(made, prompt="")
    # Stored replies name their rows by these ids, so what is hashed must not change.
    asked = content_id(chat) if attachments_in(chat.messages) else made.prompt
    digest = hashlib.sha256(ascii((asked, made.schema, made.gold)).encode()).hexdigest()
    return made.row(f"task-{digest[:16]}" if id is None else str(id), subset, "own")
