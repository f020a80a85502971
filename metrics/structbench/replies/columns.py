"""Which columns of a user's file hold the ids, the replies and the tasks."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..data.columns import CHATS
from ..data.columns import COLUMNS as TASK_COLUMNS
from ..data.inputs import NO_INPUTS, TaskInputs
from ..data.listings import is_field, usual_ids
from ..data.upstream.table import layout_of
from ..files.records import folded, match_columns

# Better names first. Two columns with names of the same rank are a doubt that only the user can settle.
_ID_NAMES = (
    "id",
    "row_id task_id custom_id example_id item_id question_id prompt_id unique_id record_id uid identifier",
    "sample_id doc_id key name",
)
_REPLY_NAMES = (
    "prediction",
    "predictions pred reply replies response responses completion completions generation generations output outputs "
    "model_output model_response model_reply model_answer generated_text raw_output llm_output",
    "answer text content result messages",
)
_LIKE_A_REPLY = re.compile(r"completion|output|response|pred|generat|reply|(?:model|llm|ai)answer")
_NO_REPLY = re.compile(r"token|time|latency|cost|length|type|format|expected|gold|id$|reason|schema|status")


def _candidates(names: list[str], ranks: tuple[str, ...], chosen: str | None = None) -> list[str]:
    if chosen in names:
        return [str(chosen)]
    for rank in ([folded(chosen)],) if chosen else ([folded(name) for name in rank.split()] for rank in ranks):
        if found := [name for name in names if folded(name) in rank]:
            return found
    return []


def _like_replies(names: list[str]) -> list[str]:
    return [name for name in names if _LIKE_A_REPLY.search(folded(name)) and not _NO_REPLY.search(folded(name))]


def _only(what: str, names: list[str], found: list[str]) -> str:
    if not found:
        bare = (what == "prediction") * (
            ". If the records are the answers themselves, pass --gold, or --no-gold and --schema. "
            "Where a column of the tasks holds the gold, give their file as --gold too"
        )
        raise ValueError(
            f"found no {what} column among {str(names)[:200]}; add one, or name it with --{what}-column{bare}"
        )
    if len(found) > 1:
        raise ValueError(f"both {found[0]!r} and {found[1]!r} could be the {what} column; name it with --{what}-column")
    return found[0]


@dataclass(frozen=True, kw_only=True)
class ColumnChoice:
    given: TaskInputs = NO_INPUTS
    prediction: str | None = None
    # Whether records are to bring their own tasks, as no dataset is named.
    with_tasks: bool = False
    # Where gold is kept apart, the fields of an answer. No column of such a name holds replies.
    fields: frozenset[str] | None = None
    # Only this model's replies are read, and those of no model are taken for its.
    model: str | None = None
    # For a run's replies whose rows now have other ids: those ids, by the old id and the request's hash.
    row_ids: Mapping[tuple[str, str], str] = field(default_factory=dict)

    def _not_fields(self, names: list[str]) -> list[str]:
        taken = {*(self.fields or ()), *filter(None, [self.given.gold_column if self.with_tasks else None])}
        return names if self.prediction else [name for name in names if not is_field(name, taken)]

    def has_replies(self, names: list[str]) -> bool:
        """Whether records hold replies in a column, and are not the answers themselves."""
        free = self._not_fields(names)
        has_fields = bool(set(names).difference(free, usual_ids(names), [self.given.id_column]))
        return bool(self.prediction or _candidates(free, _REPLY_NAMES[:2] if has_fields else _REPLY_NAMES))

    def holds_tasks(self, names: list[str]) -> bool:
        """Whether records hold a user's own tasks. One with a `task_type` is a row of ours, and is taken as it is."""
        others = set(names).difference(_candidates(self._not_fields(names), _REPLY_NAMES, self.prediction))
        has_own = match_columns(others, TASK_COLUMNS).keys() & {"schema", "gold"} or {*CHATS} & {*map(folded, others)}
        is_told = self.given.schema or self.given.gold_column or self.given.no_gold
        is_run = "run" in names and "sample" in names
        return self.with_tasks and not is_run and bool(is_told or (has_own and "task_type" not in names))

    def is_header(self, names: list[str]) -> bool:
        has_id = _candidates(names, _ID_NAMES, self.given.id_column) or self.holds_tasks(names) or layout_of(names)
        return bool((has_id or self.fields is not None) and _candidates(names, _REPLY_NAMES, self.prediction))

    def id_column(self, names: list[str]) -> str | None:
        """None where records need no ids: they hold their tasks, or are yet to be joined to gold."""
        chosen = self.given.id_column
        if self.fields is not None:
            return chosen if chosen in names else next(iter(usual_ids(names)), None)
        if self.holds_tasks(names) and not chosen and not _candidates(names, _ID_NAMES[:2]):
            return None
        return _only("id", names, _candidates(names, _ID_NAMES, chosen))

    def reply_column(self, names: list[str]) -> str:
        free = self._not_fields(names)
        found = _candidates(free, _REPLY_NAMES, self.prediction)
        if found and not self.prediction and not _candidates(free, _REPLY_NAMES[:2]):
            # A column such as `answer` may well hold gold, and one such as `text` the prompt.
            found += _like_replies(free)
        return _only("prediction", names, found or (["prediction"] if "error" in names else []))

    def is_obvious(self, column: str, names: list[str]) -> bool:
        """Whether the user named this column of replies, or no other could be taken for it."""
        free = self._not_fields(names)
        rivals = _like_replies(free) if _candidates([column], _REPLY_NAMES[:2]) else set(free) - set(usual_ids(free))
        return bool(self.prediction) or set(rivals) <= {column}
