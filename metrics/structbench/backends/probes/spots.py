"""The places of a schema, each with the smallest valid value around it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import islice

from ...scoring.core.values import Json, Path
from ...scoring.schema.filler import Filler
from ...scoring.schema.merged import Merged
from ...scoring.schema.subschema import Subschema


@dataclass(frozen=True, kw_only=True)
class Spot:
    schemas: tuple[Subschema, ...]
    path: Path = ()
    # The keyword by which the value above has this member or item.
    keyword: str = "type"
    above: "Spot | None" = None
    # The value above, into which this one is put, and the subschemas that say what it holds.
    holder: Json = None
    holder_parts: frozenset[Subschema] = frozenset()
    # Other values for the holder's members. A decoder that blocks the first ones would hide every leak beside them.
    seconds: Mapping[str, Json] = field(default_factory=dict)

    def within(self, value: Json, top: "Spot | None" = None) -> Json:
        """The whole answer that has this value here, or the part of it at `top`."""
        if self.above is None or self is top:
            return value
        if isinstance(step := self.path[-1], int) and isinstance(self.holder, list):
            value = [*self.holder[:step], value, *self.holder[step + 1 :]]
        elif isinstance(self.holder, dict):
            value = {**self.holder, str(step): value}
        return self.above.within(value, top)

    def elsewhere(self) -> "Spot":
        """The same place, in its second surroundings."""
        holder = {**self.holder, **self.seconds} if isinstance(self.holder, dict) else self.holder
        return replace(self, holder=holder, above=self.above and self.above.elsewhere())

    def repeated(self, parts: frozenset[Subschema]) -> "Spot | None":
        """The spot above that has the same parts, where the schema refers to itself."""
        return self.above and (self.above if parts and parts == self.holder_parts else self.above.repeated(parts))


def holding_parts(node: Merged) -> frozenset[Subschema]:
    return frozenset(part for part in node.parts if part.properties or part.member("") or part.item(0) or part.patterns)


def second_values(node: Merged, base: Json, filler: Filler) -> dict[str, Json]:
    keys = base if isinstance(base, dict) else ()
    return {key: value for key in keys for value in islice(filler.values(node.member(key)), 1, 2)}


def _keyword_for(node: Merged, step: str | int) -> str:
    if isinstance(step, int) and step < node.by_position:
        names = ["prefixItems", "items"]
    elif isinstance(step, int):
        names = ["additionalItems", "unevaluatedItems", "items"][not node.by_position :]
    elif step in node.keys:
        names = ["properties"]
    elif any(part.naming(step) for part in node.parts):
        names = ["patternProperties"]
    else:
        names = ["unevaluatedProperties", "additionalProperties"]
    return next((name for name in names if name in node.keywords), names[-1])


def steps(node: Merged, base: Json, filler: Filler) -> dict[str | int, str]:
    """The members or items to visit, each with its keyword: those that the schema lists, and one that it does not."""
    found: list[str | int] = []
    if isinstance(base, list):
        found += range(node.by_position + 1)
    elif isinstance(base, dict):
        patterns = sum(len(part.patterns) for part in node.parts)
        others = [*islice(filler.other_keys(node), 5 * patterns + len(base) + 2), "!"]
        unnamed = (key for key in others if key not in base and not any(part.naming(key) for part in node.parts))
        found += [*node.keys, *base, *others[:patterns], *islice(unnamed, 1)]
    return {} if node.options else {step: _keyword_for(node, step) for step in found}
