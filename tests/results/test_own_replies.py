"""Files of replies that hold their own tasks, and what a run remembers when it is scored."""

import json
from pathlib import Path

import pandas
import pytest

import structbench
from structbench.api import open_models
from tests.support.api import ok
from tests.support.command import read_lines, run, write_lines

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}, "name": {"type": "string"}}, "required": ["n"]}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("s.json").write_text(json.dumps(SCHEMA))


def score(*arguments):
    return run("score", *arguments, "--json").json()["strict"]["score"]


@pytest.mark.parametrize("name", ["r.jsonl", "r.csv", "r.xlsx", "r.parquet"])
def test_an_unused_column_of_json_is_refused_in_every_format(name):
    label = {"n": 1} if name in ("r.jsonl", "r.parquet") else '{"n": 1}'
    frame = pandas.DataFrame([{"label": label, "prediction": '{"n": -1}'}])
    frame.to_json("r.jsonl", orient="records", lines=True), frame.to_csv("r.csv"), frame.to_excel("r.xlsx")
    frame.to_parquet("r.parquet")
    for command in (["score", "--fail-under", "0.99"], ["report"], ["leaderboard"], ["compare", name]):
        assert run(*command, name, "--schema", "s.json").refused("'label'", "--gold-column", "--no-gold")
    assert score(name, "--schema", "s.json", "--gold-column", "label") == 0 == score(name, "--gold-column", "label")
    assert score(name, "--schema", "s.json", "--no-gold") == 1
    with pytest.raises(structbench.InputError, match="'label'"):
        structbench.score_files(frame, schema=SCHEMA)


@pytest.mark.parametrize("with_prompts", [True, False])
def test_ids_come_from_content_so_that_reordered_files_pair(with_prompts):
    records = [{"gold": {"n": n}, "prediction": '{"n": 0}'} | {"prompt": f"p{n}"} for n in range(4)]
    records = records if with_prompts else [{"gold": one["gold"], "prediction": one["prediction"]} for one in records]
    files = write_lines(Path("a.jsonl"), records), write_lines(Path("b.jsonl"), records[::-1])
    (pair,) = run("compare", *files, "--json").json()["comparisons"]
    assert (pair["rows"], pair["unpaired"], pair["changed"], pair["flipped"]) == (4, 0, 0, [])


def test_the_column_of_replies_is_named_only_where_another_might_be_it():
    record = {"id": "a", "gold": "[1]", "prediction": "[1]"}
    assert run("score", write_lines(Path("r.jsonl"), [record])).err == ""
    assert "'prediction'" in run("score", write_lines(Path("r.jsonl"), [record | {"raw_response": ""}])).err


def test_options_that_would_choose_nothing_are_refused():
    file = write_lines(Path("r.jsonl"), [{"gold": "[1]", "prediction": "[1]"}])
    for flag in ("--config", "--split"):
        assert run("score", file, flag, "x").refused(flag, "r.jsonl")
    assert "no effect" in run("score", file, "--prompt", "Read this").err
    assert run("render", file, "--gold", file, "--out", "pictures").refused("--gold")


def test_frames_and_lists_are_models_on_a_board():
    def frame(model, reply):
        return pandas.DataFrame([{"id": n, "model": model, "gold": "[1]", "prediction": reply} for n in range(3)])

    apart = open_models([frame("a", "[1]"), frame("b", "[2]")])
    together = open_models(pandas.concat([frame("a", "[1]"), frame("b", "[2]")]).to_dict("records"))
    assert [(one.model, one.summary()["score"]) for one in apart + together] == [("a", 1), ("b", 0)] * 2


@pytest.fixture
def ran(api):
    api.reply = lambda body: ok('{"n": 1, "name": "ACME"}')
    write_lines(Path("t.jsonl"), [{"doc_id": name, "body_text": f"Document {name}"} for name in "ab"])
    write_lines(
        Path("g.jsonl"), [{"doc_id": name, "n": n, "name": "Acme"} for name, n in zip("ba", (2, 1), strict=True)]
    )
    Path("p.csv").write_text("Read {body_text}")
    own = ["--dataset", "t.jsonl", "--gold", "g.jsonl", "--schema", "s.json", "--prompt-file", "p.csv"]
    done = run(
        "run", "--model", "m", "--base-url", api.base_url, *own, "--match", "name=casefold", "--out", "run.jsonl"
    )
    assert done.status == 0, done.err


def test_a_run_remembers_its_schema_gold_prompt_and_matching(ran):
    assert score("run.jsonl") == score("run.jsonl", "--dataset", "t.jsonl") == 0.75
    assert structbench.score_files(read_lines(Path("run.jsonl"))).summary()["score"] == 0.75
    assert score("run.jsonl", "--match", "name=exact") == 0.25
    other = write_lines(Path("h.jsonl"), [{"doc_id": name, "n": 1, "name": "acme"} for name in "ab"])
    assert score("run.jsonl", "--gold", other) == 1
    assert run("score", "run.jsonl", "--out", "g.jsonl").refused("also an input")
    assert run("score", "run.jsonl", "--prompt-file", "p.csv", "--out", "p.csv").refused("also an input")


def test_stored_results_are_scored_again_under_new_rules_beside_their_own(ran):
    run("score", "run.jsonl", "--out", "r.parquet")
    assert score("r.parquet") == 0.75
    assert score("r.parquet", "--weight", "name=3") == score("run.jsonl", "--weight", "name=3") == 0.875
    (pair,) = run("compare", "r.parquet", "run.jsonl", "--weight", "name=3", "--json").json()["comparisons"]
    assert (pair["rows"], pair["unpaired"], pair["flipped"]) == (2, 0, [])


def test_bare_answers_meet_the_tasks_of_a_dataset(ran):
    answers = [{"doc_id": "b", "n": 2, "name": "Acme"}, {"doc_id": "a", "n": 1, "name": "Other"}]
    results = structbench.score_files(answers, "t.jsonl", gold="g.jsonl", schema=SCHEMA, prompt="Read {body_text}")
    assert [(one.prompt, one.value) for one in results.records()] == [("Read Document a", 0.5), ("Read Document b", 1)]


def test_answers_go_by_golds_ids_where_the_tasks_have_none():
    tasks, gold = [{"prompt": "A"}, {"prompt": "B"}], [{"record_id": "a", "n": 1}, {"record_id": "b", "n": 2}]
    results = structbench.score_files(gold[::-1], tasks, gold=gold, schema=SCHEMA)
    assert [(one.prompt, one.value) for one in results.records()] == [("A", 1), ("B", 1)]
