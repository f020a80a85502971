"""Reward functions for TRL's `GRPOTrainer`. They need nothing from TRL itself."""

import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from statistics import fmean
from typing import Any

from ..scoring.core.reply import Reply
from ..scoring.core.result import Grader, Score
from ..scoring.core.rows import Row, meta_of
from ..scoring.core.version import check_rules
from ..scoring.core.vision import Vision
from ..scoring.engine import NO_VISION, score_choices, value_choices
from ..scoring.fields.field_rules import FieldRules
from ..scoring.graders import prepare
from ..scoring.inputs import as_replies, as_rows
from ..scoring.parse.reasoning import closes_a_thought
from ..scoring.rule_check import check_field_rules
from ..scoring.tasks.table import TASK_TYPES, checks_values, has_tools
from .shaping import shaped_value

_COLUMNS = ("id", "task_type", "schema", "gold", "meta", "prompt")


def _hit_the_cap(ids: Sequence[Sequence[int]], cap: int | None, eos: int | Sequence[int] | None) -> list[int]:
    """The positions of the completions that were cut off.

    TRL tells a reward neither the cap nor the end tokens. Unless they are given, the batch shows them: only its
    longest completions can have been cut off, and the last tokens of the others are end tokens.
    """
    longest, ends = cap or max(map(len, ids)), {eos} if isinstance(eos, int) else set(eos or ())
    last = [int(tokens[-1]) if len(tokens) else -1 for tokens in ids]
    known = ends or {token for tokens, token in zip(ids, last, strict=True) if len(tokens) < longest}
    if not (known or cap) and len(set(last)) == 1:
        return []
    shortest = 0 if ends and not cap else longest
    return [number for number, token in enumerate(last) if len(ids[number]) >= shortest and token not in known]


def _after_a_thought(reply: Reply) -> Reply:
    return reply if reply.reasoning or reply.error or closes_a_thought(reply.text) else Reply()


def _shaped(score: Score, choices: list[Reply], row: Row) -> float | None:
    values = (shaped_value(one, reply, row) for one, reply in zip(score.samples or [score], choices, strict=True))
    return None if score.value is None else fmean(value for value in values if value is not None)


@dataclass(eq=False)
class make_reward:
    """A TRL reward function. It is a class, so that it pickles for trainers that use several processes.

    It gives each row's value under `rules`, or the one named `metric`. With `shaped`, a wrong answer earns up to 0.2
    for the right field names and for how far it got through the checks. `reasoning` is for chat templates that open
    the thought in the prompt: a completion that never closes it earns nothing. `max_completion_length` and
    `eos_token_id` tell for certain which completions were cut off, which is otherwise inferred from each batch.
    Visual rows need `vision`, from `structbench.visual.open_vision`, and are otherwise None. `match` and `weight`
    are those of `run`, and each name in them must fit a field of the first batch.
    """

    rules: str = "strict"
    _: KW_ONLY
    metric: str | None = None
    shaped: bool = False
    reasoning: bool = False
    max_completion_length: int | None = None
    eos_token_id: int | Sequence[int] | None = None
    vision: Vision | None = None
    match: Mapping[str, object] | None = None
    weight: Mapping[str, float] | None = None

    def __post_init__(self) -> None:
        check_rules(self.rules)
        if self.shaped and (self.metric is not None or self.rules != "strict"):
            raise ValueError(
                "a shaped reward builds on the strict value; it takes neither a metric nor published rules"
            )
        self._field_rules = FieldRules.among({"match": self.match, "weight": self.weight})
        if self._field_rules and self.rules == "published":
            raise ValueError("match and weight are for strict rules; published rules take neither")
        # TRL logs each reward function under this name.
        self.__name__ = "_".join(filter(None, ("structbench", self.rules, "shaped" if self.shaped else self.metric)))
        self._has_warned = self._has_checked = False

    def __call__(self, prompts: Any = None, completions: object = None, **columns: Any) -> list[float | None]:
        """One number for each completion: 0.0 for a bad answer, and None only where it cannot be scored."""
        if completions is None or "task_type" not in columns:
            raise ValueError(
                "the reward needs a list of completions and the dataset's columns task_type, schema and gold; "
                "keep remove_unused_columns=False"
            )
        if prompts and self.vision:
            columns["prompt"] = [one if isinstance(one, str) else str(one[-1].get("content")) for one in prompts]
        choices, rows, vision = as_replies(completions), as_rows(columns, _COLUMNS), self.vision or NO_VISION
        if len(rows) != len(choices):
            raise ValueError(f"got {len(choices)} completions, but columns of {len(rows)} rows")
        if rows and not self._has_checked:
            check_field_rules(self._field_rules, rows)
            self._has_checked = True
        if rows and (ids := columns.get("completion_ids")) is not None and len(ids) == len(rows):
            for number in _hit_the_cap(ids, self.max_completion_length, self.eos_token_id):
                choices[number] = [reply._replace(finish="length") for reply in choices[number]]
        if self.reasoning:
            choices = [list(map(_after_a_thought, replies)) for replies in choices]
        if self.shaped or self.metric:
            scores = score_choices(choices, rows, self.rules, 1, vision, self._field_rules)
            values = list(map(_shaped, scores, choices, rows) if self.shaped else map(self._named_metric, scores, rows))
        else:
            values = value_choices(choices, rows, self.rules, vision, self._field_rules)
        if not self._has_warned:
            self._warn_of_unchecked_values([row for value, row in zip(values, rows, strict=True) if value is not None])
        return values

    def _warn_of_unchecked_values(self, rows: list[Row]) -> None:
        if row := next((row for row in rows if not checks_values(row, self.rules)), None):
            self._has_warned = True
            warnings.warn(
                f"{self.rules} rules check no values on row {row.get('id')!r} ({row['task_type']}) and rows like it, so a "
                "well-formed dummy earns the full reward there. See docs/training.md for the configs that are safe to train on.",
                stacklevel=3,
            )

    def _named_metric(self, score: Score, row: Row) -> float | None:
        grader = prepare(row, self.rules, self._field_rules)
        if isinstance(grader, Grader) and self.metric not in grader.names:
            raise ValueError(f"row {row.get('id')!r} has no metric {self.metric!r}; it has {', '.join(grader.names)}")
        return score.metrics.get(self.metric or "")


reward = make_reward()


def to_chat(dataset: Any, system: str | None = None, *, tokenizer: Any = None, held_out: bool = False) -> Any:
    """The dataset with each prompt as chat messages, so that a trainer applies the model's chat template.

    Rows with tools gain the column `tools`, as JSON text. `GRPOTrainer` shows a model no tools of a row's own, so the
    prompt lists them too. With a `tokenizer`, each prompt is instead the finished text of its chat template, with the
    tools in the model's own form. Rows of kinds that are held out for testing are dropped, unless `held_out` is true.
    A task's own messages keep their roles. One with a picture or a file is refused.
    """
    from ..data.asked import text_messages
    from ..data.tools import offered_tools

    opening = [{"role": "system", "content": system}] if system else []
    splits = dataset.values() if isinstance(dataset, dict) else [dataset]
    any_tools = any(
        any(TASK_TYPES[name].tools for name in split.unique("task_type")) if hasattr(split, "unique") else True
        for split in splits
        if "task_type" in (split.column_names or ())
    )
    # TRL lets the tokenizer add its BOS token to a text, where the template's own would then be a second.
    of_text = getattr(tokenizer, "tokenizer", tokenizer)
    added = of_text.bos_token if of_text and of_text("x")["input_ids"][0] == of_text.bos_token_id else ""

    def as_chat(row: Row) -> dict[str, object]:
        tools = offered_tools(row) if any_tools and has_tools(row) else None
        asked = text_messages(row, "to_chat", tools_in_prompt=not tokenizer)
        messages = opening + asked
        if system and asked[0]["role"] == "system":
            messages = [{"role": "system", "content": f"{system}\n\n{asked[0]['content']}"}, *asked[1:]]
        if not tokenizer:
            return {"prompt": messages} | ({"tools": json.dumps(tools or [])} if any_tools else {})
        text = tokenizer.apply_chat_template(messages, tools=tools or None, add_generation_prompt=True, tokenize=False)
        return {"prompt": text.removeprefix(added)}

    return (dataset if held_out else dataset.filter(is_for_training)).map(as_chat)


def is_for_training(row: Row) -> bool:
    return meta_of(row).get("held_out") is not True
