"""`--constrained` and `--tools answer` on each provider."""

import json
from functools import cache
from random import Random

import jsonschema
import pyarrow.parquet
import pytest

from tests.support.shared import shared
from tests.support.strict_apis.chat import LlamaCppChat, VllmWithoutParser
from tests.support.strict_apis.face import Call, Said
from tests.support.strict_apis.messages import LlamaCppMessages, MessagesApi
from tests.support.strict_apis.responses import LlamaCppResponses
from tests.support.strict_apis.trial import PET, REX, RIGHT, RIGHT_CALL, pets


def test_a_schema_is_enforced(trial):
    summary = trial.command(*trial.constrained).json()
    assert summary["reasons"] == {"ok": 1} and trial.api.asked[0].schema == PET
    assert trial.lines()[0]["constraint"] == "accepted"


def answering(value):
    """A model that gives this value in the form that it was asked for, in a box if that is an object."""

    def reply(asked):
        schema = asked.schema or asked.tools["answer"]
        is_boxed = schema.get("type") == "object" and not isinstance(value, dict)
        sent = dict.fromkeys(schema["properties"], value) if is_boxed else value
        return Said(calls=(Call("answer", sent),)) if asked.tools else Said(json.dumps(sent))

    return reply


@pytest.mark.parametrize("as_tool", [False, True], ids=["constrained", "answer"])
def test_the_row_s_own_schema_scores_and_rules_of_matching_stay_home(trial, as_tool):
    schema = {"type": "array", "items": {"type": "integer", "multipleOf": 17, "x-weight": 2, "x-match": "exact"}}
    tasks = [{"id": name, "prompt": name, "schema": schema, "gold": [34]} for name in ("right", "wrong")]
    trial.api.reply = lambda asked: answering([34] if asked.prompt == "right" else [35])(asked)
    assert trial.reasons(*(["--tools", "answer"] if as_tool else trial.constrained), tasks=tasks) == {
        "ok": 1,
        "schema": 1,
    }
    sent = json.dumps(trial.api.asked[0].body)
    assert "17" in sent and "x-weight" not in sent and "x-match" not in sent


def test_an_optional_member_may_be_left_out(trial):
    schema = PET | {"required": ["name"]}

    def reply(asked):
        sent = {"name": "Rex"} | ({"legs": None} if "legs" in asked.schema["required"] else {})
        jsonschema.validate(sent, asked.schema)
        return Said(json.dumps(sent))

    trial.api.reply = reply
    assert trial.reasons(*trial.constrained, tasks=pets(schema=schema, gold={"name": "Rex"})) == {"ok": 1}


def test_a_schema_that_cannot_be_enforced_still_reaches_the_model(trial):
    tree = {"type": "object", "additionalProperties": {"$ref": "#"}, "description": "Folders by name"}
    trial.api.says(Said('{"a": {}}'))
    assert trial.reasons(*trial.constrained, tasks=pets(schema=tree, gold={"a": {}})) == {"ok": 1}, trial.api.refused
    assert "Folders by name" in json.dumps(trial.api.asked[0].body)
    assert trial.lines()[0]["constraint"] == ("accepted" if trial.api.asked[0].schema else "hint")


def test_json_without_a_schema(trial):
    done = trial.command("--constrained-mode", "json-object")
    if trial.api.provider == "anthropic":
        assert done.refused("--constrained") and not trial.api.headers
    else:
        assert done.json()["reasons"] == {"ok": 1} and trial.api.asked[0].schema is None
        assert any(mark in str(trial.api.asked[0].body) for mark in ("json_object", "application/json"))


def test_the_answer_is_a_forced_call(trial):
    trial.api.says(RIGHT_CALL)
    assert trial.scores(tools="answer") == [(1, "ok")]
    (asked,) = trial.api.asked
    assert (asked.forced, asked.tools, trial.lines()[0].get("adapted")) == (True, {"answer": PET}, None)


def test_a_model_that_refuses_a_forced_call_is_asked_for_one(trial):
    trial.api.rejects.add("forced call")
    trial.api.says(RIGHT_CALL)
    done = trial.command("--tools", "answer", tasks=pets(3))
    assert done.json()["reasons"] == {"ok": 3} and len(trial.api.refused) == 1 and "forc" in done.err
    assert all(asked.tools and not asked.forced for asked in trial.api.asked)
    assert [line["adapted"] for line in trial.lines()] == [["tool_choice"]] * 3


def test_two_refusals_are_adapted_to_by_many_threads_at_once(trial):
    trial.api.rejects |= {"forced call", "temperature"}
    trial.api.says(RIGHT_CALL)
    assert trial.scores(pets(8), tools="answer", concurrency=8) == [(1, "ok")] * 8
    assert all(sorted(line["adapted"]) == ["temperature", "tool_choice"] for line in trial.lines())


def test_manual_thinking_refuses_a_forced_call(trial_of):
    trial = trial_of(MessagesApi)
    trial.api.says(RIGHT_CALL)
    extra = {"thinking": {"type": "enabled", "budget_tokens": 1024}, "temperature": None}
    assert trial.scores(tools="answer", extra_body=extra) == [(1, "ok")]
    assert trial.lines()[0]["adapted"] == ["tool_choice"] and "thinking" in trial.api.asked[0].body


@pytest.mark.parametrize("kind", [LlamaCppChat, LlamaCppResponses])
def test_llama_cpp_is_forced_in_the_form_that_it_reads(trial_of, kind):
    trial = trial_of(kind)
    trial.api.reply = lambda asked: RIGHT_CALL if asked.forced else Said("Hello!")
    assert trial.scores(tools="answer") == [(1, "ok")]


def test_a_template_without_tools_is_warned_of(trial_of):
    trial = trial_of(LlamaCppChat)
    trial.api.reply = lambda asked: RIGHT_CALL if asked.forced else Said("Hello!")
    assert "did not force" not in trial.command("--tools", "answer").err
    trial.api.rejects.add("forced call")
    assert "did not force" in trial.command("--tools", "answer", tasks=pets(2)).err


@pytest.mark.parametrize("ending", ["stop", "cut"])
@pytest.mark.parametrize("kind", [LlamaCppChat, LlamaCppResponses, LlamaCppMessages])
def test_a_schema_that_llama_cpp_ignores_is_warned_of(trial_of, kind, ending):
    trial = trial_of(kind)
    trial.api.reply = lambda asked: Said(RIGHT.text if asked.schema else "Hello!", ending=ending)
    assert ("did not enforce" in trial.command("--constrained").err) == (kind is not LlamaCppChat)


@pytest.mark.parametrize("flags", [["--tools", "answer"], []], ids=["answer", "tool rows"])
def test_vllm_without_a_parser_stops_the_run(trial_of, flags):
    trial = trial_of(VllmWithoutParser)
    calls = [{"prompt": f"Add {n}", "tools": [{"name": "add"}], "gold": []} for n in range(3)]
    assert trial.command(*flags, tasks=pets(3) if flags else calls).refused("--tool-call-parser")
    assert len(trial.api.headers) == 1


UNRELATED = "Unrecognized request argument supplied: frobnicate"


def test_a_refusal_that_names_no_schema_is_asked_again(trial):
    trial.api.says(trial.api.bad_request(UNRELATED))
    assert trial.command(*trial.constrained, tasks=pets(2)).status != 0
    assert "refused" not in [line.get("constraint") for line in trial.lines()]
    trial.api.says(RIGHT)
    assert trial.reasons(*trial.constrained, tasks=pets(2)) == {"ok": 2}


@pytest.mark.parametrize(
    ("message", "times"), [("Invalid schema: too complex", 1), ("Request contains an invalid argument.", 2)]
)
def test_a_refusal_is_final_if_it_names_the_schema_or_others_were_taken(trial, message, times):
    tasks = [task | {"schema": PET | {"description": task["id"]}} for task in pets(3)]
    trial.api.reply = lambda asked: trial.api.bad_request(message) if asked.schema["description"] == "p0" else RIGHT
    for _ in range(2):
        assert trial.reasons(*trial.constrained, tasks=tasks) == {"ok": 2, "api_error": 1}
    assert len(trial.api.asked) == 2 + times
    assert [line["id"] for line in trial.lines() if line.get("constraint") == "refused"] == ["p0"]


def test_a_schema_that_was_taken_for_another_row_is_not_the_cause(trial):
    trial.api.reply = lambda asked: trial.api.bad_request(UNRELATED) if "pet 1" in asked.prompt else RIGHT
    assert trial.reasons(*trial.constrained, tasks=pets(3)) == {"ok": 2, "api_error": 1}
    trial.api.says(RIGHT)
    assert trial.reasons(*trial.constrained, tasks=pets(3)) == {"ok": 3}


@cache
def real_schemas():
    """Six from each of JSONSchemaBench's ten configs, but for the very long ones."""
    tasks = []
    for file in sorted(shared("sources/jsonschemabench").glob("*/full.parquet")):
        rows = [row for row in pyarrow.parquet.read_table(file).to_pylist() if len(row["json_schema"]) < 30_000]
        tasks += Random(26).sample(rows, min(6, len(rows)))
    return tasks


@pytest.mark.parametrize("as_tool", [False, True], ids=["constrained", "answer"])
def test_no_real_schema_is_refused(trial, as_tool):
    trial.api.reply = lambda asked: Said(calls=(Call("answer", REX),)) if asked.tools else RIGHT
    trial.reasons(*(["--tools", "answer"] if as_tool else trial.constrained), tasks=real_schemas())
    assert trial.api.refused == [] and len(trial.api.asked) == len(real_schemas()) > 50
    assert sum(bool(asked.schema or asked.forced) for asked in trial.api.asked) > len(real_schemas()) / 4
