"""Gates and the leaderboard."""

import json

import pytest

from structbench.scoring.tasks.table import right_answer
from tests.support.command import read_lines, rows_of, run, write_lines, write_replies
from tests.support.shared import shared, shared_lines


@pytest.fixture
def model(built, tmp_path):
    """A file in which so many of the first rows of each of two configs are right."""

    def write(name, syslog=26, weblog=26, **columns):
        right = {"ifparse-syslog": syslog, "ifparse-weblog": weblog}
        records = [
            {
                "id": row["id"],
                "prediction": row["gold"] if int(row["id"][-2:]) < right[row["subset"]] else "",
                **columns,
            }
            for row in rows_of(built, "ifparse-all")
        ]
        return write_lines(tmp_path / f"{name}.jsonl", records)

    return write


def test_a_gate_fails_on_unscored_rows(built, tmp_path):
    options = [
        write_replies(tmp_path / "a.jsonl", rows_of(built, "complex-json")[:1], right_answer),
        "--dataset",
        built,
        "--fail-under",
        0.9,
    ]
    done = run("score", *options)
    assert done.status == 1 and "--max-unscored" in done.err and run("score", *options, "--max-unscored", 1).status == 0


@pytest.mark.parametrize(
    ("threshold", "status"),
    [("ifparse-weblog=0.9", 0), ("ifparse-syslog=0.9", 1), ("valid_json=0.9", 1), ("ifparse-weblog:valid_json=1", 0),
     ("client=1", 0), ("host=1", 1), ("nonsense=1", 2), ("high", 2)],
)  # fmt: skip
def test_thresholds(built, model, threshold, status):
    assert (
        run("score", model("a", 13), "--dataset", built, "--fail-under", 0.1, "--fail-under", threshold).status
        == status
    )


def test_the_regression_gate(built, model, tmp_path):
    def status(base, new, *more):
        return run("compare", base, new, "--dataset", built, "--fail-on-regression", *more).status

    base, worse = model("base", 26, 10), model("worse", 12, 10)
    assert [
        status(base, worse),
        status(worse, base),
        status(base, worse, 0.6),
        status(base, model("near", 25, 10)),
    ] == [1, 0, 0, 0]
    assert status(base, model("traded", 12, 26)) == 1
    assert status(base, write_lines(tmp_path / "half.jsonl", read_lines(base)[:26])) == 1
    assert "could have shown" in run("compare", base, tmp_path / "near.jsonl", "--dataset", built, "--markdown").out


def test_rows_with_other_gold_are_never_paired(tmp_path):
    for name, gold in (("a", 1), ("b", 2)):
        write_lines(tmp_path / name, [{"id": n, "gold": {"x": gold}, "prediction": '{"x": 2}'} for n in range(20)])
    assert run("compare", tmp_path / "a", tmp_path / "b").refused("other gold")


def test_models_are_ranked_and_never_pooled(built, model, tmp_path):
    files = [model("small", 5, 5), model("big"), model("x", 25, 26, model="nearly big")]
    ranked = run("leaderboard", *files, "--dataset", built, "--json").json()["models"]
    assert [(entry["model"], entry["rank"]) for entry in ranked] == [("big", 1), ("nearly big", 1), ("small", 3)]
    both = write_lines(
        tmp_path / "both.jsonl", [line | {"model": path.stem} for path in files[:2] for line in read_lines(path)]
    )
    assert [entry["model"] for entry in run("leaderboard", both, "--dataset", built, "--json").json()["models"]] == [
        "big",
        "small",
    ]
    for names in (files[:2], [both]):
        for command in ("score", "report"):
            assert run(command, *names, "--dataset", built, "--out", tmp_path / "o.csv").refused("leaderboard")
    assert run("score", both, "--dataset", built, "--model", "big", "--json").json()["strict"]["score"] == 1
    assert "pass@2" in run("score", model("sample-1"), model("sample-2"), "--dataset", built).out


def test_a_leaderboard_is_pushed(built, model, tmp_path):
    done = run(
        "push",
        built,
        "--namespace",
        "me",
        "--dry-run",
        "--out",
        tmp_path / "up",
        "--results",
        model("a"),
        model("b", 1),
    )
    assert done.status == 0, done.err
    assert "## Leaderboard" in (tmp_path / "up/dataset-structbench/README.md").read_text()
    assert "sdk: static" in (tmp_path / "up/space-structbench-leaderboard/README.md").read_text()
    assert "Two answers" in (tmp_path / "up/space-structbench-leaderboard/index.html").read_text()


def test_a_card_for_own_data_quotes_none_of_it(tmp_path):
    tasks = write_lines(
        tmp_path / "t.jsonl", [{"prompt": "secret prompt", "schema": {"type": "object"}, "gold": {"hidden": "secret"}}]
    )
    options = ["build", "--out", tmp_path / "d", "--only", "mine", "--tasks", f"mine={tasks}"]
    assert run(*options).status == 0
    card = (tmp_path / "d/README.md").read_text()
    assert "pip install" in card and not any(
        word in card for word in ("secret", "hidden", "StructEval", "ifparse", "generated")
    )
    assert run(*options, "--card-example").status == 0 and "secret prompt" in (tmp_path / "d/README.md").read_text()


def test_six_real_models(tmp_path):
    run("build", "--out", tmp_path / "d", "--only", "sob", "--source", f"sob={shared('sources/sob')}")
    ids = {json.loads(row["meta"])["upstream_id"]: row["id"] for row in rows_of(tmp_path / "d", "sob-image", "test")}
    replies = write_lines(
        tmp_path / "r.jsonl",
        [line | {"id": ids[line["record_id"]]} for line in shared_lines("oracles/sob-scored.jsonl.gz")],
    )
    models = run("leaderboard", replies, "--dataset", tmp_path / "d", "--json").json()["models"]
    assert (
        len(models) == 6
        and models[0]["rank"] == 1 < models[-1]["rank"]
        and all(entry["usage"]["tokens_per_reply"] for entry in models)
    )
