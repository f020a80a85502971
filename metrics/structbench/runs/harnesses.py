"""Read what other tools save: lm-eval, batch APIs, verifiers and StructEval."""

import json
import re
from collections.abc import Iterator

from ..data.rows import Entry, json_column, make_id
from ..data.structeval import config_of, task_name, upstream_task
from ..files.records import Record
from ..models.completion import NO_USAGE
from ..scoring.core.messages import finish_of, read_reply
from .native import Reading, samples
from .prediction import Prediction, own_row


def lm_eval(reading: Reading, record: Record) -> Iterator[Prediction]:
    if reading.repeats(record, "filter"):
        return
    doc = record["doc"]
    if foreign := "json_schema" in doc and "task_type" not in doc:
        level = re.search(r"jsonschema_bench_(easy|medium|hard)", reading.path.name)
        subset = f"jsonschema-{level[1]}" if level else "jsonschema"
        name, schema = make_id(subset, str(doc.get("unique_id", record.get("doc_id")))), json_column(doc["json_schema"])
        doc = {"id": name, "prompt": schema, "schema": schema, "task_type": "jsonschema", "subset": subset}
    name = str(doc["id"])
    for reply in samples((record.get("resps") or record["filtered_resps"])[0]):
        yield Prediction(name, reply, row=own_row(name, doc), foreign=foreign)


def openai_batch(reading: Reading, record: Record) -> Iterator[Prediction]:
    from ..models.endpoint import ApiError, read_completion

    name, response = str(record["custom_id"]), record.get("response") or {}
    body = response.get("body") or {}
    if record.get("error") or response.get("status_code", 200) != 200 or not body.get("choices"):
        yield Prediction(name, error=json.dumps(record.get("error") or body.get("error") or response))
        return
    for index in range(len(body["choices"])):
        try:
            completion = read_completion(body, index)
            yield Prediction(name, completion.reply, usage=NO_USAGE if index else completion.usage)
        except ApiError as error:
            yield Prediction(name, error=str(error))


def verifiers(reading: Reading, record: Record) -> Iterator[Prediction]:
    data = record["task"]["data"]
    name = str(data.get("id") or data["name"])
    row = own_row(name, {**data, "schema": data.get("json_schema", data.get("schema"))})
    for trace in record["traces"] or [{}]:
        messages = (node.get("message") or {} for node in trace.get("nodes", ()))
        if said := [message for message in messages if message.get("role") == "assistant"]:
            finish = finish_of((trace.get("calls") or [{}])[-1].get("finish_reason"))
            yield Prediction(name, read_reply(said)._replace(finish=finish), row=row)
        else:
            errors = trace.get("errors") or record.get("errors") or "the rollout has no reply"
            yield Prediction(name, error=json.dumps(errors), row=row)


def structeval(reading: Reading, record: Record) -> Iterator[Prediction]:
    task = upstream_task({"input_type": "Text", **record})
    row = Entry(config_of(task), "test", task_name(record), task, "structeval", "").row()
    yield Prediction(str(row["id"]), read_reply(record["generation"]), row=row, foreign=True, record=record)


def batch_requests(reading: Reading, record: Record) -> Iterator[Prediction]:
    raise ValueError("this is a file of batch requests; score the output file that the API gives back")
