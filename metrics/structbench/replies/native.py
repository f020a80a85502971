"""Read records that have an id and a reply, under whatever names: our own files, and users' tables."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..data.asked import NO_PROMPT
from ..data.joining import id_text
from ..data.problems import Problems
from ..data.task_reader import TaskReader
from ..data.upstream.table import rows_of_replies
from ..files.records import Readable, Record, folded, is_table
from ..files.spreadsheets import from_spreadsheet
from ..scoring.core.objects import json_text
from ..scoring.core.reply import NO_USAGE, Reply
from ..scoring.core.rows import Row, column_text
from ..scoring.parse.messages import ended, has_usage, read_call, read_usage
from ..scoring.parse.responses import read_replies
from .columns import ColumnChoice
from .prediction import Prediction, charged

log = logging.getLogger("structbench")

Reader = Callable[[Record], Iterator[Prediction]]

# The columns that say more about a reply, by their folded names.
_BESIDE = ("error", "finishreason", "constraint", "toolcalls", "reasoning", "model")
# How a table says that there was no error.
_NO_ERROR = ("", "false", "0", "none", "null", "nan")


@dataclass
class Reading:
    """One file, while it is read."""

    source: Readable
    choice: ColumnChoice
    problems: Problems = field(default_factory=Problems)
    columns_named: set[str] = field(default_factory=set)
    _first: dict[str, object] = field(default_factory=dict)

    @cached_property
    def path(self) -> Path:
        return Path(str(self.source))

    @cached_property
    def is_table(self) -> bool:
        return not self.path.is_dir() and is_table(self.source)

    @cached_property
    def tasks(self) -> TaskReader:
        return TaskReader(self.source, self.choice.given, self.problems)

    def repeats(self, record: Record, key: str) -> bool:
        """lm-eval writes each reply once for every filter, and a results file once for every rule set."""
        return bool(self._first.setdefault(key, record.get(key)) != record.get(key))

    @cached_property
    def jsonschemabench_row(self) -> Callable[[Record], Row] | None:
        return rows_of_replies(self.source, ("json_schema", "unique_id"))

    def whole_row(self, name: str, fields: Record) -> Row | None:
        """One of our rows, if the record holds it beside the reply and no dataset is named."""
        if not (self.choice.with_tasks and fields.get("task_type") and (fields.get("schema") or fields.get("gold"))):
            return None
        texts = {column: column_text(fields, column) for column in ("schema", "gold", "meta")}
        return {"id": name, **{column: fields.get(column) for column in ("prompt", "task_type", "subset")}, **texts}


def _lower(name: str) -> str:
    """A header such as `Prompt Tokens` as a key. One in camel case is a key already."""
    return name.lower().replace(" ", "_") if name[:1].isupper() else name


def _sample_list(value: object) -> list[object]:
    """The items of a list that may hold samples."""
    return value if isinstance(value, list) and all(isinstance(item, str | list | None) for item in value) else []


def samples(value: object) -> list[Reply]:
    """The replies in one cell: a reply, the choices of a response, or a list of samples."""
    return [reply for item in _sample_list(value) or [value] for reply in read_replies(item)]


def _as_list(value: object) -> str | None:
    """The JSON of a list that may be one answer. Samples of such an answer would be lists themselves."""
    items = _sample_list(value)
    are_samples = any(
        "[" in item and "]" in item if isinstance(item, str) else item and not read_replies(item)[0].parsed
        for item in items
    )
    return json_text(value) if items and not are_samples else None


class NativeReader:
    """Reads the records that have these columns."""

    def __init__(self, reading: Reading, names: list[str]) -> None:
        self._reading, choice = reading, reading.choice
        self._reply = choice.reply_column(names)
        if self._reply in set(names) - reading.columns_named and not choice.is_obvious(self._reply, names):
            reading.columns_named.add(self._reply)
            log.info("%s: reading the replies from the column %r", reading.path, self._reply)
        self._is_results = {"signature", "rules", "reason"}.issubset(map(folded, names))
        self._is_table = not self._is_results and reading.is_table
        self._has_usage = "usage" in names or has_usage(map(_lower, names))
        by_fold = {folded(name): name for name in names if name != self._reply}
        self._beside = {ours: by_fold[ours] for ours in _BESIDE if ours in by_fold}
        self._of_the_task = [name for name in names if name not in (self._reply, "usage", *self._beside.values())]
        self._is_apart = choice.fields is not None and not self._is_results
        is_ours = choice.given.schema or choice.given.gold_column or self._is_apart or "task_type" in names
        self._upstream = None if is_ours else rows_of_replies(reading.source, self._of_the_task)
        self._id = None if self._upstream else choice.id_column(names)
        self._tasks = reading.tasks if choice.holds_tasks(names) else None

    def _name(self, record: Record) -> str:
        """Empty if the record has none."""
        if self._id is None:
            return ""
        if not (name := id_text(record[self._id])) and not self._is_apart:
            raise ValueError(f"the id is {record[self._id]!r}; give each reply its row's id")
        return name

    def _named_row(self, record: Record, model: object) -> tuple[str, Row | None]:
        """The reply's id, and its row if the record holds that."""
        columns = {column: record[column] for column in self._of_the_task}
        if self._upstream:
            row = self._upstream(columns)
            return row["id"], row
        name = self._name(record)
        if self._is_results or self._tasks is None:
            return name, None if self._is_results else self._reading.whole_row(name, record)
        task, asked = self._tasks.beside_reply(columns, model=model)
        if not (name := name or asked):
            # Nothing says what was asked, so only its gold tells this task from others.
            gold = json.dumps(json.loads(task.gold or "null"), sort_keys=True)
            name = self._tasks.counted(f"gold-{hashlib.sha256(gold.encode()).hexdigest()[:12]}", model)
        is_blank = not task.gold and not any(map(record.get, (self._reply, *self._beside.values())))
        if is_blank and self._is_table and "gold" in self._tasks.roles(tuple(columns)).ours:
            raise ValueError("this row has neither gold nor a reply; remove notes and totals")
        return name, task.row(name, "tasks", "own")

    def _replies(self, record: Record, beside: Record) -> list[Reply]:
        value, calls, usage = record.get(self._reply), beside.get("toolcalls"), NO_USAGE
        if self._has_usage:
            figures = {_lower(name): cell for name, cell in record.items()}
            usage = read_usage(figures | figures["usage"] if isinstance(figures.get("usage"), dict) else figures)
        if not value and not calls and str(beside.get("error") or "").strip().lower() not in _NO_ERROR:
            return [Reply(error=str(beside["error"]), usage=usage)]
        made = tuple(map(read_call, json.loads(calls) if calls and isinstance(calls, str) else calls or ()))
        replies = samples(value)
        for number, reply in enumerate(replies):
            if beside and not reply.error:
                reasoning = str(beside.get("reasoning") or reply.reasoning)
                whole = reply._replace(
                    calls=reply.calls or made, reasoning=reasoning, turn=None if made else reply.turn
                )
                replies[number] = ended(whole, beside.get("finishreason"))
        return replies if usage == NO_USAGE else charged(replies, usage)

    def __call__(self, record: Record) -> Iterator[Prediction]:
        if self._is_results:
            if self._reading.repeats(record, "rules") or record["reason"] == "missing":
                return
            if self._reading.path.suffix.lower() == ".csv":
                record = {column: from_spreadsheet(cell) for column, cell in record.items()}
        beside = {ours: record[theirs] for ours, theirs in self._beside.items()}
        if self._is_results and record["reason"] == "api_error":
            beside["error"] = record.get("detail") or "API error"
        model = record["run"].get("model") if isinstance(record.get("run"), dict) else beside.get("model")
        (name, row), value = self._named_row(record, str(model)), record.get(self._reply)
        as_list = _as_list(value)
        columns = {column: record[column] for column in self._of_the_task} if self._is_apart else None
        for reply in self._replies(record, beside):
            yield Prediction(
                name,
                reply,
                model=str(model or "") or None,
                constraint=beside.get("constraint") or None,
                row=row,
                columns=columns,
                is_unchecked=self._tasks is not None and not self._upstream,
                as_list=as_list,
                is_cell=self._is_table and isinstance(value, str) and "run" not in record,
                is_padded=self._is_table and not isinstance(value, str),
                prompt=record.get("prompt") if self._is_results and record.get("prompt") != NO_PROMPT else None,
            )
            as_list = as_list and ""
