"""Read records that have an id and a reply, under whatever names: our own files, and users' tables."""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..files.records import Record, folded
from ..models.completion import NO_USAGE, Usage
from ..scoring.core.messages import finish_of, read_call, read_reply
from ..scoring.core.reply import Reply
from .prediction import Prediction, own_row
from .stored import from_spreadsheet

Reader = Callable[[Record], Iterator[Prediction]]

# Better names first. Two columns with names of the same rank are a doubt that only the user can settle.
_ID_NAMES = (
    "id",
    "row_id task_id custom_id example_id item_id question_id prompt_id unique_id uid identifier",
    "sample_id doc_id key name",
)
_REPLY_NAMES = (
    "prediction",
    "predictions pred reply replies response responses completion completions generation generations output outputs "
    "model_output model_response model_reply model_answer generated_text raw_output llm_output",
    "answer text content result messages",
)
_USAGE_NAMES = (("prompt_tokens", "input_tokens"), ("completion_tokens", "output_tokens"), ("latency",), ("cost",))


@dataclass(frozen=True)
class ColumnChoice:
    id: str | None = None
    prediction: str | None = None

    def is_header(self, names: list[str]) -> bool:
        return bool(_candidates(names, _ID_NAMES, self.id) and _candidates(names, _REPLY_NAMES, self.prediction))


@dataclass
class Reading:
    """One file, while it is read."""

    path: Path
    choice: ColumnChoice
    _first: dict[str, Any] = field(default_factory=dict)

    def repeats(self, record: Record, key: str) -> bool:
        """lm-eval writes each reply once for every filter, and a results file once for every rule set."""
        return bool(self._first.setdefault(key, record.get(key)) != record.get(key))


def _candidates(names: list[str], ranks: tuple[str, ...], chosen: str | None) -> list[str]:
    if chosen in names:
        return [str(chosen)]
    for rank in ([folded(chosen)],) if chosen else ([folded(name) for name in rank.split()] for rank in ranks):
        if found := [name for name in names if folded(name) in rank]:
            return found
    return []


def _column(what: str, names: list[str], found: list[str]) -> str:
    if not found:
        raise ValueError(f"found no {what} column among {str(names)[:200]}; add one, or name it with --{what}-column")
    if len(found) > 1:
        raise ValueError(f"both {found[0]!r} and {found[1]!r} could be the {what} column; name it with --{what}-column")
    return found[0]


def samples(value: Any) -> list[Reply]:
    """One reply, or a list of samples."""
    if isinstance(value, list) and value and all(isinstance(item, str | list | None) for item in value):
        return [read_reply(item) for item in value]
    return [read_reply(value)]


def _amount(value: Any) -> float | None:
    try:
        amount = float(value.replace(",", ".") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        return None
    return amount if math.isfinite(amount) and amount >= 0 else None


def _usage(record: Record) -> Usage:
    figures = record | record["usage"] if isinstance(record.get("usage"), dict) else record
    asked, written, latency, cost = (
        next((amount for name in names if (amount := _amount(figures.get(name))) is not None), None)
        for names in _USAGE_NAMES
    )
    return Usage(None if asked is None else int(asked), None if written is None else int(written), latency, cost)


def native(reading: Reading, names: list[str]) -> Reader:
    choice = reading.choice
    id_column = _column("id", names, _candidates(names, _ID_NAMES, choice.id))
    found = _candidates(names, _REPLY_NAMES, choice.prediction)
    reply_column = _column("prediction", names, found or (["prediction"] if "error" in names else []))
    is_results = {"signature", "rules", "reason"}.issubset(names)
    has_usage = not {"usage", *(name for options in _USAGE_NAMES for name in options)}.isdisjoint(names)
    by_fold = {folded(name): name for name in names if name != reply_column}
    extras = [
        by_fold.get(name, "") for name in ("error", "finishreason", "constraint", "toolcalls", "reasoning", "model")
    ]

    def read(record: Record) -> Iterator[Prediction]:
        name, value = record[id_column], record.get(reply_column)
        error, finish, constraint, calls, reasoning, model = map(record.get, extras)
        if is_results:
            if reading.repeats(record, "rules") or record["reason"] == "missing":
                return
            error = record.get("detail") or "API error" if record["reason"] == "api_error" else None
            if reading.path.suffix.lower() == ".csv":
                name, value, model = map(from_spreadsheet, (name, value, model))
        if isinstance(name, bool) or not isinstance(name, str | int) or not (name := str(name).strip()):
            raise ValueError(f"the id is {name!r}; give each reply its row's id")
        if isinstance(run := record.get("run"), dict):
            model = run.get("model")
        failure = str(error) if error and not value and not calls else None
        row, usage = own_row(name, record), _usage(record) if has_usage else NO_USAGE
        for reply in samples(value):
            if finish or calls or reasoning:
                listed = json.loads(calls) if calls and isinstance(calls, str) else calls or ()
                made = reply.calls or tuple(map(read_call, listed))
                reply = Reply(reply.text, made, finish_of(finish) or reply.finish, str(reasoning or reply.reasoning))
            yield Prediction(
                name, reply, failure, constraint or None, row, False, None, str(model or "") or None, usage
            )
            # What one request cost is not counted again for each of its samples.
            usage = NO_USAGE

    return read
