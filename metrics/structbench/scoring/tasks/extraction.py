"""Extraction: the reply should hold the facts in gold, field by field. Its published rules are in `sob`."""

from typing import Any

from ..core.cache import BoundedCache
from ..core.findings import describe
from ..core.limits import Limit
from ..core.reply import Reply
from ..core.result import BadTask, Grader, Score, judged
from ..core.rows import column_json, required
from ..fields.alignment import Comparison
from ..fields.guide import Guide, check_annotations
from ..fields.nodes import node_of
from ..parse.extract import find_json_strict
from ..schema.strict import strict_schema

_NAMES = ("schema_compliance", "field_precision", "field_recall", "field_f1", "exact_match")


def _guide(text: str) -> Guide:
    schema = column_json(text, "schema")
    check_annotations(schema)
    return Guide(schema, [schema])


GUIDES: BoundedCache[str, Guide] = BoundedCache(_guide, len)


def _check_gold(schema: str, gold: str, target: Any) -> None:
    compiled = strict_schema(schema)
    try:
        if problem := compiled.violation(target, gold):
            raise BadTask(f"the gold does not satisfy the schema: {describe([problem])}")
    except Limit as limit:
        raise BadTask(f"the gold cannot be checked against the schema: {limit.failure.detail}") from None


def strict(schema: str | None, gold: str | None) -> Grader:
    target, guide = column_json(gold, "gold"), GUIDES[schema or "true"]
    compiled = strict_schema(schema) if schema else None
    if schema:
        _check_gold(schema, required(gold, "gold"), target)
    expected = node_of(target, guide)

    def grade(reply: Reply) -> Score:
        answer, text, _ = find_json_strict(reply.text)
        problem = compiled.violation(answer, text) if compiled else None
        found = node_of(answer, guide)
        fields = Comparison(expected, found)
        # Defaults are no reward for an answer that holds nothing of its own.
        if fields.findings and fields.right and '"default"' in (schema or "") and node_of(answer, guide, False) is None:
            found, fields = None, Comparison(expected, None)
        precision = recall = f1 = exact = float(not fields.findings)
        if expected and found and not exact:
            precision, recall = fields.weight / found.weight, fields.weight / expected.weight
            f1 = 2 * fields.weight / (found.weight + expected.weight)
        metrics = dict(zip(_NAMES, (float(not problem), precision, recall, f1, exact), strict=True))
        keys_differ = any(finding.kind != "wrong" for finding in fields.findings)
        findings = [problem, *fields.findings] if problem else fields.findings
        return judged(
            0.0 if problem else f1, metrics, "keys" if keys_differ else "values", text, findings, tuple(fields.right)
        )

    return Grader(grade, _NAMES, tuple(expected.paths()) if expected else ())
