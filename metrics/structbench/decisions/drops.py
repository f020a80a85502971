"""Find the drops that chance does not explain, with at most 5% of false alarms over all the tests together."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from ..scoring.stats.paired import Change, Paired
from ..scoring.stats.signs import TIE

# The chance of a false alarm for the overall score, and for the configs and the fields together.
OVERALL, _PARTS = 0.04, 0.01


class Tested(NamedTuple):
    """The overall score, a config's or a field's."""

    change: Change
    subset: str | None = None
    field: str | None = None


def _families(pair: Paired) -> list[tuple[list[Tested], float]]:
    """The tests that share a chance of a false alarm, with that chance."""
    several = len(pair["subsets"]) > 1
    configs = [Tested(change, name) for name, change in pair["subsets"].items() if several]
    fields = [Tested(change, change["subset"] if several else None, change["field"]) for change in pair["fields"]]
    parts = [tests for tests in (configs, fields) if tests]
    return [([Tested(pair)], OVERALL), *((tests, _PARTS / len(parts)) for tests in parts)]


def _level(tests: Sequence[Tested], chance: float) -> float:
    """Tarone's correction: a test in which too few rows changed to reach the level takes no share of it."""
    least = sorted(0.5 ** (test.change["better"] + test.change["worse"]) for test in tests)
    return next(chance / k for k in itertools.count(1) if k >= len(least) or least[k] > chance / k)


def significant_drops(pair: Paired, margin: float = 0.0) -> list[Tested]:
    found = []
    for tests, chance in _families(pair):
        level = _level(tests, chance)
        found += [
            test for test in tests if test.change["p_drop"] <= level and -test.change["difference"] > margin + TIE
        ]
    return found


def could_show_a_drop(pair: Paired, margin: float) -> bool:
    """Whether any test would fail if the second run scored 0 there."""
    return any(
        test.change["p_worst"] <= chance and test.change["scores"][0] > margin + TIE
        for tests, chance in _families(pair)
        for test in tests
    )
