"""A team's own files, with no build step and no silent misread."""

import json

import pandas
import pytest

import structbench
from structbench_builders.logs import parse_access, parse_rfc5424, parse_syslog
from tests.support.api import ok
from tests.support.command import read_lines, rows_of, run, write_lines

SCHEMA = {"type": "object", "properties": {"name": {"type": "string", "x-match": "casefold"}}, "required": ["name"]}
TASK = {"id": "t1", "prompt": "Who?", "schema": SCHEMA, "gold": {"name": "Ann"}}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def strict(*arguments):
    return run("score", *arguments, "--rules", "strict", "--json").json()


def test_one_file_of_tasks_and_replies(tmp_path):
    (tmp_path / "my_models.py").write_text("import pydantic\nclass Person(pydantic.BaseModel):\n    name: str\n")
    pandas.DataFrame(
        {"prompt": "Who?", "answer": '{"name": "Ann"}', "prediction": ['{"name": "Ann"}', '{"name": "Bo"}', "?"]}
    ).to_csv("r.csv", index=False)
    (line,) = strict("r.csv", "--schema", "my_models:Person", "--fields")["fields"]
    assert line == {
        "subset": "tasks",
        "field": "name",
        "n": 3,
        "right": 1,
        "wrong": 1,
        "missing": 1,
        "unexpected": 0,
        "precision": 0.5,
        "recall": 1 / 3,
        "f1": 0.4,
        "mismatches": [{"actual": "Bo", "count": 1, "expected": "Ann"}],
        "suggestion": None,
    }
    assert run("score", "r.csv", "--schema", "my_models:Nobody").refused("cannot import")


def test_a_tasks_file_as_the_dataset(api, tmp_path):
    write_lines(
        tmp_path / "t.jsonl", [{"instruction": "Extract the name", "input": "Ann ordered 1", "gold": {"name": "Ann"}}]
    )
    (tmp_path / "s.json").write_text(json.dumps(SCHEMA))
    api.reply = lambda body: ok('{"name": "ANN"}')
    options = [
        "--dataset",
        "t.jsonl",
        "--schema",
        "s.json",
        "--base-url",
        api.base_url,
        "--constrained",
        "--out",
        "run.jsonl",
    ]
    assert run("run", "--model", "m", *options).status == 0
    assert api.bodies[0]["messages"][0]["content"] == "Extract the name\n\nAnn ordered 1" and "x-match" not in str(
        api.bodies
    )
    assert strict("run.jsonl")["score"] == 1
    assert (
        structbench.run(
            "m", [structbench.task("Who?", SCHEMA, {"name": "Ann"})], base_url=api.base_url, out="b.jsonl"
        ).summary()["score"]
        == 1
    )


@pytest.mark.parametrize(
    "wrapped",
    [
        {"name": "order", "strict": True, "schema": SCHEMA},
        {"type": "json_schema", "json_schema": {"name": "order", "schema": SCHEMA}},
        {"type": "function", "function": {"name": "order", "parameters": SCHEMA}},
        [{"name": "order", "input_schema": SCHEMA}],
    ],
)
def test_a_wrapped_schema(wrapped):
    assert [
        structbench.score(reply, structbench.task("p", wrapped), "strict").value
        for reply in ({"zzz": 1}, {"name": "a"})
    ] == [0, 1]


def test_nullable_and_a_schema_that_constrains_nothing(tmp_path):
    task = structbench.task("p", {"properties": {"nullable": {"enum": ["a"], "type": "string", "nullable": True}}})
    assert structbench.score('{"nullable": null}', task, "strict").value == 1
    (tmp_path / "s.json").write_text('{"name": "Ann"}')
    assert run("build", "--out", "d", "--only", "m", "--schemas", "m=s.json").refused("s.json", "constrains nothing")


def test_the_users_own_ids_and_struct_columns(tmp_path):
    golds = [{"x": 1}, {"y": "z"}]
    pandas.DataFrame({"id": ["t1", "a b"], "prompt": "p", "context": "c", "gold": golds}).to_parquet("t.parquet")
    assert "'context'" in run("build", "--out", "d", "--only", "mine", "--tasks", "mine=t.parquet").err
    for ids in (["t1", "a b"], [task["id"] for task in rows_of("d", "mine", "test")]):
        write_lines(
            tmp_path / "r.jsonl", [{"id": name, "prediction": gold} for name, gold in zip(ids, golds, strict=True)]
        )
        assert strict("r.jsonl", "--dataset", "d", "--out", "o.jsonl")["reasons"] == {"ok": 2}
        assert [line["id"] for line in read_lines(tmp_path / "o.jsonl")] == ids


def test_doubtful_reply_files(tmp_path):
    write_lines(tmp_path / "t.jsonl", [TASK, TASK | {"id": "t2", "schema": None, "gold": ["red", "blue"]}])
    (tmp_path / "a.csv").write_text("id,answer,model_completion\nt1,x,y\n")
    assert run("score", "a.csv", "--dataset", "t.jsonl").refused("'answer'", "'model_completion'")
    (tmp_path / "a.csv").write_text('id,answer,model_completion\nt1,x,"{""name"": ""Ann""}"\n')
    assert strict("a.csv", "--dataset", "t.jsonl", "--prediction-column", "model_completion")["score"] == 1
    for text in ('id, prediction\nt1, "open\nt2, b\nt3, c\n', 'id,prediction\nt1,"open\nt2,b\nt3,5"\n'):
        (tmp_path / "a.csv").write_text(text)
        assert run("score", "a.csv", "--dataset", "t.jsonl").refused("line 2")
    write_lines(
        tmp_path / "r.jsonl", [{"id": "t1", "prediction": ["a", "b"]}, {"id": "t2", "prediction": ["red", "blue"]}]
    )
    assert strict("r.jsonl", "--dataset", "t.jsonl")["reasons"] == {"syntax": 2, "ok": 1}


def test_configs_that_differ_in_a_hyphen_are_both_exported(tmp_path):
    write_lines(tmp_path / "t.jsonl", [TASK])
    run("build", "--out", "d", "--only", "a-b", "--tasks", "a-b=t.jsonl", "--tasks", "a_b=t.jsonl")
    assert run("export", "lm-eval", "tasks", "--dataset", "d").status == 0
    assert len(list(tmp_path.glob("tasks/structbench_a*.yaml"))) == 2


def test_log_lines_that_only_look_right():
    request = '[10/Oct/2023:13:55:36 +0000] "GET / HTTP/1.1" 200 1 "-" "a"'
    for start in (
        "192.0.2.1, 192.0.2.2 - -",
        "192.0.2.1 - - ex.test",
    ):
        assert parse_access(f"{start} {request}") is None, start
    for line in (
        "2024-05-01 10:00:00,123 INFO root: started",
        "2024-05-01T10:00:00Z [warn] db: slow",
        "May  1 10:00:00 app ERROR: no",
    ):
        assert parse_syslog(line) is None, line
    line = parse_rfc5424('<165>1 2003-10-11T22:14:15.003Z host.test app - ID47 [x@1 a="b\\]"][y] \ufeffAn event')
    assert (line.host, line.program, line.pid, line.message) == ("host.test", "app", None, "An event")
