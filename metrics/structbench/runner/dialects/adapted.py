"""A schema as it is sent, and the way between answers to it and answers to the row's own."""

import json
from dataclasses import dataclass
from typing import Literal

from ...scoring.core.deadline import in_time
from ...scoring.core.limits import Limit
from ...scoring.core.result import BadTask, Failure
from ...scoring.core.values import Json
from ...scoring.parse.json_text import parse_strict
from ...scoring.schema.strict import strict_schema
from .box import BOX
from .stand_ins import Written, refitted


@dataclass(frozen=True, kw_only=True)
class Loss:
    """A keyword that the provider does not enforce, and the first place that it is about, such as `items[].sku`."""

    place: str
    keyword: str


@dataclass(frozen=True, kw_only=True)
class Adapted:
    # None where the dialect takes no schema. It is shared between callers, so none may change it.
    schema: Json
    enforced: Literal["whole", "part", "none"] = "whole"
    given_up: tuple[Loss, ...] = ()
    why_not: str = ""
    # Whether the provider would refuse it even as a hint, so that it belongs in the system message.
    in_prompt: bool = False
    is_boxed: bool = False
    has_stand_ins: bool = False
    # Where every member was made required, the schema as it was before.
    with_optional_members: Written | None = None
    # The text of the row's own schema.
    own: str = "true"

    @property
    def altered(self) -> bool:
        return self.is_boxed or self.has_stand_ins

    def _is_valid(self, value: Json) -> bool:
        return strict_schema(self.own).accepts(value, json.dumps(value))

    def _without_stand_ins(self, plain: Written, value: Json) -> Json:
        """A null that a member may have stays, unless a rule such as `dependentRequired` needs the member to be absent."""
        kept, bare = (refitted(plain, value, adding=False, every_null=every) for every in (False, True))
        return bare if bare != kept and in_time(self._is_valid, bare) and not in_time(self._is_valid, kept) else kept

    def restored(self, text: str) -> str:
        """A reply less what only the sent schema asked for: the box around it, and nulls for what it leaves out."""
        if not (self.is_boxed or self.with_optional_members):
            return text
        try:
            given = answer = parse_strict(text)
            if self.is_boxed and isinstance(answer, dict) and answer.keys() == {BOX}:
                answer = answer[BOX]
            if self.with_optional_members:
                answer = self._without_stand_ins(self.with_optional_members, answer)
        except (Failure, Limit, BadTask, RecursionError):
            return text
        return text if answer == given else json.dumps(answer, ensure_ascii=False)

    def as_sent(self, value: Json) -> Json:
        """An answer as a model would write it under the sent schema."""
        value = refitted(self.with_optional_members, value, adding=True) if self.with_optional_members else value
        return {BOX: value} if self.is_boxed else value
