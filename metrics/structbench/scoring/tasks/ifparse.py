"""ifparse: turn a log line into a bare JSON object."""

from dataclasses import replace
from functools import cache
from unicodedata import normalize

from ..core.choices import chosen
from ..core.findings import Finding
from ..core.reply import Reply
from ..core.result import Failure, Grader, Score, judged
from ..core.rows import Row, column_json, meta_of
from ..core.values import Json, Path, field_name
from ..fields.comparison import AS_WRITTEN, VALUE_METRICS, Difference, Gold
from ..fields.field_rules import NO_FIELD_RULES, FieldRules
from ..fields.grounding import LogLine
from ..fields.guide import guide_for
from ..fields.plain_data import composed
from ..parse.extract import unfenced
from ..parse.json_text import TOKEN, parse_lenient, parse_strict
from ..schema.declared import not_an_object, undeclared_keys, unoffered_values
from ..schema.published_fields import mismatch
from ..schema.strict import strict_schema
from ..schema.subschema import Subschema
from ..schema.view import view_of
from .excuses import GoldSchema

_NAMES = ("valid_json", "no_fences", "no_filler", "schema_match", "perfect_score")
_IN_LINE = "a value from the log line"
_FENCED = "the reply holds a Markdown fence (```); the task asks for bare JSON"


def _unparsed(failure: Failure, fenced: bool, names: tuple[str, ...], fields: tuple[Path, ...] = ()) -> Score:
    return failure.score(0.0, dict.fromkeys(names, 0.0) | {"no_fences": float(not fenced)}, fields)


def _score(answer: Json, text: str, fenced: bool, problem: Finding | None, values: Difference | None = None) -> Score:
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
    root = Subschema(column_json(schema, "schema"))

    def grade(reply: Reply) -> Score:
        inner, fenced = unfenced(reply.text), "```" in reply.text
        text = (reply.text if inner is None else inner).strip()
        try:
            answer = parse_lenient(text)
        except Failure as failure:
            return _unparsed(failure, fenced, _NAMES)
        return _score(answer, text, fenced, not_an_object(answer) or mismatch(root, answer))

    return Grader(grade, _NAMES)


def log_line(row: Row) -> str | None:
    """The line that the row asks about, where its `meta` has it."""
    line = meta_of(row).get("raw_log")
    return line if isinstance(line, str) and line.strip() else None


def _grounded(form: Score, line: LogLine, values: list[tuple[Path, str | float]]) -> Score:
    """A zero, a lone letter or what stands for a dash may be no fault, but does not show that the line was read."""
    held = {path for path, value in values if line.holds(value)}
    stray = [
        Finding(path, "wrong", _IN_LINE, value)
        for path, value in values
        if path not in held and not line.stands_for_a_dash(value)
    ]
    was_read = any(path in held and (len(value) > 1 if isinstance(value, str) else value) for path, value in values)
    share = 1 - len(stray) / len(values) if was_read else 0.0
    metrics = {**form.metrics, "grounded": share}
    if form.reason != "ok":
        return replace(form, metrics=metrics)
    if not share:
        return Score(
            0.0, metrics, "trivial", "none of the answer's values is in the log line", form.answer, tuple(stray)
        )
    return judged(share, metrics, "values", form.answer or "", stray)


def strict(
    schema: str | None, gold: str | None, source: str | None = None, field_rules: FieldRules = NO_FIELD_RULES
) -> Grader:
    place, target = view_of(column_json(schema, "schema")), column_json(gold or "null", "gold")
    checked = None if target is None else GoldSchema(schema, target, gold or "")
    expected = checked and Gold(checked.gold, AS_WRITTEN, guide_for("true", field_rules))
    compiled = checked or strict_schema(schema)
    of_gold = cache(lambda: {field_name(found.path) for found in undeclared_keys(place, chosen(target))})
    line = LogLine(normalize("NFC", source)) if source else None
    names = (*_NAMES, *(VALUE_METRICS if expected else ("grounded",) if line else ()))
    fields = expected.fields if expected else ()

    def grade(reply: Reply) -> Score:
        inner = unfenced(reply.text)
        text = (reply.text if inner is None else inner).strip()
        try:
            answer = parse_strict(text)
        except Failure as failure:
            return _unparsed(failure, "```" in TOKEN.sub(" ", reply.text), names, fields)
        undeclared = (found for found in undeclared_keys(place, answer) if field_name(found.path) not in of_gold())
        problem = not_an_object(answer) or compiled.violation(answer, text) or next(undeclared, None)
        values = expected.against(answer) if expected else None
        score = _score(answer, text, inner is not None, problem, values)
        return _grounded(score, line, list(unoffered_values(place, composed(answer)))) if line else score

    return Grader(grade, names, fields, gold_faults=checked.faults if checked else ())
