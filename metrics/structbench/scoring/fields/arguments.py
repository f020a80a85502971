"""Compare one argument of a tool call with the values that gold allows."""

import re
from typing import Any

from ..core.values import ABSENT, equal
from .comparators import normal_text, same
from .guide import Guide

# A number with its sign and its point, or else a run of digits.
_NUMBER = re.compile(r"((?:(?<![\w)])-)?(?:(?<![\d.])(?:\d++|(?<!\w))\.\d++(?!\.\d)|\d++))")


def _careful(text: str) -> list[str]:
    """Less case, spaces and light punctuation, but with its numbers kept apart, signed and pointed."""
    pieces = _NUMBER.split(text.lower().replace("'", '"'))
    return [piece if number % 2 else re.sub(r"[\s,./\-_*^]", "", piece) for number, piece in enumerate(pieces)]


def _same_leaf(ours: Any, theirs: Any, guide: Guide) -> bool:
    if isinstance(ours, str) and isinstance(theirs, str):
        ours, theirs = (normal_text(text, guide.match, guide.format) for text in (ours, theirs))
        return same(ours, theirs, guide.match) if guide.match.name else _careful(ours) == _careful(theirs)
    numbers = all(type(value) in (int, float) for value in (ours, theirs))
    return same(ours, theirs, guide.match) if numbers and guide.match.name == "tolerance" else equal(ours, theirs)


def may_be_absent(choice: Any, guide: Guide, with_defaults: bool) -> bool:
    is_default = (
        with_defaults
        and guide.default is not ABSENT
        and any(twin(value, guide.default, guide, False) is not ABSENT for value in choice.values)
    )
    return bool(choice.optional or guide.match.name == "ignore" or is_default)


def says_nothing(value: Any, guide: Guide, with_defaults: bool) -> bool:
    """Whether an argument that gold does not have leaves the call as it is."""
    is_default = value is None if guide.default is ABSENT else equal(value, guide.default)
    return guide.match.name == "ignore" or (with_defaults and is_default)


def twin(ours: Any, theirs: Any, guide: Guide, with_defaults: bool) -> Any:
    """Gold's own spelling of the answer's value, or ABSENT if the two differ. In `ours`, objects hold choices."""
    if guide.match.name == "ignore":
        return theirs
    if isinstance(ours, list):
        if not isinstance(theirs, list) or len(ours) != len(theirs):
            return ABSENT
        items = [twin(a, b, guide.item(n), with_defaults) for n, (a, b) in enumerate(zip(ours, theirs, strict=True))]
        return ABSENT if any(item is ABSENT for item in items) else items
    if not isinstance(ours, dict):
        return ours if _same_leaf(ours, theirs, guide) else ABSENT
    if not isinstance(theirs, dict):
        return ABSENT
    members = {}
    for key in ours.keys() | theirs.keys():
        inner = guide.member(key)
        if key not in theirs:
            fits = may_be_absent(ours[key], inner, with_defaults)
        elif key not in ours:
            fits = says_nothing(theirs[key], inner, with_defaults)
        else:
            members[key] = next(iter(twins(ours[key], theirs[key], inner, with_defaults)), ABSENT)
            fits = members[key] is not ABSENT
        if not fits:
            return ABSENT
    return members


def twins(choice: Any, theirs: Any, guide: Guide, with_defaults: bool) -> list[Any]:
    found = (twin(value, theirs, guide, with_defaults) for value in choice.values)
    return [value for value in found if value is not ABSENT]
