"""Read the columns of a row."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from .objects import masked_json, restored_json
from .result import BadColumn
from .values import is_null

Row = Mapping[str, Any]

# The columns that scoring and summaries read. The others are never copied out of a table.
COLUMNS = ("id", "schema", "gold", "task_type", "subset", "meta")
# Some baselines take their answer from the prompt.
WITH_PROMPT = (*COLUMNS, "prompt")
_NOT_OWN = re.compile(r"generated|sob|sob-(text|image|audio)(-.*)?")


def column_text(row: Row, column: str) -> str | None:
    """A JSON column as text. Objects that the caller already parsed are accepted too."""
    value = row.get(column)
    if isinstance(value, str):
        return value or None
    if is_null(value):
        return None
    try:
        if isinstance(value, type | bytes):
            raise TypeError
        text = masked_json(value) if column == "meta" else restored_json(value)
        # Stored results hold a hash of this text, with all but ASCII escaped.
        return text if text.isascii() else json.dumps(json.loads(text))
    except TypeError:
        raise BadColumn(column, f"must be JSON text, not {type(value).__name__}") from None
    except ValueError as error:
        raise BadColumn(column, str(error)) from None
    except RecursionError:
        raise BadColumn(column, "is nested too deeply, or holds itself") from None


def meta_of(row: Row) -> Mapping[str, Any]:
    """Empty where the row has none, or none that can be read."""
    try:
        meta = json.loads(column_text(row, "meta") or "{}")
    except (ValueError, RecursionError):
        return {}
    return meta if isinstance(meta, dict) else {}


def is_own(row: Row) -> bool:
    """Whether a row is a user's own task, which has no published number."""
    meta = meta_of(row)
    if meta.get("origin") == "own" or meta.get("own") is True:
        return True
    # Of the benchmarks, only SOB's rows and our generated ones have this type.
    names = (str(meta.get("origin")), str(row.get("subset")), str(row.get("id")))
    return row.get("task_type") == "extraction" and not any(map(_NOT_OWN.fullmatch, names))


def default_rules(rows: Iterable[Row]) -> str:
    """The rules for rows that are scored together, where the caller names none."""
    return "strict" if any(map(is_own, rows)) else "published"


def required(text: str | None, column: str) -> str:
    if text is None:
        raise BadColumn(column, "is missing, and this task type needs it")
    return text


def column_json(text: str | None, column: str) -> Any:
    text = required(text, column)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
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
