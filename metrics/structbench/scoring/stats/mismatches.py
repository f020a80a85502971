"""Find each field's commonest wrong values, and the matching rule under which most of them would be right."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ..core.findings import Finding
from ..core.values import field_name, json_type
from ..fields.comparators import Match
from ..fields.comparison import agree
from ..fields.guide import Guide
from .field_table import Mismatch, Suggestion

# None lets another value pass. Of two that mend as many, the first is the narrower.
RULES = ("date", "amount", "text")
# A rule is suggested if it mends at least this share of a field's wrong values.
LEAST_SHARE = 1 / 3
# A field's first so many different mismatches are looked at, and of a list only so many items.
MOST_MISMATCHES, _MOST_ITEMS = 500, 10
_SHOWN = 3


def _mending(expected: str, actual: str) -> Iterator[str]:
    has_text = expected.startswith('"') or actual.startswith('"')
    return (rule for rule in RULES if has_text and agree(json.loads(expected), json.loads(actual), rule))


def _list_pairs(lacking: list[str], surplus: list[str]) -> Iterator[tuple[str, str]]:
    """A list's plain items are missing and unexpected rather than wrong. Those that a rule would match are paired first."""
    lacking, surplus = lacking[:_MOST_ITEMS], surplus[:_MOST_ITEMS]
    for expected in lacking.copy() if len(lacking) + len(surplus) > 2 else ():
        if (actual := next((one for one in surplus if any(_mending(expected, one))), None)) is not None:
            lacking.remove(expected)
            surplus.remove(actual)
            yield expected, actual
    yield from zip(lacking, surplus, strict=False)


def _joined(present: Match, rule: str) -> str | None:
    """As `--match` spells the field's rules with this one more. A function has no spelling that we know."""
    kept = [step for step in present.steps if step[0] not in (rule, "exact", "default")]
    spelt = [name if argument is None else f"{name}:{argument}" for name, argument in kept]
    return None if "function" in present.rules else ",".join([rule, *spelt])


class Mismatches:
    """Those of one subset. Values are kept as JSON text."""

    def __init__(self) -> None:
        # The rules that each field has already.
        self._present: dict[str, Match] = {}
        self._pairs: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        # The items that one answer's list lacks and has too many, and how many answers had just these.
        self._lists: dict[str, Counter[tuple[tuple[str, ...], ...]]] = defaultdict(Counter)
        # The values with which answers break the schema, which no rule mends.
        self._invalid: dict[str, set[str]] = defaultdict(set)

    def add(self, findings: Sequence[Finding], guide: Guide) -> None:
        """`guide` is the one that the answer was compared under."""
        is_invalid = any(finding.kind == "schema" for finding in findings)
        items: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for path, kind, expected, actual in findings:
            field = field_name(path)
            if field not in self._present and kind in ("wrong", "missing"):
                at = guide.at(path)
                self._present[field] = at.whole or at.match
            # Only an answer's first violation is noted, and a value of another type is likely to be one more.
            if kind == "schema" or (is_invalid and kind == "wrong" and json_type(expected) != json_type(actual)):
                self._invalid[field].add(json.dumps(actual))
            if kind == "wrong" and len(self._pairs[field]) < MOST_MISMATCHES:
                self._pairs[field][json.dumps(expected), json.dumps(actual)] += 1
            elif kind in ("missing", "unexpected") and field.endswith("[]"):
                items[field][kind].append(json.dumps(expected if kind == "missing" else actual))
        for field, found in items.items():
            if len(found) == 2 and len(self._lists[field]) < MOST_MISMATCHES // _MOST_ITEMS:
                self._lists[field][tuple(found["missing"]), tuple(found["unexpected"])] += 1

    def of_field(self, field: str) -> tuple[list[Mismatch], Suggestion | None]:
        pairs = self._pairs[field].copy()
        for (lacking, surplus), times in self._lists[field].items():
            for pair in _list_pairs(list(lacking), list(surplus)):
                pairs[pair] += times
        mended = Counter(dict.fromkeys(RULES, 0))
        for (expected, actual), times in pairs.items():
            if actual not in self._invalid[field]:
                mended.update(dict.fromkeys(_mending(expected, actual), times))
        commonest = [
            Mismatch(expected=json.loads(expected), actual=json.loads(actual), count=times)
            for (expected, actual), times in pairs.most_common(_SHOWN)
        ]
        ((rule, mends),) = mended.most_common(1)
        spelt = _joined(self._present[field], rule) if mends and mends >= LEAST_SHARE * pairs.total() else None
        return commonest, Suggestion(rule=spelt, mends=mends, of=pairs.total()) if spelt else None
