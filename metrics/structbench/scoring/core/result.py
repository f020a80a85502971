"""What scoring returns, and the ways in which it ends early."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .findings import Finding, describe
from .reasons import Reason
from .values import Path
from .wording import clip


@dataclass(frozen=True, slots=True, init=False)
class Score:
    """The verdict on one reply.

    `value` runs from 0 to 1, or is None when the row could not be scored. `metrics` holds the benchmark's own named
    numbers. `reason` is one word for what went wrong first (or `ok`), and `detail` gives the place. `answer` is the
    text that was scored, and `findings` lists the fields at fault.
    """

    value: float | None
    metrics: Mapping[str, float]
    reason: Reason
    detail: str = ""
    answer: str | None = field(default=None, compare=False, repr=False)
    findings: tuple[Finding, ...] = field(default=(), compare=False, repr=False)
    # For the per-field table: gold's fields that the answer has right, and all of them if no answer could be read.
    right: tuple[Path, ...] | None = field(default=None, compare=False, repr=False)
    unread: tuple[Path, ...] = field(default=(), compare=False, repr=False)

    def __init__(
        self,
        value: float | None,
        metrics: Mapping[str, float],
        reason: Reason,
        detail: str = "",
        answer: str | None = None,
        findings: tuple[Finding, ...] = (),
        right: tuple[Path, ...] | None = None,
        unread: tuple[Path, ...] = (),
    ) -> None:
        # Straight into the slots, which takes half the time of a frozen class's own way.
        _value(self, value)
        _metrics(self, metrics)
        _reason(self, reason)
        _detail(self, detail)
        _answer(self, answer)
        _findings(self, findings)
        _right(self, right)
        _unread(self, unread)


_value, _metrics, _reason, _detail, _answer, _findings, _right, _unread = (
    vars(Score)[name].__set__ for name in Score.__dataclass_fields__
)


def judged(
    value: float,
    metrics: Mapping[str, float],
    reason: Reason,
    answer: str | None,
    findings: Sequence[Finding],
    right: tuple[Path, ...] | None = None,
) -> Score:
    """The score of an answer that was read. `reason` applies below full marks, unless the schema is broken."""
    if value == 1:
        return Score(value, metrics, "ok", "", answer, (), right)
    if findings and findings[0].kind == "schema":
        reason = "schema"
    return Score(value, metrics, reason, describe(findings), answer, tuple(findings), right)


class Grader(NamedTuple):
    """One row's rules, ready for any number of replies."""

    # From a `Reply` to its score.
    grade: Callable[..., Score]
    # These metrics are reported as 0 when `grade` raises a Failure.
    names: tuple[str, ...]
    # The fields of gold, where they are compared one by one.
    fields: tuple[Path, ...] = ()
    # Recognises a bare answer in a format other than JSON.
    is_document: Callable[[str], bool] | None = None
    # The score of a text that is surely a bare answer and too small to need a deadline, or else None.
    at_once: Callable[[str], Score | None] | None = None
    # For callers that need only the value: whether a text surely scores 0, if that can be told at once.
    fails: Callable[[str], bool] | None = None


class Failure(Exception):
    """The reply is wrong in a way that ends the checks."""

    def __init__(self, reason: Reason, detail: str, answer: str | None = None) -> None:
        super().__init__(reason, detail)
        self.reason, self.detail, self.answer = reason, detail, answer

    def of(self, answer: str) -> "Failure":
        """The same failure, with the text in which it was found."""
        self.answer = answer if answer.strip() else None
        return self

    def score(self, value: float, metrics: Mapping[str, float], unread: tuple[Path, ...] = ()) -> Score:
        return Score(value, metrics, self.reason, clip(self.detail), self.answer, (), None, unread)


class BadTask(Exception):
    """The row is well formed, but no reply can be judged against it."""


class BadColumn(ValueError):
    """A column of the row is missing or malformed. The engine adds the row's id."""

    def __init__(self, column: str, problem: str) -> None:
        super().__init__(f"column {column!r} {problem}")
