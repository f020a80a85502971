"""When two numbers are the same one."""

import math
from collections.abc import Hashable
from fractions import Fraction
from typing import NamedTuple, TypeGuard

Number = int | float | Fraction

# From here on, a float's rounding nears a thousandth, so numbers are compared exactly as they were written.
LARGE = 1e12


class Qualified(NamedTuple):
    """A sum with its currency, or a day with its time."""

    core: Hashable
    # For each detail, all that it may be. One that is left out, or empty, agrees with any.
    details: tuple[frozenset[str], ...] = ()
    # Unlike a detail, it cannot be left out.
    unit: str = ""

    def fits(self, other: "Qualified") -> bool:
        """Whether the two agree in all but their cores."""
        both = zip(self.details, other.details, strict=False)
        return self.unit == other.unit and not any(ours and theirs and ours.isdisjoint(theirs) for ours, theirs in both)


def core_of(normal: Hashable) -> Hashable:
    return normal.core if isinstance(normal, Qualified) else normal


def is_number(value: object) -> TypeGuard[Number]:
    return type(value) in (int, float, Fraction)


def number_in(text: str) -> Number:
    """The number that a decimal text spells, with all of its digits."""
    if len(text) <= 15:
        return as_written(float(text))
    exact = Fraction(text)
    return float(exact) if abs(exact) < LARGE and Fraction(str(float(exact))) == exact else exact


def as_written(number: Number) -> Number:
    """A large float as the decimal that it was read from: `1e23` is a one and 23 zeros."""
    return Fraction(str(number)) if type(number) is float and LARGE <= abs(number) < math.inf else number


def same_number(ours: Number, theirs: Number, tolerance: float = 0) -> bool:
    """Beyond the tolerance, only a float's own rounding is allowed, so that 0.1 + 0.2 is 0.3."""
    size = max(ours, -ours, theirs, -theirs)
    if size < LARGE and Fraction not in (type(ours), type(theirs)):
        return abs(float(ours - theirs)) <= tolerance + 4 * math.ulp(size)
    if not (-math.inf < ours < math.inf and -math.inf < theirs < math.inf):
        return ours == theirs
    return abs(Fraction(str(ours)) - Fraction(str(theirs))) <= Fraction(str(tolerance))
