"""A schema as it is sent, and the way between answers to it and answers to the row's own."""

from dataclasses import dataclass
from typing import Literal

from ...scoring.core.values import Json
from ..constraints import restored
from .box import BOX

Enforced = Literal["whole", "part", "none"]


@dataclass(frozen=True, kw_only=True)
class Loss:
    """A keyword that the provider does not enforce, and its place in an answer, such as `items[].sku`."""

    place: str
    keyword: str


@dataclass(frozen=True, kw_only=True)
class Adapted:
    # None where the dialect takes no schema.
    schema: Json
    enforced: Enforced = "whole"
    given_up: tuple[Loss, ...] = ()
    why_not: str = ""
    altered: bool = False
    own: Json = None
    boxes: int = 0

    def restored(self, text: str) -> str:
        return restored(text, self.own) if self.altered else text

    def as_sent(self, value: Json) -> Json:
        return {BOX: value} if self.boxes else value
