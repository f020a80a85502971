"""ifparse: turn a log line into a bare JSON object."""

from typing import Any

from .extract import unfenced
from .inputs import column_json
from .jsontext import TOKEN, parse_lenient, parse_strict
from .leaves import VALUE_METRICS, describe, json_type, shape, value_metrics
from .reasoning import without_reasoning
from .result import Failure, Grader, Score, clip
from .schema_fields import mismatch, undeclared
from .schema_strict import strict_schema

_NAMES = ("valid_json", "no_fences", "no_filler", "schema_match", "perfect_score")


def _unparsed(failure: Failure, fenced: bool, names: tuple[str, ...]) -> Score:
    return failure.score(0.0, dict.fromkeys(names, 0.0) | {"no_fences": float(not fenced)})


def _not_an_object(answer: Any) -> str | None:
    return None if isinstance(answer, dict) else f"expected a JSON object, got a value of type {json_type(answer)}"


def _form(answer: Any, fenced: bool, problem: str | None, extra: dict[str, float]) -> Score:
    """The score of an answer's form, whatever its values."""
    perfect = float(not fenced and not problem)
    metrics = {
        "valid_json": 1.0,
        "no_fences": float(not fenced),
        "no_filler": float(isinstance(answer, dict)),
        "schema_match": float(not problem),
        "perfect_score": perfect,
        **extra,
    }
    if fenced:
        return Score(0.0, metrics, "wrapper", "the reply holds a Markdown fence (```); the task asks for bare JSON")
    return Score(perfect, metrics, "schema" if problem else "ok", clip(problem or ""))


def published(schema: str | None, gold: str | None) -> Grader:
    root = column_json(schema, "schema")

    def grade(reply: str) -> Score:
        inner, fenced = unfenced(reply), "```" in reply
        try:
            answer = parse_lenient((reply if inner is None else inner).strip())
        except Failure as failure:
            return _unparsed(failure, fenced, _NAMES)
        return _form(answer, fenced, _not_an_object(answer) or mismatch(root, root, answer), {})

    return Grader(grade, _NAMES)


def strict(schema: str | None, gold: str | None) -> Grader:
    expected = None if gold is None or (target := column_json(gold, "gold")) is None else shape(target)
    root, compiled = column_json(schema, "schema"), strict_schema(schema)
    names = _NAMES if expected is None else (*_NAMES, *VALUE_METRICS)

    def grade(reply: str) -> Score:
        reply = without_reasoning(reply)
        inner = unfenced(reply)
        try:
            answer = parse_strict((reply if inner is None else inner).strip())
        except Failure as failure:
            return _unparsed(failure, "```" in TOKEN.sub(" ", reply), names)
        problem = _not_an_object(answer) or compiled.violation(answer, reply) or undeclared(root, [root], answer)
        if expected is None:
            return _form(answer, inner is not None, problem, {})
        found = shape(answer)
        form = _form(answer, inner is not None, problem, value_metrics(found, expected))
        if form.reason != "ok" or form.metrics["exact_match"]:
            return form
        reason, detail = describe(found, expected)
        return Score(form.metrics["value_accuracy"], form.metrics, reason, clip(detail))

    return Grader(grade, names)
