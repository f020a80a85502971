"""What scoring returns, and the ways in which it ends early."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, NamedTuple, Protocol, TypeVar

from .findings import Finding, describe
from .reasons import Reason
from .values import Path
from .wording import clip

T = TypeVar("T")


class _OnDemand(Generic[T]):
    """A field of a `Score` that may be given as a function of that score, which is called when the field is first read."""

    def __init__(self, name: str, default: T) -> None:
        self._name, self._default = f"_{name}", default

    def __get__(self, score: "Score", owner: type) -> T:
        if score is None:
            return self._default
        if callable(held := getattr(score, self._name, self._default)):
            self.__set__(score, held := held(score))
        found: T = held
        return found

    def __set__(self, score: "Score", given: "T | Callable[[Score], T]") -> None:
        if given is not self:
            object.__setattr__(score, self._name, given)


@dataclass(frozen=True)
class Score:
    """The verdict on one reply.

    `value` runs from 0 to 1, or is None when the row could not be scored. `metrics` holds the benchmark's own named
    numbers. `reason` is one word for what went wrong first (or `ok`), and `detail` gives the place. `answer` is the
    text that was scored, and `findings` lists the fields at fault. `rules` names the rule set. For a response with several choices, `samples`
    holds the score of each, and `value` and `metrics` are their means.
    """

    value: float | None
    metrics: Mapping[str, float]
    reason: Reason
    detail: _OnDemand[str] = _OnDemand("detail", "")
    answer: str | None = field(default=None, compare=False, repr=False)
    findings: _OnDemand[tuple[Finding, ...]] = field(default=_OnDemand("findings", ()), compare=False, repr=False)
    # For the per-field table: gold's fields that the answer has right, and all of them if no answer could be read.
    right: tuple[Path, ...] | None = field(default=None, compare=False, repr=False)
    unread: tuple[Path, ...] = field(default=(), compare=False, repr=False)
    samples: tuple["Score", ...] = field(default=(), compare=False, repr=False)
    rules: str | None = field(default=None, compare=False, repr=False)
    # The part of the signature that names the rules and weights given beside the schema.
    matching: str = field(default="", compare=False, repr=False)
    # Where the row's gold breaks its schema, each cause in words.
    gold_faults: tuple[str, ...] = field(default=(), compare=False, repr=False)


def described(score: Score) -> str:
    """The `detail` of a score that has findings."""
    return describe(score.findings)


def mean_of(samples: Sequence[Score]) -> Score:
    """The score of a response with several choices. It has the reason of the worst."""
    values = [sample.value for sample in samples if sample.value is not None]
    scored = [sample for sample in samples if sample.value is not None] or samples
    worst = min(scored, key=lambda sample: sample.value or 0.0)
    metrics = {name: sum(sample.metrics.get(name, 0.0) for sample in scored) / len(scored) for name in worst.metrics}
    return replace(worst, value=sum(values) / len(values) if values else None, metrics=metrics, samples=tuple(samples))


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
    return Score(value, metrics, reason, described, answer, tuple(findings), right)


class AtOnce(Protocol):
    """Judges a text that is surely a bare answer, and too small to need a deadline. Any other text gives None."""

    def score(self, text: str) -> Score | None: ...

    def value(self, text: str) -> float | None: ...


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
    at_once: AtOnce | None = None
    # The length of the gold that it compares with. A reply to long gold gets more room and time.
    gold_length: int = 0
    gold_faults: tuple[str, ...] = ()
    # Whether a field's rule may be a judge.
    may_ask: bool = False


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


class Unscored(Exception):
    """A tool that the comparison needs is absent or failed, through no fault of the reply."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason, self.detail = reason, detail


class BadColumn(ValueError):
    """A column of the row is missing or malformed. The engine adds the row's id."""

    def __init__(self, column: str, problem: str) -> None:
        super().__init__(f"column {column!r} {problem}")
