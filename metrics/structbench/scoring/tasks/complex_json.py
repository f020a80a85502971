"""complex-json-output: write the one nested object that the instructions describe."""

from ..core.reply import Reply
from ..core.result import Grader, Score, judged
from ..core.rows import gold_object
from ..core.values import shape
from ..fields.leaves import Difference, Expected
from ..fields.plain_data import answer_shape, composed
from ..parse.extract import find_json_lenient, find_json_strict
from ..schema.declared import not_an_object

_BONUS = 0.33
_NAMES = (
    "reward", "multiplicative_reward", "key_accuracy", "value_accuracy", "format_reward", "keys_match_reward",
    "values_match_reward",
)  # fmt: skip
_STRICT_NAMES = (*_NAMES, "exact_match", "no_wrapper")


def _with_rewards(difference: Difference, metrics: dict[str, float]) -> dict[str, float]:
    reward = metrics["key_accuracy"] * metrics["value_accuracy"]
    return {
        "reward": reward,
        "multiplicative_reward": reward,
        **metrics,
        "format_reward": _BONUS,
        "keys_match_reward": _BONUS if difference.shared_keys == difference.all_keys else 0.0,
        "values_match_reward": 0.0 if difference.findings else _BONUS,
    }


def published(schema: str | None, gold: str | None) -> Grader:
    expected = Expected(gold_object(gold), enter_lists=False)

    def grade(reply: Reply) -> Score:
        answer, text, _ = find_json_lenient(reply.text)
        if problem := not_an_object(answer):
            return judged(0.0, dict.fromkeys(_NAMES, 0.0), "schema", text, [problem])
        found = shape(answer, enter_lists=False)
        difference = expected.against(found)
        shares = {
            "key_accuracy": difference.shared_keys / len(found.keys) if answer else 0.0,
            "value_accuracy": len(difference.right) / len(found.leaves) if answer else 0.0,
        }
        metrics = _with_rewards(difference, shares)
        if not answer and not difference.findings:
            return Score(0.0, metrics, "values", "an empty object scores 0", text)
        return judged(metrics["reward"], metrics, difference.reason, text, difference.findings)

    return Grader(grade, _NAMES)


def strict(schema: str | None, gold: str | None) -> Grader:
    expected = Expected(composed(gold_object(gold)))

    def grade(reply: Reply) -> Score:
        answer, text, whole = find_json_strict(reply.text)
        difference = expected.against(answer_shape(answer, text))
        if problem := not_an_object(answer):
            return judged(0.0, dict.fromkeys(_STRICT_NAMES, 0.0), "schema", text, [problem, *difference.findings], ())
        keys = difference.shared_keys / difference.all_keys if difference.all_keys else 1.0
        metrics = _with_rewards(difference, {"key_accuracy": keys, **difference.metrics, "no_wrapper": float(whole)})
        return judged(metrics["reward"], metrics, difference.reason, text, difference.findings, difference.right)

    return Grader(grade, _STRICT_NAMES, expected.fields)
