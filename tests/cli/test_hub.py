"""From upstream to a user's `load_dataset` and `evaluate.load`, through the real clients and a stand-in Hub."""

import json
import re
import shutil
import socket

import huggingface_hub
import pytest

from structbench import __version__
from structbench.data.manifest import read_manifest
from structbench_builders.catalog import BUILDERS
from structbench_cards import bundle
from structbench_cards.remote import RECORD
from tests.support.command import COMMAND, rows_of, run, spawn, spawn_without_torch, write_lines, write_replies
from tests.support.hub import Hub, Repo, refusal
from tests.support.upstream import upstream_files, upstream_rows

STEP = 100
USER = """
import json, pickle, sys
sys.modules["structbench"] = None  # As if it were not installed.
import datasets, evaluate
datasets.config.USE_PARQUET_EXPORT = False
rows = datasets.load_dataset("acme/structbench", "ifparse-syslog")["test"]
streamed = datasets.load_dataset("acme/structbench", "ifparse-syslog", split="test", streaming=True)
assert list(streamed) == rows.to_list()
metric = pickle.loads(pickle.dumps(evaluate.load("acme/structbench", revision=sys.argv[1], rules="strict")))
copied = [json.dumps({"timestamp": json.loads(meta)["raw_log"][:15]}) for meta in rows["meta"]]
invented = ['{"timestamp": "teatime"}'] * len(rows)
scores = [
    metric.compute(predictions=copied, references=streamed)["score"],
    metric.compute(predictions=invented, references=rows, baselines=True)["score"],
    metric.compute(predictions=invented, references=rows, rules="published")["score"],
]
try:
    metric.compute(predictions=copied, references=rows, render=True)
except ImportError as error:
    print(json.dumps([scores, "visual" in str(error)]))
"""


@pytest.fixture(scope="module")
def hub():
    with Hub() as server:
        yield server


@pytest.fixture(scope="module")
def online(hub, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    return lambda *arguments, token="hf_test": spawn(*COMMAND, *arguments, env=hub.environment(home, token))


@pytest.fixture
def push(hub, monkeypatch):
    """Runs `structbench push` in this process, which is far quicker than starting one."""
    for name, value in {"ENDPOINT": hub.url, "HF_HUB_OFFLINE": False, "HF_HUB_DISABLE_XET": True}.items():
        monkeypatch.setattr(huggingface_hub.constants, name, value)
    resolve = socket.getaddrinfo

    def only_the_stand_in(host, port, *options, **more):
        assert (host, port) == hub.server_address, f"a push tried to reach {host}"
        return resolve(host, port, *options, **more)

    monkeypatch.setattr(socket, "getaddrinfo", only_the_stand_in)
    # Before its version 1, a session remembers whether it is offline.
    forget_sessions = getattr(huggingface_hub.utils, "reset_sessions", lambda: None)

    def pushing(folder, namespace, *options, token="hf_test"):
        monkeypatch.setenv("HF_TOKEN", token)
        return run("push", folder, "--namespace", namespace, *options)

    forget_sessions()
    yield pushing
    forget_sessions()


def repos(hub, namespace):
    return [hub.repos[kind, f"{namespace}/structbench"] for kind in ("dataset", "space")]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    assert run("build", "--out", folder, "--offline", "--only", "complex-json", "--generated", 4).status == 0
    return folder


@pytest.fixture(scope="module")
def downloaded(hub, online, tmp_path_factory):
    """Built from upstream's real rows, where there are any at hand. It has few generated rows, to be quick."""
    hub.serve_upstream(upstream_files(real=True, step=STEP))
    folder = tmp_path_factory.mktemp("downloaded")
    done = online("build", "--out", folder, "--generated", 3)
    assert done.status == 0, done.err
    return folder


def test_every_upstream_row_is_built(hub, downloaded):
    manifest, upstream = read_manifest(downloaded), upstream_rows(real=True, step=STEP)
    counts = {name: config["test"]["rows"] for name, config in manifest["configs"].items() if "test" in config}
    assert counts["jsonschema-easy"] == len(upstream["jsonschemabench"]["Github_easy"]["test"])
    assert counts["structeval-text"] + counts["structeval-visual"] == len(upstream["structeval"]["default"]["test"])
    assert counts["ifparse-all"] == len(upstream["ifparse"]["ifparse-all"]["test"])
    repeated = [row["record_id"] for row in upstream["sob"]["default"]["test"]]
    assert len(set(repeated)) < len(repeated) == len({row["id"] for row in rows_of(downloaded, "sob-text", "test")})
    for name in upstream:
        assert manifest["sources"][name]["revision"] == hub.repos["dataset", BUILDERS[name].about.upstream.repo].sha


def test_push_then_load_without_structbench(hub, push, online, downloaded, tmp_path):
    done = push(downloaded, "acme", "--allow-unknown-licence")
    assert done.status == 0, done.err
    dataset, space = repos(hub, "acme")
    built = {path.relative_to(downloaded).as_posix() for path in downloaded.rglob("*.*")}
    assert {name for name in dataset.files if not name.startswith(".")} == built
    assert b'load_dataset("acme/structbench"' in dataset.files["README.md"]
    assert b"toml==0.10.2" in space.files["requirements.txt"] and not any("/" in name for name in space.files)
    for repo in (dataset, space):
        assert len(repo.commits) == 1 and repo.tags == {f"v{__version__}": repo.sha} and not repo.private
    user = spawn_without_torch(USER, f"v{__version__}", env=hub.environment(tmp_path, ""), cwd=tmp_path)
    assert user.json() == [[1, 0, 1], True]

    replies = write_replies(tmp_path / "r.jsonl", rows_of(downloaded, "complex-json"), lambda row: row["gold"])
    assert online("score", replies, "--dataset", "acme/structbench", "--rules", "strict", "--json").json()["score"] == 1


def test_push_needs_a_token_and_a_licence(hub, push, downloaded, small):
    assert push(small, "other", token="").refused("HF_TOKEN")
    assert push(small, "other", token="hf_wrong").refused("401", "Invalid credentials", "token")
    assert push(downloaded, "other").refused("complex-json", "--allow-unknown-licence")
    assert push(downloaded, "other", "--allow-unknown-license").status == 2
    assert ("dataset", "other/structbench") not in hub.repos


@pytest.mark.parametrize("recorded", [True, False], ids=["this release", "an earlier release"])
def test_only_what_a_push_wrote_is_deleted(hub, push, built, small, monkeypatch, recorded):
    name, modules = f"deleting-{recorded}", bundle._flat_modules()
    with monkeypatch.context() as earlier:
        earlier.setattr(bundle, "_flat_modules", lambda: modules | {"retired.py": b"X = 1\n"})
        assert push(built, name).status == 0
    dataset, space = repos(hub, name)
    edited, *stale = (path for path in dataset.files if path.startswith("data/jsonschema-"))
    theirs = {edited: b"edited", "data/mine/test-0123456789abcdef.parquet": b"rows", "notes.md": b"notes"}
    dataset.files |= theirs
    space.files |= {"app.py": b"print(1)", "core__mine.py": b"print(2)"}
    if not recorded:
        del dataset.files[RECORD], space.files[RECORD]
    done = push(small, name)
    assert all(f"Deleted {path}," in done.out for path in (*stale, "retired.py")), done
    assert theirs.items() <= dataset.files.items() and dataset.files.keys().isdisjoint(stale)
    assert {"app.py", "core__mine.py"} <= space.files.keys() and "retired.py" not in space.files
    assert not any(path in done.out for path in (*theirs, "app.py", "core__mine.py"))
    # Nothing shows who wrote an earlier release's card, so it is kept.
    assert re.findall(r"Replaced (\S+),", done.out) == ([] if recorded else ["README.md"])
    assert all(repo.tags == {f"v{__version__}": repo.sha} for repo in (dataset, space))


@pytest.mark.parametrize("record", [None, b"", b"[1]", b'{"files": 3}', b"\xff"])
def test_a_file_in_the_way_is_kept(hub, push, small, record):
    theirs = [
        {"README.md": b"# Ours", "manifest.json": b'{"team": 1}'},
        {"requirements.txt": b"gradio", "metric.py": b"A = 1", "structbench.py": b"from .app import __doc__ as _app"},
    ]
    for kind, files in zip(("dataset", "space"), theirs, strict=True):
        extra = {"app.py": b"app"} | ({} if record is None else {RECORD: record})
        hub.repos[kind, "way/structbench"] = Repo(files | extra)
    done = push(small, "way")
    copies = dict(re.findall(r"Replaced (\S+), .*? as (\S+)", " ".join(done.out.split())))
    for repo, files in zip(repos(hub, "way"), theirs, strict=True):
        assert {name: repo.files[copies[name]] for name in files} == files and repo.files["app.py"] == b"app"
    before = [dict(repo.files) for repo in repos(hub, "way")]
    assert "Replaced" not in push(small, "way").out
    assert [repo.files for repo in repos(hub, "way")] == before


def test_a_card_that_was_edited_on_the_hub_is_kept(hub, push, small):
    push(small, "edited")
    files = repos(hub, "edited")[0].files
    files["README.md"] = edited = files["README.md"] + b"Ask Sam.\n"
    assert files[re.search(r"Replaced README.md, .* as (\S+)", push(small, "edited").out)[1]] == edited


def test_a_change_made_during_the_push_is_not_overwritten(hub, push, small, monkeypatch):
    push(small, "race")
    files, preupload = repos(hub, "race")[0].files, hub._preupload
    monkeypatch.setattr(hub, "_preupload", lambda *asked: files.update({"README.md": b"new"}) or preupload(*asked))
    assert push(small, "race").refused("A commit has happened since") and files["README.md"] == b"new"


@pytest.mark.parametrize(
    ("route", "answer", "reason"),
    [
        ("/commit/main", refusal(400, "Your push was rejected: it holds a secret"), "it holds a secret"),
        ("/commit/main", refusal(403, "Private storage limit reached"), "Private storage limit reached"),
        ("/create", refusal(402, "Upgrade your plan"), "Upgrade your plan"),
        ("/validate-yaml", (400, {"errors": [{"message": "license is not allowed"}]}, {}), "license is not allowed"),
    ],
)
def test_the_hubs_reason_is_shown(hub, push, small, monkeypatch, route, answer, reason):
    monkeypatch.setitem(hub.faults, route, answer)
    done = push(small, namespace := f"refused-{answer[0]}")
    assert done.refused(f"dataset {namespace}/structbench", answer[0]) and "network" not in done.err
    assert reason in done.err.splitlines()[0]


def test_a_failure_half_way_says_what_was_pushed(hub, push, small, monkeypatch):
    monkeypatch.setitem(hub.faults, "/spaces/half/structbench/commit/main", refusal(400, "No"))
    done = push(small, "half")
    assert done.refused("space half/structbench") and "Pushed the dataset" in done.out


def test_a_token_that_may_write_but_not_create(hub, push, small):
    hub.repos["dataset", "writer/structbench"] = dataset = Repo()
    assert push(small, "writer", token="hf_writer").refused("space writer/structbench", "rights to create")
    assert not dataset.commits
    hub.repos["space", "writer/structbench"] = space = Repo()
    assert push(small, "writer", token="hf_writer").status == 0
    assert "manifest.json" in dataset.files and "structbench.py" in space.files


@pytest.mark.parametrize("kind", ["dataset", "space"])
@pytest.mark.parametrize(("flag", "now"), [("--public", "private"), ("--private", "public")])
def test_a_push_never_pretends_to_change_who_can_see(hub, push, small, kind, flag, now):
    name = f"{now}-{kind}"
    hub.repos[kind, f"{name}/structbench"] = repo = Repo(private=now == "private")
    assert push(small, name, flag).refused(f"{kind} {name}/structbench exists and is {now}", f"make it {flag[2:]}")
    assert not repo.files and sum(key[1].startswith(name) for key in hub.repos) == 1


def test_a_private_datasets_rows_reach_no_public_page(hub, push, small, tmp_path):
    hub.repos["dataset", "quiet/structbench"] = Repo(private=True)
    replies = [write_replies(tmp_path / f"{name}.jsonl", rows_of(small, "complex-json")) for name in "ab"]
    assert push(small, "quiet", "--results", *replies).out.count("(private)") == 3
    board = hub.repos["space", "quiet/structbench-leaderboard"]
    assert board.private
    repos(hub, "quiet")[1].private = False
    assert push(small, "quiet").out.count("(public)") == 1
    board.private = False
    assert push(small, "quiet", "--results", *replies).refused("leaderboard exists and is public")


def edited_build(folder, copy, **changes):
    shutil.copytree(folder, copy)
    (copy / "manifest.json").write_text(json.dumps(read_manifest(folder) | changes))
    return copy


GAP = {"failed": "download", "configs": [], "columns": []}


def test_a_build_with_a_gap_is_refused(hub, push, small, tmp_path):
    folder = edited_build(small, tmp_path / "d", missing={"ifparse": GAP})
    for options in ([], ["--dry-run"]):
        assert push(folder, "gap", *options).refused("lacks the rows of ifparse", "--source ifparse=PATH")
    assert ("dataset", "gap/structbench") not in hub.repos


def test_an_optional_source_that_failed_never_costs_pushed_rows(hub, push, downloaded, small, tmp_path):
    folder = edited_build(small, tmp_path / "d", skipped={"sob": GAP})
    assert push(folder, "optional").status == push(downloaded, "optional", "--allow-unknown-licence").status == 0
    before = [repo.sha for repo in repos(hub, "optional")]
    assert push(folder, "optional").refused("holds rows of sob", "--source sob=PATH", "--only")
    assert [repo.sha for repo in repos(hub, "optional")] == before
    assert "Deleted data/sob-text/" in push(small, "optional").out


def test_own_data_needs_a_choice_of_visibility(hub, push, tmp_path):
    tasks = write_lines(tmp_path / "t.jsonl", [{"prompt": "p", "gold": {"a": 1}}])
    run("build", "--out", tmp_path / "d", "--offline", "--only", "mine", "--tasks", f"mine={tasks}")
    assert push(tmp_path / "d", "me").refused("--private or --public")
    assert push(tmp_path / "d", "me", "--private").status == 0
    assert all(repo.private for repo in repos(hub, "me"))


def test_a_dry_run_lists_only_the_builds_own_unchanged_files(built, tmp_path):
    folder = shutil.copytree(built, tmp_path / "d")
    (folder / "secret.txt").write_text("x")
    listing = run("push", folder, "--namespace", "me", "--dry-run").out
    assert "manifest.json" in listing and "structbench.py" in listing and "secret" not in listing
    next(folder.rglob("*.parquet")).write_bytes(b"x")
    assert run("push", folder, "--namespace", "me", "--dry-run").refused("has changed")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_card_that_was_edited_on_windows_keeps_its_settings_and_gains_the_leaderboard(small, tmp_path, encoding):
    card = shutil.copytree(small, tmp_path / "d") / "README.md"
    card.write_text(card.read_text("utf-8").replace("## Configs", "## Données"), encoding, newline="\r\n")
    replies = [write_replies(tmp_path / f"{name}.jsonl", rows_of(small, "complex-json")) for name in "ab"]
    run("push", card.parent, "--namespace", "me", "--results", *replies, "--dry-run", "--out", tmp_path / "out")
    text = (tmp_path / "out/dataset-structbench/README.md").read_bytes().decode()
    assert text.startswith("---\npretty_name:") and 'load_dataset("me/structbench"' in text
    assert re.findall(r"^## (.*)", text, re.MULTILINE)[:2] == ["Leaderboard", "Données"]
