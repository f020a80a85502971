"""The judge's place in the comparison.

The comparison never calls the judge. It reads the verdicts that are known, and notes those that it lacks once items are
paired. The judge is asked for these between two gradings of the reply, so neither its time nor its calls are the reply's.
"""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field

from ..core.result import Score, Unscored
from ..core.values import Json, shape
from ..core.vision import Question, Vision
from ..core.wording import show

# After a "no", items may be paired anew. That may take as many questions again, or this many if that is more.
_SECOND_CHANCES = 16
_MOST_ROUNDS = 8


@dataclass
class _Sheet:
    """Of one reply, so that its score does not depend on the replies before it."""

    known: dict[Question, bool] = field(default_factory=dict)
    lacking: dict[Question, None] = field(default_factory=dict)


_sheet = ContextVar[_Sheet | None]("sheet", default=None)


def verdict_on(criterion: str, expected: Json, actual: Json) -> bool | None:
    sheet = _sheet.get()
    return sheet.known.get(Question.of(criterion, expected, actual)) if sheet else False


def ask_later(criterion: str, expected: Json, actual: Json) -> None:
    if (sheet := _sheet.get()) and (question := Question.of(criterion, expected, actual)) not in sheet.known:
        sheet.lacking[question] = None


def _verdict(question: Question, vision: Vision) -> bool:
    about = f"whether {show(question.actual)} and {show(question.expected)} are {show(question.criterion)}"
    if vision.field_judge is None:
        raise Unscored("no_judge", f"no judge was given to say {about}")
    try:
        return vision.verdict(vision.field_judge, question)
    except Exception as error:
        raise Unscored("no_judge", f"the judge did not say {about}: {error}") from error


def with_verdicts(grade: Callable[[], Score], vision: Vision) -> Score:
    """Grades a reply until it has the verdicts that it needs. Raises `Unscored` where one cannot be had."""
    token = _sheet.set(sheet := _Sheet())
    try:
        score = grade()
        first = min(len(sheet.lacking), sum(len(shape(found.actual).leaves) for found in score.findings))
        most = first + max(first, _SECOND_CHANCES)
        for _ in range(_MOST_ROUNDS):
            # Calls of one tool are all compared with each other. The pairs that were chosen come first.
            wrong = {Question.of("", found.expected, found.actual).pair for found in score.findings}
            due = [question for question in sheet.lacking if question.pair in wrong] or list(sheet.lacking)
            if score.value == 1 or not (due := due[: most - len(sheet.known)]):
                break
            sheet.known |= {question: _verdict(question, vision) for question in due}
            sheet.lacking.clear()
            score = grade()
        return score
    finally:
        _sheet.reset(token)
