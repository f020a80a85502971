"""Read replies from any of the files that users have. Each record's own fields tell its format."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from structbench.endpoint import ApiError, read_completion
from structbench.scoring.inputs import reply_text
from structbench_builders.errors import InputError
from structbench_builders.files.records import Record, folded, read_records
from structbench_builders.rows import Entry, json_column, make_id

from .results import from_spreadsheet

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
_ROW_COLUMNS = ("prompt", "schema", "gold", "task_type", "subset", "meta")


class Prediction(NamedTuple):
    id: str
    text: str = ""
    # Why there is no reply, where the API is at fault.
    error: str | None = None
    finish_reason: str | None = None
    # "accepted" or "refused", where the server was asked to follow the schema.
    constraint: str | None = None
    # The row itself, where the file holds it.
    row: dict[str, Any] | None = None
    # Whether the file was written for upstream's data, so that its row stands even if our dataset lacks the id.
    foreign: bool = False
    # The whole record, for StructEval's format, which is written back with scores.
    record: Record | None = None


@dataclass(frozen=True)
class ColumnChoice:
    id: str | None = None
    prediction: str | None = None


def _candidates(names: list[str], ranks: tuple[str, ...], chosen: str | None) -> list[str]:
    if chosen in names:
        return [str(chosen)]
    for rank in ([folded(chosen)],) if chosen else ([folded(name) for name in rank.split()] for rank in ranks):
        if found := [name for name in names if folded(name) in rank]:
            return found
    return []


def _own_row(name: str, fields: Any) -> dict[str, Any] | None:
    if not fields.get("task_type") or not (fields.get("schema") or fields.get("gold")):
        return None
    row = {"id": name, **{column: fields.get(column) for column in _ROW_COLUMNS}}
    return row | {column: json_column(row[column]) for column in ("schema", "gold", "meta")}


def _texts(value: Any) -> list[str]:
    """One reply, or a list of samples."""
    if isinstance(value, list) and value and all(isinstance(item, str | list | None) for item in value):
        return [reply_text(item) for item in value]
    return [reply_text(value)]


class _Reader:
    def __init__(self, path: Path, choice: ColumnChoice) -> None:
        self._path, self._choice = path, choice
        # lm-eval writes each reply once for every filter, and a results file once for every rule set.
        self._first: dict[str, Any] = {}

    def _repeats(self, record: Record, key: str) -> bool:
        return bool(self._first.setdefault(key, record.get(key)) != record.get(key))

    def is_header(self, names: list[str]) -> bool:
        return bool(
            _candidates(names, _ID_NAMES, self._choice.id) and _candidates(names, _REPLY_NAMES, self._choice.prediction)
        )

    def format_of(self, names: list[str]) -> Callable[[Record], Iterator[Prediction]]:
        has = set(names).issuperset
        if has({"doc"}) and (has({"resps"}) or has({"filtered_resps"})):
            return self._lm_eval
        if has({"custom_id", "method", "body"}):
            raise ValueError("this is a file of batch requests; score the output file that the API gives back")
        if has({"custom_id"}) and (has({"response"}) or has({"error"})) and not has({"prediction"}):
            return self._openai_batch
        if has({"task", "traces"}):
            return self._verifiers
        if has({"task_id", "output_type", "raw_output_metric", "generation"}):
            return self._structeval
        return self._native(names)

    def _native(self, names: list[str]) -> Callable[[Record], Iterator[Prediction]]:
        columns = []
        for what, ranks, chosen in (
            ("id", _ID_NAMES, self._choice.id),
            ("prediction", _REPLY_NAMES, self._choice.prediction),
        ):
            found = _candidates(names, ranks, chosen)
            if what == "prediction" and not found and "error" in names:
                found = ["prediction"]
            if not found:
                raise ValueError(
                    f"found no {what} column among {str(names)[:200]}; add one, or name it with --{what}-column"
                )
            if len(found) > 1:
                raise ValueError(
                    f"both {found[0]!r} and {found[1]!r} could be the {what} column; name it with --{what}-column"
                )
            columns.append(found[0])
        is_results = {"signature", "rules", "reason"}.issubset(names)
        extras = {folded(name): name for name in names}

        def read(record: Record) -> Iterator[Prediction]:
            name, value, error = record[columns[0]], record.get(columns[1]), record.get(extras.get("error", ""))
            if is_results:
                if self._repeats(record, "rules") or record["reason"] == "missing":
                    return
                error = record.get("detail") or "API error" if record["reason"] == "api_error" else None
                if self._path.suffix.lower() == ".csv":
                    name, value = from_spreadsheet(name), from_spreadsheet(value)
            if isinstance(name, bool) or not isinstance(name, str | int) or not (name := str(name).strip()):
                raise ValueError(f"the id is {name!r}; give each reply its row's id")
            finish, constraint = (record.get(extras.get(key, "")) or None for key in ("finishreason", "constraint"))
            failure = str(error) if error and not value else None
            for text in _texts(value):
                yield Prediction(name, text, failure, finish and str(finish), constraint, _own_row(name, record))

        return read

    def _lm_eval(self, record: Record) -> Iterator[Prediction]:
        if self._repeats(record, "filter"):
            return
        doc = record["doc"]
        row: dict[str, Any] | None
        if foreign := "json_schema" in doc and "task_type" not in doc:
            level = re.search(r"jsonschema_bench_(easy|medium|hard)", self._path.name)
            subset = f"jsonschema-{level[1]}" if level else "jsonschema"
            name = make_id(subset, str(doc.get("unique_id", record.get("doc_id"))))
            schema = json_column(doc["json_schema"])
            row = {
                "id": name,
                "prompt": schema,
                "schema": schema,
                "gold": None,
                "task_type": "jsonschema",
                "subset": subset,
            }
        else:
            name = str(doc["id"])
            row = _own_row(name, doc)
        for text in _texts((record.get("resps") or record["filtered_resps"])[0]):
            yield Prediction(name, text, row=row, foreign=foreign)

    def _openai_batch(self, record: Record) -> Iterator[Prediction]:
        name, response = str(record["custom_id"]), record.get("response") or {}
        if isinstance(response, str):
            yield from self._native(list(record))(record)
            return
        body = response.get("body") or {}
        if record.get("error") or response.get("status_code", 200) != 200 or not body.get("choices"):
            yield Prediction(name, error=json.dumps(record.get("error") or body.get("error") or response))
            return
        for index in range(len(body["choices"])):
            try:
                completion = read_completion(body, index)
                yield Prediction(name, completion.text, finish_reason=completion.finish_reason)
            except ApiError as error:
                yield Prediction(name, error=str(error))

    def _verifiers(self, record: Record) -> Iterator[Prediction]:
        data = record["task"]["data"]
        name = str(data.get("id") or data["name"])
        row = _own_row(name, {**data, "schema": data.get("json_schema", data.get("schema"))})
        for trace in record["traces"] or [{}]:
            said = [
                node["message"]
                for node in trace.get("nodes", ())
                if (node.get("message") or {}).get("role") == "assistant"
            ]
            if said:
                finish = (trace.get("calls") or [{}])[-1].get("finish_reason")
                yield Prediction(name, reply_text(said), finish_reason=finish, row=row)
            else:
                errors = trace.get("errors") or record.get("errors") or "the rollout has no reply"
                yield Prediction(name, error=json.dumps(errors), row=row)

    def _structeval(self, record: Record) -> Iterator[Prediction]:
        from structbench_builders.benchmarks.structeval import config_of, task_name, upstream_task

        task = upstream_task({"input_type": "Text", **record})
        row = Entry(config_of(task), "test", task_name(record), task, "structeval", "").row()
        yield Prediction(str(row["id"]), reply_text(record["generation"]), row=row, foreign=True, record=record)

    def read(self) -> Iterator[Prediction]:
        formats: dict[tuple[str, ...], Callable[[Record], Iterator[Prediction]]] = {}
        for place, record in read_records(self._path, self.is_header):
            try:
                if (names := tuple(record)) not in formats:
                    formats[names] = self.format_of(list(names))
                yield from formats[names](record)
            except ValueError as error:
                raise InputError(f"{self._path}, {place}: {error}") from None
            except (LookupError, TypeError, AttributeError) as error:
                problem = f"it lacks {error}" if isinstance(error, KeyError) else "a field has an unexpected type"
                raise InputError(
                    f"{self._path}, {place}: the record is malformed, as {problem}; fix or remove it"
                ) from None


def read_predictions(path: Path, choice: ColumnChoice) -> Iterator[Prediction]:
    return _Reader(path, choice).read()


def first_record(path: Path, choice: ColumnChoice) -> Record:
    return next((record for _, record in read_records(path, _Reader(path, choice).is_header)), {})
