"""A class reads times without a zone, but a server that enforces their `format` cannot write one."""

import re

from ...scoring.core.values import Json
from ...scoring.schema.keywords import subschemas
from ...scoring.schema.marks import marked_type
from ...scoring.schema.view import Place, view_of

_TIME, _ZONE = r"[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?", "(Z|[+-][0-9]{2}:[0-9]{2})?"
_MOMENT = f"[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}T{_TIME}"
# By the type that the class's mark names.
_ALWAYS = {"naive date-time": f"^{_MOMENT}$"}
_WHERE_NEEDED = {"date-time": f"^{_MOMENT}{_ZONE}$", "time": f"^{_TIME}{_ZONE}$"}
_ZONED = re.compile(r":\d\d[\d.]*\s*(?:Z|[+-][\d:]+)$", re.IGNORECASE)


def _lacks_a_zone(place: Place, value: Json) -> bool:
    if isinstance(value, list):
        return any(_lacks_a_zone(place.item(index), item) for index, item in enumerate(value))
    if isinstance(value, dict):
        return any(_lacks_a_zone(place.member(key), member) for key, member in value.items())
    is_time = any(marked_type(part.keywords) in _WHERE_NEEDED for part in place.parts)
    return is_time and isinstance(value, str) and not _ZONED.search(value)


def with_optional_zones(schema: Json, gold: Json) -> Json:
    """Changes the schema, so that a pattern stands for each such format that could shut out the right answer."""
    patterns = _ALWAYS | (_WHERE_NEEDED if _lacks_a_zone(view_of(schema), gold) else {})
    for node in subschemas(schema):
        if pattern := patterns.get(marked_type(node)):
            node.pop("format", None)
            node.setdefault("pattern", pattern)
    return schema
