"""The one comparison of an answer with gold, for strict rules.

A fault can only lower a score. What is right is the most that any pairing of the lists' items gives, and it is
measured against counts of fields that no pairing changes.
"""

import json
from collections import Counter
from functools import cached_property, lru_cache
from typing import NamedTuple

from ..core.findings import Finding
from ..core.reasons import Reason
from ..core.values import Json, Path
from .alignment import Alignment
from .comparators import Match, same
from .guide import Guide, guide_for
from .nodes import Comparing, Node, Step, name_of, node_of, plainly_equal

# The same facts, in any order.
AS_FACTS = Comparing(match=Match(), ordered=False, absent="blank", defaults=True)
# The same document.
AS_WRITTEN = Comparing(match=Match("composed"), ordered=True, absent="nothing", defaults=False)
# The same call of a tool.
AS_ARGUMENTS = Comparing(match=Match("wording"), ordered=True, absent="null", defaults=True)

VALUE_METRICS = ("value_accuracy", "exact_match")


class Difference(NamedTuple):
    """`right` holds the places in gold that the answer has right."""

    right: tuple[Path, ...]
    findings: list[Finding]
    # The weights of the fields that are right, and of all of the answer's.
    right_weight: float = 0.0
    answer_weight: float = 0.0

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
        return {"value_accuracy": len(self.right) / (len(self.right) + (lacking | surplus).total()), "exact_match": 0.0}


class _Faults:
    """Goes down gold and the answer together, wherever they differ."""

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self._alignment = Alignment()

    def right_weight(self, ours: Node | None, theirs: Node | None, here: Path = (), there: Path = ()) -> float:
        """Notes the faults on the way. `here` is the place in gold, and `there` the place in the answer."""
        if ours and theirs:
            if not ours.parts and not theirs.parts:
                if same(ours.signature, theirs.signature, ours.match):
                    return ours.weight
                self.findings.append(Finding(here, "wrong", ours.value, theirs.value))
                return 0.0
            if ours.parts and type(ours.value) is type(theirs.value):
                return ours.weight if ours.signature == theirs.signature else self._below(ours, theirs, here, there)
        if ours:
            self.findings += [Finding(path, "missing", field.value) for path, field in ours.fields(here)]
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
        self.value, self.how, self.guide = value, how, guide or guide_for("true")
        node = _nodes_of(self)
        self.fields = _one_copy(tuple(node.paths())) if node else ()
        self.weight = node.weight if node else 0.0
        self._was_compared = False

    @cached_property
    def _kept_nodes(self) -> Node | None:
        """From the second wrong answer on, since more are then likely to come, as in training."""
        return _nodes_of(self)

    def against(self, answer: Json, *, only_stated: bool = False) -> Difference:
        """With `only_stated`, the answer takes no defaults."""
        if not only_stated and plainly_equal(answer, self.value):
            return Difference(self.fields, [], self.weight, self.weight)
        gold, self._was_compared = self._kept_nodes if self._was_compared else _nodes_of(self), True
        if only_stated:
            found = node_of(answer, self.guide, self.how._replace(defaults=False))
        else:
            found = node_of(answer, self.guide, self.how, gold)
        faults, right = _Faults(), self.fields
        weight = faults.right_weight(gold, found)
        if faulty := {finding.path for finding in faults.findings if finding.kind != "unexpected"}:
            right = tuple([path for path in right if path not in faulty])
        return Difference(right, faults.findings, weight, found.weight if found else 0.0)


@lru_cache(maxsize=4)
def _nodes_of(gold: Gold) -> Node | None:
    """Kept for the latest rows only. For thousands, the garbage collector costs more than making them again."""
    return node_of(gold.value, gold.guide, gold.how)


def agree(expected: Json, actual: Json, rule: Json) -> bool:
    """Whether two values of an extraction task are equal under a built-in rule, written as for `x-match`."""
    return not Gold(expected, AS_FACTS, guide_for(json.dumps({"x-match": rule}))).against(actual).findings
