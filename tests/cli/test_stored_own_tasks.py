"""Runs of a user's own tasks from before tasks had ids of their content. Three of the four replies are right."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from tests.support.api import ok
from tests.support.command import read_lines, rows_of, run, write_lines
from tests.support.shared import ROOT

RUNS = pytest.mark.parametrize("name", ["plain", "bare", "chat"])


@pytest.fixture(autouse=True)
def resume(api, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/data/format-2-own-tasks", tmp_path / "stored"))
    command = ["run", "--model", "m", "--base-url", api.base_url, "--json"]
    return lambda name, *more: run(*command, "--dataset", f"{name}.jsonl", "--out", f"{name}-run.jsonl", *more)


def score(*arguments):
    summary = run("score", *arguments, "--json").json()["strict"]
    return summary["n"], summary["score"]


def edit(name, change):
    write_lines(path := Path(f"{name}.jsonl"), change(read_lines(path)))


@RUNS
@pytest.mark.parametrize("order", [1, -1])
def test_a_run_is_scored_and_resumed_in_any_order(api, resume, name, order):
    edit(name, lambda tasks: tasks[::order])
    assert score(f"{name}-run.jsonl") == score(f"{name}-run.jsonl", "--dataset", f"{name}.jsonl") == (4, 0.75)
    assert resume(name).json()["strict"]["score"] == 0.75 and not api.bodies
    assert resume(name, "--samples", 2).status == 0 and len(api.bodies) == 4
    assert score(f"{name}-run.jsonl") == (8, 0.375)


@RUNS
def test_tasks_are_removed_and_corrected(api, resume, name):
    edit(name, lambda tasks: [*tasks[1:3], json.loads(json.dumps(tasks[3]).replace("44", "55"))])
    assert run("score", f"{name}-run.jsonl", "--json").json()["strict"]["reasons"] == {"ok": 2, "missing": 1}
    api.reply = lambda body: ok('{"total": 55}')
    assert "gone or have changed: 2." in resume(name).err and len(api.bodies) == 1
    assert score(f"{name}-run.jsonl") == (3, 1) and len(read_lines(Path(f"{name}-run.jsonl"))) == 5


def test_the_schema_is_remembered(api, resume):
    api.reply = lambda body: ok('{"total": "33"}')
    edit("bare-run", lambda lines: lines[:3])
    assert resume("bare").json()["strict"]["reasons"] == {"ok": 3, "schema": 1}


@pytest.mark.parametrize(("name", "cause"), [("answered", "answer"), ("pictured", "picture")])
def test_a_run_that_was_shown_the_answer_or_no_picture_is_refused(api, resume, name, cause):
    before = (file := Path(f"{name}-run.jsonl")).read_text()
    for done in (run("score", file), run("score", file, "--dataset", f"{name}.jsonl"), resume(name)):
        assert done.refused("earlier release") and cause in done.err.replace(name, "")
    assert file.read_text() == before and not api.bodies


@pytest.mark.parametrize("name", ["plain-results.jsonl", "plain-results.csv", "plain-results.parquet"])
def test_results(name):
    assert score(name) == (4, 0.75)
    assert run("compare", name, name, "--json").json()["comparisons"][0]["scores"] == [0.75, 0.75]


def test_format_1_is_scored_only_if_all_its_prompts_agree():
    def build(folder):
        assert run("build", "--out", folder, "--offline", "--generated", 0, "--tasks", "mine=plain.jsonl").status == 0
        return ["--dataset", folder, "--config", "mine"]

    same = build("same")
    asked = [
        [f"mine-{n:06}", [{"role": "user", "content": row["prompt"]}]]
        for n, row in enumerate(rows_of("same", "mine", "test"), 1)
    ]
    digest = hashlib.sha256("".join(map(json.dumps, asked)).encode()).hexdigest()[:16]
    about = read_lines(ROOT / "tests/data/format-1/run.jsonl")[0]["run"] | {
        "configs": ["mine"],
        "requests_sha256": digest,
    }
    replies = zip(asked, read_lines(Path("plain-run.jsonl")), strict=True)
    write_lines(
        Path("old.jsonl"),
        ({"id": name, "sample": 0, "prediction": line["prediction"], "run": about} for (name, _), line in replies),
    )
    assert score("old.jsonl", *same) == (4, 0.75)
    edit("plain", lambda tasks: tasks[::-1])
    assert run("score", "old.jsonl", *build("reordered")).refused("another prompt")
