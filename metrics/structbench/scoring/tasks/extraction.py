"""Extraction: the reply should hold the facts in gold, field by field. Its published rules are in `sob`."""

from collections.abc import Container

from ..core.reply import Reply
from ..core.result import Grader, Score, judged
from ..core.rows import column_json, required
from ..core.values import Json, Path
from ..fields.comparison import AS_FACTS, Difference, Gold
from ..fields.field_rules import NO_FIELD_RULES, FieldRules
from ..fields.guide import guide_for
from ..parse.extract import find_json_strict
from .excuses import GoldSchema

_NAMES = ("schema_compliance", "field_precision", "field_recall", "field_f1", "exact_match")


def _earned(expected: Gold, answer: Json, fields: Difference) -> Difference:
    """Defaults earn nothing unless the answer states a right field, or tries one that no default gets right."""
    if isinstance(answer, dict) and any((key,) in fields.right for key in answer):
        return fields
    stated = expected.against(answer, only_stated=True)
    tried = {finding.path for finding in stated.findings if finding.kind == "wrong"}
    return fields if stated.right or tried.difference(expected.against({}).right) else stated


def _without(value: Json, invalid: Container[Path], path: Path = ()) -> Json:
    """Less the fields that break the schema, which a lenient rule might else count as right."""
    if isinstance(value, dict):
        return {key: _without(member, invalid, (*path, key)) for key, member in value.items()}
    if isinstance(value, list):
        return [_without(item, invalid, (*path, index)) for index, item in enumerate(value)]
    return None if path in invalid else value


def strict(schema: str | None, gold: str | None, field_rules: FieldRules = NO_FIELD_RULES) -> Grader:
    target, guide = column_json(gold, "gold"), guide_for(schema or "true", field_rules)
    checked = GoldSchema(schema, target, required(gold, "gold")) if schema else None
    expected = Gold(checked.gold if checked else target, AS_FACTS, guide)
    has_rules = bool(field_rules.match) or '"x-match"' in (schema or "")

    def grade(reply: Reply) -> Score:
        answer, text, _ = find_json_strict(reply.text)
        answer = checked.compiled.declared(answer) if checked else answer
        problem = checked.violation(answer, text) if checked else None
        if checked and problem and has_rules and not checked.breaches:
            answer = _without(answer, {breach.finding.path for breach in checked.compiled.breaches(answer)})
        fields = expected.against(answer)
        if fields.findings and fields.right and '"default"' in (schema or ""):
            fields = _earned(expected, answer, fields)
        precision = recall = f1 = exact = float(not fields.findings)
        if fields.findings and fields.right:
            precision, recall = fields.right_weight / fields.answer_weight, fields.right_weight / fields.gold_weight
            f1 = fields.f1
        metrics = dict(zip(_NAMES, (float(not problem), precision, recall, f1, exact), strict=True))
        findings = [problem, *fields.findings] if problem else fields.findings
        return judged(0.0 if problem else f1, metrics, fields.reason, text, findings, fields.right)

    return Grader(grade, _NAMES, expected.fields, gold_faults=checked.faults if checked else ())
