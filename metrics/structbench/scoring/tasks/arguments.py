"""Judge the arguments of a call by strict rules: against the values that gold allows, and against the tool's schema."""

import json
from dataclasses import dataclass, field
from typing import Any

from ..core.cache import cached
from ..core.choices import ANY, plain_golds
from ..core.findings import Finding, Kind
from ..core.objects import json_text
from ..core.result import BadTask
from ..core.values import ABSENT, Json, Path
from ..fields.comparison import AS_ARGUMENTS, Gold
from ..fields.field_rules import FieldRules
from ..fields.guide import Guide, guide_for
from ..fields.nodes import Comparing
from ..schema.strict import strict_schema
from .excuses import GoldSchema
from .tools import Call, Choice, first_choice, object_at, plain_call

# BFCL's gold lists all that may be given or left out, nulls and defaults among it.
_AS_ALLOWED = AS_ARGUMENTS._replace(absent="nothing", defaults=False)


def _agree(ours: Json, theirs: Json, guide: Guide, how: Comparing) -> bool:
    """A function is not asked about an argument that is not there."""
    return ours is None if guide.whole and theirs is None else not Gold(ours, how, guide).against(theirs).findings


def _offered(ours: object) -> Any:
    """With each choice as `x-any`."""
    if isinstance(ours, Choice):
        return {ANY: [_offered(one) for one in ours.values if one != "" or not ours.optional] or [None]}
    if isinstance(ours, dict):
        return _offered(ours[ANY]) if ANY in ours else {key: _offered(choice) for key, choice in ours.items()}
    return list(map(_offered, ours)) if isinstance(ours, list) else ours


def _settled(ours: object, theirs: Json, guide: Guide, how: Comparing) -> Json:
    """Gold as plain data, with each of its choices made as the answer makes it, where gold allows that."""
    for plain in plain_golds(_offered(ours)) if guide.whole else ():
        if _agree(plain, theirs, guide, how):
            return plain
    if isinstance(ours, dict) and ANY in ours:
        return _nearest(ours[ANY], theirs, guide, how)
    if isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        return [_settled(item, theirs[n], guide.item(n), how) for n, item in enumerate(ours)]
    if not isinstance(ours, dict) or not isinstance(theirs, dict):
        example: Json = first_choice(ours)
        return example
    stated = ((key, choice) for key, choice in ours.items() if key in theirs or not choice.optional)
    return {key: _nearest(choice, theirs.get(key), guide.member(key), how) for key, choice in stated}


def _nearest(choice: Choice, given: Json, guide: Guide, how: Comparing) -> Json:
    options = [_settled(value, given, guide, how) for value in choice.values] or [ABSENT]
    return next((option for option in options[1:] if _agree(option, given, guide, how)), options[0])


def _violation(schema: str, arguments: Json) -> Finding | None:
    try:
        return strict_schema(schema).violation(arguments, json_text(arguments))
    except BadTask:
        return None


def _checked(call: Call, parameters: str) -> GoldSchema | None:
    try:
        return None if call.written is None else GoldSchema(parameters, call.written, json.dumps(call.written))
    except BadTask:
        return None


@cached
def _schemas(parameters: str) -> tuple[str, str]:
    """A tool's schema in two parts. Each argument is validated alone, so that a fault of gold's hides no other."""
    root = json.loads(parameters)
    each = {key: root[key] for key in ("properties", "$defs", "definitions") if key in root}
    return json.dumps(each), json.dumps(root | {"properties": {key: {} for key in object_at(root, "properties")}})


@dataclass
class Tally:
    """One call against one expected call. `total` is the weight of gold's arguments plus that of the answer's."""

    right: list[Path] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    right_weight: float = 0.0
    total: float = 0.0


class ExpectedCall:
    def __init__(self, call: Call, parameters: str, field_rules: FieldRules) -> None:
        self.checked = _checked(call, parameters)
        breaches = self.checked.breaches if self.checked else []
        if self.checked and self.checked.gold is not call.written:
            call = plain_call(call.name, self.checked.gold)
        self.name, self._choices = call.name, call.arguments
        self.example: dict[str, Json] = first_choice(call.arguments)
        self._guide, (self._each, self._rest) = guide_for(parameters, field_rules, call.name), _schemas(parameters)
        if self._guide.whole:
            raise BadTask(
                f"a function takes one argument of a call; name {call.name}.* or one of them, and not {call.name}"
            )
        self._how = AS_ARGUMENTS if call.allowed is None else _AS_ALLOWED
        required = self._guide.place.required
        # No valid call can be as gold is where it has nothing for a required argument, or has a forbidden one.
        faults = [(one.finding.path[0], one) for one in breaches if len(one.finding.path) == 1]
        self._lacking = {key for key, _ in faults if key in required and self.example.get(str(key)) is None}
        forbidden = {key for key, one in faults if one.keyword == "additionalProperties"}
        self._needed = {
            key
            for key, choice in call.arguments.items()
            if (key in required and choice.values != [""]) or self._as_in_gold(key, {}) is None
        } - forbidden
        self.unmade = self._arguments({})

    def _as_in_gold(self, key: str, given: Json) -> Json:
        """`given` is an object with one argument or none. Gold's own spelling of it, or None if it is wrong."""
        ours = _settled({key: self._choices[key]} if key in self._choices else {}, given, self._guide, self._how)
        return ours if _agree(ours, given, self._guide, self._how) else None

    def _is_excused(self, given: dict[str, Json], ours: Json) -> bool:
        """Whether gold breaks the schema as this one argument does. `ours` is gold's spelling of it, if it is right."""
        if self.checked and self.checked.breaches:
            return not self.checked.violation(arguments := self.example | given, json_text(arguments))
        return bool(ours and _violation(self._each, ours))

    def _arguments(self, given: dict[str, Json]) -> Tally:
        tally = Tally()
        for key in {**self._choices, **given}:
            path, guide, is_needed = (self.name, key), self._guide.member(key), key in self._needed
            if key not in given:
                tally.findings += [Finding(path, "missing", self.example.get(key))] if is_needed else []
                tally.total += guide.weight * is_needed
                continue
            ours, problem = self._as_in_gold(key, {key: given[key]}), _violation(self._each, {key: given[key]})
            ours = {} if ours is None and key in self._lacking else ours
            is_compared = key in self._choices and not guide.match.ignores
            if problem and not self._is_excused({key: given[key]}, ours if is_compared else None):
                tally.findings.append(problem._replace(path=(self.name, *problem.path)))
                ours = None
            if ours is None:
                kind: Kind = "wrong" if key in self._choices else "unexpected"
                tally.findings.append(Finding(path, kind, self.example.get(key), given[key]))
                tally.total += guide.weight * (1 + is_needed)
            elif is_compared:
                tally.right.append(path)
                tally.right_weight += guide.weight
                tally.total += 2 * guide.weight
        return tally

    def against(self, given: dict[str, Json]) -> Tally:
        given = self.checked.compiled.declared(given) if self.checked else given
        tally, problem = self._arguments(given), _violation(self._rest, given)
        if problem and self.checked and self.checked.breaches:
            problem = self.checked.violation(given, json_text(given))
        elif problem and problem == _violation(self._rest, self.example):
            problem = None
        if problem:
            tally.findings.append(problem._replace(path=(self.name, *problem.path)))
        return tally
