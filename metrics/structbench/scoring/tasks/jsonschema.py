"""JSONSchemaBench: write any JSON that follows a schema."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from ..core.findings import Finding
from ..core.limits import Limit
from ..core.reply import Reply
from ..core.result import BadColumn, BadTask, Failure, Grader, Score, described, judged
from ..core.rows import column_json, required
from ..core.values import Json
from ..core.wording import clip
from ..parse.extract import find_json_strict
from ..parse.json_text import parse_lenient, parse_strict
from ..schema.strict import strict_schema
from .excuses import GoldSchema

_STRICT_NAMES = ("json_validity", "schema_compliance", "substantive", "no_wrapper")


def published(schema: str | None, gold: str | None) -> Grader:
    from ..schema.published import PublishedSchema

    compiled = PublishedSchema(required(schema, "schema"))

    def grade(reply: Reply) -> Score:
        # Upstream means to remove a fence, but strips these characters in any order: `null` becomes `ull`.
        text = reply.text.strip().strip("`").strip("json")
        try:
            answer = parse_lenient(text)
        except Failure as failure:
            if text != text.strip():
                # Only upstream's validity check trims again, which takes off white space that JSON does not know.
                parse_lenient(text.strip())
                return failure.score(0.0, {"json_validity": 1.0, "schema_compliance": 0.0})
            raise
        try:
            problem = compiled.violation(answer)
        except Limit as limit:
            return limit.failure.score(0.0, {"json_validity": 1.0, "schema_compliance": 0.0})
        valid = 0.0 if problem else 1.0
        metrics = {"json_validity": 1.0, "schema_compliance": valid}
        return judged(valid, metrics, "schema", text.strip(), [problem] if problem else ())

    return Grader(grade, ("json_validity", "schema_compliance"))


def _explained(schema: str, score: Score) -> tuple[Finding, ...]:
    """Saying where an answer breaks the schema costs more than the verdict, so it waits until someone asks."""
    text = score.answer or ""
    compiled = strict_schema(schema)
    return (compiled.explanation(compiled.declared(parse_strict(text)), text),)


class _Strict:
    def __init__(self, schema: str) -> None:
        self._schema, self._findings = strict_schema(schema), partial(_explained, schema)

    def of_answer(self, answer: Json, text: str, whole: bool, is_excused: bool = False) -> Score:
        answer = self._schema.declared(answer)
        valid, trivial = is_excused or self._schema.accepts(answer, text), self._schema.root.why_trivial(answer)
        metrics = {
            "json_validity": 1.0,
            "schema_compliance": float(valid),
            "substantive": float(not trivial),
            "no_wrapper": float(whole),
        }
        if not valid:
            return Score(0.0, metrics, "schema", described, text, self._findings)
        return Score(0.0, metrics, "trivial", clip(trivial), text) if trivial else Score(1.0, metrics, "ok", "", text)

    def _bare(self, text: str) -> tuple[Json] | None:
        return parse_strict.bare(text) if len(text) <= self._schema.quick_length else None

    def grade(self, reply: Reply) -> Score:
        return self.of_answer(*find_json_strict(reply.text))

    def score(self, text: str) -> Score | None:
        return self.of_answer(found[0], text, True) if (found := self._bare(text)) else None

    def value(self, text: str) -> float | None:
        if (found := self._bare(text)) is None:
            return None
        answer = self._schema.declared(found[0])
        return float(self._schema.accepts(answer, text) and not self._schema.root.why_trivial(answer))


def _excusing(rules: _Strict, checked: GoldSchema, reply: Reply) -> Score:
    answer, text, whole = find_json_strict(reply.text)
    problem = checked.violation(checked.compiled.declared(answer), text)
    score = rules.of_answer(answer, text, whole, is_excused=not problem)
    return replace(score, findings=(problem,), detail=described) if problem else score


def strict(schema: str | None, gold: str | None) -> Grader:
    rules = _Strict(required(schema, "schema"))
    # Gold is only an example here, so it need not even be JSON.
    with suppress(BadColumn, BadTask):
        if gold not in (None, "null") and (checked := GoldSchema(schema, column_json(gold, "gold"), gold or "")).faults:
            return Grader(partial(_excusing, rules, checked), _STRICT_NAMES, gold_faults=checked.faults)
    return Grader(rules.grade, _STRICT_NAMES, at_once=rules)
