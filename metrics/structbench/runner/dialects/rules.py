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
_MOST_BRANCHES = 50

# A keyword with its value.
Rule = tuple[str, Json]


def _rules(part: Subschema, keywords: set[str]) -> Iterable[Rule]:
    for keyword, value in part.in_force.keywords.items():
        if keyword not in keywords or (keyword, value) in _IDLE:
            continue
        if keyword.startswith("exclusive") and isinstance(value, bool):  # Draft 4's spelling.
            value = part.keywords.get(keyword.removeprefix("exclusive").lower()) if value else None
        elif keyword in ("anyOf", "oneOf"):
            value = [
                one.targets[0].written if len(one.keywords) == 1 and one.targets else one.written
                for one in part.under(keyword)
            ]
        if value is not None:
            yield keyword, value


def sorted_rules(node: Merged, types: Iterable[str], subset: Subset) -> tuple[dict[str, Json], list[Rule]]:
    """The keywords to send, and the rules that are left for the description."""
    kept: dict[str, Json] = {}
    left: list[Rule] = []
    keywords = {*OF_ANY_TYPE, *(keyword for kind in types for keyword in BY_TYPE.get(kind, ()))}
    for keyword, value in (rule for part in node.parts for rule in _rules(part, keywords)):
        sent, name, is_exact = value, keyword, True
        if isinstance(value, int | float) and (bound := re.search("^min|^max|Min|Max", keyword)):
            is_lower = bound[0].lower() == "min"
            if keyword.startswith("exclusive") and keyword not in subset.keywords:
                name, is_exact = (
                    keyword.removeprefix("exclusive").lower(),
                    "number" not in types and math.isfinite(value),
                )
                sent = (math.floor(value) + 1 if is_lower else math.ceil(value) - 1) if is_exact else value
            elif keyword == "minItems" and value > subset.most_min_items:
                sent, is_exact = subset.most_min_items, False
            sent = (max if is_lower else min)(sent, kept.pop(name, sent))
        is_refused = (
            re.search(subset.bad_pattern, str(value))
            if keyword == "pattern"
            else keyword == "format" and value not in subset.formats
        )
        if name not in subset.keywords or is_refused or kept.setdefault(name, sent) != sent or not is_exact:
            left.append((keyword, value))
    return kept, left


def is_checked(rule: Rule) -> bool:
    """A format that no validator knows only informs, so nothing is lost with it."""
    return rule[0] != "format" or rule[1] in FORMATS


def are_disjoint(branches: list[list[Subschema]]) -> bool:
    """Whether it is plain that no value fits two, from their types, their options or a member that tells them apart."""

    def differ(one: list[Subschema], other: list[Subschema]) -> bool:
        both = Merged([*one, *other])
        keys = both.required if both.types == ["object"] or (both.keys and not both.types) else []
        return both.is_impossible or any(Merged(both.member(key)).is_impossible for key in keys)

    return len(branches) <= _MOST_BRANCHES and all(differ(*pair) for pair in combinations(branches, 2))


def described(parts: Iterable[Subschema], rules: Iterable[Rule] = ()) -> dict[str, Json]:
    """The nearest title and description. Rules, a default and examples follow the description in brackets."""
    nearest = {keyword: value for part in [*parts][::-1] for keyword, value in part.keywords.items()}
    texts: dict[str, Json] = {
        key: text for key in ("title", "description") if isinstance(text := nearest.get(key), str)
    }
    told = [*rules, *((key, nearest[key]) for key in ("default", "examples") if nearest.get(key) is not None)]
    notes = (
        f"{key}: {value if key in ('pattern', 'format') else json.dumps(value, ensure_ascii=False)}"
        for key, value in told
    )
    if told:
        texts["description"] = f"{texts.get('description', '')} ({'; '.join(dict.fromkeys(notes))})".lstrip()
    return texts
