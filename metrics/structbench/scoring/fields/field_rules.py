"""Rules and weights that are given beside the schema, by the names of fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypedDict

from ..core.values import Json


class MatchOptions(TypedDict, total=False):
    """Each is a dict by field, or the command's `FIELD=VALUE` texts."""

    match: Mapping[str, object] | Sequence[str] | None
    weight: Mapping[str, float] | Sequence[str] | None


@dataclass(frozen=True, kw_only=True)
class FieldRules:
    @classmethod
    def among(cls, options: MatchOptions) -> Self:
        return cls()

    def stored(self) -> dict[str, Json]:
        """What a run's file keeps, beside its settings."""
        return {}

    def over(self, run: Mapping[str, object]) -> Self:
        """These rules, laid over those that a run stored."""
        return self
