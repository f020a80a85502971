"""Reward functions for TRL's `GRPOTrainer`. They need nothing from TRL itself."""

from collections.abc import Sequence
from typing import Any

from ..scoring.core.messages import read_reply
from ..scoring.core.result import Grader, Score
from ..scoring.core.version import check_rules
from ..scoring.engine import prepare, score_with
from .shaping import shaped_value


class _Reward:
    """A class rather than a closure, so that it pickles for trainers that use several processes."""

    def __init__(self, rules: str, metric: str | None, shaped: bool) -> None:
        self._rules, self._metric, self._shaped = rules, metric, shaped
        # TRL logs each reward function under this name.
        self.__name__ = "_".join(filter(None, ("structbench", rules, metric, "shaped" if shaped else None)))

    def __call__(
        self, prompts: Any = None, completions: Sequence[Any] | None = None, **columns: Any
    ) -> list[float | None]:
        """One number for each completion: 0.0 for a bad answer, and None only where the row cannot be scored."""
        if completions is None or isinstance(completions, str) or "task_type" not in columns:
            raise ValueError(
                "the reward needs a list of completions and the dataset's columns task_type, schema and gold; "
                "keep remove_unused_columns=False"
            )
        absent = [None] * len(completions)
        wanted = [
            absent if columns.get(name) is None else columns[name] for name in ("id", "task_type", "schema", "gold")
        ]
        if any(len(column) != len(completions) for column in wanted):
            raise ValueError(f"got {len(completions)} completions, but a column of another length")
        rewards: list[float | None] = []
        for completion, name, task_type, schema, gold in zip(completions, *wanted, strict=True):
            row = {"id": name, "task_type": task_type, "schema": schema, "gold": gold}
            reply = read_reply(completion)
            score = score_with(reply, row, self._rules)
            if self._metric is not None:
                rewards.append(self._named(score, row))
            elif self._shaped and score.value is not None:
                rewards.append(shaped_value(score, reply, row))
            else:
                rewards.append(score.value)
        return rewards

    def _named(self, score: Score, row: dict[str, Any]) -> float | None:
        grader = prepare(row, self._rules)
        if isinstance(grader, Grader) and self._metric not in grader.names:
            raise ValueError(f"row {row['id']!r} has no metric {self._metric!r}; it has {', '.join(grader.names)}")
        return score.metrics.get(str(self._metric))


def make_reward(rules: str = "strict", *, metric: str | None = None, shaped: bool = False) -> _Reward:
    """A TRL reward function.

    It gives each row's value under `rules`, or the one named `metric`. With `shaped`, a wrong answer earns up to 0.2
    for the right field names and for how far it got through the checks.
    """
    check_rules(rules)
    if shaped and (metric is not None or rules != "strict"):
        raise ValueError("a shaped reward builds on the strict value; it takes neither a metric nor published rules")
    return _Reward(rules, metric, shaped)


reward = make_reward()


def to_chat(dataset: Any, system: str | None = None) -> Any:
    """The dataset with each prompt as chat messages, so that a trainer applies the model's chat template."""
    opening = [{"role": "system", "content": system}] if system else []
    return dataset.map(lambda row: {"prompt": [*opening, {"role": "user", "content": row["prompt"]}]})
