"""Files that earlier releases wrote still open. In each, three of the four replies are right."""

import shutil

import datasets
import pytest

from tests.support.command import run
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
