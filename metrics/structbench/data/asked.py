"""What a row asks: as chat messages for a model, and as a dict for a user's function. Neither ever holds gold."""

import json
import os
from collections.abc import Iterable

from ..errors import InputError
from ..files.records import Record
from ..scoring.core.rows import Row, column_text, is_own, meta_of
from ..scoring.core.wording import some
from ..scoring.schema.keywords import MARK
from ..scoring.tasks.table import has_tools
from .attachments import Attachment, inlined
from .attachments import by_content as hashed
from .chats import text_of
from .columns import data_in, holds, may_be_gold
from .gold import schema_view
from .templates import shown_schema
from .tools import offered_tools

# Stands in for the prompt of a task that has none, such as one that came beside its reply.
NO_PROMPT = "(no prompt)"
# The keys of `meta` that are ours. The second holds the columns that the prompt was made of.
MESSAGES, GIVEN = "messages", "given"
# The column that holds the path of a folder's document.
PATH = "path"
_OURS = ("origin", "own", "own_id", MESSAGES, GIVEN)


def own_messages(row: Row) -> list[Record]:
    """The messages that a row holds. Most hold none, and ask just their prompt."""
    meta = meta_of(row)
    # In an older build, `messages` may be a user's column that was never sent.
    return list(meta.get(MESSAGES) or ()) if isinstance(meta.get(GIVEN), dict) or has_tools(row) else []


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


def text_messages(row: Row, harness: str, *, tools_in_prompt: bool = False) -> list[Record]:
    """With each content as one text, for a harness that we hand no pictures. Raises InputError if the row has any."""
    check_prompts([row])
    messages = messages_of(row, tools_in_prompt=tools_in_prompt)
    lists = [turn["content"] for turn in messages if isinstance(turn["content"], list)]
    if any(part["type"] != "text" for parts in lists for part in parts):
        raise InputError(
            f"the task {row['id']} has a picture or a file, which {harness} would not send; "
            "use `structbench run` for such tasks, or leave them out"
        )
    return [turn | {"content": text_of(turn | {"tool_calls": ()})} for turn in messages]


def check_prompts(rows: Iterable[Row]) -> None:
    """Tasks that have nothing to make a prompt of can be scored, or given to a function, but no model can be asked."""
    if without := [row for row in rows if row["prompt"] == NO_PROMPT]:
        spare = some([repr(name) for name in _others(without[0]) if name not in withheld(without[0])], 12)
        raise InputError(
            f"{len(without):,} tasks have no prompt and no one text to make it of, such as {without[0]['id']}; name their "
            "columns in --prompt, as {column}, or a column of texts' paths, images or PDFs with --attach"
            + f". Their unused columns are {spare}"
            * bool(spare)
        )


def answer_fields(schema: str | None, gold: str | None = None) -> set[str]:
    """The names that an answer has at its top, as its class spells them too, or that the items of a list have."""
    root, value = schema_view(schema), data_in(gold)
    records = value if isinstance(value, list) else [value]
    dumped = mark.get("dumped", {}) if isinstance(mark := root.first(MARK), dict) else {}
    named = [root.keys, root.item(0).keys, *dumped.values(), *(one for one in records if isinstance(one, dict))]
    return {name for names in named for name in names}


def _others(row: Row) -> Record:
    """The user's columns that no prompt was made of."""
    meta = meta_of(row) if is_own(row) else {}
    return {name: cell for name, cell in meta.items() if name not in _OURS or (name == "origin" and "own" in meta)}


def withheld(row: Row) -> list[str]:
    """The user's columns that a function does not get, since they may hold gold."""
    gold = column_text(row, "gold")
    fields = answer_fields(None if has_tools(row) else column_text(row, "schema"), gold)
    return [name for name, cell in _others(row).items() if may_be_gold(name, cell, fields) or holds(cell, gold)]


def _document(cell: object, by_content: bool) -> object:
    """An attached cell as the path of its file, or a list of them. A text file stands as its text."""
    if isinstance(cell, dict) and cell.keys() == {"type", "text"} and cell["type"] == "text":
        return cell["text"]
    if found := Attachment.of(cell):
        return found.sha256 if by_content else str(found.file)
    return [_document(item, by_content) for item in cell] if isinstance(cell, list) else cell


def as_given(row: Row, *, by_content: bool = False) -> Record:
    """The user's own columns, over `id`, `prompt`, `messages`, and `schema` or `tools` as a model would get them.

    With `by_content`, which is for hashing, a document counts by its bytes and not by its place.
    """
    messages, schema = messages_of(row), column_text(row, "schema")
    task: Record = {"id": row["id"], "prompt": row["prompt"], MESSAGES: (hashed if by_content else inlined)(messages)}
    if has_tools(row):
        task["tools"] = offered_tools(row)
    elif schema:
        task["schema"] = json.loads(shown_schema(schema))
    hidden = withheld(row)
    task |= {name: cell for name, cell in _others(row).items() if name not in (*hidden, *task)}
    if isinstance(given := meta_of(row).get(GIVEN), dict):
        task |= {name: _document(cell, by_content) for name, cell in given.items()}
    return task | {PATH: None} if by_content and os.path.isabs(str(task.get(PATH))) else task
