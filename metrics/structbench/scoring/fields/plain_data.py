"""Bring data from any of the five text formats into a form in which it can be compared with gold."""

import datetime
import json
import re
import unicodedata
from typing import Any

from ..core.values import Shape, shape

_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(?:\.\d{1,6})?(?:[Zz]|[+-]\d\d:\d\d)?", re.ASCII)


def plain(tree: Any) -> Any:
    """JSON's types only. Dates become ISO text, and each moment has one spelling."""
    if isinstance(tree, dict):
        return {composed(str(key)): plain(value) for key, value in tree.items()}
    if isinstance(tree, list | tuple):
        return [plain(item) for item in tree]
    if isinstance(tree, str) and _TIMESTAMP.fullmatch(tree):
        try:
            return plain(datetime.datetime.fromisoformat(tree.upper()))
        except ValueError:
            return tree
    if isinstance(tree, datetime.date | datetime.time):
        return tree.isoformat().replace("+00:00", "Z")
    return tree if tree is None or isinstance(tree, (int, float)) else composed(str(tree))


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
    data = plain(without_namespaces(data) if language == "xml" else data)
    return _untyped(data, language == "xml") if language in ("xml", "csv") else data


def composed(tree: Any) -> Any:
    """With all text in Unicode's composed form, NFC."""
    if isinstance(tree, dict):
        return {composed(key): composed(value) for key, value in tree.items()}
    if isinstance(tree, list):
        return [composed(item) for item in tree]
    return unicodedata.normalize("NFC", tree) if isinstance(tree, str) else tree


def answer_shape(answer: Any, text: str) -> Shape:
    """The shape of an answer that was parsed from this JSON text, ready to be compared under strict rules."""
    return shape(answer if text.isascii() and "\\u" not in text else composed(answer))


def local_name(name: str) -> str:
    return ("@" if name.startswith("@") else "") + name.rpartition(":")[2] if ":" in name else name


def without_namespaces(tree: Any) -> Any:
    """An XML tree less its prefixes, their declarations, and the attributes that speak to a validator."""
    if isinstance(tree, list):
        return [without_namespaces(item) for item in tree]
    if not isinstance(tree, dict):
        return tree
    kept: dict[str, Any] = {}
    for key, value in tree.items():
        if key != "@xmlns" and not key.startswith(("@xmlns:", "@xsi:")):
            # Two elements that differ only in their prefix keep it.
            kept[key if local_name(key) in kept else local_name(key)] = without_namespaces(value)
    if len(kept) < len(tree) and kept.keys() <= {"#text"}:
        return kept.get("#text")
    return kept
