"""The Python API, from a model to a report."""

import json
import sys

import pandas
import pytest

import structbench
from structbench.scoring.tasks.table import right_answer
from structbench_builders.catalog import BUILDERS
from structbench_builders.plan import BENCHMARKS
from structbench_cli.main import COMMANDS
from tests.support.command import mixed_reply, read_lines, rows_of, run, spawn, write_lines, write_replies
from tests.support.rows import A_INTEGER, row


@pytest.fixture
def scored(built, tmp_path):
    rows = rows_of(built, "ifparse-all")[1:] + rows_of(built, "structeval-text")
    return structbench.score_files([write_replies(tmp_path / "mixed.jsonl", rows)], dataset=built)


def test_a_run_prints_nothing_and_gives_what_summarize_gives(api, built, tmp_path, capsys):
    rows = structbench.open_dataset(built, config="complex-json", split="generated")
    api.answer_rows(rows, mixed_reply)
    results = structbench.run("m", built, config="complex-json", base_url=api.base_url, out=tmp_path / "a.jsonl")
    expected = structbench.summarize(structbench.score_many(map(mixed_reply, rows), rows, "strict"), rows, "strict")
    assert {key: results.summary("strict")[key] for key in expected} == expected
    assert (results.model, tuple(capsys.readouterr())) == ("m", ("", ""))


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_saved_results_open_whole(scored, tmp_path, suffix):
    scored.save(tmp_path / f"r.{suffix}")
    loaded = structbench.load_results(tmp_path / f"r.{suffix}")
    assert loaded.summaries() == scored.summaries()
    pandas.testing.assert_frame_equal(loaded.fields(), scored.fields())
    ours, theirs = (results.to_dataframe().fillna({"prediction": ""}) for results in (scored, loaded))
    pandas.testing.assert_frame_equal(ours, theirs, check_like=True)
    assert structbench.compare(loaded, scored).difference == 0
    assert "<table" in loaded._repr_html_() and "ifparse-syslog" in structbench.report(loaded)


def test_the_hash_follows_schema_and_gold(tmp_path):
    rows = [
        row("complex_json", gold={"a": gold}, id=name, prediction="{}")
        for name, gold in zip("abc", (1, 1, 2), strict=True)
    ]
    first, same, other = structbench.score_files(write_lines(tmp_path / "r.jsonl", rows)).to_dataframe("strict")[
        "row_hash"
    ]
    assert first == same != other


def test_format_1_of_the_ray_engine_and_an_unknown_reason(tmp_path):
    line = {
        "subset": "s",
        "task_type": "complex_json",
        "rules": "strict",
        "signature": "x",
        "metrics": '{"reward": 1.0}',
    }
    (tmp_path / "out").mkdir()
    pandas.DataFrame(
        [
            line | {"id": "a", "value": 1.0, "reason": "ok"},
            line
            | {"id": "?", "subset": None, "task_type": None, "value": None, "reason": "unknown_id", "metrics": "{}"},
            line | {"id": "b", "value": 0.0, "reason": "from_a_later_release"},
        ]
    ).to_parquet(tmp_path / "out/0.parquet")
    summary = structbench.load_results(tmp_path / "out").summary()
    assert (summary["reasons"], summary["unknown"], summary["reward"]) == ({"ok": 1, "from_a_later_release": 1}, 1, 1)
    assert "No difference" in run("compare", tmp_path / "out", tmp_path / "out").out


def test_findings_and_the_answer_are_of_the_text_that_was_scored(tmp_path):
    task = row("schema_repair", {"type": "object"}, {"dc: title": "A", "l": [1, 2]})
    reply = '```json\n{"other": 1}\n```\n<repaired_json> {"dc: title": "B", "l": [1], "x": null} </repaired_json>'
    result = structbench.score(reply, task, "strict")
    assert result.answer == '{"dc: title": "B", "l": [1], "x": null}'
    assert result.findings == (
        (("dc: title",), "wrong", "A", "B"),
        (("l", 1), "missing", 2, None),
        (("x",), "unexpected", None, None),
    )
    assert result.detail == 'missing l[1]; unexpected x; dc: title: expected "A", got "B"'
    results = structbench.score_files(write_lines(tmp_path / "r.jsonl", [task | {"prediction": reply}]))
    assert results.fields()[["field", "n", "right"]].to_numpy().tolist() == [
        ["dc: title", 1, 0],
        ["l[]", 2, 1],
        ["x", 0, 0],
    ]
    (finding,) = structbench.score('{"a": "x"}', A_INTEGER, "strict").findings
    assert (finding.path, finding.kind, finding.actual) == (("a",), "schema", "x")
    assert structbench.score("", task, "strict").answer is None


def test_a_tool_call_survives_saving(built, tmp_path):
    task = rows_of(built, "complex-json")[0]
    call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": right_answer(task)}}
    reply = {"role": "assistant", "content": None, "tool_calls": [call]}
    structbench.score_files(write_lines(tmp_path / "r.jsonl", [task | {"prediction": [reply]}]), out=tmp_path / "a.csv")
    structbench.score_files(tmp_path / "a.csv", built, out=tmp_path / "b.jsonl")
    assert read_lines(tmp_path / "b.jsonl")[0]["tool_calls"] == [call]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda built: structbench.open_dataset(built, "nope"), "no config"),
        (lambda built: structbench.score_files("absent.jsonl", built), "absent.jsonl"),
        (lambda built: structbench.score_files("x", built, rules="loose"), "one of"),
        (lambda built: structbench.load_results(built / "manifest.json"), "manifest.json, line 1"),
        (lambda built: structbench.run("m", built, out="x.jsonl", samples=0), "at least 1"),
        (lambda built: structbench.run("m", built, out="x.jsonl", base_url="nowhere"), "must look like"),
    ],
)
def test_bad_input_raises_input_error(built, call, message):
    with pytest.raises(structbench.InputError, match=message):
        call(built)


def test_help_and_a_first_score_load_no_large_library():
    script = f"""
import contextlib, io, json, sys, structbench, structbench_cli.main
for name in {list(COMMANDS)}:
    with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()):
        structbench_cli.main.main([name, "--help"])
structbench.score("[]", {json.dumps(A_INTEGER | {"gold": {"a": 1}})}, "strict")
print(json.dumps(list({{"pyarrow", "numpy", "jsonschema", "requests", "yaml"}} & set(sys.modules))))"""
    assert spawn(sys.executable, "-c", script).json() == []
    assert tuple(BUILDERS) == BENCHMARKS and all(getattr(structbench, name) for name in structbench.__all__)
