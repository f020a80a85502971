"""`datasets` stores a ClassLabel as its index, and keeps the names in the table's metadata."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .workbooks import Stored


def _named(value: Any, feature: Any) -> Any:
    if isinstance(value, list):
        return [_named(item, feature[0] if isinstance(feature, list) else feature) for item in value]
    if not isinstance(feature, dict):
        return value
    if "_type" in feature and "feature" in feature:
        return _named(value, feature["feature"])
    if isinstance(value, dict):
        return {key: _named(member, feature.get(key)) for key, member in value.items()}
    if feature.get("_type") != "ClassLabel" or type(value) is not int or value >= len(feature["names"]):
        return value
    name = str(feature["names"][value]) if value >= 0 else None
    return name if name is None or name.isdigit() else Stored.of(name, value)


def with_labels(records: Iterable[Any], metadata: Mapping[bytes, bytes] | None) -> Iterator[Any]:
    """Each label as its name, which keeps the index for a field of numbers. -1 is no label."""
    text = (metadata or {}).get(b"huggingface", b"")
    features = json.loads(text)["info"]["features"] if b'"ClassLabel"' in text else None
    return (_named(record, features) for record in records)
