"""Each example of docs/coming-from.md runs as the page shows it, with stand-ins for the Hub and for the model."""

import json
import re
import shlex
import sys
from collections import Counter

import pytest

import structbench
from structbench.scoring.tasks.table import right_answer
from structbench_builders.catalog import BUILDERS
from tests.support.api import ok
from tests.support.command import COMMAND, rows_of, run, spawn
from tests.support.harnesses import lm_eval, vf_eval
from tests.support.hub import Hub, Repo
from tests.support.rows import marked
from tests.support.shared import ROOT
from tests.support.tools import require_renderer
from tests.support.upstream import SCHEMA, repository, structeval_record, upstream_rows

SECTIONS = {
    section.partition("\n")[0]: section for section in (ROOT / "docs/coming-from.md").read_text("utf-8").split("\n## ")
}
OPENING = next(iter(SECTIONS))
FIRST_USE = "import structbench; structbench.open_dataset(config=['jsonschema-medium', 'complex-json', 'ifparse-all'])"


@pytest.fixture(scope="module")
def online(tmp_path_factory):
    """The environment of a process that reaches the stand-in Hub."""
    schemas = [{"json_schema": SCHEMA.replace('"a"', f'"a{n}"'), "unique_id": f"o{n}"} for n in range(12)]
    objects = [
        {"prompt": f"Make {n}", "verification_info": json.dumps({"ground_truth": {"n": n}})} for n in range(7030)
    ]
    sources = {
        "jsonschemabench": {"Github_medium": {"test": schemas}},
        "complex-json": {"default": {"train": objects}},
        "ifparse": upstream_rows()["ifparse"],
    }
    with Hub() as hub:
        for name, configs in sources.items():
            upstream = BUILDERS[name].about.upstream
            hub.repos["dataset", upstream.repo] = Repo(repository(name, configs), pinned=upstream.revision)
        yield hub.environment(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def downloaded(online, tmp_path_factory):
    """A cache after the first use of each config, which needs a process of its own to reach the stand-in."""
    folder = tmp_path_factory.mktemp("cache")
    done = spawn(sys.executable, "-c", FIRST_USE, env=online | {"STRUCTBENCH_CACHE": str(folder)})
    assert done.status == 0, done.err
    return folder


@pytest.fixture
def cached(downloaded, monkeypatch):
    monkeypatch.setenv("STRUCTBENCH_CACHE", str(downloaded))


@pytest.fixture
def shown(api, tmp_path, monkeypatch):
    """Gives the code of a section. Of shell blocks, it gives each command as its words."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", api.base_url)

    def code(section, language="sh"):
        blocks = re.findall(rf"^```{language}\n(.*?)^```$", SECTIONS[section], re.DOTALL | re.MULTILINE)
        text = "".join(blocks).replace("http://localhost:8000/v1", api.base_url)
        return list(map(shlex.split, text.replace("\\\n", "").splitlines())) if language == "sh" else text

    return code


def succeed(command):
    assert command[0] == "structbench"
    done = run(*command[1:])
    assert done.status == 0, done.err
    return done


def test_jsonschemabench(api, cached, shown, capsys):
    (short,), (export, harness) = shown(OPENING), shown("JSONSchemaBench")
    assert re.match(r"Strict score .* on 10 rows of jsonschema-medium\.", succeed(short).out)
    succeed(export)
    lm_eval(*harness[1:])
    table = capsys.readouterr().out
    assert re.search(r"json_validity *\|. *\| *1\b", table) and re.search(r"schema_compliance *\|. *\| *0\b", table)
    assert len(api.bodies) == 20
    examples = {row["prompt"]: row["gold"] for row in rows_of("structbench:upstream", "jsonschema-medium")}
    for body in api.bodies:
        assert [message["role"] for message in body["messages"]] == ["user", "assistant", "user", "assistant", "user"]
        said = [message["content"] for message in body["messages"]]
        assert [examples[prompt] for prompt in said[:-1:2]] == said[1::2] and said[-1] not in examples


def test_complex_json(api, cached, online, shown, tmp_path):
    ours, harness, build = shown("complex-json-output")
    api.answer_rows(structbench.open_dataset(config="complex-json"), right_answer)
    assert "pass@3" in succeed(ours).out
    assert Counter(body["messages"][-1]["content"] for body in api.bodies) == {f"Make {7000 + n}": 3 for n in range(20)}
    # verifiers starts a process for each sample, so one row stands for the 20.
    harness[harness.index("-n") + 1] = "1"
    _, episodes = vf_eval(tmp_path, *harness[1:])
    assert [episode["traces"][0]["rewards"]["structbench"]["score"] for episode in episodes] == [1, 1, 1]
    caps = {(body.get("max_tokens") or body["max_completion_tokens"], body["temperature"]) for body in api.bodies}
    assert len(api.bodies) == 63 and caps == {(1024, 0.7)}
    assert spawn(*COMMAND, *build[1:], "--generated", 0, env=online).status == 0
    assert [len(rows_of("data", "complex-json", split)) for split in ("train", "test")] == [5000, 500]


def test_structeval(api, shown, tmp_path):
    require_renderer("typst")
    questions = [{"question": "What does it say?", "answer": "Hi"}]
    tasks = [
        structeval_record("000500", checks=["a", "b"]),
        structeval_record("001400", "Typst", ["= hi"], query="Greet.", VQA=questions),
    ]
    replies = [marked('{"a": 1}'), marked("= Hi")]
    api.reply = lambda body: ok(
        replies["Greet." in body["messages"][-1]["content"]] if body["model"] == "my-model" else '{"1": true}'
    )
    (tmp_path / "input.json").write_text(json.dumps(tasks))
    inferred = [task | {"generation": reply} for task, reply in zip(tasks, replies, strict=True)]
    (tmp_path / "inference.json").write_text(json.dumps(inferred))
    commands = shown("StructEval")
    for route in (commands[:3], commands[3:]):
        for command in route:
            succeed(command)
        outputs = [tmp_path / name for name in ("evaluation.json", "images/001400.png", "code/000500.json")]
        scored = {
            row["task_id"]: (row["generation"], row["final_eval_score"]) for row in json.loads(outputs[0].read_text())
        }
        # By upstream's weights: 0.2 for parsing and 0.8 for half of the paths; then all three parts of a picture's score.
        assert scored == {"000500": (replies[0], 0.6), "001400": (replies[1], 1.0)}
        for path in outputs:
            path.unlink()
    assert [row["render_score"] for row in json.loads((tmp_path / "inference.json").read_text())] == [1, 1]


def test_schema_repair(shown, capsys):
    pytest.importorskip("verifiers", reason="needs the verifiers extra")
    exec(shown("schema_repair", "python"), {})
    assert capsys.readouterr().out == "50\n"


def test_ifparse(api, cached, shown, capsys):
    api.reply = lambda body: ok("{}" if "syslog" in body["messages"][-1]["content"] else "Sorry.")
    exec(shown("ifparse", "python"), names := {})
    assert capsys.readouterr().out.startswith("syslog x\n")
    assert names["table"].shape == (5, 3)
    assert names["table"].loc["valid_json"].to_dict() == {"ifparse-syslog": 1, "ifparse-weblog": 0, "all": 0.5}
