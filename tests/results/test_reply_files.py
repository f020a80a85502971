"""Files read responses and rows as every other door does."""

import json
from pathlib import Path

import pandas
import pytest

import structbench
from structbench import score_files
from tests.support.api import completion
from tests.support.command import run, write_lines
from tests.support.shared import shared_lines
from tests.support.upstream import SCHEMA

RIGHT, WRONG = '{"a": 1}', '{"a": 2}'
TWO_CHOICES = completion(RIGHT) | {"choices": [completion(text)["choices"][0] for text in (RIGHT, WRONG)]}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scored(records, name="r.jsonl"):
    if name.endswith(".jsonl"):
        return structbench.score_files(write_lines(Path(name), records))
    frame = pandas.DataFrame(records).map(lambda cell: json.dumps(cell) if isinstance(cell, dict | list) else cell)
    (frame.to_csv if name.endswith(".csv") else frame.to_parquet)(name, index=False)
    return structbench.score_files(name)


@pytest.mark.parametrize("name", ["r.jsonl", "r.csv", "r.parquet"])
def test_responses_in_the_prediction_column(name):
    chat = [{"role": "user", "content": WRONG}, {"role": "assistant", "content": RIGHT}]
    replies = [TWO_CHOICES, completion(None, "content_filter"), chat]
    summary = scored([{"gold": RIGHT, "prediction": reply} for reply in replies], name).summary()
    assert (summary["score"], summary["reasons"]) == (0.75, {"values": 1, "ok": 2, "api_error": 1})
    assert summary["usage"] == {"replies": 2, "prompt_tokens": 14, "completion_tokens": 6}


def test_a_cell_is_the_answer_where_the_row_asks_for_messages():
    chat = [{"role": "assistant", "content": "Hello"}]
    assert scored([{"gold": chat, "prediction": chat}], "r.csv").summary()["score"] == 1


def test_a_records_own_figures_come_first_and_count_once():
    usage = scored([{"gold": RIGHT, "prediction": TWO_CHOICES, "prompt_tokens": 100, "cost": 2}]).summary()["usage"]
    assert (usage["prompt_tokens"], usage["completion_tokens"], usage["cost"]) == (100, 3, 2)


def test_a_spreadsheets_headers_are_read_and_its_totals_are_refused():
    Path("s.json").write_text(SCHEMA)
    rows = pandas.DataFrame(
        [{"ID": "a", "Gold": RIGHT, "Reply": RIGHT, "Prompt Tokens": 5}, {"ID": "Total", "Prompt Tokens": 5}]
    )
    rows[:1].to_csv("r.csv", index=False)
    assert structbench.score_files("r.csv", schema="s.json").summary()["usage"]["prompt_tokens"] == 5
    rows.to_csv("r.csv", index=False)
    assert run("score", "r.csv", "--schema", "s.json").refused("r.csv, line 3", "totals")


def test_recorded_responses_give_their_token_counts():
    recorded = [line for line in shared_lines("oracles/provider-replies.jsonl.gz") if "expected" in line]
    frame = scored([{"gold": RIGHT, "prediction": line["body"]} for line in recorded]).to_dataframe()
    for column in ("prompt_tokens", "completion_tokens"):
        assert frame[column].sum() == sum(line["expected"].get(column) or 0 for line in recorded)


def test_unknown_data_on_a_tool_call_row_is_refused():
    task = {"prompt": "Hello", "tools": [{"name": "ping", "parameters": {"type": "object"}}], "gold": []}
    write_lines(Path("r.jsonl"), [task | {"prediction": "Hi"}, task | {"prediction": {"novel": 1, "shape": 2}}])
    assert run("score", "r.jsonl").refused("r.jsonl, line 2", "['novel', 'shape']")


@pytest.mark.parametrize(
    ("columns", "subset"),
    [
        ({"json_schema": SCHEMA, "unique_id": "o1"}, "jsonschema"),
        ({"prompt": "Give a.", "verification_info": json.dumps({"ground_truth": {"a": 1}})}, "complex-json"),
    ],
)
def test_replies_beside_a_benchmarks_own_columns_get_its_rules(columns, subset):
    results = scored([columns | {"prediction": RIGHT}], "r.csv")
    assert [summary["subsets"][subset]["score"] for summary in results.summaries().values()] == [1, 1]


def test_replies_may_use_upstreams_ids():
    write_lines(Path("rows.jsonl"), [{"json_schema": SCHEMA, "unique_id": name} for name in ("o1", "o2")])
    write_lines(Path("r.jsonl"), [{"id": "o1", "prediction": RIGHT}])
    assert structbench.score_files("r.jsonl", "rows.jsonl").summary()["reasons"] == {"ok": 1, "missing": 1}


def test_a_record_that_lacks_its_task_is_refused_unless_another_sample_holds_it():
    records = [{"id": "a", "gold": RIGHT, "prediction": RIGHT}, {"id": "a", "prediction": WRONG}]
    summary = scored(records).summary()
    assert (summary["score"], summary.get("unknown")) == (0.5, None)
    assert run("score", write_lines(Path("r.jsonl"), [*records, {"id": "b", "prediction": ""}])).refused(
        "line 3", "no task"
    )


@pytest.fixture
def tasks(api):
    """Tasks that `run.jsonl` has answered."""
    given = [{"id": n, "prompt": f"Task {n}", "gold": {"a": n}} for n in range(3)]
    Path("s.json").write_text(SCHEMA)
    options = ["--dataset", write_lines(Path("t.jsonl"), given), "--schema", "s.json", "--system", "Be brief."]
    assert run("run", "--model", "m", "--base-url", api.base_url, *options, "--out", "run.jsonl").status == 0
    return given


def test_a_run_is_not_scored_against_other_prompts(tasks):
    write_lines(Path("t.jsonl"), [task | {"gold": {"a": 9}} for task in tasks])
    assert run("score", "run.jsonl").status == 0
    write_lines(Path("t.jsonl"), [tasks[0] | {"prompt": "Something else"}, *tasks[1:]])
    for command in (
        ["score"],
        ["score", "--dataset", "t.jsonl"],
        ["report"],
        ["compare", "run.jsonl"],
        ["leaderboard"],
    ):
        assert run(*command, "run.jsonl").refused("run.jsonl, line", "another prompt", "--dataset")


@pytest.mark.parametrize("command", ["score", "report", "leaderboard"])
def test_no_output_replaces_an_input(tasks, command):
    Path("s.jsonl").write_text(SCHEMA)
    named = ["--dataset", "t.jsonl", "--schema", "s.jsonl"]
    for out, options in (("t.jsonl", []), ("t.jsonl", named), ("s.jsonl", named), ("run.jsonl", [])):
        before = Path(out).read_text()
        assert run(command, "run.jsonl", *options, "--out", out).refused("also an input")
        assert Path(out).read_text() == before


def test_a_run_without_a_dataset_is_scored_without_one(api):
    ran = run("run", "--model", "m", "--base-url", api.base_url, "--limit", 1, "--out", "run.jsonl", "--json").json()
    assert run("score", "run.jsonl", "--json").json() == ran and ran["strict"]["n"] == 8


def answered(number, right=True):
    return {"prompt": f"p{number}", "gold": {"a": number}, "prediction": json.dumps({"a": number if right else -1})}


def test_one_task_of_another_type_is_one_row_among_the_others(tmp_path):
    only_a_schema = {"prompt": "s", "schema": {"required": ["a"]}, "prediction": '{"a": 1}'}
    wrong = write_lines(tmp_path / "wrong.jsonl", [*(answered(n, False) for n in range(99)), only_a_schema])
    right = write_lines(tmp_path / "right.jsonl", [*map(answered, range(99)), only_a_schema])
    before, after = score_files(wrong), score_files(right)
    assert (
        before.summary()["score"] == pytest.approx(0.01) == before.summary(baselines=True)["subsets"]["tasks"]["score"]
    )
    assert structbench.compare(before, after).difference == pytest.approx(0.99)


@pytest.mark.parametrize(
    "body", [{"error": {"message": "x", "type": "server_error"}}, {"object": "error", "message": "x", "code": 500}]
)
def test_an_error_in_a_cell_is_not_the_models_answer(body, tmp_path):
    rows = [
        {"id": "a", "gold": '{"a": 1}', "prediction": json.dumps(body), "error": ""},
        {"id": "b", "gold": '{"a": 1}', "prediction": '{"error": "I cannot"}', "error": ""},
        {"id": "c", "gold": '{"a": 1}', "prediction": "", "error": False},
    ]
    pandas.DataFrame(rows).to_csv(tmp_path / "r.csv", index=False)
    assert list(score_files(tmp_path / "r.csv").to_dataframe()["reason"]) == ["api_error", "keys", "empty"]


def test_the_nulls_that_arrow_adds_to_answers_are_not_the_models(tmp_path):
    answers = [{"a": 1, "c": None}, {"b": "x", "c": None}]
    schema = {"properties": {"a": {"type": "integer"}, "b": {"type": "string"}, "c": {}}, "required": ["c"]}
    pandas.DataFrame({"gold": map(json.dumps, answers), "prediction": answers}).to_parquet(tmp_path / "r.parquet")
    assert score_files(tmp_path / "r.parquet", schema=schema).summary()["score"] == 1


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_stored_results_are_never_joined_to_other_tasks(suffix, tmp_path):
    first, second = (tmp_path / f"{name}{suffix}" for name in ("first", "second"))
    score_files([answered(number) | {"id": number} for number in range(3)], out=first)
    score_files([answered(7, False) | {"id": 1}], out=second)
    tasks = [{"id": number, "prompt": f"p{number}", "gold": {"a": number}} for number in range(3)]
    assert score_files(first, tasks).summary()["score"] == 1
    moved = write_lines(tmp_path / "t.jsonl", [task | {"id": task["id"] - 1} for task in tasks[1:]])
    assert run("score", first, "--dataset", moved).refused("another prompt")
    assert run("score", first, second).refused("different tasks under the id '1'")


@pytest.mark.parametrize("most_held", [0, 4_000, 10_000_000])
def test_samples_come_together_whether_they_wait_in_memory_or_in_a_file(most_held, monkeypatch):
    monkeypatch.setattr("structbench.replies.matching._MOST_HELD", most_held)
    records = [{"id": name, "gold": RIGHT, "prediction": reply} for reply in (RIGHT, WRONG) for name in "cab"]
    found = [(result.id, result.sample, result.value) for result in scored(records).records()]
    assert found == [(name, sample, 1 - sample) for name in "cab" for sample in (0, 1)]
