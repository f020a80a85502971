"""Which columns of a user's file hold the ids, the replies and the tasks."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..data.tasks import COLUMNS as TASK_COLUMNS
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


def _only(what: str, names: list[str], found: list[str]) -> str:
    if not found:
        raise ValueError(f"found no {what} column among {str(names)[:200]}; add one, or name it with --{what}-column")
    if len(found) > 1:
        raise ValueError(f"both {found[0]!r} and {found[1]!r} could be the {what} column; name it with --{what}-column")
    return found[0]


@dataclass(frozen=True, kw_only=True)
class ColumnChoice:
    id: str | None = None
    prediction: str | None = None
    # Whether records are to bring their own tasks, as no dataset is named, and the schema for those that have none.
    with_tasks: bool = False
    schema: str | None = None
    # Only this model's replies are read, and those of no model are taken for its.
    model: str | None = None
    # For a run's replies whose rows now have other ids: those ids, by the old id and the request's hash.
    row_ids: Mapping[tuple[str, str], str] = field(default_factory=dict)

    def holds_tasks(self, names: list[str]) -> bool:
        """Whether records hold a user's own tasks. One with a `task_type` is a row of ours, and is taken as it is."""
        found = match_columns(set(names).difference(_candidates(names, _REPLY_NAMES, self.prediction)), TASK_COLUMNS)
        return self.with_tasks and bool(self.schema or ("task_type" not in names and found.keys() & {"schema", "gold"}))

    def is_header(self, names: list[str]) -> bool:
        has_id = _candidates(names, _ID_NAMES, self.id) or self.holds_tasks(names) or layout_of(names)
        return bool(has_id and _candidates(names, _REPLY_NAMES, self.prediction))

    def id_column(self, names: list[str]) -> str | None:
        """None where records that hold their tasks have no ids, and so are numbered."""
        if self.holds_tasks(names) and not self.id and not _candidates(names, _ID_NAMES[:2]):
            return None
        return _only("id", names, _candidates(names, _ID_NAMES, self.id))

    def reply_column(self, names: list[str]) -> str:
        found = _candidates(names, _REPLY_NAMES, self.prediction)
        if not self.prediction and found and not _candidates(names, _REPLY_NAMES[:2]):
            # A column such as `answer` may well hold gold, and one such as `text` the prompt.
            found += [
                name for name in names if _LIKE_A_REPLY.search(folded(name)) and not _NO_REPLY.search(folded(name))
            ]
        return _only("prediction", names, found or (["prediction"] if "error" in names else []))
