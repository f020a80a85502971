"""The quick suite, the cache of single configs, and what `build`, `register` and `demo` leave for `evaluate`."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from structbench import InputError, open_dataset, score
from structbench.data.built_in import UPSTREAM
from structbench.data.dataset import Dataset
from structbench.data.splits import default_split
from structbench.scoring.tasks.table import right_answer
from structbench_builders import writer
from structbench_builders.plan import Plan
from tests.support.command import COMMAND, rows_of, run, spawn, spawn_without_torch
from tests.support.hub import Hub


@pytest.fixture(autouse=True)
def few_rows(monkeypatch):
    """A config in the cache gets 4 generated rows, and not the default 1,000."""
    monkeypatch.setitem(Plan.__init__.__kwdefaults__, "generated", 4)


def test_the_quick_suite_is_the_start_of_a_full_build(built, cache):
    before, rows = list(cache.iterdir()), open_dataset().to_list()
    whole = {row["id"]: row for row in rows_of(built, "all")}
    assert 100 <= len(rows) <= 500 and all(row == whole[row["id"]] for row in rows)
    assert {row["task_type"] for row in rows} == {"jsonschema", "complex_json", "structeval_text", "schema_repair", "ifparse"}  # fmt: skip
    assert {json.loads(row["meta"])["origin"] for row in rows} == {"generated"}
    assert {score(right_answer(row), row, "strict").value for row in rows} == {1}
    assert list(cache.iterdir()) == before


def test_generated_rows_never_stand_in_for_upstreams(built):
    source = Dataset(UPSTREAM)
    assert source.sample(["ifparse-syslog"], "generated", None) == rows_of(built, "ifparse-syslog")[:4]
    assert [json.loads(row["meta"])["level"] for row in source.sample(["ifparse-syslog"], None, None, [2])] == [2]
    with pytest.raises(InputError, match=r"(?s)Muse-research/ifparse.*--split generated"):
        source.sample(["ifparse-syslog"], None, None)
    with pytest.raises(InputError, match="has no generated rows"):
        source.sample(["sob-text"], "generated", None)
    with pytest.raises(InputError, match=r"no config '\.\./up'; choose from all, jsonschema-easy"):
        source.sample(["../up"], None, None)


def test_a_config_is_built_once_though_interrupted_or_asked_for_twice_at_once(monkeypatch):
    calls, write = [], writer.write

    def interrupted_once(*arguments):
        calls.append(arguments)
        yield from write(*arguments)
        if len(calls) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr("structbench_builders.build.write", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        open_dataset(config="schema-repair")
    with ThreadPoolExecutor(3) as pool:
        sizes = list(pool.map(lambda _: len(open_dataset(config="schema-repair")), range(3)))
    assert (sizes, len(calls)) == ([50, 50, 50], 2)


@pytest.mark.parametrize(
    ("offered", "usual", "for_training"),
    [
        (["train", "validation", "test", "generated", "challenge"], "test", "train"),
        (["full", "generated"], "full", "generated"),
        (["train", "validation"], "validation", "train"),
        (["challenge", "generated"], "generated", "generated"),
        (["challenge"], "challenge", "challenge"),
    ],
)
def test_the_default_split(offered, usual, for_training):
    assert (default_split(offered), default_split(offered, training=True)) == (usual, for_training)


def test_a_build_registers_the_bare_name_online_and_off(tmp_path):
    home = {"HF_HOME": str(tmp_path / "home")}
    done = spawn(*COMMAND, "build", "--out", tmp_path / "d", "--only", "schema-repair", "--generated", 0, env=home)
    assert done.status == 0 and 'evaluate.load("structbench") now works' in done.err
    program = "import evaluate; print(int(evaluate.load('structbench').name == 'structbench'))"
    with Hub() as hub:
        for env in (home, hub.environment(tmp_path / "home")):
            assert spawn_without_torch(program, env=env, cwd=tmp_path).json() == 1


def test_register_says_how_to_undo_it():
    done = run("register")
    assert done.status == 0 and "evaluate-metric--structbench" in done.out


def test_the_demo(tmp_path):
    done = spawn(*COMMAND, "demo", env={"HF_HOME": str(tmp_path / "home")}, cwd=tmp_path)
    assert (done.status, done.err) == (0, "")
    assert all(
        phrase in done.out for phrase in ("published", "strict", "constant", "schema-repair", "What to try next")
    )
    assert (tmp_path / "structbench-demo/report.html").exists()
