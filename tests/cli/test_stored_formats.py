"""Files that earlier releases wrote still open. In each, three of the four replies are right."""

import json
import shutil
from pathlib import Path

import datasets
import pytest

import structbench
from tests.support.command import read_lines, rows_of, run
from tests.support.shared import ROOT


@pytest.fixture(autouse=True, params=["format-1", "format-2"])
def stored(request, tmp_path, monkeypatch):
    """Enters a copy of the files, and gives the command that made `run.jsonl`."""
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/data" / request.param, tmp_path / "stored"))
    repairs = read_lines(Path("run.jsonl"))[0]["run"].get("repair", 0)
    return ["run", "--model", "m", "--dataset", "dataset", "--config", "complex-json", "--repair", repairs, "--json"]


format_2 = pytest.mark.parametrize("stored", ["format-2"], indirect=True)


def test_a_dataset():
    assert len(datasets.load_dataset("dataset", "complex-json", split="generated")) == 4
    assert "manifest.json" in run("push", "dataset", "--namespace", "me", "--private", "--dry-run").out


def test_a_run():
    assert run("score", "run.jsonl", "--rules", "strict", "--json").json()["score"] == 0.75


@pytest.mark.parametrize("name", ["results.jsonl", "results.csv", "results.parquet"])
def test_results(name):
    assert run("compare", name, name, "--json").json()["comparisons"][0]["scores"] == [0.75, 0.75]
    assert run("score", name, "--dataset", "dataset", "--rules", "strict", "--json").json()["score"] == 0.75


@pytest.mark.parametrize("name", ["results.jsonl", "results.csv", "results.parquet"])
def test_results_alone_give_a_gate_a_page_and_a_ranking(name):
    assert [run("score", name, "--fail-under", bar).status for bar in (0.75, 0.76)] == [0, 1]
    assert run("report", name).status == 0 and "Coastal Ridge" in Path("report.html").read_text()
    assert run("leaderboard", name, "--out", "board.html", "--json").json()["models"][0]["score"] == 0.75


@pytest.mark.parametrize("name", ["results.jsonl", "results.csv", "results.parquet"])
def test_results_lose_nothing_when_saved_again(name):
    structbench.load_results(name).save("again.jsonl")
    for before, after in zip(read_lines(Path("results.jsonl")), read_lines(Path("again.jsonl")), strict=True):
        assert {column: after[column] for column in before} == before


@format_2
@pytest.mark.parametrize("name", ["results-of-ray", "results.csv", "own-results.jsonl", "own-results.parquet"])
def test_results_give_the_summary_that_their_release_gave(name):
    expected = json.loads(Path("own-summary.json" if name.startswith("own") else "summary.json").read_text())
    for rules, summary in run("score", name, "--json").json().items():
        assert summary.pop("usage") == pytest.approx(expected[rules].pop("usage"))
        subsets, then = summary.pop("subsets"), expected.pop(rules)
        # Summaries have since gained figures.
        for name, part in then.pop("subsets").items():
            assert {key: subsets[name][key] for key in part} == part
        assert {key: summary[key] for key in then} == then
    assert not expected


@format_2
@pytest.mark.parametrize(("name", "options"), [
    ("own-run.jsonl", ["--dataset", "dataset", "--config", "invoices", "--repair", 1]),
    ("tasks-run.jsonl", ["--dataset", "tasks.jsonl"]),
])  # fmt: skip
def test_a_run_of_own_tasks_resumes(api, name, options):
    done = run("run", "--model", "m", *options, "--base-url", api.base_url, "--out", name, "--json").json()
    assert (done["strict"]["score"], api.bodies) == (0.75, []) and done == run("score", name, "--json").json()


def test_a_run_is_extended_at_another_address(api, stored):
    done = run(*stored, "--base-url", api.base_url, "--out", "run.jsonl", "--samples", 2)
    assert (done.json()["strict"]["n"], len(api.bodies)) == (8, 4)


def test_a_run_that_was_cut_off_resumes(api, stored):
    lines = Path("run.jsonl").read_text().replace("http://127.0.0.1:8000/v1", api.base_url).splitlines(keepends=True)
    Path("run.jsonl").write_text("".join(lines[:2]) + lines[2][:50])
    api.answer_rows(rows_of("dataset", "complex-json"), lambda row: row["gold"])
    done = run(*stored, "--base-url", api.base_url, "--out", "run.jsonl")
    assert (done.json()["strict"]["n"], len(api.bodies)) == (4, 2)
    assert Path("run.jsonl").read_text().startswith("".join(lines[:2]))
