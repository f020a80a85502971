"""Compare an answer with the expected data, leaf by leaf and by position."""

from typing import Any, NamedTuple

from ..core.findings import Finding
from ..core.reasons import Reason
from ..core.values import ABSENT, Path, Shape, equal, shape

VALUE_METRICS = ("value_accuracy", "exact_match")


class Difference(NamedTuple):
    right: tuple[Path, ...]
    findings: list[Finding]
    # Object keys at every level: on both sides, and on either.
    shared_keys: int
    all_keys: int

    @property
    def reason(self) -> Reason:
        return "values" if self.shared_keys == self.all_keys else "keys"

    @property
    def metrics(self) -> dict[str, float]:
        accuracy = len(self.right) / (len(self.right) + len(self.findings) or 1)
        return {"value_accuracy": accuracy, "exact_match": float(not self.findings)}


class Expected:
    """Gold, taken apart once for any number of answers."""

    def __init__(self, gold: Any, enter_lists: bool = True) -> None:
        self._keys, self._leaves = shape(gold, enter_lists)
        self.fields = tuple(self._leaves)

    def settle(self, answer: Shape, other_reading: Shape) -> Shape:
        """The answer, with each leaf taken from its other reading where that is right."""
        right = {
            path: leaf for path, leaf in other_reading.leaves.items() if equal(self._leaves.get(path, ABSENT), leaf)
        }
        return Shape(answer.keys, answer.leaves | right)

    def against(self, answer: Shape) -> Difference:
        found, findings = answer.leaves, []
        for path, expected in self._leaves.items():
            actual = found.get(path, ABSENT)
            if actual is ABSENT:
                findings.append(Finding(path, "missing", expected))
            elif not ((type(expected) is str and expected == actual) or equal(expected, actual)):
                findings.append(Finding(path, "wrong", expected, actual))
        right = self.fields
        if findings:
            faulty = {finding.path for finding in findings}
            right = tuple([path for path in right if path not in faulty])
        if findings or len(found) != len(right):
            findings += [Finding(path, "unexpected", None, found[path]) for path in found if path not in self._leaves]
        shared = len(answer.keys & self._keys) if findings else len(self._keys)
        return Difference(right, findings, shared, len(answer.keys) + len(self._keys) - shared)
