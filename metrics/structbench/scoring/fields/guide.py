"""What a schema says about comparing the value at each of its places: annotations, defaults and formats."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from ..core.cache import cached
from ..core.result import BadTask
from ..core.rows import column_json
from ..core.values import ABSENT, Json, Path, equal
from ..core.wording import show
from ..schema.keywords import MARK, subschemas
from ..schema.marks import apply_marks, is_marked, reading_at
from ..schema.subschema import Subschema, in_place, reachable
from ..schema.view import MOST_KEYS, Place, view_of
from .comparators import NO_MATCH, Match, read_match
from .field_rules import NO_FIELD_RULES, FieldRules, Named, is_weight

ANNOTATIONS = ("x-match", "x-weight", "x-ids")


def _has_annotations(schema: Json) -> bool:
    """Raises `BadTask` for one that is not understood."""
    annotated = [node for node in subschemas(schema) if not node.keys().isdisjoint(ANNOTATIONS)]
    for node in annotated:
        try:
            read_match(node.get("x-match", "default"))
        except ValueError as error:
            raise BadTask(f'"x-match": {error}') from None
        if not is_weight(weight := node.get("x-weight", 1)):
            raise BadTask(f'"x-weight" is {show(weight)}; use a number above 0, or "x-match": "ignore"')
    return bool(annotated)


def _defaults_in(parts: list[Subschema]) -> list[Json]:
    return [part.keywords["default"] for part in parts if "default" in part.keywords]


def _holds_itself(place: Place, default: Json) -> bool:
    """Whether filling in the members that a default lacks would come back to that same default, without end."""
    pending, filled = [(place, default)], set[int]()
    while pending:
        place, value = pending.pop()
        if isinstance(value, list):
            pending += [(place.item(index), item) for index, item in enumerate(value)]
        elif isinstance(value, dict):
            pending += [(place.member(key), member) for key, member in value.items()]
            for lacking in (place.member(key) for key in place.keys if key not in value):
                pending += [(lacking, inner) for inner in _defaults_in(lacking.parts) if id(inner) not in filled]
                filled.update(map(id, _defaults_in(lacking.parts)))
        if id(default) in filled:
            return True
    return False


def _fits(branch: Subschema, present: Mapping[str, Json]) -> bool:
    """Whether a branch declares all of an object's keys, and no `const` or `enum` of its own refuses a value."""
    return branch.properties.keys() >= present.keys() and not _refuses_a_value(branch, present)


def _refuses_a_value(part: Subschema, present: Mapping[str, Json]) -> bool:
    offered = ((present[key], member.options) for key, member in part.properties.items() if key in present)
    return any(options and not any(equal(value, option) for option in options) for value, options in offered)


def _rules_out(branch: Subschema, present: Mapping[str, Json]) -> bool:
    """Whether an object lacks a key that a branch requires, or has a value that its `const` or `enum` refuses."""
    parts = reachable([branch], lambda part: part.conjuncts)
    return any(_refuses_a_value(part, present) or not present.keys() >= set(part.required) for part in parts)


def _taken(part: Subschema, present: Mapping[str, Json]) -> list[Subschema]:
    """What a part leads to for this object. Where it fits no branch of a union, they all stay."""
    lost: list[Subschema] = []
    for union in part.unions:
        unfit = [branch for branch in union if _rules_out(branch, present)]
        lost += unfit if len(unfit) < len(union) else []
    for condition in part.under("if"):
        lost += part.under("then" if _rules_out(condition, present) else "else")
    return part.conjuncts + [branch for branch in part.alternatives if branch not in lost]


def _offers_branches(place: Place) -> bool:
    """Whether an object here may take one branch or another. Beside null, there is no choice."""
    branches = [branch for part in place.parts for branch in part.alternatives if branch.type_names != ["null"]]
    return len(branches) > 1 or any(part.under("if") for part in place.parts)


class Guide:
    """One place in a schema. Those below it are worked out as answers reach them."""

    def __init__(self, place: Place, named: Named, above: "Guide | None" = None, is_annotated: bool = False) -> None:
        self.place, self.named, self._above = place, named, above
        self._is_annotated: bool = above._is_annotated if above else is_annotated
        self._has_branches = self._is_annotated and _offers_branches(place)
        # The members of the top object that only join it to its task.
        self._ids = ids if not above and isinstance(ids := place.first("x-ids"), list) else []
        self._within: dict[tuple[Subschema, ...], Guide] = {}
        self.ordered = named.rest.ordered
        # The rule and the weight that this place has of its own, or from the nearest place above it.
        self._match: Match = above._match if above else NO_MATCH
        self._weight: float | None = above._weight if above else None
        # A function's rule, which takes the value here whole.
        self.whole: Match | None = None
        if self._is_annotated or named.match or named.weight:
            self._take_own_rules()
        self.match = self._match if self._match.steps else named.rest.match
        self.weight = self._weight or named.rest.weight
        self.reading = reading_at(place) if self._is_annotated else None
        formats = (str(part.keywords.get("format")) for part in place.parts)
        self.format = next((name for name in formats if name in ("date", "time", "date-time")), "")
        types = [name for part in place.parts for name in part.type_names]
        # As Pydantic describes a Decimal.
        self.numeric_text = "string" in types and "number" in types and not is_marked(place, "verbatim")
        self.by_position = place.by_position
        # Nothing is said of this place or of any below it, so they all share one guide.
        self.is_blank = not (named.later or named.match or any(part.keywords for part in place.parts))
        self._below: dict[str | int, Guide] = {}

    def _take_own_rules(self) -> None:
        """What is given by name takes the place of the schema's annotation. A list's order is a matter of its own."""
        written = NO_MATCH if (annotation := self.place.first("x-match")) is ABSENT else read_match(annotation)
        given = self.named.match or NO_MATCH
        self.ordered = "ordered" in given.rules or (
            "default" not in given.rules and (self.ordered or "ordered" in written.rules)
        )
        own = next((one for match in (given, written) if (one := match.without("ordered")).steps), self._match)
        if "function" in own.rules:
            self.whole = own
            self._match = self._match if self._match.steps and not self._match.ignores else read_match("default")
        else:
            self._match = own
        if isinstance(weight := self.named.weight or self.place.first("x-weight"), int | float):
            self._weight = (self._weight or 1) * weight

    def at(self, path: Path) -> "Guide":
        guide = self
        for step in path:
            guide = guide.member(step) if isinstance(step, str) else guide.item(step)
        return guide

    def weight_at(self, path: Path) -> float:
        return self.at(path).weight

    def for_object(self, value: Mapping[str, Json]) -> "Guide":
        """This guide, less the annotations of the branches that the object does not take."""
        if not self._has_branches:
            return self
        parts = tuple(reachable(self.place.schemas, lambda part: _taken(part, value)))
        if parts not in self._within:
            self._within[parts] = Guide(self.place.within(list(parts)), self.named, self._above, is_annotated=True)
        return self._within[parts]

    def member(self, key: str) -> "Guide":
        if self.is_blank:
            return self
        if (guide := self._below.get(key)) is None:
            named = self.named.below(key)
            if key in self._ids and not named.match:
                named = replace(named, match=read_match("ignore"))
            guide = Guide(self.place.member(key), named, self)
            if len(self._below) < MOST_KEYS:
                self._below[key] = guide
        return guide

    def item(self, index: int) -> "Guide":
        if self.is_blank:
            return self
        index = min(index, self.by_position)
        if (guide := self._below.get(index)) is None:
            guide = self._below[index] = Guide(self.place.item(index), self.named.below(index), self)
        return guide

    @cached_property
    def _endless(self) -> list[tuple[str, Json]]:
        """The members' defaults that would hold themselves."""
        members = ((key, self.place.member(key)) for key in self.place.keys)
        return [(key, one) for key, place in members for one in _defaults_in(place.parts) if _holds_itself(place, one)]

    @cached_property
    def _defaults(self) -> dict[Subschema, dict[str, Json]]:
        """The defaults of each part that declares members, the nearest part last."""
        endless = {id(default) for _, default in self._endless}
        return {
            part: {
                key: None if id(default) in endless else default
                for key, member in part.properties.items()
                for default in _defaults_in(in_place([member]))[:1]
            }
            for part in self.place.parts[::-1]
            if part.properties
        }

    @cached_property
    def has_defaults(self) -> bool:
        return any(self._defaults.values())

    @cached_property
    def plain_members(self) -> set[str]:
        """The declared members that have this place's own rule and weight, and nothing else to them."""
        members = ((key, self.member(key)) for key in self.place.keys if key.isascii())
        return {
            key
            for key, one in members
            if (one.match, one.weight) == (self.match, self.weight)
            and not (one.whole or one.format or one.numeric_text or one.reading)
        }

    def defaults(self, present: Mapping[str, Json]) -> dict[str, Json]:
        """To lay over an object, for the members that it lacks.

        Under a union, a member gets a default only if all branches that fit the object declare it, and do not disagree.
        A default that would hold itself without end stands for null, whether it is left out or written.
        """
        parts = self._defaults
        is_union = len(parts) > 1 and any(part.unions for part in self.place.parts)
        if is_union:
            parts = {part: defaults for part, defaults in parts.items() if _fits(part, present)}
        filled = {key: value for defaults in parts.values() for key, value in defaults.items() if key not in present}
        if is_union:
            filled = {
                key: value
                for key, value in filled.items()
                if all(key in part.properties and equal(value, own.get(key, value)) for part, own in parts.items())
            }
        return filled | {key: None for key, endless in self._endless if equal(present.get(key), endless)}


@cached
def _guide(text: str, field_rules: FieldRules, tool: str | None) -> Guide:
    schema = column_json(text, "schema")
    if has_marks := MARK in text:
        apply_marks(schema)
    return Guide(view_of(schema), field_rules.at_root(tool), is_annotated=_has_annotations(schema) or has_marks)


def guide_for(text: str, field_rules: FieldRules = NO_FIELD_RULES, tool: str | None = None) -> Guide:
    """The guide to a whole answer or to a tool's arguments, from the schema's text.

    Raises `BadTask` for an annotation that is not understood.
    """
    return _guide(text, field_rules, tool)
