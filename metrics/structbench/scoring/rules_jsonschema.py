"""JSONSchemaBench: write any JSON that follows a schema."""

from .extract import find_json_strict
from .inputs import required
from .jsontext import parse_lenient
from .limits import Limit
from .reasoning import without_reasoning
from .result import Failure, Grader, Score, clip
from .schema_published import PublishedSchema
from .schema_strict import strict_schema


def published(schema: str | None, gold: str | None) -> Grader:
    compiled = PublishedSchema(required(schema, "schema"))

    def grade(reply: str) -> Score:
        # Upstream means to remove a fence, but strips these characters in any order: `null` becomes `ull`.
        text = reply.strip().strip("`").strip("json")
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
        if problem:
            return Score(0.0, {"json_validity": 1.0, "schema_compliance": 0.0}, "schema", clip(problem))
        return Score(1.0, {"json_validity": 1.0, "schema_compliance": 1.0}, "ok")

    return Grader(grade, ("json_validity", "schema_compliance"))


def strict(schema: str | None, gold: str | None) -> Grader:
    compiled = strict_schema(schema)

    def grade(reply: str) -> Score:
        reply = without_reasoning(reply)
        answer, whole = find_json_strict(reply)
        problem = compiled.violation(answer, reply)
        trivial = compiled.root.why_trivial(answer)
        metrics = {
            "json_validity": 1.0,
            "schema_compliance": 0.0 if problem else 1.0,
            "substantive": 0.0 if trivial else 1.0,
            "no_wrapper": 1.0 if whole else 0.0,
        }
        if problem:
            return Score(0.0, metrics, "schema", problem)
        if trivial:
            return Score(0.0, metrics, "trivial", clip(trivial))
        return Score(1.0, metrics, "ok")

    return Grader(grade, ("json_validity", "schema_compliance", "substantive", "no_wrapper"))
