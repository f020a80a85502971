"""`structbench score`: every file format, samples, and per-row results."""

import csv
import gzip
import io
import json

import evaluate
import pandas
import pytest

from structbench.files import json_values
from structbench.scoring.tasks.table import right_answer
from tests.support.api import completion
from tests.support.command import COMMAND, mixed_reply, read_lines, rows_of, run, spawn, write_lines, write_replies
from tests.support.shared import ROOT
from tests.support.upstream import SCHEMA

AWKWARD = ["null", "007", "", "=1+1", 'a;b,"c"\n\nd', "é\u2028日本", "NA"]


@pytest.fixture(scope="module")
def pairs(built):
    rows = rows_of(built, "ifparse-syslog")
    return list(zip(rows, AWKWARD + [mixed_reply(row) for row in rows[len(AWKWARD) :]], strict=True))


def summary(built, *arguments):
    return run("score", *arguments, "--dataset", built, "--rules", "strict", "--json").json()


def lines(records, end="\n"):
    return "".join(json.dumps(record, ensure_ascii=False) + end for record in records)


def native(pairs, id_name="id", reply_name="prediction"):
    return [{id_name: row["id"], reply_name: reply} for row, reply in pairs]


def delimited(records, delimiter=","):
    writer = csv.DictWriter(text := io.StringIO(), list(records[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def trace(reply):
    nodes = [{"message": {"role": role, "content": text}} for role, text in (("user", "?"), ("assistant", reply))]
    return {"nodes": nodes, "calls": [{"finish_reason": "stop"}]}


FILES = {
    "lines.jsonl": lambda pairs: lines(native(pairs)[::-1]),
    "windows.jsonl": lambda pairs: "\ufeff" + lines(native(pairs, "ID", "Response"), "\r\n\r\n"),
    "wide.jsonl": lambda pairs: lines(native(pairs)).encode("utf-16"),
    "unmarked.txt": lambda pairs: lines(native(pairs)).encode("utf-16-le"),
    "zipped.jsonl.gz": lambda pairs: gzip.compress(lines(native(pairs)).encode()),
    "array.json": lambda pairs: json.dumps(native(pairs), indent=2),
    "wrapped.json": lambda pairs: json.dumps({"model": "m", "results": native(pairs)}),
    "chat.jsonl": lambda pairs: lines(
        native([(row, [{"role": "assistant", "content": reply}]) for row, reply in pairs])
    ),
    "plain.csv": lambda pairs: delimited(native(pairs)),
    "titled.csv": lambda pairs: "Run 7;\r\n\r\n" + delimited(native(pairs, "Task ID", "Model Output"), ";") + ";\r\n",
    "excel.txt": lambda pairs: delimited(native(pairs), "\t").encode("utf-16"),
    "table.parquet": lambda pairs: pandas.DataFrame(native(pairs)).to_parquet(),
    "lm_eval.jsonl": lambda pairs: lines(
        {"doc": row, "resps": [[reply]], "filtered_resps": ["x"], "filter": name}
        for name in "ab"
        for row, reply in pairs
    ),
    "batch.jsonl": lambda pairs: lines(
        {"id": "x", "custom_id": row["id"], "response": {"status_code": 200, "body": completion(reply)}, "error": None}
        for row, reply in pairs
    ),
    "traces.jsonl": lambda pairs: lines(
        {"task": {"data": {"id": row["id"]}}, "traces": [trace(reply)]} for row, reply in pairs
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_what_compute_returns(name, pairs, built, tmp_path, monkeypatch):
    monkeypatch.setattr(json_values, "_CHUNK", 61)
    content = FILES[name](pairs)
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    rows, replies = zip(*pairs, strict=True)
    expected = evaluate.load(str(ROOT / "metrics/structbench")).compute(
        predictions=replies, references=rows, rules="strict"
    )
    found = summary(built, tmp_path / name, "--out", tmp_path / "out.jsonl")
    found.pop("usage", None)
    assert found == expected
    assert tuple(line["prediction"] for line in read_lines(tmp_path / "out.jsonl")) == replies


def test_upstreams_lm_eval_samples_need_no_dataset(tmp_path):
    samples = [
        {"doc": {"json_schema": SCHEMA, "unique_id": f"o{n}"}, "resps": [[reply]]}
        for n, reply in enumerate(['{"a": 1}', "{}"])
    ]
    found = run("score", write_lines(tmp_path / "samples_jsonschema_bench_easy_x.jsonl", samples), "--json").json()
    assert found["published"]["subsets"]["jsonschema-easy"]["schema_compliance"] == found["strict"]["score"] == 0.5


@pytest.mark.parametrize(
    ("name", "content", "phrases"),
    [
        ("a.jsonl", b'{"id": "a", "prediction": ""}\n{"id": oops}\n', ["line 2", "not valid JSON"]),
        ("a.json", b'[{"id": "a", "prediction": ""},', ["never closed"]),
        ("a.jsonl", b'{"id": "a", "output": "", "response": ""}', ["line 1", "--prediction-column"]),
        ("a.jsonl", b'{"prediction": ""}', ["--id-column"]),
        ("a.jsonl", b'{"id": null, "prediction": ""}', ["line 1", "the id"]),
        ("a.jsonl", b'{"id": "a", "prediction": 5}', ["line 1", "as it was written"]),
        ("a.jsonl", b'{"doc": 1, "resps": []}', ["line 1", "malformed"]),
        ("a.jsonl", b'{"id": "nope", "prediction": ""}', ["none of its ids", "nope"]),
        ("a.jsonl", b"\n", ["no replies"]),
        ("a.csv", b'id,prediction\na,{"x": 1, "y": 2}\n', ["line 2", "quotes"]),
        ("a.csv", b'id,prediction\na,"open\nb,c\n', ["line 2", "not valid CSV"]),
        ("a.csv", b"id,prediction\na,\xc3\xa9\nb,\xe9\n", ["line 3", "UTF-8"]),
        ("a.gz", gzip.compress(b"id,prediction\n" * 99, mtime=0)[:-9], ["cut off"]),
        ("a.parquet", b"PAR1 and no more", ["damaged"]),
        ("a.xlsx", b"PK\x03\x04", ["CSV"]),
    ],
)
def test_a_bad_file_is_explained(built, tmp_path, name, content, phrases):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "out.csv").write_text("earlier")
    assert run("score", tmp_path / name, "--dataset", built, "--out", tmp_path / "out.csv").refused(name, *phrases)
    assert (tmp_path / "out.csv").read_text() == "earlier"


def test_mistaken_options(built, pairs, tmp_path):
    file = write_lines(tmp_path / "r.jsonl", native(pairs))
    assert run("score", file).refused("--dataset")
    assert run("score", tmp_path / "absent", "--dataset", built).refused("absent")
    assert run("score", file, "--dataset", tmp_path / "absent").refused("structbench build")
    assert run("score", file, "--dataset", built, "--config", "nope").refused("ifparse-syslog")
    assert run("score", file, "--dataset", built, "--config", "ifparse-all", "--split", "test").refused("generated")
    assert run("score", file, "--dataset", built, "--out", file).refused("also an input")


def test_missing_unknown_and_failed_rows_are_counted_and_shown(built, pairs, tmp_path):
    failed = {"custom_id": pairs[0][0]["id"], "response": None, "error": {"message": "expired"}}
    files = (
        write_lines(tmp_path / "a.jsonl", [*native(pairs[3:]), {"id": "\x1b[2Jx", "prediction": ""}]),
        write_lines(tmp_path / "b", [failed]),
    )
    found = summary(built, *files)
    assert (
        found["n"],
        found["unscored"],
        found["reasons"]["missing"],
        found["reasons"]["api_error"],
        found["unknown"],
    ) == (26, 3, 2, 1, 1)
    assert summary(built, *files, "--config", "ifparse-all")["reasons"]["missing"] == 28
    table = run("score", *files, "--dataset", built).out
    assert (
        pairs[1][0]["id"] in table and "\\x1b[2Jx" in table and "\x1b" not in table and "the best fixed answer" in table
    )


def test_samples_are_clustered_by_row(built, tmp_path):
    rows = rows_of(built, "complex-json")[:3]
    records = [
        {"id": row["id"], "prediction": right_answer(row) if n < wins else ""}
        for n in range(4)
        for row, wins in zip(rows, (4, 2, 0), strict=True)
    ]
    found = summary(built, write_lines(tmp_path / "r.jsonl", records))
    assert (found["score"], found["stderr"]) == pytest.approx((0.5, pandas.Series([1, 0.5, 0]).sem()))
    expected = {"pass@1": 0.5, "pass@2": (1 + 5 / 6) / 3, "pass^2": (1 + 1 / 6) / 3, "pass@4": 2 / 3, "pass^4": 1 / 3}
    assert {name: found["samples"][name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_results_can_be_scored_again(built, pairs, tmp_path, suffix):
    file, out = write_lines(tmp_path / "r.jsonl", native(pairs[:-1])), tmp_path / f"out.{suffix}"
    assert run("score", file, "--dataset", built, "--out", out).status == 0
    assert summary(built, out, "--out", tmp_path / "again.jsonl") == summary(built, file)
    assert [line["prediction"] for line in read_lines(tmp_path / "again.jsonl")[: len(AWKWARD)]] == AWKWARD
    if suffix == "csv":
        assert pandas.read_csv(out).query("rules == 'strict'")["prediction"].tolist()[3] == "'=1+1"


def test_fail_under_and_standard_input(built, tmp_path):
    file = write_replies(tmp_path / "r.jsonl", rows_of(built, "ifparse-syslog"))
    reached = summary(built, file)["score"]
    assert [
        run("score", file, "--dataset", built, "--fail-under", bar).status for bar in (reached, reached + 0.01)
    ] == [0, 1]
    piped = spawn(*COMMAND, "score", "-", "--dataset", built, "--json", input=file.read_text())
    assert piped.json()["strict"]["score"] == reached
