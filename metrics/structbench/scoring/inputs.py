"""Turn the many shapes of replies and rows that callers have into one."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .result import BadColumn

Row = Mapping[str, Any]
Reply = str | Sequence[Mapping[str, Any]] | Mapping[str, Any] | None

# The columns that scoring and summaries read. The others are never copied out of a table.
COLUMNS = ("id", "schema", "gold", "task_type", "subset")


def is_null(value: Any) -> bool:
    """None, or pandas' ways to say it."""
    return value is None or (isinstance(value, float) and value != value) or type(value).__name__ == "NAType"


def reply_text(reply: Any) -> str:
    """The text of a reply: a string, None, or chat messages, of which the assistant's last counts."""
    if isinstance(reply, str):
        return reply
    if is_null(reply):
        return ""
    if hasattr(reply, "tolist"):
        reply = reply.tolist()
    messages = [reply] if isinstance(reply, Mapping) else reply
    if not isinstance(messages, list | tuple) or not all(
        isinstance(message, Mapping) and ("content" in message or message.get("role") == "assistant")
        for message in messages
    ):
        raise ValueError(
            f"a reply must be a string, None or a list of chat messages, not this {type(reply).__name__}; "
            "pass the model's text as it was written"
        )
    own = [message for message in messages if message.get("role") in (None, "assistant")]
    return _content_text(own[-1].get("content")) if own else ""


def _content_text(content: Any) -> str:
    if isinstance(content, str):
        return content
    if is_null(content):
        return ""
    if isinstance(content, Mapping) or not isinstance(content, Iterable):
        raise ValueError(f"a chat message's content must be text or a list of parts, not {type(content).__name__}")
    return "".join(
        _content_text(part.get("text") if part.get("type", "text") in ("text", "output_text") else None)
        if isinstance(part, Mapping)
        else _content_text(part)
        for part in content
    )


def as_replies(replies: Any) -> list[str]:
    if replies is None or isinstance(replies, str | bytes | Mapping) or not isinstance(replies, Iterable):
        raise ValueError(
            f"predictions must be a list with one reply per row, not a {type(replies).__name__}; "
            "for a single reply, pass [reply]"
        )
    texts = list(replies)
    for index, reply in enumerate(texts):
        if type(reply) is not str:
            try:
                texts[index] = reply_text(reply)
            except ValueError as error:
                raise ValueError(f"prediction {index}: {error}") from None
    return texts


def as_rows(rows: Any) -> list[Row]:
    """Rows from a Dataset, a DataFrame, a dict of columns or any iterable of rows."""
    if isinstance(rows, Mapping):
        return _from_columns(rows)
    if hasattr(rows, "select_columns") and hasattr(rows, "num_rows"):
        wanted = [name for name in COLUMNS if name in rows.column_names] or rows.column_names
        return _from_columns(rows.select_columns(wanted).with_format(None)[:])
    if hasattr(rows, "iloc") and hasattr(rows, "columns"):
        wanted = [name for name in COLUMNS if name in rows.columns] or list(rows.columns)
        return _from_columns({name: rows[name].tolist() for name in wanted})
    if rows is None or isinstance(rows, str | bytes) or not isinstance(rows, Iterable):
        raise ValueError(
            f"references must be a Dataset, a DataFrame, a list of rows or a dict of columns, not {type(rows).__name__}"
        )
    listed = list(rows)
    for index, row in enumerate(listed):
        if type(row) is not dict and not hasattr(row, "keys"):
            raise ValueError(
                f"reference {index} is a {type(row).__name__}; pass whole rows, with schema, gold and task_type"
            )
    return listed


def _from_columns(table: Mapping[str, Any]) -> list[Row]:
    if table and all(hasattr(split, "column_names") for split in table.values()):
        raise ValueError(f"references holds the splits {', '.join(table)}; pick one, or load with split=...")
    if isinstance(table.get("task_type"), str):
        raise ValueError("references is a single row; pass [row]")
    if table and "task_type" not in table:
        raise ValueError(f"references has no column 'task_type'; its columns are {', '.join(map(str, table))}")
    columns = {name: list(table[name]) for name in COLUMNS if table.get(name) is not None}
    if len(set(map(len, columns.values()))) > 1:
        sizes = ", ".join(f"{name} {len(values)}" for name, values in columns.items())
        raise ValueError(f"the columns of references differ in length: {sizes}")
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def paired(replies: Any, rows: Any) -> tuple[list[str], list[Row]]:
    """Replies and rows as two lists of one length."""
    texts, listed = as_replies(replies), as_rows(rows)
    if len(texts) != len(listed):
        raise ValueError(f"got {len(texts)} predictions for {len(listed)} rows; pass one prediction per row, in order")
    if not listed:
        raise ValueError("there are no rows to score")
    return texts, listed


def column_text(row: Row, column: str) -> str | None:
    """A JSON column as text. Objects that the caller already parsed are accepted too."""
    value = row.get(column)
    if isinstance(value, str):
        return value or None
    if is_null(value):
        return None
    try:
        return json.dumps(value)
    except (TypeError, ValueError):
        raise BadColumn(column, f"must be JSON text, not {type(value).__name__}") from None


def required(text: str | None, column: str) -> str:
    if text is None:
        raise BadColumn(column, "is missing, and this task type needs it")
    return text


def column_json(text: str | None, column: str) -> Any:
    try:
        return json.loads(required(text, column))
    except (json.JSONDecodeError, RecursionError) as error:
        raise BadColumn(column, f"is not JSON: {error}") from None


def gold_object(text: str | None) -> dict[str, Any]:
    gold = column_json(text, "gold")
    if not isinstance(gold, dict):
        raise BadColumn("gold", "must hold a JSON object")
    return gold


def gold_strings(gold: Mapping[str, Any], key: str) -> list[str]:
    strings = gold.get(key)
    if not isinstance(strings, list) or not all(isinstance(item, str) for item in strings):
        raise BadColumn("gold", f"needs {key!r}, a list of strings")
    return strings


def gold_format(gold: Mapping[str, Any], known: Iterable[str]) -> str:
    name = str(gold.get("format")).lower()
    if name not in known:
        raise BadColumn("gold", f"has the format {gold.get('format')!r}; expected one of {', '.join(known)}")
    return name
