"""Files that earlier releases wrote still open. In each, three of the four replies are right."""

import shutil
from pathlib import Path

import datasets
import pytest

from tests.support.command import rows_of, run
from tests.support.shared import ROOT


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/data/format-1", tmp_path / "stored"))


def test_a_dataset():
    assert len(datasets.load_dataset("dataset", "complex-json", split="generated")) == 4
    assert "manifest.json" in run("push", "dataset", "--namespace", "me", "--dry-run").out


def test_a_run():
    assert run("score", "run.jsonl", "--rules", "strict", "--json").json()["score"] == 0.75


@pytest.mark.parametrize("name", ["results.jsonl", "results.csv", "results.parquet"])
def test_results(name):
    assert run("compare", name, name, "--json").json()["comparisons"][0]["scores"] == [0.75, 0.75]
    assert run("score", name, "--dataset", "dataset", "--rules", "strict", "--json").json()["score"] == 0.75


def test_a_run_is_extended_at_another_address(api):
    done = run(
        "run",
        "--model",
        "m",
        "--dataset",
        "dataset",
        "--base-url",
        api.base_url,
        "--out",
        "run.jsonl",
        "--samples",
        2,
        "--json",
    )
    assert (done.json()["strict"]["n"], len(api.bodies)) == (8, 4)


def test_a_run_that_was_cut_off_resumes(api):
    lines = Path("run.jsonl").read_text().replace("http://127.0.0.1:8000/v1", api.base_url).splitlines(keepends=True)
    Path("run.jsonl").write_text("".join(lines[:2]) + lines[2][:50])
    api.answer_rows(rows_of("dataset", "complex-json"), lambda row: row["gold"])
    done = run(
        "run", "--model", "m", "--dataset", "dataset", "--base-url", api.base_url, "--out", "run.jsonl", "--json"
    )
    assert (done.json()["strict"]["n"], len(api.bodies)) == (4, 2)
    assert Path("run.jsonl").read_text().startswith("".join(lines[:2]))
