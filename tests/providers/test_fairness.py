"""No provider loses a row to the form of our request."""

import io
import json
from datetime import datetime, time

import jsonschema
import pytest
from PIL import Image

import structbench
from tests.support.command import run
from tests.support.documents import picture
from tests.support.strict_apis.chat import ChatApi
from tests.support.strict_apis.face import Said
from tests.support.strict_apis.gemini import GeminiApi
from tests.support.strict_apis.messages import MessagesApi
from tests.support.strict_apis.trial import PET, REX, RIGHT, RIGHT_CALL, pets


@pytest.mark.parametrize("zone", ["", "Z", "+02:00"])
def test_a_classs_times_can_be_written_as_gold_has_them(trial, zone):
    pydantic = pytest.importorskip("pydantic")

    class Visit(pydantic.BaseModel):
        start: datetime
        end: time
        booked: pydantic.NaiveDatetime

    gold = {"start": f"2024-01-02T10:00:00{zone}", "end": f"11:30:00{zone}", "booked": "2024-01-01T09:00:00.5"}
    trial.api.says(Said(json.dumps(gold)))
    mode = "openai-strict" if trial.api.provider == "openai-chat" else None
    assert trial.scores([structbench.task("When?", Visit, gold)], constrained=True, constrained_mode=mode) == [
        (1, "ok")
    ]
    (asked,) = trial.api.asked
    jsonschema.validate(gold, asked.schema, format_checker=jsonschema.Draft202012Validator.FORMAT_CHECKER)
    assert asked.schema["properties"]["start"].get("format") == ("date-time" if zone else None)


def test_results_follow_the_order_of_their_calls(trial_of):
    calls = [{"id": city, "type": "function", "function": {"name": "look", "arguments": "{}"}} for city in "ab"]
    results = [{"role": "tool", "tool_call_id": city, "content": f"result {city}"} for city in "ba"]
    messages = [{"role": "user", "content": "Look."}, {"role": "assistant", "tool_calls": calls}, *results]
    trial = trial_of(GeminiApi)
    assert trial.scores([{"id": "a", "messages": messages, "schema": PET, "gold": REX}]) == [(1, "ok")]
    parts = trial.api.asked[0].body["contents"][-1]["parts"]
    assert [part["functionResponse"]["response"]["output"] for part in parts] == ["result a", "result b"]


def test_a_long_picture_is_shrunk_for_anthropic(trial_of):
    trial = trial_of(MessagesApi)
    (trial.folder / "strip.png").write_bytes(picture(size=(8500, 100)))
    assert trial.reasons("--attach", "scan", tasks=pets(scan="strip.png")) == {"ok": 1}
    ((_, data),) = trial.api.asked[0].turns[0].files
    assert Image.open(io.BytesIO(data)).width == 1568


def test_a_pictures_error_does_not_settle_a_schema_as_refused(trial):
    (trial.folder / "a.png").write_bytes(picture())
    first, second = pets(2, scan="a.png")
    tasks = [first, second | {"schema": PET | {"title": "Another"}}]
    trial.api.says(RIGHT, trial.api.bad_request("Unable to process input image."))
    assert trial.reasons("--constrained", "--attach", "scan", tasks=tasks) == {"ok": 1, "api_error": 1}
    trial.api.says(RIGHT)
    assert trial.reasons("--constrained", "--attach", "scan", tasks=tasks) == {"ok": 2}


@pytest.mark.parametrize("kind", [MessagesApi, GeminiApi])
def test_a_system_message_alone_is_refused_before_the_run(trial_of, kind):
    trial = trial_of(kind)
    alone = {"id": "b", "messages": [{"role": "system", "content": "Name a pet."}], "schema": PET, "gold": REX}
    asking = alone | {"id": "a", "messages": [{"role": "user", "content": "Name a pet."}]}
    assert trial.command(tasks=[asking, alone]).refused("task b", "only a system message") and not trial.api.headers


def test_a_limit_under_its_other_name_replaces_ours(trial_of):
    trial = trial_of(ChatApi)
    trial.scores(extra_body={"max_completion_tokens": 8000})
    (asked,) = trial.api.asked
    assert asked.body["max_completion_tokens"] == 8000 and "max_tokens" not in asked.body


def test_a_budget_for_thinking_above_the_limit_stops_the_run(trial_of):
    trial = trial_of(MessagesApi)
    trial.api.says(trial.api.bad_request("`max_tokens` must be greater than `thinking.budget_tokens`."))
    assert trial.command(tasks=pets(3)).refused("raise --max-tokens") and len(trial.api.headers) == 1


def test_a_failed_repair_raises_no_score_and_is_named(trial):
    trial.api.says(Said("Rex"), trial.api.failure("busy"))
    assert trial.scores(repair=1) == [(0, "syntax")]
    assert "the request for a repair failed" in run("score", trial.out).err
    trial.api.says(RIGHT)
    assert trial.scores(repair=1) == [(1, "ok")] and "repair failed" not in run("score", trial.out).err


def test_published_rules_score_the_answer_in_a_call(trial):
    trial.api.says(Said("Here it is.", calls=RIGHT_CALL.calls))
    task = {"id": "a", "prompt": "Name a pet.", "schema": PET, "task_type": "jsonschema"}
    assert trial.scores([task], tools="answer", rules="both") == [(1, "ok")] * 2


@pytest.mark.parametrize(
    "text",
    [
        '```json\n{"value": [1]}\n```',
        '<think>Not {"value": [2]}.</think>{"value": [1]}',
        '<tool_call>\n{"name": "answer", "arguments": {"value": [1]}}\n</tool_call>',
        "[1]",
    ],
)
def test_the_box_comes_off_an_answer_in_text(trial_of, text):
    trial = trial_of(ChatApi)
    trial.api.says(Said(text))
    task = structbench.task("Count to one.", {"type": "array", "items": {"type": "integer"}}, [1])
    assert trial.scores([task], tools="answer") == [(1, "ok")]


@pytest.mark.parametrize(
    ("rule", "stored"),
    [
        ({"dependentRequired": {"card": ["name"]}, "maxProperties": 1}, {"legs": 4}),
        ({"oneOf": [{"required": ["card"]}, {"required": ["legs"]}]}, {"legs": 4}),
        ({}, {"legs": 4, "card": None}),
    ],
)
def test_a_null_that_openai_demands_goes_where_it_breaks_the_schema(trial_of, rule, stored):
    members = PET["properties"] | {"card": {"type": ["string", "null"]}}
    trial = trial_of(ChatApi)
    trial.api.says(Said('{"name": null, "legs": 4, "card": null}'))
    task = structbench.task("How many legs?", {"type": "object", "properties": members} | rule, {"legs": 4})
    assert trial.scores([task], constrained_mode="openai-strict") == [(1, "ok")]
    assert json.loads(trial.lines()[0]["prediction"]) == stored


@pytest.mark.parametrize(
    ("secret", "name"), [("2025-03-05T10:00:00Z", "2025-03-05T10:30:00Z"), ("sk-" + "1" * 48, "4111111111111111")]
)
def test_an_answer_that_is_like_a_header_is_not_hidden(trial_of, secret, name):
    trial, gold = trial_of(ChatApi), REX | {"name": name}
    trial.api.says(Said(json.dumps(gold)))
    assert trial.scores(pets(gold=gold), header={"X-Run": secret}) == [(1, "ok")]


def test_extra_fields_cannot_take_the_tasks_place(trial):
    assert trial.command("--extra-body", '{"messages": null}').refused("--extra-body") and not trial.api.headers
