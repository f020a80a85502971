"""ifparse: turn a log line into a bare JSON object."""

from dataclasses import replace
from typing import Any

from ..core.findings import Finding
from ..core.reply import Reply
from ..core.result import Failure, Grader, Score, judged
from ..core.rows import column_json
from ..core.values import Path, shape
from ..fields.leaves import VALUE_METRICS, Difference, Expected
from ..parse.extract import unfenced
from ..parse.json_text import TOKEN, parse_lenient, parse_strict
from ..schema.declared import mismatch, not_an_object, undeclared
from ..schema.strict import strict_schema

_NAMES = ("valid_json", "no_fences", "no_filler", "schema_match", "perfect_score")
_FENCED = "the reply holds a Markdown fence (```); the task asks for bare JSON"


def _unparsed(failure: Failure, fenced: bool, names: tuple[str, ...], fields: tuple[Path, ...] = ()) -> Score:
    return failure.score(0.0, dict.fromkeys(names, 0.0) | {"no_fences": float(not fenced)}, fields)


def _score(answer: Any, text: str, fenced: bool, problem: Finding | None, values: Difference | None = None) -> Score:
    perfect = float(not fenced and not problem)
    metrics = {
        "valid_json": 1.0,
        "no_fences": float(not fenced),
        "no_filler": float(isinstance(answer, dict)),
        "schema_match": float(not problem),
        "perfect_score": perfect,
    }
    findings = [problem] if problem else []
    if values is None:
        score = judged(perfect, metrics, "schema", text, findings)
    else:
        metrics |= values.metrics
        value = perfect * metrics["value_accuracy"]
        score = judged(value, metrics, values.reason, text, findings + values.findings, values.right)
    return replace(score, reason="wrapper", detail=_FENCED) if fenced else score


def published(schema: str | None, gold: str | None) -> Grader:
    root = column_json(schema, "schema")

    def grade(reply: Reply) -> Score:
        inner, fenced = unfenced(reply.text), "```" in reply.text
        text = (reply.text if inner is None else inner).strip()
        try:
            answer = parse_lenient(text)
        except Failure as failure:
            return _unparsed(failure, fenced, _NAMES)
        return _score(answer, text, fenced, not_an_object(answer) or mismatch(root, root, answer))

    return Grader(grade, _NAMES)


def strict(schema: str | None, gold: str | None) -> Grader:
    expected = None if gold is None or (target := column_json(gold, "gold")) is None else Expected(target)
    root, compiled = column_json(schema, "schema"), strict_schema(schema)
    names, fields = (_NAMES, ()) if expected is None else ((*_NAMES, *VALUE_METRICS), expected.fields)

    def grade(reply: Reply) -> Score:
        inner = unfenced(reply.text)
        text = (reply.text if inner is None else inner).strip()
        try:
            answer = parse_strict(text)
        except Failure as failure:
            return _unparsed(failure, "```" in TOKEN.sub(" ", reply.text), names, fields)
        problem = not_an_object(answer) or compiled.violation(answer, text) or undeclared(root, [root], answer)
        return _score(answer, text, inner is not None, problem, expected.against(shape(answer)) if expected else None)

    return Grader(grade, names, fields)
