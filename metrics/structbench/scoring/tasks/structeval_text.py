"""StructEval's text tasks: write or convert a JSON, YAML, CSV, TOML or XML document that has the listed paths."""

from functools import lru_cache, partial
from typing import Any

from ..core.findings import Finding
from ..core.reply import Reply
from ..core.result import BadTask, Failure, Grader, Score, judged
from ..core.rows import gold_format, gold_object, gold_strings
from ..core.values import Shape, is_empty, shape
from ..core.wording import show
from ..fields.conversions import Conversion
from ..fields.keypaths import Steps, as_path, check_satisfiable, exists, lone_child_as_list, split_path, strict_steps
from ..fields.leaves import VALUE_METRICS, Difference, Expected
from ..fields.plain_data import comparable, local_name, without_namespaces
from ..parse.code_blocks import published_text, strict_code
from ..parse.formats import SURPLUS, TEXT_FORMATS, is_document, parse_document

_NAMES = ("render_score", "key_validation_score", "final_eval_score")


def _metrics(listed: int, missing: int) -> dict[str, float]:
    keys = (listed - missing) / listed if listed else 0.0
    return {"render_score": 1.0, "key_validation_score": keys, "final_eval_score": round(0.2 * 1 + 0.8 * keys, 2)}


def _parse(code: str, language: str, rules: str) -> Any:
    tree = parse_document(code, language, rules)
    if not tree:
        raise Failure("trivial", f"the document is just {show(tree)}", code)
    return tree


def _missing(tree: Any, paths: list[Steps], *as_list: Any) -> list[Finding]:
    return [Finding(as_path(steps), "missing") for steps in paths if not exists(tree, steps, *as_list)]


def published(schema: str | None, gold: str | None) -> Grader:
    task = gold_object(gold)
    language = gold_format(task, TEXT_FORMATS)
    paths = [split_path(path) for path in gold_strings(task, "paths")]

    def grade(reply: Reply) -> Score:
        code = published_text(reply.text)
        if not code and language != "csv":
            raise Failure("empty", "there is no code in the reply")
        missing = _missing(_parse(code, language, "published"), paths)
        metrics = _metrics(len(paths), len(missing))
        value = metrics["final_eval_score"]
        if not code:
            return Score(value, metrics, "empty", "there is no code in the reply, which published rules take for CSV")
        if not paths:
            return Score(value, metrics, "keys", "the task lists no paths", code)
        return judged(value, metrics, "keys", code, missing)

    return Grader(grade, _NAMES)


@lru_cache(maxsize=4096)
def has_values(gold: str | None) -> bool:
    task = gold_object(gold)
    return task.get("value") is not None or bool(task.get("source"))


def _missing_strictly(tree: Any, paths: list[Steps], language: str) -> list[Finding]:
    if language != "xml":
        return _missing(tree, paths)
    absent = [tuple(map(local_name, steps)) for steps in paths if not exists(tree, steps, lone_child_as_list)]
    return _missing(without_namespaces(tree), absent, lone_child_as_list) if absent else []


def _exactly(expected: Expected, found: Shape, code: str, language: str) -> Difference:
    values = expected.against(found)
    if language == "yaml" and any(finding.kind == "wrong" for finding in values.findings):
        other_reading = shape(comparable(parse_document(code, "yaml-1.2"), language))
        return expected.against(expected.settle(found, other_reading))
    return values


def strict(schema: str | None, gold: str | None) -> Grader:
    task = gold_object(gold)
    language = gold_format(task, TEXT_FORMATS)
    paths = [strict_steps(path) for path in gold_strings(task, "paths")]
    expected = None if task.get("value") is None else Expected(comparable(task["value"], language))
    conversion = None
    if isinstance(task.get("source"), str) and (source := str(task.get("input")).lower()) in TEXT_FORMATS:
        conversion = Conversion(task["source"], source, language, paths)
        conversion = conversion if conversion.has_values else None
    paths_bind = True
    try:
        check_satisfiable(paths, language)
    except BadTask:
        # No document has these paths, but a conversion can still be right or wrong.
        if conversion is None:
            raise
        paths_bind = False
    checked = expected or conversion

    def grade(reply: Reply) -> Score:
        code = strict_code(reply.text, language)
        tree = _parse(code, language, "strict")
        missing = _missing_strictly(tree, paths, language)
        metrics = _metrics(len(paths), len(missing))
        missing = missing if paths_bind else []
        found = shape(comparable(tree, language))
        values, faithful = _exactly(expected, found, code, language) if expected else None, False
        if conversion and (values is None or values.findings):
            converted, faithful = conversion.against(code, tree, paths_bind and not missing)
            values = values if values and converted.findings else converted
        if values:
            metrics |= values.metrics
            findings, right, share = values.findings or missing, values.right, metrics["value_accuracy"]
        else:
            cells = found.leaves.items() if language == "csv" else ()
            surplus = [
                Finding(path, "unexpected", None, cell) for path, cell in cells if str(path[-1]).startswith(SURPLUS)
            ]
            findings, right, share = missing + surplus, None, 1 - len(surplus) / len(found.leaves)
        blank = all(is_empty(leaf.strip() if isinstance(leaf, str) else leaf) for leaf in found.leaves.values())
        if blank and not metrics.get("exact_match"):
            return Score(0.0, metrics, "trivial", "every value in the document is empty", code, tuple(findings), right)
        value = (
            1.0 if faithful and expected is None else share * (metrics["key_validation_score"] if paths_bind else 1.0)
        )
        return judged(value, metrics, values.reason if values and not missing else "keys", code, findings, right)

    names, fields = ((*_NAMES, *VALUE_METRICS), checked.fields) if checked else (_NAMES, ())
    return Grader(grade, names, fields, partial(is_document, language))
