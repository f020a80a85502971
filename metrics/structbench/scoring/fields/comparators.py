"""The table of rules by which two fields may be equal, as `x-match` and `--match` name them."""

import inspect
from collections.abc import Callable, Hashable
from functools import cache, lru_cache
from typing import Any, NamedTuple, Protocol
from unicodedata import normalize

from ..core.choices import plain_golds
from ..core.deadline import off_the_clock
from ..core.values import Json
from ..core.wording import show
from .amounts import amount_in, same_digits
from .dates import day_in, same_moment
from .numbers import Qualified, is_number, same_number
from .texts import numbers_in, same_in_capitals, text_key
from .user_function import UserFunction
from .verdicts import verdict_on
from .wording import same_wording


class Compared(Protocol):
    """A field as it is written, and in its normal form."""

    value: Json
    signature: Hashable
    # Whether it holds a choice of gold's.
    is_open: bool


@cache
def edit_distance() -> Any:
    with off_the_clock():
        from rapidfuzz.distance import Levenshtein
    return Levenshtein


def _is_similar(least: float, ours: Compared, theirs: Compared) -> bool:
    if not isinstance(one := ours.signature, str) or not isinstance(other := theirs.signature, str):
        return False
    edits = int(max(len(one), len(other)) * (1 - least) + 1e-9)
    is_near = edit_distance().distance(one, other, score_cutoff=edits) <= edits
    return is_near and numbers_in(str(ours.value)) == numbers_in(str(theirs.value))


def _of_texts(test: Callable[[str, str], bool]) -> Callable[[None, Compared, Compared], bool]:
    def passes(argument: None, ours: Compared, theirs: Compared) -> bool:
        one, other = ours.value, theirs.value
        return type(one) is str and type(other) is str and test(normalize("NFC", one), normalize("NFC", other))

    return passes


def _up_to(most: float) -> Callable[[Any], bool]:
    return lambda limit: type(limit) in (int, float) and 0 <= limit <= most


class Rule(NamedTuple):
    """A rule adds to what is equal without it: by a normal form that more texts share, or by a test of two fields."""

    # What a whole text names, or None if it names no such thing.
    read: Callable[[str], Hashable] | None = None
    # The normal form of any other text.
    fold: Callable[[str], Hashable] | None = None
    # Takes the rule's argument, and two fields whose normal forms differ.
    test: Callable[[Any, Compared, Compared], bool] | None = None
    # Where it has an argument: which are allowed, and an example.
    takes: Callable[[Any], bool] | None = None
    example: Json = None
    # Whether two values may each equal a third, and not each other.
    is_fuzzy: bool = False
    # Whether only its test can tell which fields may be equal, and that takes long.
    is_slow: bool = False
    # Whether it cannot share a list with another rule, `ordered` aside.
    is_alone: bool = False
    # False for those that have no name for users.
    is_offered: bool = True


# A list of rules is applied in this order, so the judge comes last.
RULES = {
    "default": Rule(is_alone=True),
    "exact": Rule(is_alone=True),
    "ignore": Rule(is_alone=True),
    "ordered": Rule(),
    "date": Rule(read=day_in, test=_of_texts(same_moment), is_fuzzy=True),
    "amount": Rule(read=amount_in, test=_of_texts(same_digits), is_fuzzy=True),
    "text": Rule(fold=text_key, test=_of_texts(same_in_capitals)),
    "casefold": Rule(fold=str.casefold),
    "tolerance": Rule(takes=_up_to(1e300), example=0.01, is_fuzzy=True),
    "similarity": Rule(test=_is_similar, takes=_up_to(1), example=0.8, is_fuzzy=True),
    # The own rules of documents and of tool calls, under which white space counts.
    "composed": Rule(is_offered=False),
    "wording": Rule(test=_of_texts(same_wording), is_offered=False),
    "function": Rule(
        test=lambda function, ours, theirs: any(
            function.passes(one, theirs.value) for one in (plain_golds(ours.value) if ours.is_open else [ours.value])
        ),
        takes=lambda function: isinstance(function, UserFunction),
        is_fuzzy=True,
        is_slow=True,
        is_offered=False,
    ),
    "judge": Rule(
        test=lambda criterion, ours, theirs: bool(verdict_on(criterion, ours.value, theirs.value)),
        takes=lambda criterion: isinstance(criterion, str) and bool(criterion.strip()),
        example="the same diagnosis",
        is_fuzzy=True,
        is_slow=True,
    ),
}

# Each rule's name and argument, in the table's order.
Steps = tuple[tuple[str, Any], ...]


class Match:
    """The rules of one field. `match_of` makes them, so that equal ones are one object."""

    def __init__(self, steps: Steps) -> None:
        self.steps, self.rules = steps, dict(steps)
        entries = [(RULES[name], argument) for name, argument in steps]
        self.readers = [rule.read for rule, _ in entries if rule.read]
        self.fold = next((rule.fold for rule, _ in entries if rule.fold), None)
        self.tests = [(rule.test, argument) for rule, argument in entries if rule.test]
        # One rule's normal form may hide what another would pass, so each is also tried alone.
        singles = [step for step in steps if (rule := RULES[step[0]]).is_offered and not rule.is_slow]
        singles = [step for step in singles if RULES[step[0]].test or RULES[step[0]].fold]
        # Where nothing is read, the first one's normal form is already the list's.
        self.singles = [match_of((step,)) for step in singles[not self.readers :] if len(singles) > 1]
        self.is_fuzzy = any(rule.is_fuzzy for rule, _ in entries)
        self.is_slow = any(rule.is_slow for rule, _ in entries)
        self.is_exact, self.ignores = "exact" in self.rules, "ignore" in self.rules
        self.keeps_spaces = bool(steps) and self.rules.keys() <= {"composed", "wording"}
        # Whether an object need keep no more of such a member than its normal form.
        self.is_simple = not (self.is_fuzzy or self.ignores)
        self.tolerance: float = self.rules.get("tolerance", 0)
        self.criterion: str = self.rules.get("judge", "")

    def __reduce__(self) -> tuple[Callable[[Steps], "Match"], tuple[Steps]]:
        return match_of, (self.steps,)

    def without(self, name: str) -> "Match":
        return match_of(tuple(step for step in self.steps if step[0] != name)) if name in self.rules else self

    def over(self, own: "Match") -> "Match":
        """These rules, for a task type that has its own. What passes under those still passes."""
        if not self.steps or "default" in self.rules:
            return own
        return match_of(own.steps + self.steps) if own.tests and not self.is_exact else self

    def same(self, ours: Hashable, theirs: Hashable) -> bool:
        """Whether two normal forms are equal."""
        if ours == theirs:
            return True
        if self.readers and Qualified in (type(ours), type(theirs)):
            one, other = (side if isinstance(side, Qualified) else Qualified(side) for side in (ours, theirs))
            return one.fits(other) and self.same(one.core, other.core)
        return not self.is_exact and is_number(ours) and is_number(theirs) and same_number(ours, theirs, self.tolerance)


@lru_cache(maxsize=4096)
def match_of(steps: Steps) -> Match:
    return Match(steps)


NO_MATCH = match_of(())


def _step(rule: object) -> tuple[str, object]:
    if inspect.iscoroutinefunction(rule):
        raise ValueError("an async function is no rule; give a plain one")
    if callable(rule):
        return "function", UserFunction.of(rule)
    name, argument = next(iter(rule.items())) if isinstance(rule, dict) and len(rule) == 1 else (rule, None)
    entry = RULES.get(name := str(name))
    if entry and (entry.takes(argument) if entry.takes else entry.is_offered and rule == name):
        return name, float(argument) if isinstance(argument, int) else argument
    offered = (show({name: one.example}) if one.takes else name for name, one in RULES.items() if one.is_offered)
    raise ValueError(f"{show(rule)} is no rule; use {', '.join(offered)}, or a list of these")


def read_match(given: object) -> Match:
    """From a rule's name, an object of its name and argument, a function, or a list of these. Raises ValueError."""
    steps = list(dict.fromkeys(map(_step, given if isinstance(given, list | tuple) and given else [given])))
    names = [name for name, _ in steps]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"the rule {twice[0]} is given twice; keep one")
    if (alone := [name for name in names if RULES[name].is_alone]) and len(set(names) - {"ordered"}) > 1:
        raise ValueError(f"the rule {alone[0]} cannot be combined with another; give it alone")
    return match_of(tuple(sorted(steps, key=lambda step: list(RULES).index(step[0]))))
