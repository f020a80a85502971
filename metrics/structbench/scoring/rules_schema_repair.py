"""schema_repair: mend broken JSON without changing what it says."""

from .inputs import column_json
from .jsontext import parse_lenient, parse_strict
from .leaves import VALUE_METRICS, Shape, describe, equal, shape, value_metrics
from .reasoning import without_reasoning
from .result import Failure, Grader, Score, clip
from .schema_strict import strict_schema

OPEN, CLOSE = "<repaired_json>", "</repaired_json>"
_NAMES = ("reward", "json_syntax", "schema_conformance", "value_fidelity")


def _between_tags(reply: str) -> str:
    """What the last complete pair of tags holds."""
    if not reply.strip():
        raise Failure("empty", "the reply is empty")
    start = reply.rfind(OPEN, 0, max(reply.rfind(CLOSE), 0))
    if start < 0:
        raise Failure("wrapper", f"the answer must stand between {OPEN} and {CLOSE}")
    return reply[start + len(OPEN) : reply.index(CLOSE, start)]


def _metrics(conforms: bool, faithful: bool) -> dict[str, float]:
    return {
        "reward": round(0.35 + 0.40 * conforms + 0.25 * faithful, 2),
        "json_syntax": 1.0,
        "schema_conformance": float(conforms),
        "value_fidelity": float(faithful),
    }


def _score(value: float, metrics: dict[str, float], problem: str | None, found: Shape, expected: Shape) -> Score:
    if value == 1:
        return Score(value, metrics, "ok")
    reason, detail = ("schema", problem) if problem else describe(found, expected)
    return Score(value, metrics, reason, clip(detail))


def published(schema: str | None, gold: str | None) -> Grader:
    target = column_json(gold, "gold")
    compiled, expected = strict_schema(schema), shape(target)

    def grade(reply: str) -> Score:
        text = _between_tags(reply)
        answer = parse_lenient(text)
        problem = compiled.lenient_violation(answer, text)
        metrics = _metrics(problem is None, equal(answer, target))
        return _score(metrics["reward"], metrics, problem, shape(answer), expected)

    return Grader(grade, _NAMES)


def _raise_if_cut_off(reply: str) -> None:
    if OPEN in reply and CLOSE not in reply:
        try:
            parse_strict(reply.rpartition(OPEN)[2])
        except Failure as failure:
            if failure.reason == "truncated":
                raise


def strict(schema: str | None, gold: str | None) -> Grader:
    expected = shape(column_json(gold, "gold"))
    compiled = strict_schema(schema)

    def grade(reply: str) -> Score:
        reply = without_reasoning(reply)
        _raise_if_cut_off(reply)
        text = _between_tags(reply)
        answer = parse_strict(text)
        problem = compiled.violation(answer, text)
        found = shape(answer)
        values = value_metrics(found, expected)
        metrics = _metrics(problem is None, bool(values["exact_match"])) | values
        return _score(0.0 if problem else values["value_accuracy"], metrics, problem, found, expected)

    return Grader(grade, (*_NAMES, *VALUE_METRICS))
