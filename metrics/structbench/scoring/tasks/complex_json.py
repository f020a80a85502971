"""complex-json-output: write the one nested object that the instructions describe."""

from functools import cache
from unicodedata import normalize

from ..core.reasons import Reason
from ..core.reply import Reply
from ..core.result import Grader, Score, judged
from ..core.rows import gold_object
from ..core.values import Json, Path, shape
from ..fields.comparison import AS_WRITTEN, Gold
from ..fields.field_rules import NO_FIELD_RULES, FieldRules
from ..fields.guide import guide_for
from ..parse.extract import find_json_lenient, find_json_strict
from ..schema.declared import not_an_object
from .by_position import faults_by_position
from .excuses import GoldSchema
from .gold import first_options

_BONUS = 0.33
_NAMES = (
    "reward", "multiplicative_reward", "key_accuracy", "value_accuracy", "format_reward", "keys_match_reward",
    "values_match_reward",
)  # fmt: skip
_STRICT_NAMES = (*_NAMES, "exact_match", "no_wrapper")


def _with_rewards(metrics: dict[str, float], *, keys_match: bool, values_match: bool) -> dict[str, float]:
    reward = metrics["key_accuracy"] * metrics["value_accuracy"]
    return {
        "reward": reward,
        "multiplicative_reward": reward,
        **metrics,
        "format_reward": _BONUS,
        "keys_match_reward": _BONUS * keys_match,
        "values_match_reward": _BONUS * values_match,
    }


def published(schema: str | None, gold: str | None) -> Grader:
    expected = shape(gold_object(first_options(gold)), enter_lists=False)

    def grade(reply: Reply) -> Score:
        answer, text, _ = find_json_lenient(reply.text)
        if problem := not_an_object(answer):
            return judged(0.0, dict.fromkeys(_NAMES, 0.0), "schema", text, [problem])
        found = shape(answer, enter_lists=False)
        faults, keys_match = faults_by_position(expected.leaves, found.leaves), found.keys == expected.keys
        right = len(found.leaves) - sum(fault.kind != "missing" for fault in faults)
        shares = {
            "key_accuracy": len(found.keys & expected.keys) / len(found.keys) if answer else 0.0,
            "value_accuracy": right / len(found.leaves) if answer else 0.0,
        }
        metrics = _with_rewards(shares, keys_match=keys_match, values_match=not faults)
        if not answer and not faults:
            return Score(0.0, metrics, "values", "an empty object scores 0", text)
        return judged(metrics["reward"], metrics, "values" if keys_match else "keys", text, faults)

    return Grader(grade, _NAMES)


class _Keys:
    """A key of a list's records counts once for the whole list."""

    def __init__(self, value: Json) -> None:
        self.outside_lists: set[Path] = set()
        self.inside_lists: set[Path] = set()
        self._note(value, (), self.outside_lists)
        self.all = self.outside_lists | self.inside_lists

    def _note(self, value: Json, path: Path, keys: set[Path]) -> None:
        if isinstance(value, list):
            for item in value:
                self._note(item, path, self.inside_lists)
        elif isinstance(value, dict):
            for key, member in {normalize("NFC", key): member for key, member in value.items()}.items():
                keys.add(name := (*path, key))
                if isinstance(member, (dict, list)):
                    self._note(member, name, keys)

    def accuracy(self, answer: "_Keys") -> float:
        """A key that is missing inside a list costs only its values, or a junk record could win it back."""
        held = self.all
        if missing := self.outside_lists - answer.outside_lists:
            held = {key for key in held if missing.isdisjoint(key[:length] for length in range(1, len(key) + 1))}
        return len(held) / len(self.all | answer.all)


def strict(schema: str | None, gold: str | None, field_rules: FieldRules = NO_FIELD_RULES) -> Grader:
    expected = Gold(gold_object(gold), AS_WRITTEN, guide_for("true", field_rules))
    gold_keys = cache(lambda: _Keys(gold_object(first_options(gold))))
    faults = GoldSchema(schema, gold_object(gold), gold or "").faults if schema else ()

    def grade(reply: Reply) -> Score:
        answer, text, whole = find_json_strict(reply.text)
        values = expected.against(answer)
        if problem := not_an_object(answer):
            return judged(0.0, dict.fromkeys(_STRICT_NAMES, 0.0), "schema", text, [problem, *values.findings], ())
        keys = gold_keys().accuracy(_Keys(answer)) if values.reason == "keys" else 1.0
        keys_match = keys == 1 and all(
            found.kind == "wrong" or isinstance(found.path[-1], int) for found in values.findings
        )
        shares = {"key_accuracy": keys, **values.metrics, "no_wrapper": float(whole)}
        metrics = _with_rewards(shares, keys_match=keys_match, values_match=not values.findings)
        reason: Reason = "values" if keys_match else "keys"
        return judged(metrics["reward"], metrics, reason, text, values.findings, values.right)

    return Grader(grade, _STRICT_NAMES, expected.fields, gold_faults=faults)
