"""What `structbench check` takes, prints and exits with."""

import json
import sys
from dataclasses import replace

import pytest

import structbench
from structbench.backends.table import BACKENDS
from tests.support.command import run, spawn

pytest.importorskip("llguidance")
pytest.importorskip("outlines_core")
pydantic = pytest.importorskip("pydantic")

STARS = {"type": "integer", "minimum": 1, "maximum": 5}
REVIEW = {"type": "object", "properties": {"stars": STARS}, "required": ["stars"]}
MODELS = """
from pydantic import BaseModel, Field
print("loading")
class Line(BaseModel):
    quantity: int = Field(ge=1)
class Order(BaseModel):
    lines: list[Line]
class Refund(BaseModel):
    paid: bool
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "review.json").write_text(json.dumps(REVIEW))
    return tmp_path


def check(*arguments, backend="outlines"):
    return run("check", *arguments, "--backend", backend)


def names(done):
    return [found["name"] for found in json.loads(done.out)]


def test_findings_and_their_absence():
    done = check("review.json")
    assert done.status == 1 and 'leaks maximum at stars: {"stars": 6}' in done.out and "no undeclared keys" in done.out
    done = check("review.json", backend="llguidance")
    assert done.status == 0 and "none found in" in done.out


def test_json_has_what_python_has():
    (found,), (printed,) = structbench.check(REVIEW, "outlines"), json.loads(check("review.json", "--json").out)
    assert (printed["backend"], printed["refused"], printed["probes"]) == ("outlines", None, found.probes)
    assert [(leak["text"], tuple(leak["path"])) for leak in printed["leaks"]] == [(a.text, a.path) for a in found.leaks]


def test_undeclared_keys_alone_are_no_finding():
    done = check('{"type": "object", "properties": {"ok": {"type": "boolean"}}}', "--json")
    assert done.json()[0]["undeclared"] and done.json()[0]["clean"]


def test_a_provider_says_what_it_shows():
    done = check("review.json", backend="anthropic")
    assert done.status == 1 and "leaks maximum at stars" in done.out and "not what its server does" in done.out


def test_classes(folder):
    (folder / "shop_models.py").write_text(MODELS)
    done = check("shop_models.py", "shop_models.py:Line", "shop_models:Refund", "--json")
    assert names(done) == ["shop_models.py:Order", "shop_models.py:Refund", "shop_models.py:Line", "shop_models:Refund"]
    assert json.loads(done.out)[0]["leaks"][0]["path"] == ["lines", 0, "quantity"]


def test_a_class_is_checked_as_the_schema_that_it_sends():
    class Post(pydantic.BaseModel):
        tags: set[int] = pydantic.Field(json_schema_extra={"x-match": "exact"})

    of_class, of_schema = structbench.check([Post, Post.model_json_schema()], "outlines", Post(tags={1}))
    assert of_class == replace(of_schema, name="Post") and of_class.leaks[0].keyword == "uniqueItems"


TOOLS = {
    "chat": {"type": "function", "function": {"name": "chat", "parameters": REVIEW}},
    "responses": {"type": "function", "name": "responses", "parameters": REVIEW},
    "anthropic": {"name": "anthropic", "input_schema": REVIEW},
    "mcp": {"name": "mcp", "inputSchema": REVIEW},
    "bedrock": {"toolSpec": {"name": "bedrock", "inputSchema": {"json": REVIEW}}},
    "gemini": {"functionDeclarations": [{"name": "gemini", "parameters": REVIEW | {"type": "OBJECT"}}]},
}


def test_tools_are_checked_under_their_names(folder):
    found = structbench.check([*TOOLS.values()], "outlines")
    assert [one.name for one in found] == [*TOOLS] and all(len(one.leaks) == 2 for one in found)
    broken = {"name": "broken", "input_schema": {"type": "thing"}}
    (folder / "request.json").write_text(json.dumps({"model": "m", "tools": [broken, TOOLS["chat"]]}))
    done = check("request.json", "--json")
    assert done.refused("request.json: broken") and names(done) == ["request.json: chat"]


def test_a_folder_with_bad_and_other_files(folder):
    files = {
        "a.yaml": "type: boolean",
        "bad.json": '{"type": ',
        "invalid.json": '{"type": "thing"}',
        "package.json": '{"name": "app", "description": "An app"}',
        "remote.json": '{"properties": {"a": {"$ref": "http://127.0.0.1:9/a.json"}}}',
        "setup.py": "raise SystemExit",
        "sub/z.json": json.dumps({"type": "json_schema", "json_schema": {"name": "z", "schema": REVIEW}}),
    }
    (folder / "all/sub").mkdir(parents=True)
    for name, text in files.items():
        (folder / "all" / name).write_text(text)
    done = check("all", "absent.json", "--json")
    assert names(done) == ["all/a.yaml", "all/sub/z.json"]
    assert done.refused("all/bad.json", "all/invalid.json", "all/remote.json", "absent.json", "package.json, setup.py")


def test_python_keeps_the_results_beside_a_bad_schema():
    with pytest.raises(structbench.InputError, match="schema 1") as raised:
        structbench.check([{"type": "thing"}, STARS], "outlines")
    assert [found.name for found in raised.value.results] == ["schema 2"]


def test_examples_are_probes(folder):
    (folder / "answers.json").write_text('[{"stars": 2, "from": "a file"}, {"stars": 3, "from": "a file"}]')
    (plain,) = check("review.json", "--json", backend="llguidance").json()
    examples = ("--example", "answers.json", "--example", '{"stars": 77}')
    (more,) = check("review.json", "--json", *examples, backend="llguidance").json()
    assert (more["probes"], more["valid_probes"]) == (plain["probes"] + 3, plain["valid_probes"] + 2)
    assert check("review.json", "--example", "answer.json").refused("example 1", "answer.json")


def test_a_schema_with_no_valid_probe_is_not_clean():
    done = check('{"type": "string", "pattern": "^a$", "not": {"const": "a"}}', "--json", backend="anthropic")
    assert done.status != 0 and "is not tested" in done.err and not json.loads(done.out)[0]["clean"]


def test_backends_that_are_not_installed(monkeypatch):
    def remove(*backends):
        for name in backends:
            monkeypatch.setitem(BACKENDS, name, replace(BACKENDS[name], modules=("no_such_module",)))

    remove("xgrammar", "lm-format-enforcer", "outlines")
    assert check("review.json", backend="xgrammar").refused("pip install xgrammar")
    done = run("check", "review.json", "--json")
    assert [found["backend"] for found in done.json()] == ["llguidance"] and "Left out" in done.err
    remove("llguidance")
    assert run("check", "review.json").refused(".[backends]")


def test_output_is_brief_and_a_schemas_text_stays_text():
    members = {f"\x1b[2J\n{number}": STARS for number in range(9)}
    done = check(json.dumps({"type": "object", "properties": members}), backend="anthropic")
    assert "\x1b" not in done.out and "and 15 more, which --json lists" in done.out and done.out.count("\n") < 10


def test_flags_that_do_not_go_together():
    assert run("check").refused("name at least one schema")
    assert run("check", "review.json", "--limit", 3).refused("--limit needs --dataset")
    assert run("check", "review.json", "--config", "x").refused("--schema")


def test_no_heavy_library_is_imported():
    code = "import sys, structbench; structbench.check('review.json', 'outlines'); print(*sys.modules)"
    loaded = spawn(sys.executable, "-c", code).out.split()
    assert loaded and {"pandas", "datasets", "torch", "numpy", "outlines_core"}.isdisjoint(loaded)


def test_classes_that_only_use_each_other_are_checked(folder):
    pair = 'class Author(BaseModel):\n    books: list["Book"]\nclass Book(BaseModel):\n    author: Author | None\n'
    (folder / "library.py").write_text(MODELS + pair)
    assert names(check("library.py", "--json")) == [
        f"library.py:{name}" for name in ("Author", "Book", "Order", "Refund")
    ]


@pytest.mark.parametrize(
    "form",
    [
        {"response_format": {"type": "json_schema", "json_schema": {"name": "review", "schema": REVIEW}}},
        {"text": {"format": {"type": "json_schema", "name": "review", "schema": REVIEW}}},
        {"output_config": {"format": {"type": "json_schema", "schema": REVIEW}}},
        {"generationConfig": {"responseJsonSchema": REVIEW}},
    ],
    ids=lambda form: next(iter(form)),
)
def test_a_request_gives_its_answer_and_each_of_its_tools(folder, form):
    rate = {"name": "rate", "parameters": REVIEW}
    tools = [rate, rate, {"type": "function", "function": {"name": "now"}}, {"type": "web_search"}]
    (folder / "request.json").write_text(json.dumps({"model": "m", "tools": tools} | form))
    done = check("request.json", "--json")
    assert done.status == 1 and names(done) == ["request.json", "request.json: rate", "request.json: rate (2)"]
    assert all(found["leaks"] for found in json.loads(done.out))
    assert "now is passed over" in done.err and "web_search is passed over" in done.err
