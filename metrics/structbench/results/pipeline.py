"""Turn replies that have found their rows into results, as a stream. Both engines do it here."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from ..errors import InputError
from ..replies.matching import Joined
from ..replies.prediction import Prediction
from ..scoring.core.reply import Reply, Usage
from ..scoring.core.result import Score
from ..scoring.core.rows import Row, column_text
from ..scoring.core.version import signature
from ..scoring.core.vision import Vision
from ..scoring.engine import NO_VISION, score_lists, score_with
from ..scoring.fields.field_rules import NO_FIELD_RULES, FieldRules
from ..scoring.schema.hashes import row_hash
from ..scoring.stats.field_table import field_counts
from ..scoring.stats.summary import group_of
from ..scoring.tasks.table import is_visual
from .prices import Prices
from .record import Result

# Sees each reply with its result under the first rule set, and the answer that was found in it.
Watcher = Callable[[Joined, Result, str], None]

_MISSING = Score(None, {}, "missing", "the file has no reply for this row")
_NO_REPLY = Prediction("")
# Different rows are scored together only where that keeps several processes, renderers or judges busy.
_ROWS_PER_WORKER, _JUDGED, _MOST_CHARACTERS = 8_000, 50, 30_000_000


def _constraint(row: Row, prediction: Prediction) -> str | None:
    if prediction.constraint in (None, "refused", "hint"):
        return prediction.constraint
    metrics = score_with(prediction.reply, {"schema": row["schema"], "task_type": "jsonschema"}, "strict").metrics
    return "followed" if metrics.get("schema_compliance") and metrics.get("no_wrapper") else "accepted"


class _AboutRow:
    """What all the samples of a row share."""

    def __init__(self, row: Row, rule_sets: Iterable[str]) -> None:
        self.groups = {rules: group_of(row, rules) for rules in rule_sets}
        self.schema, self.gold = column_text(row, "schema"), column_text(row, "gold")
        self.hash, self.meta = row_hash(row), column_text(row, "meta") or "{}"


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    rules: tuple[str, ...]
    vision: Vision = NO_VISION
    field_rules: FieldRules = NO_FIELD_RULES
    price: Prices = field(default_factory=Prices)
    workers: int = 1
    watch: Watcher | None = None

    @cached_property
    def signatures(self) -> dict[str, str]:
        return {
            name: signature(name, self.vision.under(name).judge_name, self.field_rules.signature) for name in self.rules
        }

    @cached_property
    def _stored_rules(self) -> str | None:
        return json.dumps(self.field_rules.stored()) if self.field_rules else None

    def _chunks(self, replies: Iterable[Joined]) -> Iterator[list[Joined]]:
        chunk: list[Joined] = []
        judged = characters = 0
        for joined in replies:
            is_full = len(chunk) >= _ROWS_PER_WORKER * self.workers or characters >= _MOST_CHARACTERS
            if is_full or judged >= _JUDGED or (self.workers == 1 and not judged and not joined.sample):
                yield chunk
                chunk, judged, characters = [], 0, 0
            chunk.append(joined)
            judged += bool(self.vision.field_judge or (self.vision.renderer and is_visual(joined.row)))
            characters += len((joined.prediction or _NO_REPLY).reply.text)
            characters += 0 if joined.sample else len(joined.row.get("schema") or "")
        yield chunk

    def _scores(self, chunk: list[Joined], rules: str) -> list[Score]:
        answered = [(joined.prediction.reply, joined.row) for joined in chunk if joined.prediction]
        replies, rows = [reply for reply, _ in answered], [row for _, row in answered]
        scores = iter(score_lists(replies, rows, rules, self.workers, self.vision, self.field_rules))
        return [next(scores) if joined.prediction else _MISSING for joined in chunk]

    def _result(self, joined: Joined, rules: str, score: Score, about: _AboutRow) -> Result:
        row, said = joined.row, joined.prediction or _NO_REPLY
        reply, group = said.reply, about.groups[rules]
        text, usage = None if reply.error or said is _NO_REPLY else reply.text, self.price.applied(reply.usage)
        return Result(
            id=row["id"],
            sample=joined.sample,
            subset=group.subset,
            task_type=group.task_type,
            rules=rules,
            signature=self.signatures[rules],
            value=score.value,
            reason=score.reason,
            detail=score.detail,
            finish_reason=reply.finish,
            prediction=text,
            tool_calls=reply.calls,
            answer=None if score.answer == text else score.answer,
            findings=score.findings,
            fields=field_counts(score),
            row_hash=about.hash,
            part=group.part or None,
            values_checked=group.values_checked,
            model=said.model,
            constraint=_constraint(row, said),
            prompt_tokens=usage.prompt_tokens,
            completion_tokens=usage.completion_tokens,
            latency=usage.latency,
            cost=usage.cost,
            by_turn=tuple(
                (score if turn is None else score_with(turn, row, rules, self.vision, self.field_rules)).value
                for turn in said.turns
            ),
            field_rules=self._stored_rules,
            gold_faults=score.gold_faults,
            prompt=prompt if isinstance(prompt := row.get("prompt"), str) else None,
            schema=about.schema,
            gold=about.gold,
            meta=about.meta,
            metrics=score.metrics,
        )

    def results(self, replies: Iterable[Joined], source: object) -> Iterator[Result]:
        """`source` names where the rows came from, for the message about a malformed one."""
        about = None
        for chunk in self._chunks(replies):
            try:
                scores = {rules: self._scores(chunk, rules) for rules in self.rules}
            except ValueError as error:
                raise InputError(f"{source}: {error}; fix the row, or build the dataset again") from None
            for number, joined in enumerate(chunk):
                about = about if about and joined.sample else _AboutRow(joined.row, self.rules)
                results = [self._result(joined, rules, found[number], about) for rules, found in scores.items()]
                if self.watch:
                    self.watch(joined, results[0], scores[results[0].rules][number].answer or "")
                yield from results


def as_joined(result: Result) -> Joined:
    """The reply and the row that a result holds, for scoring under other rules."""
    usage = Usage(result.prompt_tokens, result.completion_tokens, result.latency, result.cost)
    error = result.detail if result.reason == "api_error" else None
    reply = Reply(result.prediction or "", result.tool_calls, result.finish_reason, error=error, usage=usage)
    said = Prediction(result.id, reply, model=result.model, constraint=result.constraint)
    return Joined(result.row, result.sample, None if result.reason == "missing" else said)
