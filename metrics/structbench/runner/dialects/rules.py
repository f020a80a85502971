"""Sort the keywords of one value into those that a provider enforces and those that it can only be told."""

import json
import math
import re
from collections.abc import Iterable
from itertools import combinations

from ...scoring.core.values import Json
from ...scoring.schema.formats import FORMATS
from ...scoring.schema.merged import Merged
from ...scoring.schema.subschema import Subschema
from .stand_ins import Written
from .table import Subset

_OF_NUMBERS = "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf".split()
# The keywords that say more of a value than its type, members and items do.
BY_TYPE = {
    "number": _OF_NUMBERS,
    "integer": _OF_NUMBERS,
    "string": "minLength maxLength pattern format".split(),
    "array": "minItems maxItems uniqueItems contains minContains maxContains unevaluatedItems".split(),
    "object": """minProperties maxProperties propertyNames patternProperties dependencies dependentRequired
        dependentSchemas unevaluatedProperties""".split(),
}
OF_ANY_TYPE = "anyOf oneOf not if then else".split()
_IDLE = ("minLength", 0), ("minItems", 0), ("minProperties", 0), ("uniqueItems", False)
_LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems")
_UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")
_INCLUSIVE = {"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"}
_MOST_BRANCHES, _LONGEST_NOTE = 50, 2000

# A keyword with its value.
Rule = tuple[str, Json]


def _rules(part: Subschema, keywords: set[str]) -> Iterable[Rule]:
    for keyword, value in part.in_force.keywords.items():
        if keyword in _INCLUSIVE and isinstance(value, bool):  # Draft 4's spelling.
            value = part.keywords.get(_INCLUSIVE[keyword]) if value else None
        elif keyword in ("anyOf", "oneOf"):
            value = [((len(one.keywords) == 1 and one.targets) or [one])[0].written for one in part.under(keyword)]
        if keyword in keywords and value is not None and (keyword, value) not in _IDLE:
            yield keyword, value


def _bound(keyword: str, value: float, is_integer: bool, subset: Subset) -> tuple[str, float, bool]:
    """The nearest bound that the subset may have, and whether it says the same."""
    if keyword in subset.keywords or keyword not in _INCLUSIVE:
        sent = min(value, subset.most_min_items) if keyword == "minItems" else value
        return keyword, sent, sent == value
    if not (is_integer and math.isfinite(value)):
        return _INCLUSIVE[keyword], value, False
    return _INCLUSIVE[keyword], math.floor(value) + 1 if keyword in _LOWER else math.ceil(value) - 1, True


def sorted_rules(node: Merged, types: list[str], subset: Subset) -> tuple[Written, list[Rule]]:
    """The keywords to send, and the rules that are left for the description."""
    kept: Written = {}
    left: list[Rule] = []
    keywords = {*OF_ANY_TYPE, *(keyword for kind in types for keyword in BY_TYPE.get(kind, ()))}
    for keyword, value in (rule for part in node.parts for rule in _rules(part, keywords)):
        name, sent, is_exact = keyword, value, True
        if keyword in _LOWER + _UPPER and isinstance(value, int | float):
            name, bound, is_exact = _bound(keyword, value, "number" not in types, subset)
            sent = (max if keyword in _LOWER else min)(bound, kept.pop(name, bound))
        is_bad_pattern = keyword == "pattern" and re.search(subset.bad_pattern, str(value))
        is_taken = name in subset.keywords and not is_bad_pattern and (keyword != "format" or value in subset.formats)
        if not (is_taken and kept.setdefault(name, sent) == sent and is_exact):
            left.append((keyword, value))
    return kept, left


def is_checked(rule: Rule) -> bool:
    """A format that no validator knows only informs, so nothing is lost with it."""
    return rule[0] != "format" or rule[1] in FORMATS


def are_disjoint(branches: list[list[Subschema]]) -> bool:
    """Whether it is plain that no value fits two, from their types, their options or a member that tells them apart."""

    def differ(one: list[Subschema], other: list[Subschema]) -> bool:
        both = Merged([*one, *other])
        keys = both.required if both.types == ["object"] else []
        return both.is_impossible or any(Merged(both.member(key)).is_impossible for key in keys)

    return len(branches) <= _MOST_BRANCHES and all(differ(*pair) for pair in combinations(branches, 2))


def _note(keyword: str, value: Json) -> str:
    """Options are never cut short, since a model could not guess the rest."""
    text = str(value) if keyword in ("pattern", "format") else json.dumps(value, ensure_ascii=False)
    return f"{keyword}: {text if len(text) <= _LONGEST_NOTE or keyword == 'enum' else text[:_LONGEST_NOTE] + '…'}"


def described(parts: Iterable[Subschema], rules: Iterable[Rule] = ()) -> Written:
    """The nearest title and description. Rules, a default and examples follow the description in brackets."""
    nearest = {keyword: value for part in [*parts][::-1] for keyword, value in part.keywords.items()}
    texts = {key: text for key in ("title", "description") if isinstance(text := nearest.get(key), str)}
    if told := [*rules, *((key, nearest[key]) for key in ("default", "examples") if nearest.get(key) is not None)]:
        notes = "; ".join(dict.fromkeys(_note(*rule) for rule in told))
        texts["description"] = f"{texts.get('description', '')} ({notes})".lstrip()
    return texts
