"""The Structured Output Benchmark's own rules: leaves by position, behind a gate on how many paths are there."""

import json
import operator
import re
from collections import Counter
from collections.abc import Callable

from ..core.findings import breach
from ..core.reply import Reply
from ..core.result import Failure, Grader, Score, judged
from ..core.rows import column_json
from ..core.values import Json, Path, json_type, shape
from ..parse.json_text import parse_lenient
from .by_position import faults_by_position
from .gold import first_options

_NAMES = (
    "json_parse_success", "schema_compliance", "leaf_value_em", "value_token_f1", "hier_path_recall", "path_set_f1",
    "type_precision", "strict_json_em",
)  # fmt: skip


def _parse(reply: str) -> tuple[Json, str]:
    """The whole reply, else the first `{` to the last `}`."""
    try:
        return parse_lenient(reply), reply.strip()
    except Failure:
        start, end = reply.find("{"), reply.rfind("}")
        if not 0 <= start < end:
            raise
        return parse_lenient(reply[start : end + 1]), reply[start : end + 1]


def _leaves(value: Json) -> dict[Path, object]:
    return {path: leaf for path, leaf in shape(value).leaves.items() if not isinstance(leaf, dict | list)}


def _f1(shared: float, ours: int, theirs: int) -> float:
    if not ours and not theirs:
        return 1.0
    return 2 * (shared / ours) * (shared / theirs) / (shared / ours + shared / theirs) if shared else 0.0


def _word_f1(*leaves: object) -> float:
    ours, theirs = (
        Counter(
            word
            for word in re.findall(r"\w+", "null" if leaf is None else str(leaf).lower())
            if word not in ("a", "an", "the")
        )
        for leaf in leaves
    )
    return _f1((ours & theirs).total(), ours.total(), theirs.total())


def _has_declared_type(node: object, path: Path, leaf: object) -> bool:
    for step in path:
        kind, key = ("array", "items") if isinstance(step, int) else ("object", "properties")
        inner = node.get(key) if isinstance(node, dict) and node.get("type") == kind else None
        node = inner if isinstance(step, int) or not isinstance(inner, dict) else inner.get(step)
    declared = node.get("type") if isinstance(node, dict) else None
    if isinstance(declared, list) and len(others := [name for name in declared if name != "null"]) == 1:
        declared = others[0]
    return declared == json_type(leaf) or (declared == "integer" and type(leaf) is int)


def _rules(gate: Callable[[float], float]) -> Callable[[str | None, str | None], Grader]:
    def published(schema: str | None, gold: str | None) -> Grader:
        from ..schema.published import draft_7

        target, root = column_json(first_options(gold), "gold"), column_json(schema or "true", "schema")
        expected, violation = _leaves(target), draft_7(schema or "true")

        def grade(reply: Reply) -> Score:
            answer, text = _parse(reply.text)
            metrics = dict.fromkeys(_NAMES, 0.0)
            if not isinstance(answer, dict | list):
                return judged(0.0, metrics, "schema", text, [breach((), "expected a JSON object or a list", answer)])
            same_text = json.dumps(answer, sort_keys=True) == json.dumps(target, sort_keys=True)
            metrics |= {"json_parse_success": 1.0, "strict_json_em": float(same_text)}
            if problem := violation(answer):
                return judged(0.0, metrics, "schema", text, [problem])
            found = _leaves(answer)
            findings = faults_by_position(expected, found, operator.eq)
            right = len(expected) - sum(finding.kind != "unexpected" for finding in findings)
            shared, count = len(found.keys() & expected.keys()), len(expected)
            coverage = _f1(shared, count, len(found))
            words = sum(_word_f1(leaf, found.get(path)) for path, leaf in expected.items())
            typed = sum(_has_declared_type(root, path, leaf) for path, leaf in found.items())
            metrics |= {
                "schema_compliance": 1.0,
                "leaf_value_em": gate(coverage) * (right / count if count else 1.0),
                "value_token_f1": gate(coverage) * (words / count if count else 1.0),
                "hier_path_recall": shared / count if count else 1.0,
                "path_set_f1": coverage,
                "type_precision": typed / len(found) if found else 0.0,
            }
            return judged(metrics["leaf_value_em"], metrics, "values" if coverage == 1 else "keys", text, findings)

        return Grader(grade, _NAMES)

    return published


published = _rules(lambda coverage: min(1.0, (coverage / 0.9) ** 2))
published_text = _rules(lambda coverage: float(coverage >= 0.95))
