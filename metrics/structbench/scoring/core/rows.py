"""Turn the many shapes of replies and rows that callers have into one."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .messages import plain_object, read_reply
from .reply import Reply
from .result import BadColumn
from .values import is_null, without_nulls

Row = Mapping[str, Any]

# The columns that scoring and summaries read. The others are never copied out of a table.
COLUMNS = ("id", "schema", "gold", "task_type", "subset", "meta")
# Some baselines take their answer from the prompt.
WITH_PROMPT = (*COLUMNS, "prompt")


class FromStruct(dict[str, Any]):
    """Gold out of an Arrow struct column, where each row gains the other rows' keys as nulls. An answer may omit those."""


def _of_dataset(columns: dict[str, list[Any]]) -> dict[str, list[Any]]:
    for name, mend in (("gold", FromStruct), ("schema", without_nulls)):
        if name in columns:
            columns[name] = [mend(cell) if isinstance(cell, dict) else cell for cell in columns[name]]
    return columns


def as_replies(replies: Any) -> list[Reply]:
    if replies is None or isinstance(replies, str | bytes | Mapping) or not isinstance(replies, Iterable):
        raise ValueError(
            f"predictions must be a list with one reply per row, not a {type(replies).__name__}; "
            "for a single reply, pass [reply]"
        )
    read: list[Reply] = []
    for reply in replies:
        try:
            read.append(Reply(reply) if type(reply) is str else read_reply(reply))
        except ValueError as error:
            raise ValueError(f"prediction {len(read)}: {error}") from None
    return read


def as_rows(rows: Any, columns: Sequence[str] = COLUMNS) -> list[Row]:
    """Rows from a Dataset, a DataFrame, a dict of columns or any iterable of rows."""
    if isinstance(rows, Mapping):
        return _from_columns(rows, columns)
    if hasattr(rows, "select_columns") and hasattr(rows, "num_rows"):
        wanted = [name for name in columns if name in rows.column_names] or rows.column_names
        return _from_columns(_of_dataset(rows.select_columns(wanted).with_format(None)[:]), columns)
    if hasattr(rows, "iloc") and hasattr(rows, "columns"):
        wanted = [name for name in columns if name in rows.columns] or list(rows.columns)
        return _from_columns({name: rows[name].tolist() for name in wanted}, columns)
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


def _from_columns(table: Mapping[str, Any], wanted: Sequence[str]) -> list[Row]:
    if table and all(hasattr(split, "column_names") for split in table.values()):
        raise ValueError(f"references holds the splits {', '.join(table)}; pick one, or load with split=...")
    if isinstance(table.get("task_type"), str):
        raise ValueError("references is a single row; pass [row]")
    if table and "task_type" not in table:
        raise ValueError(f"references has no column 'task_type'; its columns are {', '.join(map(str, table))}")
    columns = {name: list(table[name]) for name in wanted if table.get(name) is not None}
    if len(set(map(len, columns.values()))) > 1:
        sizes = ", ".join(f"{name} {len(values)}" for name, values in columns.items())
        raise ValueError(f"the columns of references differ in length: {sizes}")
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def paired(replies: Any, rows: Any, columns: Sequence[str] = COLUMNS) -> tuple[list[Reply], list[Row]]:
    """Replies and rows as two lists of one length."""
    texts, listed = as_replies(replies), as_rows(rows, columns)
    if len(texts) != len(listed):
        raise ValueError(f"got {len(texts)} predictions for {len(listed)} rows; pass one prediction per row, in order")
    if not listed:
        raise ValueError("there are no rows to score")
    return texts, listed


def _parsed_column(value: Any) -> Any:
    if (plain := plain_object(value)) is value:
        raise TypeError
    return plain


def column_text(row: Row, column: str) -> str | None:
    """A JSON column as text. Objects that the caller already parsed are accepted too."""
    value = row.get(column)
    if isinstance(value, str):
        return value or None
    if is_null(value):
        return None
    try:
        return json.dumps(value, default=_parsed_column)
    except (TypeError, ValueError):
        raise BadColumn(column, f"must be JSON text, not {type(value).__name__}") from None


def row_hash(row: Row) -> str:
    """Tells whether two results were scored against the same schema and gold."""
    import hashlib

    content = "\0".join(column_text(row, column) or "" for column in ("schema", "gold"))
    return hashlib.sha256(content.encode("utf-8", "surrogatepass")).hexdigest()[:16]


def meta_of(row: Row) -> Mapping[str, Any]:
    """Empty where the row has none, or none that can be read."""
    try:
        meta = json.loads(column_text(row, "meta") or "{}")
    except (ValueError, RecursionError):
        return {}
    return meta if isinstance(meta, dict) else {}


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
