"""A text to put to a decoder, and what it tests."""

from dataclasses import dataclass

from ...scoring.core.values import Path


@dataclass(frozen=True, kw_only=True)
class Probe:
    """`path` and `keyword` say what an invalid text breaks, and what a valid one varies."""

    text: str
    valid: bool
    path: Path
    keyword: str
    # Whether it has a key that the schema does not declare.
    undeclared: bool = False
    # The same value with its keys in other orders, where several parts of the schema list them.
    reordered: tuple[str, ...] = ()
