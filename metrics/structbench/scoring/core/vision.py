"""What scoring needs from a renderer and from a judge. Both are handed to it: scoring itself does no I/O."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import Any, Protocol, Self

from .values import Json
from .wording import show

VISUAL_FORMATS = (
    "html", "svg", "markdown", "canvas", "vega", "mermaid", "react", "vue", "angular", "matplotlib", "typst", "latex",
    "tikz",
)  # fmt: skip

# The reasons of a visual row that got a verdict.
JUDGED_REASONS = ("visual", "keys", "ok")

_MOST_REMEMBERED = 200_000

Questions = Sequence[Mapping[str, str]]

# Takes a PNG and the questions with their expected answers. Gives true, false or None for each, as a list, as a mapping
# from question number, or as the JSON text of such a mapping.
Judge = Callable[[bytes, Questions], object]


@dataclass(frozen=True)
class Rendering:
    """What became of one piece of code. Each rule set decides which of these facts make a failure."""

    png: bytes | None = None
    # An uncaught exception, or the compiler's complaint.
    error: str = ""
    # What only published rules object to: a call of `console.error`, or error-like text on an Angular page.
    warning: str = ""
    blank: bool = False
    # Whether a component put anything on the page.
    mounted: bool = True
    # The cap on time, memory, processes or picture size that stopped the code.
    limit: str = ""
    # The renderer itself failed, through no fault of the code.
    broken: str = ""
    # The text that the picture shows.
    text: str = ""
    # The code needs a package that this machine lacks, so the error may not last.
    lacks_package: bool = False


class Renderer(Protocol):
    def missing(self, language: str) -> str | None:
        """Why this format cannot be rendered here, or None if it can."""

    def render(self, language: str, code: str) -> Rendering: ...


class FieldJudge(Protocol):
    """Decides the fields whose rule is `{"judge": criterion}`. Several threads may ask it at once."""

    @property
    def name(self) -> str:
        """For the signature."""

    def __call__(self, criterion: str, expected: Json, actual: Json, /) -> bool:
        """Whether the two values agree. Raises any exception where it has no verdict."""


@dataclass(frozen=True, kw_only=True)
class Question:
    """What a `FieldJudge` is asked."""

    criterion: str
    expected: Json = field(compare=False)
    actual: Json = field(compare=False)
    # The two values as text, in which true is not 1.
    pair: str

    @classmethod
    def of(cls, criterion: str, expected: Any, actual: Any) -> Self:
        return cls(criterion=criterion, expected=expected, actual=actual, pair=repr((expected, actual)))


class _Asked:
    """One question's verdict. A thread that has the same question waits for it."""

    def __init__(self) -> None:
        self.lock = Lock()
        self.verdict: bool | None = None


@dataclass(frozen=True)
class Vision:
    """The renderer and the judges, and how many rows may use them at once."""

    renderer: Renderer | None = None
    judge: Judge | None = None
    concurrency: int = 1
    # Takes the judge's place under strict rules.
    blind_judge: Judge | None = None
    # Only strict rules ask it.
    field_judge: FieldJudge | None = None
    _asked: dict[Question, _Asked] = field(default_factory=dict, init=False, compare=False, repr=False)

    def verdict(self, judge: FieldJudge, question: Question) -> bool:
        """Each question is put to the judge once, unless it fails."""
        if len(self._asked) > _MOST_REMEMBERED:
            self._asked.clear()
        with (asked := self._asked.setdefault(question, _Asked())).lock:
            if asked.verdict is None:
                asked.verdict = judge(question.criterion, question.expected, question.actual)
            if not isinstance(asked.verdict, bool):
                raise TypeError(f"expected true or false, got {show(asked.verdict)}")
            return asked.verdict

    def under(self, rules: str) -> "Vision":
        if rules != "strict":
            return replace(self, field_judge=None) if self.field_judge else self
        return replace(self, judge=self.blind_judge) if self.blind_judge else self

    @property
    def judge_name(self) -> str | None:
        names = (name_of(judge) for judge in (self.judge, self.field_judge) if judge is not None)
        return "+".join(dict.fromkeys(names)) or None


def name_of(judge: object) -> str:
    return str(getattr(judge, "name", None) or getattr(judge, "__name__", None) or type(judge).__name__)


def read_verdicts(verdict: object, count: int) -> list[object]:
    """One raw value for each question. Raises ValueError if the judge's reply is unreadable."""
    parsed = verdict
    if isinstance(verdict, str):
        try:
            parsed = json.loads(verdict[verdict.find("{") : verdict.rfind("}") + 1])
        except (ValueError, RecursionError):
            parsed = None
    values = None
    if isinstance(parsed, Mapping):
        numbered = {str(key): value for key, value in parsed.items()}
        if all(str(number + 1) in numbered for number in range(count)):
            values = [numbered[str(number + 1)] for number in range(count)]
    elif isinstance(parsed, list | tuple) and len(parsed) == count:
        values = list(parsed)
    if values is None or not any(value is None or isinstance(value, bool) for value in values):
        raise ValueError(f"expected true, false or null for questions 1 to {count}, got {show(verdict)}")
    return values
