"""schema_repair: mend broken JSON without changing what it says."""

import re

from ..core.reply import Reply
from ..core.result import Failure, Grader, Score, judged
from ..core.rows import column_json
from ..core.values import shape
from ..fields.comparison import AS_WRITTEN, VALUE_METRICS, Gold
from ..fields.field_rules import NO_FIELD_RULES, FieldRules
from ..fields.guide import guide_for
from ..parse.json_text import parse_lenient, parse_strict
from ..schema.strict import strict_schema
from .by_position import faults_by_position
from .excuses import GoldSchema
from .gold import first_options

OPEN, CLOSE = "<repaired_json>", "</repaired_json>"
_NAMED = re.compile(rf"{OPEN}[`' ]*(?:and|\.\.\.|…|/)[`' ]*{CLOSE}")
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


def published(schema: str | None, gold: str | None) -> Grader:
    expected, compiled = shape(column_json(first_options(gold), "gold")), strict_schema(schema)

    def grade(reply: Reply) -> Score:
        text = _between_tags(reply.text)
        answer = parse_lenient(text)
        problem, found = compiled.lenient_violation(answer, text), shape(answer)
        faults = faults_by_position(expected.leaves, found.leaves)
        metrics, findings = _metrics(problem is None, not faults), [problem, *faults] if problem else faults
        return judged(
            metrics["reward"], metrics, "values" if found.keys == expected.keys else "keys", text.strip(), findings
        )

    return Grader(grade, _NAMES)


def _raise_if_cut_off(reply: str) -> None:
    """Also where an earlier pair of tags holds a draft."""
    if reply.rfind(OPEN) > reply.rfind(CLOSE):
        try:
            parse_strict(reply.rpartition(OPEN)[2])
        except Failure as failure:
            if failure.reason == "truncated":
                raise


def strict(schema: str | None, gold: str | None, field_rules: FieldRules = NO_FIELD_RULES) -> Grader:
    checked = GoldSchema(schema, column_json(gold, "gold"), gold or "")
    expected = Gold(checked.gold, AS_WRITTEN, guide_for("true", field_rules))

    def grade(reply: Reply) -> Score:
        _raise_if_cut_off(reply.text)
        # A later sentence may name the tags.
        text = _between_tags(_NAMED.sub("", reply.text) or reply.text)
        answer = parse_strict(text)
        problem, values = checked.violation(answer, text), expected.against(answer)
        metrics = _metrics(problem is None, not values.findings) | values.metrics
        value, findings = (
            (0.0, [problem, *values.findings]) if problem else (metrics["value_accuracy"], values.findings)
        )
        return judged(value, metrics, values.reason, text.strip(), findings, values.right)

    return Grader(grade, (*_NAMES, *VALUE_METRICS), expected.fields, gold_faults=checked.faults)
