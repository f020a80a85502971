"""What is sent for an answer's schema, and for a tool's parameters."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from ...data.schemas import for_model
from ...scoring.core.choices import ANY
from ...scoring.core.values import Json
from ...scoring.schema.keywords import subschemas
from ...scoring.schema.subschema import Subschema
from ...scoring.schema.view import view_of
from .adapted import Adapted
from .box import boxed, into_a_box, needs_a_box
from .stand_ins import all_required
from .table import CHAT_TOOL, DIALECTS, Dialect, Subset
from .whole import loosen_cycles, measures
from .writer import Inexpressible, Writer

_NOT_AT_A_TOOLS_ROOT = frozenset({"oneOf", "anyOf", "allOf", "enum", "const", "not"})


def _within(subset: Subset, schema: Json, restorable: bool, as_object: bool = False) -> Adapted:
    writer = Writer(subset, require_defaults=subset.all_required and not restorable)
    try:
        root = writer.written_out([Subschema(schema)], (), as_object)
        if subset.cycles == "through optional members":
            loosen_cycles(writer)
        plain = root | ({"$defs": writer.definitions} if writer.definitions else {})
        sent, has_stand_ins = all_required(plain) if subset.all_required else (plain, False)
        has_bad_key = any(re.search(subset.bad_parameter, key) for key in root.get("properties", ()))
        if is_boxed := (subset.object_root and root.get("type") != "object") or (has_bad_key and restorable):
            sent = into_a_box(dict(sent)) | {"additionalProperties": False}
        counts = measures(sent)
    except RecursionError:
        raise Inexpressible("too long a chain of references") from None
    if over := [f"more than {most:,} {name}" for name, most in subset.limits.items() if counts[name] > most]:
        raise Inexpressible(over[0])
    if not restorable and (is_boxed or has_stand_ins):
        raise Inexpressible(f"{'a root that is no object' if is_boxed else 'an optional member'}, in a batch")
    return Adapted(
        schema=sent,
        enforced="part" if writer.losses else "whole",
        given_up=tuple(writer.losses),
        is_boxed=is_boxed,
        has_stand_ins=has_stand_ins,
        with_optional_members=plain if subset.all_required else None,
    )


def _with_items(schema: Json) -> Json:
    for node in subschemas(schema):
        if "array" in Subschema(node).type_names:
            node.setdefault("items", {})
    return schema


def _tool(schema: Json, dialect: Dialect, restorable: bool, at_the_top: bool = False) -> Adapted:
    """Parameters that stay at the top have what a root may not have in their description, rather than go in a box."""
    may_box = restorable and not at_the_top
    must_box = may_box and needs_a_box(schema)
    if not dialect.tools and isinstance(schema, dict):
        if must_box:
            return Adapted(schema=_with_items(boxed(schema)), is_boxed=True)
        if _NOT_AT_A_TOOLS_ROOT.isdisjoint(schema):
            return Adapted(schema=_with_items(schema | {"type": "object"}))
        if may_box:
            draft = {"$schema": schema["$schema"]} if "$schema" in schema else {}
            return Adapted(schema=_with_items(draft | into_a_box(schema | {"type": "object"})), is_boxed=True)
    for subset in dialect.tools or (CHAT_TOOL,):
        with suppress(Inexpressible):
            return _within(subset, schema, restorable, as_object=not may_box)
    told: dict[str, Json] = {"description": f"Follow this JSON Schema: {json.dumps(schema, ensure_ascii=False)}"}
    sent = into_a_box(told) if must_box else told | {"type": "object"}
    return Adapted(schema=sent, enforced="none", why_not="no form that the provider takes", is_boxed=must_box)


def _answer(schema: Json, dialect: Dialect, restorable: bool) -> Adapted:
    if not dialect.takes_schema:
        return Adapted(schema=None, enforced="none", why_not="the mode takes no schema")
    try:
        return _within(dialect.answers, schema, restorable) if dialect.answers else Adapted(schema=schema)
    except Inexpressible as cause:
        # A hint must have the root that a tool's parameters must.
        is_taken = dialect.takes_hints and (restorable or not needs_a_box(schema))
        hint = _tool(schema, dialect, restorable) if is_taken else Adapted(schema=schema, in_prompt=True)
        return replace(hint, enforced="none", given_up=(), why_not=str(cause))


def _users_tool(schema: Json, dialect: Dialect, restorable: bool) -> Adapted:
    view = view_of(schema)
    if dialect.tools and isinstance(schema, dict) and schema.get("properties") == {} and not view.keys:
        schema.setdefault("additionalProperties", False)  # It has no parameters, and is no map.
    return _tool(schema, dialect, restorable, at_the_top="object" in view.allowed_types)


@lru_cache(maxsize=256)
def _adapted(adapt: Callable[[Json, Dialect, bool], Adapted], text: str, dialect: str, restorable: bool) -> Adapted:
    schema = for_model(json.loads(text))
    for node in subschemas(schema):
        node.pop(ANY, None)
    return replace(adapt(schema, DIALECTS[dialect], restorable), own=text)


def _text(schema: Json) -> str:
    try:
        return json.dumps(schema)
    except RecursionError:
        return json.dumps(for_model(schema))  # Which says that it is too deep.


def for_answer(schema: Json, dialect: str, restorable: bool = True) -> Adapted:
    """What `--constrained` sends. Unless `restorable`, no reply to it needs `restored`."""
    return _adapted(_answer, _text(schema), dialect, restorable)


def for_tool(parameters: Json, dialect: str, restorable: bool = True) -> Adapted:
    """What is sent as the parameters of a row's own tool."""
    return _adapted(_users_tool, _text(parameters), dialect, restorable)


def for_answer_tool(schema: Json, dialect: str, restorable: bool = True) -> Adapted:
    """What is sent as the parameters of the tool that `--tools answer` offers. A list is boxed even in a batch."""
    return _adapted(_tool, _text(schema), dialect, restorable or needs_a_box(schema))
