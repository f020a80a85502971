"""Bring data from any of the five text formats into a form in which it can be compared with gold."""

import datetime
import json
import re
from typing import Any

_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(?:\.\d{1,6})?(?:[Zz]|[+-]\d\d:\d\d)?", re.ASCII)


def plain(tree: Any) -> Any:
    """JSON's types only. Dates become ISO text, and each moment has one spelling."""
    if isinstance(tree, dict):
        return {key if isinstance(key, str) else str(key): plain(value) for key, value in tree.items()}
    if isinstance(tree, list | tuple):
        return [plain(item) for item in tree]
    if isinstance(tree, str) and _TIMESTAMP.fullmatch(tree):
        try:
            return plain(datetime.datetime.fromisoformat(tree.upper()))
        except ValueError:
            return tree
    if isinstance(tree, datetime.date | datetime.time):
        return tree.isoformat().replace("+00:00", "Z")
    return tree if tree is None or isinstance(tree, str | int | float) else str(tree)


def _untyped(tree: Any, is_xml: bool) -> Any:
    """XML and CSV hold only text, and XML cannot tell a list of one from its item."""
    if isinstance(tree, dict):
        return {key: _untyped(value, is_xml) for key, value in tree.items()}
    if isinstance(tree, list):
        items = [_untyped(item, is_xml) for item in tree]
        return items[0] if is_xml and len(items) == 1 else items
    if tree is None:
        return ""
    return tree.strip() if isinstance(tree, str) else json.dumps(tree)


def comparable(data: Any, language: str) -> Any:
    """Parsed or expected data, less the distinctions that the format cannot make. CSV data is its list of rows."""
    if language == "csv" and isinstance(data, dict) and "csv_rows" in data:
        data = data["csv_rows"]
    data = plain(data)
    return _untyped(data, language == "xml") if language in ("xml", "csv") else data
