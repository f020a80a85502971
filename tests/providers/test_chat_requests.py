"""How schemas and tools are sent to a chat-completions server."""

import json

import jsonschema
import pydantic
import pytest

import structbench
from structbench.runner.dialects.adapt import for_answer
from structbench.runner.dialects.table import mode_for
from structbench.scoring.tasks.table import right_answer
from tests.support.api import completion, ok
from tests.support.command import read_lines, run
from tests.support.shared import shared_lines
from tests.support.strict_apis.schema_rules import openai_strict


class Pet(pydantic.BaseModel):
    name: str
    legs: int = 4
    owner: "Pet | None" = None


@pytest.mark.parametrize(
    ("schema", "gold", "sent"),
    [(Pet, {"name": "Rex"}, {"name": "Rex", "legs": None, "owner": None}), (list[int], [1], {"value": [1]})],
)
def test_openais_strict_mode(api, tmp_path, schema, gold, sent):
    api.reply = lambda body: ok(json.dumps(sent))
    task = structbench.task("?", schema, gold)
    results = structbench.run(
        "m", [task], base_url=api.base_url, constrained_mode="openai-strict", out=tmp_path / "r.jsonl"
    )
    constraint = api.bodies[0]["response_format"]["json_schema"]
    jsonschema.validate(sent, constraint["schema"])
    assert constraint["strict"] and openai_strict(constraint["schema"]) is None
    assert (
        results.summary()["score"] == 1
        and read_lines(tmp_path / "r.jsonl")[0]["run"]["constrained_mode"] == "openai-strict"
    )
    assert [mode_for(f"https://{host}/v1") for host in ("api.openai.com", "localhost")] == ["openai-strict", "as-is"]


def test_most_real_schemas_can_be_sent_strictly():
    """One in 25. tests/benchmarks/sendable.py takes all."""
    lines = shared_lines("oracles/maskbench.jsonl.gz")[::25]
    adapted = [for_answer(json.loads(line["schema"]), "openai-strict") for line in lines]
    strict = [one.schema for one in adapted if one.enforced != "none"]
    assert len(strict) > len(lines) / 2 and list(filter(None, map(openai_strict, strict))) == []


def called(name, arguments):
    body = completion(None, "tool_calls")
    body["choices"][0]["message"]["tool_calls"] = [
        {"id": "c", "type": "function", "function": {"name": name, "arguments": arguments}}
    ]
    return 200, body, {}


def test_tools_natively_in_the_prompt_and_for_the_answer(api, built, tmp_path):
    tools = [{"name": "pet.add", "parameters": Pet}]
    task = structbench.task("Add Rex", tools=tools, gold=[{"name": "pet.add", "arguments": {"name": "Rex"}}])
    api.reply = lambda body: (
        called(body["tools"][0]["function"]["name"], '{"name": "Rex"}') if "tools" in body else ok(right_answer(task))
    )
    for mode, row in (("native", task), ("prompt", task), ("answer", structbench.task("?", Pet, {"name": "Rex"}))):
        assert (
            structbench.run("m", [row], base_url=api.base_url, tools=mode, out=tmp_path / mode).summary()["score"] == 1
        )
    native, prompt, answer = api.bodies
    assert (native["messages"][0]["content"], native["tools"][0]["function"]["name"]) == ("Add Rex", "pet_add")
    assert prompt["messages"][0]["content"] == task["prompt"] and answer["tool_choice"]
    assert (
        run("export", "openai-batch", tmp_path, "--model", "o3", "--dataset", built, "--config", "tool-calls").status
        == 0
    )
    assert all(
        line["body"].keys() == {"model", "messages", "tools", "max_completion_tokens"}
        for line in read_lines(tmp_path / "requests.jsonl")
    )
