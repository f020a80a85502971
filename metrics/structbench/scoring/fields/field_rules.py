"""Rules and weights that are given beside the schema, by the names of fields."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import NamedTuple, Self, TypedDict

from ..core.values import Json, Path, field_name
from ..core.wording import show
from .comparators import NO_MATCH, RULES, Match, read_match
from .user_function import UserFunction

# The name of every field without a rule or a weight of its own.
REST = "*"
_IMPORTABLE = re.compile(r"[^,]+:[^\W\d][\w.]*")
# A longer or odder spelling enters the signature as a hash.
_READABLE = re.compile(r"[\w.*\[\]=:,;@+-]{1,48}")

# From `module:name` to the function.
Importer = Callable[[str], object]


class MatchOptions(TypedDict, total=False):
    """Each is a dict by field, or the command's `FIELD=VALUE` texts."""

    match: Mapping[str, object] | Sequence[str] | None
    weight: Mapping[str, float] | Sequence[str] | None


def is_weight(weight: object) -> bool:
    return isinstance(weight, Real) and not isinstance(weight, bool) and 0 < float(weight) < 1e9


def _by_field(option: str, given: object, example: str) -> Iterator[tuple[str, object]]:
    texts = given if isinstance(given, list | tuple) else [given]
    for name, value in given.items() if isinstance(given, Mapping) else (str(one).partition("=")[::2] for one in texts):
        if not isinstance(name, str) or not name.strip() or value == "":
            raise ValueError(f"{option} takes a field and its value, such as {example}, and not just {show(name)}")
        yield name.strip(), value


def _spelt(rule: object, importer: Importer | None) -> Iterator[object]:
    """The rules in JSON text, or in a spelling such as `text,similarity:0.9`. A judge's criterion runs to the end."""
    if isinstance(rule, list | tuple) and rule:
        yield from (one for item in rule for one in _spelt(item, importer))
    elif not isinstance(rule, str):
        yield rule
    elif rule.lstrip().startswith(("[", "{", '"')):
        try:
            yield from _spelt(json.loads(rule), None)
        except json.JSONDecodeError as error:
            raise ValueError(f"{show(rule)} is not JSON: {error}") from None
    else:
        for part in re.findall(r"\s*judge:.*|[^,]+", rule, re.DOTALL) or [rule]:
            name, has_argument, argument = (piece.strip() for piece in part.partition(":"))
            if importer and name not in RULES and _IMPORTABLE.fullmatch(part.strip()):
                yield importer(part.strip())
            else:
                yield {name: argument if name == "judge" else _number(argument)} if has_argument else name


def _number(given: object) -> object:
    with suppress(ValueError):
        return float(given) if isinstance(given, str) else given
    return given


def _weight(name: str, given: object) -> float:
    if not isinstance(weight := _number(given), Real) or not is_weight(weight):
        raise ValueError(f"the weight of {name} is {show(given)}; use a number above 0, or the rule ignore")
    return float(weight)


def _match(name: str, rules: object, importer: Importer | None = None) -> Match:
    try:
        return read_match(list(_spelt(rules, importer)))
    except ValueError as error:
        raise ValueError(f"the rule of {name}: {error}") from None


def _remembered(rule: object) -> object:
    label = rule.get("function") if isinstance(rule, dict) else None
    return {"function": UserFunction(label=label)} if isinstance(label, str) else rule


def _stored(match: Match) -> list[Json]:
    kept = ((name, one.label if isinstance(one, UserFunction) else one) for name, one in match.steps)
    return [name if argument is None else {name: argument} for name, argument in kept]


def _part(key: str, entries: Iterable[tuple[str, Json]]) -> str:
    if not (listed := list(entries)):
        return ""
    # As on the command line: `*=text,similarity:0.9;total=amount`.
    text = ";".join(name + "=" + re.sub(r'["\[\]{} ]|\.0\b', "", json.dumps(one)) for name, one in listed)
    is_readable = _READABLE.fullmatch(text) and "judge:" not in text
    return f"{key}:{text if is_readable else hashlib.sha256(json.dumps(listed).encode()).hexdigest()[:12]}"


class Pattern:
    """A field's name as the field table writes it, in which `*` stands for anything."""

    def __init__(self, name: str) -> None:
        self.name, self._start = name, name.partition("*")[0]
        # `*.value` is at the top level too.
        expression = ".*".join(map(re.escape, name.removeprefix("*.").split("*")))
        above = r"(?:.*\.)?" if name.startswith("*.") else ""
        self._matches = re.compile(above + expression, re.DOTALL).fullmatch

    def names(self, path: Path) -> bool:
        """A tool's name has no quotes, whatever its dots."""
        is_tool = len(path) == 1 and isinstance(path[0], str) and self._matches(path[0])
        return bool(is_tool or self._matches(field_name(path)))

    def may_name_below(self, path: Path) -> bool:
        name = field_name((*path, 0)).removesuffix("[]")
        return self._start.startswith(name) or ("*" in self.name and name.startswith(self._start))


class _Entry(NamedTuple):
    pattern: Pattern
    match: Match | None = None
    weight: float | None = None


class _Rest(NamedTuple):
    """What is given for `*`."""

    match: Match
    ordered: bool
    weight: float


@dataclass(frozen=True, kw_only=True)
class Named:
    """What is given by name for one place. A name applies at the topmost place that it fits."""

    rest: _Rest
    # Whether any weight is given, anywhere.
    weighs: bool
    path: Path = ()
    match: Match | None = None
    weight: float | None = None
    # The entries that may apply further down, the most specific first.
    later: tuple[_Entry, ...] = ()

    def below(self, step: str | int) -> "Named":
        if not (self.later or self.match or self.weight):
            return self
        path = (*self.path, step)
        here = [entry for entry in self.later if entry.pattern.names(path)]
        return Named(
            rest=self.rest,
            weighs=self.weighs,
            path=path,
            match=next((entry.match for entry in here if entry.match), None),
            weight=next((entry.weight for entry in here if entry.weight), None),
            later=tuple(entry for entry in self.later if entry not in here and entry.pattern.may_name_below(path)),
        )


@dataclass(frozen=True, kw_only=True)
class FieldRules:
    """Both are sorted by name. All that makes them raises ValueError for a rule or a weight that is not understood."""

    match: tuple[tuple[str, Match], ...] = ()
    weight: tuple[tuple[str, float], ...] = ()

    @classmethod
    def among(cls, options: MatchOptions, importer: Importer | None = None) -> Self:
        """A field that is given several rules gets the list of them."""
        rules: dict[str, list[object]] = {}
        for name, rule in _by_field("match", options.get("match") or (), "'*=text'"):
            rules.setdefault(name, []).append(rule)
        weights: dict[str, float] = {}
        for name, given in _by_field("weight", options.get("weight") or (), "total=5"):
            if weights.setdefault(name, weight := _weight(name, given)) != weight:
                raise ValueError(f"{name} is given two weights; keep one")
        match = tuple((name, _match(name, rules[name], importer)) for name in sorted(rules))
        return cls(match=match, weight=tuple(sorted(weights.items())))

    def __bool__(self) -> bool:
        return bool(self.match or self.weight)

    def stored(self) -> dict[str, Json]:
        """What a run's file keeps, beside its settings. Of a function, that is its name and a hash of its code."""
        kept: dict[str, Json] = {"match": {name: _stored(one) for name, one in self.match}, "weight": dict(self.weight)}
        return {key: value for key, value in kept.items() if value}

    def over(self, run: Mapping[str, object]) -> Self:
        """These rules, laid over those that a run stored, field by field."""
        match = {
            name: _match(name, list(map(_remembered, rules)) if isinstance(rules, list) else rules)
            for name, rules in _by_field("match", run.get("match") or (), '{"*": ["text"]}')
        }
        weight = {
            name: _weight(name, one) for name, one in _by_field("weight", run.get("weight") or (), '{"total": 5}')
        }
        match, weight = match | dict(self.match), weight | dict(self.weight)
        return type(self)(match=tuple(sorted(match.items())), weight=tuple(sorted(weight.items())))

    @cached_property
    def signature(self) -> str:
        """Their part of a score's signature. It is empty if there are none."""
        parts = _part("match", ((name, _stored(one)) for name, one in self.match)), _part("weight", self.weight)
        return "|".join(filter(None, parts))

    @property
    def functions(self) -> dict[str, UserFunction]:
        return {name: match.rules["function"] for name, match in self.match if "function" in match.rules}

    @property
    def patterns(self) -> list[Pattern]:
        """Of all the names but `*`."""
        return [Pattern(name) for name in dict(self.match) | dict(self.weight) if name != REST]

    @cached_property
    def _root(self) -> Named:
        entries = [_Entry(Pattern(name), match=match) for name, match in self.match if name != REST]
        entries += [_Entry(Pattern(name), weight=weight) for name, weight in self.weight if name != REST]
        entries.sort(key=lambda entry: ("*" in entry.pattern.name, -len(entry.pattern.name.replace("*", ""))))
        match = dict(self.match).get(REST, NO_MATCH)
        rest = _Rest(match.without("ordered"), "ordered" in match.rules, dict(self.weight).get(REST, 1))
        return Named(rest=rest, weighs=bool(self.weight), later=tuple(entries))

    def at_root(self, tool: str | None = None) -> Named:
        """For a whole answer, or for the arguments of a tool."""
        return self._root if tool is None else self._root.below(tool)


NO_FIELD_RULES = FieldRules()
