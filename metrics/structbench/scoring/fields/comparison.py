"""The one comparison of an answer with gold, for strict rules.

A fault can only lower a score. What is right is the most that any pairing of the lists' items gives, and it is
measured against counts of fields that no pairing changes.
"""

import json
from collections import Counter
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from ..core.choices import chosen
from ..core.findings import Finding
from ..core.reasons import Reason
from ..core.values import Json, Path
from .alignment import Alignment
from .comparators import NO_MATCH, match_of
from .guide import Guide, guide_for
from .nodes import Comparing, Node, Step, name_of, node_of, plainly_equal
from .verdicts import ask_later

# The same facts, in any order.
AS_FACTS = Comparing(match=NO_MATCH, ordered=False, absent="blank", defaults=True)
# The same document.
AS_WRITTEN = Comparing(match=match_of((("composed", None),)), ordered=True, absent="nothing", defaults=False)
# The same call of a tool.
AS_ARGUMENTS = Comparing(match=match_of((("wording", None),)), ordered=True, absent="null", defaults=True)

VALUE_METRICS = ("value_accuracy", "exact_match")


class Difference(NamedTuple):
    """`right` holds the places in gold that the answer has right."""

    right: tuple[Path, ...]
    findings: list[Finding]
    # The weights of the fields that are right, of all of the answer's, and of all of gold's with the options taken.
    right_weight: float = 0.0
    answer_weight: float = 0.0
    gold_weight: float = 0.0
    # The weight of the field at a path, unless all fields weigh 1.
    weight_at: Callable[[Path], float] | None = None

    @property
    def f1(self) -> float:
        return 2 * self.right_weight / (self.answer_weight + self.gold_weight) if self.right_weight else 0.0

    @property
    def reason(self) -> Reason:
        return "values" if all(finding.kind == "wrong" for finding in self.findings) else "keys"

    @property
    def metrics(self) -> dict[str, float]:
        """A missing item and an unexpected one in the same list are one wrong item, wherever they stand."""
        if not self.findings:
            return dict.fromkeys(VALUE_METRICS, 1.0)
        lacking = Counter(name_of(found.path) for found in self.findings if found.kind != "unexpected")
        surplus = Counter(name_of(found.path) for found in self.findings if found.kind != "missing")
        right, faulty = float(len(self.right)), float((lacking | surplus).total())
        if weigh := self.weight_at:
            weights = {name_of(found.path): weigh(found.path) for found in self.findings}
            right, faulty = self.right_weight, sum(weights[name] * n for name, n in (lacking | surplus).items())
        return {"value_accuracy": right / (right + faulty), "exact_match": 0.0}


class _Faults:
    """Goes down gold and the answer together, wherever they differ."""

    def __init__(self, cost: float) -> None:
        self.findings: list[Finding] = []
        self._alignment = Alignment(cost)
        # The options taken of gold's choices, and by how much they outweigh the lightest.
        self.taken: dict[Path, Node | None] = {}
        self.added_weight = 0.0

    def right_weight(self, ours: Node | None, theirs: Node | None, here: Path = (), there: Path = ()) -> float:
        """Notes the faults on the way. `here` is the place in gold, and `there` the place in the answer."""
        if ours and theirs and ours.options:
            option = self.taken[here] = self._alignment.option_for(ours, theirs)[0]
            self.added_weight += option.weight - ours.weight if option else 0
            ours = option
        if ours and theirs:
            if not ours.parts and not theirs.parts:
                if self._alignment.are_equal(ours, theirs):
                    return ours.weight
                if ours.match.criterion:
                    ask_later(ours.match.criterion, ours.value, theirs.value)
                self.findings.append(Finding(here, "wrong", ours.offer or ours.value, theirs.value))
                return 0.0
            if ours.parts and type(ours.value) is type(theirs.value):
                return ours.weight if ours.signature == theirs.signature else self._below(ours, theirs, here, there)
        if ours:
            self.findings += [Finding(path, "missing", field.offer or field.value) for path, field in ours.fields(here)]
        if theirs:
            self.findings += [Finding(path, "unexpected", None, field.value) for path, field in theirs.fields(there)]
        return 0.0

    def _below(self, ours: Node, theirs: Node, here: Path, there: Path) -> float:
        twins: dict[Step, Step] = {}
        if ours.ordered is None:
            twins = {step: step for step in ours.parts if step in theirs.parts}
        else:
            twins.update(self._alignment.twins(ours, theirs).items())
        weight = 0.0
        for step, signature in ours.parts.items():
            if (twin := twins.get(step)) is None:
                self.right_weight(ours.child(step), None, (*here, step))
            elif signature == theirs.parts[twin]:
                weight += ours.inner[step].weight if step in ours.inner else ours.guide.weight
            else:
                weight += self.right_weight(ours.child(step), theirs.child(twin), (*here, step), (*there, twin))
        if len(twins) < len(theirs.parts):
            paired = set(twins.values())
            for step in theirs.parts:
                if step not in paired:
                    self.right_weight(None, theirs.child(step), here, (*there, step))
        return weight


@lru_cache(maxsize=64)
def _one_copy(fields: tuple[Path, ...]) -> tuple[Path, ...]:
    """The rows of a file mostly have the same fields, and thousands of rows stay prepared."""
    return fields


class Gold:
    """Gold, ready for any number of answers. `guide` is that of its schema, where the schema has a say."""

    def __init__(self, value: Json, how: Comparing, guide: Guide | None = None) -> None:
        self.given, self.how, self.guide = value, how, guide or guide_for("true")
        node = _nodes_of(self)
        self._is_open = bool(node and node.is_open)
        # With the first option of each choice.
        self.value = chosen(value) if self._is_open else value
        self.fields = _one_copy(tuple(node.paths())) if node else ()
        self.weight = node.weight if node else 0.0
        self._was_compared = False

    @cached_property
    def _kept_nodes(self) -> Node | None:
        """From the second wrong answer on, since more are then likely to come, as in training."""
        return _nodes_of(self)

    def against(self, answer: Json, *, only_stated: bool = False) -> Difference:
        """With `only_stated`, the answer takes no defaults."""
        if not (only_stated or self._is_open) and plainly_equal(answer, self.value):
            return Difference(self.fields, [], self.weight, self.weight, self.weight)
        gold, self._was_compared = self._kept_nodes if self._was_compared else _nodes_of(self), True
        if only_stated:
            found = node_of(answer, self.guide, self.how._replace(defaults=False))
        else:
            found = node_of(answer, self.guide, self.how, gold)
        best = self._difference(gold, found, 0.0)
        # Options may differ in weight. Charging for weight at half the F1 so far finds those with the highest F1.
        while best.findings and best.gold_weight > self.weight:
            if (other := self._difference(gold, found, best.f1 / 2)).f1 <= best.f1:
                break
            best = other
        return best

    def _difference(self, gold: Node | None, found: Node | None, cost: float) -> Difference:
        faults = _Faults(cost)
        weight = faults.right_weight(gold, found)
        right = tuple(gold.paths((), faults.taken)) if gold and faults.taken else self.fields
        if faulty := {finding.path for finding in faults.findings if finding.kind != "unexpected"}:
            right = tuple([path for path in right if path not in faulty])
        weights = weight, found.weight if found else 0.0, self.weight + faults.added_weight
        return Difference(right, faults.findings, *weights, self.guide.weight_at if self.guide.named.weighs else None)


@cache
def _of_gold(how: Comparing) -> Comparing:
    return how._replace(choices=True)


@lru_cache(maxsize=4)
def _nodes_of(gold: Gold) -> Node | None:
    """Kept for the latest rows only. For thousands, the garbage collector costs more than making them again."""
    return node_of(gold.given, gold.guide, _of_gold(gold.how))


def agree(expected: Json, actual: Json, rule: Json) -> bool:
    """Whether two values of an extraction task are equal under a built-in rule, written as for `x-match`."""
    return not Gold(expected, AS_FACTS, guide_for(json.dumps({"x-match": rule}))).against(actual).findings
