"""JSONSchemaBench: write any JSON that follows a schema."""

from typing import Any

from ..core.findings import describe
from ..core.limits import Limit
from ..core.reply import Reply
from ..core.result import Failure, Grader, Score, judged
from ..core.rows import required
from ..core.wording import clip
from ..parse.extract import find_json_strict
from ..parse.json_text import parse_lenient, parse_strict
from ..schema.strict import strict_schema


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


def strict(schema: str | None, gold: str | None) -> Grader:
    compiled = strict_schema(schema)

    def judge(answer: Any, text: str, whole: bool) -> Score:
        problem = compiled.violation(answer, text)
        trivial = compiled.root.why_trivial(answer)
        metrics = {
            "json_validity": 1.0,
            "schema_compliance": 0.0 if problem else 1.0,
            "substantive": 0.0 if trivial else 1.0,
            "no_wrapper": 1.0 if whole else 0.0,
        }
        if problem:
            return Score(0.0, metrics, "schema", describe((problem,)), text, (problem,))
        if trivial:
            return Score(0.0, metrics, "trivial", clip(trivial), text)
        return Score(1.0, metrics, "ok", "", text)

    def grade(reply: Reply) -> Score:
        return judge(*find_json_strict(reply.text))

    def at_once(text: str) -> Score | None:
        if len(text) > compiled.quick_length or (found := parse_strict.bare(text)) is None:
            return None
        return judge(found[0], text, True)

    names = ("json_validity", "schema_compliance", "substantive", "no_wrapper")
    return Grader(grade, names, (), None, at_once, compiled.refuses)
