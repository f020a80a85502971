"""For each keyword, values on both sides of what it allows. The validator says which side each is on."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import partial
from itertools import combinations, islice
from typing import Any, NamedTuple

from ...scoring.core.values import Json, json_type
from ...scoring.schema.filler import Filler, needed_with
from ...scoring.schema.merged import Merged
from ...scoring.schema.pattern_example import LONGEST_TEXT, example
from ...scoring.schema.scalars import MOST_VALUES, SPELLINGS, count_of, exact, plain, step_of, takes_fractions, texts
from ...scoring.schema.subschema import Subschema
from .disputes import MISSPELLINGS

_ORDINARY: dict[str, list[Json]] = {
    "string": ["a", "", "é日本😀", 'a"b', "a\\b", "a\nb", " a, b: {c} [d]/'e' ", "Some words. " * 25],
    "number": [1, -1, 0, 0.5, -12.25, 0.000001, 1234567890123, 3.141592653589793],
    "null": [None],
    "boolean": [True, False],
    "array": [[], [1, "a", None], [[["a"]], {"a": [True]}]],
    "object": [{}, {"a": 1, "b": "a"}, {"a b": None, "é": -0.5, "c": []}, {"a": {"b": {"c": [{"d": None}]}}}],
}
_FEW = 4


class Setting(NamedTuple):
    """One place, with its branches chosen, and the smallest value that is valid there."""

    node: Merged
    base: Any
    filler: Filler
    # Whether ordinary values have been tried at enough places like this one.
    is_routine: bool


def _types(at: Setting) -> Iterator[Json]:
    """One value of each other type, and then the ordinary values of this one."""
    kind = json_type(at.base)
    others = [values[0] for name, values in _ORDINARY.items() if name != kind]
    if at.node.types:
        yield from others[:2] if at.is_routine else [*others, 0.5, -0.5, "1"]
    is_narrow = at.node.options or at.node.keywords & {"pattern", "format", "properties", "items", "prefixItems"}
    if kind == "boolean" or not (at.is_routine or is_narrow):
        yield from _ORDINARY[kind]


def _options(at: Setting) -> Iterator[Json]:
    """Near misses come early, since a long list may be cut short."""
    options = [option for part in at.node.parts for option in part.options]
    yield from options[-1:]
    words = [option for option in options if isinstance(option, str)]
    yield from (miss for word in words[:1] for miss in (word + "x", word.swapcase(), word[:-1]))
    yield from [word.replace(".", "x") for word in words if "." in word][:1]
    numbers = [option for option in options if isinstance(option, int | float) and not isinstance(option, bool)]
    yield from [max(numbers) + 1, min(numbers) - 1] if numbers else _ORDINARY[json_type(at.base)][:2]
    yield from options
    yield from () if at.node.types else ("a", 1, None)


def _around_bound(keyword: str, at: Setting) -> Iterator[Json]:
    """The bound, its neighbours, its first digits and other digits, since decoders spell a range out digit by digit."""
    if (bound := exact(at.node, keyword)) is not None:
        step, outward = step_of(at.node), 1 if keyword.endswith("aximum") else -1
        yield from (plain((bound // step + outward * steps) * step) for steps in (1, 0, -1, 10, -10, 1000, -1000))
        digits = str(plain(bound))
        yield from (plain(Fraction(digits[:end])) for end in range(1, len(digits)) if digits[end - 1].isdigit())
        if takes_fractions(at.node) and abs(bound) < 10**9:
            yield from (plain(bound + Fraction(hundredths, 100)) for hundredths in (0, -1, 1, -50, 50))
            # Some allow only a few decimals in a range.
            yield plain(bound - outward * Fraction("0.1234567"))


def _multiples(at: Setting) -> Iterator[Json]:
    step, base = step_of(at.node), Fraction(str(at.base))
    return (plain(base + offset) for offset in (step / 2, step, Fraction(1), -step / 2, Fraction(-1), -step, 7 * step))


def _counts(keyword: str, at: Setting, most: int) -> list[int]:
    count = count_of(at.node, keyword)
    return [one for one in (count - 1 if keyword.startswith("min") else count + 1, count) if 0 <= one <= most]


def _lengths(keyword: str, at: Setting) -> Iterator[Json]:
    for length in _counts(keyword, at, LONGEST_TEXT):
        yield from [text for text in islice(texts(at.node, length), _FEW) if len(text) == length][:1]
        # A length counts characters, however they are written.
        yield from (one * length for one in ('é"' if length < 300 and not at.is_routine else ""))


def _matches(at: Setting) -> Iterator[Json]:
    base, pattern = at.base, str(at.node.first("pattern"))
    yield from ("!" + base[1:], base + "!", "!" + base, base[:-1], base + base[-1:], base.swapcase(), "!" * len(base))
    yield from islice(texts(at.node), 1, (_FEW if at.is_routine else 2 * _FEW) + pattern.count("|"))
    if not at.is_routine:
        yield from (f"x {base} x", example(pattern, 40) or "", *_ORDINARY["string"][:6])
        yield from (base + one for one in sorted(set(pattern) & set(":/.-_ @,")))
        yield from (base.replace(one, "x", 1) for one in ".-" if one in base)


def _spellings(at: Setting) -> list[Json]:
    name = str(at.node.first("format"))
    wrong, right = MISSPELLINGS.get(name, ()), SPELLINGS.get(name, "").split()
    return [*wrong[:1], *right[1:2]] if at.is_routine else [*wrong, *right]


def _sizes(keyword: str, at: Setting) -> Iterator[Json]:
    return (at.filler.items(at.node, count) for count in _counts(keyword, at, MOST_VALUES))


def _several_items(at: Setting) -> Iterator[Json]:
    counts = [*range(at.node.by_position + 1), at.node.by_position + 2, *([] if at.is_routine else [25])]
    return (at.filler.items(at.node, count) for count in counts)


def _repeats(at: Setting) -> Iterator[Json]:
    items = at.filler.items(at.node, max(2, len(at.base)))
    if isinstance(items, list):
        yield from ([*items[:-1], items[0]], items)
    elif at.base:
        yield at.base * 2


def _containing(keyword: str, at: Setting) -> Iterator[Json]:
    for count in (0, 1) if keyword == "contains" else _counts(keyword, at, MOST_VALUES):
        yield at.filler.items(at.node, max(count, count_of(at.node, "minItems")), count)
        yield at.filler.items(at.node, max(count + 1, len(at.base)), count)
    yield from ([item] * len(at.base) for item in islice(at.filler.values(at.node.item(0)), _FEW))


def _less(members: Json, key: str) -> Json:
    return {name: member for name, member in members.items() if name != key} if isinstance(members, dict) else members


def _missing(at: Setting) -> Iterator[Json]:
    """Each required key is left out, and then the first with every optional key present."""
    yield from (_less(at.base, key) for key in at.node.required)
    yield from (_less(at.filler.members(at.node, [*at.base, *at.node.keys]), key) for key in at.node.required[:1])


def _member_counts(keyword: str, at: Setting) -> Iterator[Json]:
    return (at.filler.members(at.node, at.node.required, count) for count in _counts(keyword, at, MOST_VALUES))


def _dependents(at: Setting) -> Iterator[Json]:
    for key, others in at.node.dependents.items():
        whole = at.filler.members(at.node, needed_with(at.node, [*at.base, key]))
        yield from (_less(whole, other) for other in others)


def _all_members(at: Setting) -> Iterator[Json]:
    """Every key at once, and the first with the last."""
    for keys in (at.node.keys, at.node.keys[:1] + at.node.keys[-1:]):
        yield at.filler.members(at.node, [*at.base, *keys])


def _names(at: Setting) -> Iterator[Json]:
    """Keys are texts, and vary as texts do."""
    naming = [Subschema({"type": "string"}), *(one for part in at.node.parts for one in part.under("propertyNames"))]
    name = Setting(Merged(naming, first_branches=True), next(at.filler.other_keys(at.node), "a"), at.filler, False)
    keys = (key for _, values in variations(name) for key in values if isinstance(key, str))
    return (at.filler.members(at.node, [*at.base, key]) for key in keys)


def _near_keys(at: Setting) -> Iterator[Json]:
    """Keys that a pattern matches in other ways, or just fails to match."""
    for pattern, member in (pair for part in at.node.parts for pair in part.patterns.items()):
        key, value = example(pattern, 1) or "a", at.filler.first([member])
        others = (key + "!", "!" + key, *(example(pattern, 1, variant) or key for variant in (1, 2)))
        yield from ({**at.base, other: value} for other in others)


def _overlaps(at: Setting) -> Iterator[Json]:
    """Values for two branches at once."""
    for branches in (part.under("oneOf") for part in at.node.parts):
        shared = [schema for schema in at.node.schemas if schema not in branches]
        for pair in islice(combinations(branches, 2), 10 if branches and branches[0] in at.node.schemas else 0):
            yield from islice(at.filler.values([*shared, *pair]), 2)


def _forbidden(at: Setting) -> Iterator[Json]:
    unmet = {fork[0] for part in at.node.parts for fork in part.forks if fork not in part.unions}
    for schema in (schema for part in at.node.parts if part not in unmet for schema in part.under("not")):
        yield from islice(at.filler.values([*at.node.schemas, schema]), _FEW if schema.options else 1)


_Vary = Callable[[Setting], Iterable[Json]]


def _each(vary: Callable[[str, Setting], Iterable[Json]], keywords: str) -> dict[str, _Vary]:
    return {keyword: partial(vary, keyword) for keyword in keywords.split()}


_OF_ANY: dict[str, _Vary] = {"const": _options, "enum": _options, "oneOf": _overlaps, "not": _forbidden}
# The keywords that hold subschemas for members and items are tested at those members and items.
_BY_TYPE: dict[str, dict[str, _Vary]] = {
    "number": {**_each(_around_bound, "minimum maximum exclusiveMinimum exclusiveMaximum"), "multipleOf": _multiples},
    "string": {**_each(_lengths, "minLength maxLength"), "format": _spellings, "pattern": _matches},
    "array": {
        **_each(_sizes, "minItems maxItems"),
        **_each(_containing, "contains minContains maxContains"),
        "uniqueItems": _repeats,
        "prefixItems": _several_items,
        "items": _several_items,
    },
    "object": {
        **_each(_member_counts, "minProperties maxProperties"),
        "required": _missing,
        "dependencies": _dependents,
        "dependentRequired": _dependents,
        "properties": _all_members,
        "patternProperties": _near_keys,
        "propertyNames": _names,
    },
}


def variations(at: Setting) -> Iterator[tuple[str, Iterable[Json]]]:
    """Each keyword that is in force, with its values. These may hold `NO_VALUE`, where one could not be made."""
    for keyword, vary in (_OF_ANY | _BY_TYPE.get(json_type(at.base), {})).items():
        if keyword in at.node.keywords:
            yield keyword, vary(at)
    yield "type", _types(at)
