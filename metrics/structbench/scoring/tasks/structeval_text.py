"""StructEval's text tasks: write or convert a JSON, YAML, CSV, TOML or XML document that has the listed paths."""

from functools import partial
from typing import Any

from ..core.findings import Finding
from ..core.reply import Reply
from ..core.result import Failure, Grader, Score, judged
from ..core.rows import gold_format, gold_object, gold_strings
from ..core.values import is_empty, shape
from ..core.wording import show
from ..fields.keypaths import Steps, as_path, check_satisfiable, exists, lone_child_as_list, split_path, strict_steps
from ..fields.leaves import VALUE_METRICS, Expected
from ..fields.plain_data import comparable
from ..parse.code_blocks import published_text, strict_code
from ..parse.formats import TEXT_FORMATS, is_document, parse_document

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


def strict(schema: str | None, gold: str | None) -> Grader:
    task = gold_object(gold)
    language = gold_format(task, TEXT_FORMATS)
    paths = [strict_steps(path) for path in gold_strings(task, "paths")]
    check_satisfiable(paths, language)
    expected = None if task.get("value") is None else Expected(comparable(task["value"], language))
    as_list = (lone_child_as_list,) if language == "xml" else ()

    def grade(reply: Reply) -> Score:
        code = strict_code(reply.text, language)
        tree = _parse(code, language, "strict")
        missing = _missing(tree, paths, *as_list)
        metrics = _metrics(len(paths), len(missing))
        found = shape(comparable(tree, language))
        values = expected and expected.against(found)
        metrics |= values.metrics if values else {}
        blank = all(is_empty(leaf.strip() if isinstance(leaf, str) else leaf) for leaf in found.leaves.values())
        findings, right = (values.findings or missing, values.right) if values else (missing, ())
        if blank and not metrics.get("exact_match"):
            return Score(0.0, metrics, "trivial", "every value in the document is empty", code, tuple(findings), right)
        value = metrics["key_validation_score"] * metrics.get("value_accuracy", 1.0)
        return judged(value, metrics, values.reason if values and not missing else "keys", code, findings, right)

    names, fields = (_NAMES, ()) if expected is None else ((*_NAMES, *VALUE_METRICS), expected.fields)
    return Grader(grade, names, fields, partial(is_document, language))
