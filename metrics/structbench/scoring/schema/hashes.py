"""Tell whether two results were scored against the same schema and gold."""

import json

from ..core.cache import cached
from ..core.rows import Row, column_text
from .keywords import MARK, subschemas

_sorted_json = json.JSONEncoder(sort_keys=True).encode


def _digest(schema: str, gold: str) -> str:
    import hashlib

    return hashlib.sha256(f"{schema}\0{gold}".encode("utf-8", "surrogatepass")).hexdigest()[:16]


@cached
def _ids(schema: str) -> tuple[object, ...]:
    """The members that only join an answer to its task, and so are not scored."""
    try:
        whole = json.loads(schema) if '"x-ids"' in schema else None
    except (ValueError, RecursionError):
        return ()
    return tuple(ids) if isinstance(whole, dict) and isinstance(ids := whole.get("x-ids"), list) else ()


def _plain_gold(text: str, ids: tuple[object, ...]) -> str:
    try:
        if isinstance(gold := json.loads(text), dict) and ids:
            gold = {name: value for name, value in gold.items() if name not in ids}
        return _sorted_json(gold)
    except (ValueError, RecursionError):
        return text


@cached
def _plain_schema(text: str) -> str:
    try:
        for node in subschemas(schema := json.loads(text)):
            # Results from before a class's schema had marks are of the same task.
            for keyword in (
                MARK,
                "x-ids",
                *(key for key in ("title", "description") if isinstance(node.get(key), str)),
            ):
                node.pop(keyword, None)
            if isinstance(required := node.get("required"), list):
                required.sort(key=str)
        return _sorted_json(schema)
    except (ValueError, RecursionError):
        return text


def row_hash(row: Row) -> str:
    """It ignores titles, descriptions, the order of keys, spacing and the ids that are not scored."""
    schema = column_text(row, "schema") or ""
    return _digest(_plain_schema(schema), _plain_gold(column_text(row, "gold") or "", _ids(schema)))


def hash_as_written(row: Row) -> str:
    """Of the texts themselves, as scorer versions up to 4 stored it."""
    return _digest(column_text(row, "schema") or "", column_text(row, "gold") or "")


def hashes_of(row: Row) -> frozenset[str]:
    """Every hash under which a release may have stored a result of this row."""
    return frozenset((row_hash(row), hash_as_written(row)))
