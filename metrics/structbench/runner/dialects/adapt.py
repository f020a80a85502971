"""What is sent for an answer's schema, and for a tool's parameters."""

from typing import Any

from ...data.schemas import for_model
from ...scoring.core.values import Json
from ..constraints import response_format
from .adapted import Adapted
from .box import boxed, needs_a_box


def for_answer(schema: Json, dialect: str, restorable: bool = True) -> Adapted:
    if dialect == "json-object":
        return Adapted(schema=None, enforced="none", why_not="the mode takes no schema")
    sent: Any
    sent, altered = response_format(schema, dialect, restorable)
    strict, boxes = sent["json_schema"]["strict"], int(altered and needs_a_box(schema))
    form = sent["json_schema"]["schema"]
    return Adapted(schema=form, enforced="whole" if strict else "none", altered=altered, own=schema, boxes=boxes)


def for_tool(parameters: Json, dialect: str, restorable: bool = True) -> Adapted:
    return Adapted(schema=for_model(parameters))


def for_answer_tool(schema: Json, dialect: str, restorable: bool = True) -> Adapted:
    """The parameters of the tool that `--tools answer` offers."""
    return Adapted(schema=boxed(schema), altered=needs_a_box(schema), own=schema, boxes=int(needs_a_box(schema)))
