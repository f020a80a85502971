"""What a row asks: as chat messages for a model, and as a dict for a user's function. Neither ever holds gold."""

import json
from collections.abc import Iterable

from ..errors import InputError
from ..files.records import Record
from ..scoring.core.rows import Row, column_text, is_own, meta_of
from ..scoring.core.wording import some
from ..scoring.tasks.table import has_tools
from .schemas import for_model
from .tools import offered_tools

# Stands in for the prompt of a task that has none, such as one that came beside its reply.
NO_PROMPT = "(no prompt)"
# The keys of `meta` that are ours. The second holds the columns that the prompt was made of.
MESSAGES, GIVEN = "messages", "given"
_OURS = ("origin", "own", "own_id", MESSAGES, GIVEN)


def own_messages(row: Row) -> list[Record]:
    """The messages that a row holds. Most hold none, and ask just their prompt."""
    meta = meta_of(row)
    # In an older build, `messages` may be a user's column that was never sent.
    return list(meta.get(MESSAGES) or ()) if GIVEN in meta or has_tools(row) else []


def messages_of(row: Row, *, tools_in_prompt: bool = False) -> list[Record]:
    """In the form of OpenAI's chat API, except that a picture or a PDF is a part that refers to it.

    They do not list a row's tools, unless `tools_in_prompt` is set.
    """
    messages = own_messages(row)
    if messages and not (tools_in_prompt and has_tools(row)):
        return messages
    lists = (turn["content"] for turn in messages if isinstance(turn.get("content"), list))
    documents = [part for parts in lists for part in parts if part["type"] != "text"]
    content = [*documents, {"type": "text", "text": row["prompt"]}] if documents else row["prompt"]
    return [{"role": "user", "content": content}]


def check_prompts(rows: Iterable[Row]) -> None:
    """Tasks that have nothing to make a prompt of can be scored, or given to a function, but no model can be asked."""
    if without := [row["id"] for row in rows if row["prompt"] == NO_PROMPT]:
        raise InputError(
            f"{len(without):,} tasks have no prompt and no text to make one of, such as {some(without, 3)}; "
            "name their columns in --prompt, as {column}, or a column of images or PDFs with --attach"
        )


def as_given(row: Row) -> Record:
    """The user's own columns, over `id`, `prompt`, `messages`, and `schema` or `tools` as a model would get them."""
    task: Record = {"id": row["id"], "prompt": row["prompt"], "messages": messages_of(row)}
    if has_tools(row):
        task["tools"] = offered_tools(row)
    elif schema := column_text(row, "schema"):
        task["schema"] = for_model(json.loads(schema))
    meta = meta_of(row) if is_own(row) else {}
    columns = {name: value for name, value in meta.items() if name not in _OURS and name not in task}
    return task | columns | meta.get(GIVEN, {})
