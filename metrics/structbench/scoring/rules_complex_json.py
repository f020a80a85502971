"""complex-json-output: write the one nested object that the instructions describe."""

from typing import Any

from .extract import find_json_lenient, find_json_strict
from .inputs import gold_object
from .leaves import Shape, describe, equal, json_type, matching, shape, value_metrics
from .reasoning import without_reasoning
from .result import Failure, Grader, Score, clip

_BONUS = 0.33
_NAMES = (
    "reward", "multiplicative_reward", "key_accuracy", "value_accuracy", "format_reward", "keys_match_reward",
    "values_match_reward",
)  # fmt: skip


def _require_object(answer: Any) -> None:
    if not isinstance(answer, dict):
        raise Failure("schema", f"expected a JSON object, got a value of type {json_type(answer)}")


def _score(found: Shape, expected: Shape, same: bool, metrics: dict[str, float]) -> Score:
    reward = metrics["key_accuracy"] * metrics["value_accuracy"]
    metrics = {
        "reward": reward,
        "multiplicative_reward": reward,
        **metrics,
        "format_reward": _BONUS,
        "keys_match_reward": _BONUS if found.keys == expected.keys else 0.0,
        "values_match_reward": _BONUS if same else 0.0,
    }
    if reward == 1:
        return Score(reward, metrics, "ok")
    reason, detail = describe(found, expected)
    return Score(reward, metrics, reason, clip(detail or "an empty object scores 0"))


def published(schema: str | None, gold: str | None) -> Grader:
    target = gold_object(gold)
    expected = shape(target, enter_lists=False)

    def grade(reply: str) -> Score:
        answer = find_json_lenient(reply)
        _require_object(answer)
        found = shape(answer, enter_lists=False)
        metrics = {
            "key_accuracy": len(found.keys & expected.keys) / len(found.keys) if answer else 0.0,
            "value_accuracy": matching(found, expected) / len(found.leaves) if answer else 0.0,
        }
        return _score(found, expected, equal(answer, target), metrics)

    return Grader(grade, _NAMES)


def strict(schema: str | None, gold: str | None) -> Grader:
    expected = shape(gold_object(gold))

    def grade(reply: str) -> Score:
        answer, whole = find_json_strict(without_reasoning(reply))
        _require_object(answer)
        found = shape(answer)
        every_key = len(found.keys | expected.keys)
        metrics = {
            "key_accuracy": len(found.keys & expected.keys) / every_key if every_key else 1.0,
            **value_metrics(found, expected),
            "no_wrapper": float(whole),
        }
        return _score(found, expected, bool(metrics["exact_match"]), metrics)

    return Grader(grade, (*_NAMES, "exact_match", "no_wrapper"))
