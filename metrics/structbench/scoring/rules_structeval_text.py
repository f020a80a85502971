"""StructEval's text tasks: write or convert a JSON, YAML, CSV, TOML or XML document that has the listed paths."""

from typing import Any

from .code_blocks import published_text, strict_code
from .formats import PUBLISHED, STRICT
from .inputs import gold_format, gold_object, gold_strings
from .keypaths import check_satisfiable, exists, lone_child_as_list, split_path, strict_steps
from .leaves import VALUE_METRICS, describe, shape, value_metrics
from .plain_data import comparable
from .reasoning import without_reasoning
from .result import Failure, Grader, Score, clip, show, some
from .substance import is_empty

_NAMES = ("render_score", "key_validation_score", "final_eval_score")


def _metrics(listed: int, missing: int) -> dict[str, float]:
    keys = (listed - missing) / listed if listed else 0.0
    return {"render_score": 1.0, "key_validation_score": keys, "final_eval_score": round(0.2 * 1 + 0.8 * keys, 2)}


def _require_content(tree: Any) -> None:
    if not tree:
        raise Failure("trivial", f"the document is just {show(tree)}")


def _missing(paths: list[str]) -> str:
    return clip(f"missing {some(paths)}" if paths else "the task lists no paths")


def published(schema: str | None, gold: str | None) -> Grader:
    task = gold_object(gold)
    language = gold_format(task, PUBLISHED)
    paths = [(path, split_path(path)) for path in gold_strings(task, "paths")]

    def grade(reply: str) -> Score:
        code = published_text(reply)
        if not code and language != "csv":
            raise Failure("empty", "there is no code in the reply")
        tree = PUBLISHED[language](code)
        _require_content(tree)
        missing = [path for path, steps in paths if not exists(tree, steps)]
        metrics = _metrics(len(paths), len(missing))
        value = metrics["final_eval_score"]
        if not code:
            return Score(value, metrics, "empty", "there is no code in the reply, which published rules take for CSV")
        return Score(value, metrics, "ok") if value == 1 else Score(value, metrics, "keys", _missing(missing))

    return Grader(grade, _NAMES)


def read_answer(reply: str, language: str) -> Any:
    """The document in a reply, under strict rules."""

    def is_document(text: str) -> bool:
        try:
            STRICT[language](text)
        except Failure:
            return False
        return True

    return STRICT[language](strict_code(without_reasoning(reply, is_document), language))


def strict(schema: str | None, gold: str | None) -> Grader:
    task = gold_object(gold)
    language = gold_format(task, STRICT)
    paths = [(path, strict_steps(path)) for path in gold_strings(task, "paths")]
    check_satisfiable([steps for _, steps in paths], language)
    expected = None if task.get("value") is None else shape(comparable(task["value"], language))
    as_list = (lone_child_as_list,) if language == "xml" else ()

    def grade(reply: str) -> Score:
        tree = read_answer(reply, language)
        _require_content(tree)
        missing = [path for path, steps in paths if not exists(tree, steps, *as_list)]
        metrics = _metrics(len(paths), len(missing))
        found = shape(comparable(tree, language))
        if expected is not None:
            metrics |= value_metrics(found, expected)
        blank = all(is_empty(leaf.strip() if isinstance(leaf, str) else leaf) for leaf in found.leaves.values())
        if blank and not metrics.get("exact_match"):
            return Score(0.0, metrics, "trivial", "every value in the document is empty")
        value = metrics["key_validation_score"] * metrics.get("value_accuracy", 1.0)
        if missing:
            return Score(value, metrics, "keys", _missing(missing))
        if expected is None or value == 1:
            return Score(value, metrics, "ok")
        reason, detail = describe(found, expected)
        return Score(value, metrics, reason, clip(detail))

    return Grader(grade, _NAMES if expected is None else (*_NAMES, *VALUE_METRICS))
