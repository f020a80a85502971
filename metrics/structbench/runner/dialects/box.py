"""Put a schema into an object with one member, where a provider takes only objects."""

from ...data.schemas import for_model
from ...scoring.core.values import Json
from ...scoring.schema.keywords import draft_of
from ...scoring.schema.merged import Merged
from ...scoring.schema.subschema import Subschema, reachable

BOX = "value"


def _is_object(schema: Json) -> bool:
    """Pydantic gives a recursive model a root that only refers to its definition."""
    root = Merged([Subschema(schema)])
    return root.types == ["object"] if root.types else bool(root.keys)


def needs_a_box(schema: Json) -> bool:
    return isinstance(schema, dict) and not _is_object(schema)


def boxed(schema: Json) -> dict[str, Json]:
    """As an object with one member, if it is no object itself: a tool's parameters must be one."""
    inner = for_model(schema)
    if not isinstance(inner, dict):
        return {"type": "object"}
    return inner | {"type": "object"} if _is_object(inner) else into_a_box(inner)


def into_a_box(inner: dict[str, Json]) -> dict[str, Json]:
    """Changes `inner`, so that its references still resolve."""
    root, outside = Subschema(inner), ("$defs", "definitions", draft_of(inner).id_keyword)
    for node in [node for node in reachable([root], Subschema.applied) if node.targets]:
        start, _, pointer = str(reference := node.keywords.get("$ref")).partition("#")
        moves = not start and pointer[:1] in "/" and not pointer.startswith(("/$defs/", "/definitions/"))
        if moves and isinstance(node.written, dict) and root.resolve(str(reference)) is node.targets[0].written:
            node.written["$ref"] = f"#/properties/{BOX}{pointer}"
    inner.pop("$schema", None)
    kept = {key: inner.pop(key) for key in outside if key in inner}
    return {"type": "object", "properties": {BOX: inner}, "required": [BOX], **kept}
