"""From upstream to a user's `load_dataset` and `evaluate.load`, through the real clients and a stand-in Hub."""

import json
import shutil
import sys

import pytest

from structbench import __version__
from structbench_builders.catalog import BUILDERS
from tests.support.command import COMMAND, rows_of, run, spawn, write_lines, write_replies
from tests.support.hub import Hub, Repo
from tests.support.upstream import upstream_files

USER = """
import json, pickle, sys
sys.modules["structbench"] = None  # As if it were not installed.
import datasets, evaluate
datasets.config.USE_PARQUET_EXPORT = False
rows = datasets.load_dataset("team/structbench", "ifparse-syslog")
streamed = datasets.load_dataset("team/structbench", "ifparse-syslog", split="generated", streaming=True)
assert list(streamed) == rows["generated"].to_list()
metric = pickle.loads(pickle.dumps(evaluate.load("team/structbench", revision=sys.argv[1])))
replies = list(rows["generated"]["gold"])
scores = [metric.compute(predictions=replies, references=streamed, rules=r)["score"] for r in ("published", "strict")]
try:
    metric.compute(predictions=replies, references=streamed, render=True)
except ImportError as error:
    print(json.dumps([rows.num_rows, scores, "visual" in str(error)]))
"""


@pytest.fixture(scope="module")
def hub():
    with Hub() as server:
        for name, files in upstream_files().items():
            upstream = BUILDERS[name].about.upstream
            server.repos["dataset", upstream.repo] = Repo(files, pinned=upstream.revision)
        yield server


@pytest.fixture(scope="module")
def online(hub, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    return lambda *arguments, token="hf_test": spawn(*COMMAND, *arguments, env=hub.environment(home, token))


@pytest.fixture(scope="module")
def downloaded(online, tmp_path_factory):
    folder = tmp_path_factory.mktemp("downloaded")
    done = online("build", "--out", folder, "--generated", 3, "--complex-json-train", 4, "--complex-json-test", 2)
    assert done.status == 0, done.err
    return folder


def test_all_sources_are_downloaded(hub, downloaded):
    manifest = json.loads((downloaded / "manifest.json").read_text())
    counts = {
        name: {split: part["rows"] for split, part in config.items()} for name, config in manifest["configs"].items()
    }
    assert counts["jsonschema-easy"] == {"train": 1, "validation": 1, "test": 1, "generated": 3}
    assert counts["complex-json"] == {"train": 4, "test": 2, "generated": 3, "challenge": 1}
    assert [
        counts[name]["test"] for name in ("structeval-text", "structeval-visual", "ifparse-syslog", "ifparse-all")
    ] == [2, 1, 2, 4]
    for name in upstream_files():
        assert manifest["sources"][name]["revision"] == hub.repos["dataset", BUILDERS[name].about.upstream.repo].sha
    assert rows_of(downloaded, "ifparse-weblog", "test")[1]["schema"] == '{"properties": {"k1": {}}}'
    assert json.loads(rows_of(downloaded, "structeval-text", "test")[1]["gold"])["value"] == {"a": "007"}
    assert json.loads(rows_of(downloaded, "structeval-visual", "test")[0]["gold"])["questions"][0]["answer"] == "Yes"


def test_a_source_that_has_gone_is_never_read_from_a_cache(hub, online, downloaded, monkeypatch):
    monkeypatch.delitem(hub.repos, ("dataset", "Muse-research/ifparse-v1.0"))
    assert online("build", "--out", downloaded, "--only", "ifparse").refused(
        "Muse-research/ifparse-v1.0", "--source ifparse="
    )


def test_push_then_load_without_structbench(hub, online, downloaded, built, tmp_path):
    for folder in (built, downloaded):
        done = online("push", folder, "--namespace", "team", "--allow-unknown-licence")
        assert done.status == 0, done.err
    dataset, space = (hub.repos[kind, "team/structbench"] for kind in ("dataset", "space"))
    assert set(dataset.files) == {path.relative_to(downloaded).as_posix() for path in downloaded.rglob("*.*")}
    assert b'load_dataset("team/structbench"' in dataset.files["README.md"]
    assert b"toml==0.10.2" in space.files["requirements.txt"] and not any("/" in name for name in space.files)
    for repo in (dataset, space):
        assert len(repo.commits) == 2 and repo.tags == {f"v{__version__}": repo.sha}
    user = spawn(sys.executable, "-c", USER, f"v{__version__}", env=hub.environment(tmp_path), cwd=tmp_path)
    assert user.json() == [{"test": 2, "generated": 3, "challenge": 1}, [1, 1], True]

    replies = write_replies(tmp_path / "r.jsonl", rows_of(downloaded, "complex-json"), lambda row: row["gold"])
    assert online("score", replies, "--dataset", "team/structbench", "--rules", "strict", "--json").json()["score"] == 1
    assert online("push", built, "--namespace", "team", "--private").refused("exists and is public")


def test_push_needs_a_token_and_a_licence(hub, online, downloaded, built):
    assert run("push", built, "--namespace", "other").refused("HF_TOKEN")
    assert online("push", built, "--namespace", "other", token="hf_wrong").refused("401", "token")
    assert run("push", downloaded, "--namespace", "other").refused("complex-json", "--allow-unknown-licence")
    assert ("dataset", "other/structbench") not in hub.repos


def test_own_data_needs_a_choice_of_visibility(hub, online, tmp_path):
    tasks = write_lines(tmp_path / "t.jsonl", [{"prompt": "p", "gold": {"a": 1}}])
    run("build", "--out", tmp_path / "d", "--offline", "--only", "mine", "--tasks", f"mine={tasks}")
    assert run("push", tmp_path / "d", "--namespace", "me").refused("--private or --public")
    assert online("push", tmp_path / "d", "--namespace", "me", "--private").status == 0
    assert hub.repos["dataset", "me/structbench"].private


def test_a_dry_run_lists_only_the_builds_own_unchanged_files(built, tmp_path):
    folder = shutil.copytree(built, tmp_path / "d")
    (folder / "secret.txt").write_text("x")
    listing = run("push", folder, "--namespace", "me", "--dry-run").out
    assert "manifest.json" in listing and "structbench.py" in listing and "secret" not in listing
    next(folder.rglob("*.parquet")).write_bytes(b"x")
    assert run("push", folder, "--namespace", "me", "--dry-run").refused("has changed")


def test_register_works_from_any_folder_online_and_off(hub, tmp_path):
    assert spawn(*COMMAND, "register", env={"HF_HOME": str(tmp_path)}).status == 0
    program = "import evaluate; print(int(evaluate.load('structbench').name == 'structbench'))"
    for env in ({"HF_HOME": str(tmp_path)}, hub.environment(tmp_path)):
        assert spawn(sys.executable, "-c", program, env=env, cwd=tmp_path).json() == 1


def test_the_demo(tmp_path):
    done = spawn(*COMMAND, "demo", env={"HF_HOME": str(tmp_path / "home")}, cwd=tmp_path)
    assert (done.status, done.err) == (0, "")
    assert all(
        phrase in done.out for phrase in ("published", "strict", "constant", "schema-repair", "What to try next")
    )
    assert (tmp_path / "structbench-demo/report.html").exists()
