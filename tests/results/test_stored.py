"""Stored results are enough for every decision, and own tasks get strict rules."""

import json
from pathlib import Path

import pandas
import pytest

import structbench
from tests.benchmarks.invoices import SCHEMA, write_invoices
from tests.support.command import read_lines, rows_of, run, write_lines, write_replies


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_invoices(Path("invoices.jsonl"), 12)
    Path("s.json").write_text(json.dumps(SCHEMA))


OWN = ("invoices.jsonl", "--schema", "s.json")


@pytest.mark.parametrize("name", ["r.jsonl", "r.csv", "r.parquet"])
def test_stored_results_give_the_same_table_page_and_ranking(built, name):
    rows = [
        row for config in ("ifparse-syslog", "complex-json", "jsonschema-easy") for row in rows_of(built, config)[:6]
    ]
    replies = write_replies(Path("replies.jsonl"), rows * 2)
    scored = structbench.score_files(replies, built, model="m", out=name)
    replies.unlink()
    loaded = structbench.load_results(name)
    assert loaded.summaries(baselines=True) == scored.summaries(baselines=True)
    assert loaded.summary(baselines=True)["baselines"]["filler"] > 0
    assert structbench.report(loaded) == structbench.report(scored)
    assert structbench.leaderboard(loaded).to_dict() == structbench.leaderboard(scored).to_dict()


def test_commands_need_only_the_results():
    printed = run("score", *OWN, "--fields", "--out", "r.csv").out
    Path("invoices.jsonl").unlink()
    assert run("score", "r.csv", "--fields").out == printed
    assert [run("score", "r.csv", "--fail-under", f"{name}=1").status for name in ("currency", "tasks")] == [0, 1]
    assert run("report", "r.csv").status == 0 and "INV-000011" in Path("report.html").read_text()
    assert "best fixed answer" in run("leaderboard", "r.csv").out
    assert run("score", "r.csv", "--split", "x").refused("r.csv holds results", "--split", "--dataset")


@pytest.mark.parametrize("rules", ["published", "strict", "both"])
def test_rules_that_were_not_stored_are_scored_from_the_stored_tasks(rules):
    failed = {"id": "failed", "gold": read_lines(Path("invoices.jsonl"))[0]["gold"], "error": "500", "cost": 1}
    write_lines(Path("invoices.jsonl"), [*read_lines(Path("invoices.jsonl")), failed])
    run("score", *OWN, "--out", "r.csv")
    assert (
        run("score", "r.csv", "--rules", rules, "--json").json()
        == run("score", *OWN, "--rules", rules, "--json").json()
    )
    assert "rules:published" in run("compare", "r.csv", "r.csv", "--rules", "published").out
    pandas.read_csv("r.csv").drop(columns="gold").to_csv("r.csv")
    assert run("score", "r.csv", "--rules", "published").refused("no published results", "--dataset")


def test_a_task_is_stored_once_and_a_shared_schema_once():
    write_lines(Path("invoices.jsonl"), read_lines(Path("invoices.jsonl")) * 3)
    run("score", *OWN, "--rules", "both", "--out", "r.jsonl")
    lines = read_lines(Path("r.jsonl"))
    assert [sum(bool(line[column]) for line in lines) for column in ("id", "gold", "schema")] == [72, 12, 1]
    assert all(json.loads(result.schema) == SCHEMA for result in structbench.load_results("r.jsonl").records())


def test_results_that_were_sorted_keep_their_scores_and_get_no_other_rows_schema():
    tasks = [{"id": n, "schema": {"required": ["ab"[n // 2]]}, "prediction": '{"a": 1}'} for n in range(4)]
    scored = structbench.score_files(write_lines(Path("t.jsonl"), tasks), rules="both", out="r.csv")
    pandas.read_csv("r.csv").sort_values(["rules", "id"], ascending=False).to_csv("r.csv", index=False)
    loaded = structbench.load_results("r.csv")
    assert loaded.summaries() == scored.summaries()
    schemas = {result.id: result.schema for result in scored.records()}
    assert all(result.schema in (None, schemas[result.id]) for result in loaded.records())
    assert [result.rules for result in loaded.records()] == ["published", "strict"] * 4


def test_results_with_other_headers_open_and_with_other_rules_are_refused():
    expected = run("score", *OWN, "--out", "r.csv").out
    frame = pandas.read_csv("r.csv", dtype=str)
    frame.rename(columns=str.upper).to_csv("upper.csv", index=False)
    assert run("score", "upper.csv").out == expected
    frame.assign(rules="strict.").to_csv("r.csv", index=False)
    assert run("score", "r.csv").refused("r.csv, line 2", "'strict.'")


def test_a_folder_of_samples_is_one_run():
    Path("samples").mkdir()
    for name in ("first", "second"):
        write_invoices(Path(f"samples/{name}.jsonl"), 3)
    assert "No difference" in run("compare", "samples", "samples", "--schema", "s.json").out


def test_own_tasks_get_strict_rules_unless_others_are_named():
    assert list(run("score", *OWN, "--json").json()) == ["strict"]
    assert "published" not in run("score", *OWN).out + run("report", *OWN, "--markdown").out
    both = run("score", *OWN, "--rules", "both", "--json").json()
    assert both["published"] == run("score", *OWN, "--rules", "published", "--json").json() != both["strict"]
    results = structbench.score_files("invoices.jsonl", schema="s.json")
    assert (results.summary(), results.summary("published")) == (both["strict"], both["published"])
    assert set(results.to_dataframe("published")["rules"]) == {"published"} and results.rules == ("strict",)
    assert structbench.compare(results, results, rules="published").signature == both["published"]["signature"]
    assert (
        run("leaderboard", *OWN, "--rules", "published", "--out", "board.html", "--json").json()["rules"] == "published"
    )
    assert "The published score" in run("score", *OWN, "--rules", "published", "--fail-under", 1).err


def test_one_own_row_makes_a_file_strict(built):
    records = [row | {"prediction": row["gold"]} for row in rows_of(built, "complex-json")[:2]]
    assert structbench.score_files(write_lines(Path("a.jsonl"), records)).rules == ("published", "strict")
    own = structbench.task("Who?", gold={"name": "Ann"}) | {"prediction": "{}"}
    assert structbench.score_files(write_lines(Path("a.jsonl"), [*records, own])).rules == ("strict",)
    assert structbench.summarize(structbench.score_many(["{}"], [own]), [own])["signature"].endswith("strict")
