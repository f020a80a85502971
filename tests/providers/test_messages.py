"""What each provider is told: settings, system messages, examples, documents and tools."""

import json
from random import Random

import pytest
from PIL import Image

from tests.support.command import rows_of
from tests.support.documents import BLUE, GREEN, colour_of, pdf, picture
from tests.support.strict_apis.face import Call, Said
from tests.support.strict_apis.messages import MessagesApi
from tests.support.strict_apis.trial import PET, REX, RIGHT, pets

TOOLS = [{"name": "pet.add", "description": "Add a pet.", "parameters": PET}, {"name": "count"}]


def test_a_plain_request(trial):
    assert trial.scores(system="Be exact.", temperature=0.5, max_tokens=321) == [(1, "ok")]
    (asked,) = trial.api.asked
    assert (asked.system, asked.prompt, asked.temperature, asked.max_tokens) == (
        ["Be exact."],
        pets()[0]["prompt"],
        0.5,
        321,
    )
    assert (asked.tools, asked.schema, len(asked.turns)) == ({}, None, 1)
    (line,) = trial.lines()
    assert (line["served_model"], line["prediction"], line.get("adapted")) == ("m", RIGHT.text, None)


def test_the_defaults_are_alike_and_a_large_cap_is_sent(trial):
    trial.scores()
    trial.scores(max_tokens=64_000, out=trial.folder / "long.jsonl")
    assert [(asked.temperature, asked.max_tokens) for asked in trial.api.asked] == [(0, 2048), (0, 64_000)]


def conversation(*messages, **columns):
    return [{"id": "a", "messages": list(messages), "schema": PET, "gold": REX} | columns]


def says(role, content, **more):
    return {"role": role, "content": content, **more}


def test_no_word_of_a_conversation_is_lost(trial):
    parts = [{"type": "text", "text": "one "}, {"type": "text", "text": ""}, {"type": "text", "text": "twö 🐕"}]
    tasks = conversation(
        says("system", "first"),
        says("developer", [{"type": "text", "text": "second"}]),
        says("user", parts),
        says("assistant", [{"type": "text", "text": "three"}]),
        says("user", "four"),
        says("system", "late"),
        says("user", "five"),
    )
    assert trial.scores(tasks, system="ours") == [(1, "ok")], trial.api.refused
    (asked,) = trial.api.asked
    assert " ".join(asked.system).split()[:3] == ["ours", "first", "second"]
    assert [(turn.role, *turn.text.split()) for turn in asked.turns[:2]] == [
        ("user", "one", "twö", "🐕"),
        ("model", "three"),
    ]
    assert all(word in asked.turns[2].text for word in ("four", "five")) and "late" in json.dumps(asked.body)


def test_empty_turns_are_no_reason_to_fail(trial):
    tasks = conversation(says("system", ""), says("user", "one"), says("assistant", ""), says("user", "two"))
    assert trial.scores(tasks) == [(1, "ok")], trial.api.refused


def test_examples_are_earlier_turns(trial, built):
    gold = {row["prompt"]: row["gold"] for row in rows_of(built, "ifparse-syslog")}
    trial.api.reply = lambda asked: Said(gold[asked.turns[-1].text])
    assert trial.reasons("--config", "ifparse-syslog", "--limit", 1, "--few-shot", 2, tasks=built) == {"ok": 1}
    turns = trial.api.asked[0].turns
    assert [turn.role for turn in turns] == ["user", "model", "user", "model", "user"]
    assert json.loads(turns[1].text) == json.loads(gold[turns[0].text])


def test_pictures_and_pdfs_arrive_whole(trial):
    files = {
        "a.png": picture(),
        "b.pdf": pdf(GREEN, BLUE),
        "c.jpg": picture(BLUE, "JPEG"),
        "d.gif": picture(GREEN, "GIF"),
    }
    for name, data in files.items():
        (trial.folder / name).write_bytes(data)
    tasks = [task | {"scan": name} for task, name in zip(pets(4), files, strict=True)]
    # A native API reads PDFs, however few tokens it counts. Only a chat server may have dropped one.
    trial.api.says(Said(RIGHT.text, fresh_tokens=9000 if trial.api.provider == "openai-chat" else 130))
    assert trial.reasons("--attach", "scan", tasks=tasks) == {"ok": 4}, trial.api.refused
    *whole, (_, last) = [file for asked in trial.api.asked for file in asked.turns[0].files]
    assert whole == list(zip(("image/png", "application/pdf", "image/jpeg"), files.values(), strict=False))
    assert colour_of(last) == GREEN and all("pet" in asked.prompt for asked in trial.api.asked)
    assert not any(line.get("adapted") for line in trial.lines()) and "base64" not in trial.out.read_text()
    trial.out.unlink()
    shown = trial.command("--attach", "scan", "--dry-run", tasks=tasks)
    assert shown.status == 0 and "a.png" in shown.out and "iVBOR" not in shown.out


def test_a_picture_past_anthropic_s_limit_is_made_smaller(trial_of):
    trial = trial_of(MessagesApi)
    Image.frombytes("RGB", (1200, 1200), Random(0).randbytes(1200 * 1200 * 3)).save(
        trial.folder / "a.png", compress_level=0
    )
    assert trial.reasons("--attach", "scan", tasks=pets(scan="a.png")) == {"ok": 1}, trial.api.refused
    assert len(trial.api.asked[0].turns[0].files) == 1


def tool_task(*messages):
    gold = [{"name": "pet.add", "arguments": REX}, {"name": "count", "arguments": {}}]
    return [{"id": "a", "messages": list(messages), "tools": TOOLS, "gold": gold}]


BOTH = Said("Adding him.", (Call("pet_add", REX), Call("count", {})), reasoning="Two calls")


def test_tools_are_offered_and_not_forced(trial):
    trial.api.says(BOTH)
    assert trial.scores(tool_task(says("user", "Add Rex, and count."))) == [(1, "ok")], trial.api.refused
    (asked,) = trial.api.asked
    assert (list(asked.tools), asked.tools["pet_add"], asked.forced) == (["pet_add", "count"], PET, False)
    assert "Add a pet." in json.dumps(asked.body)


def call(call_id, name, arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


@pytest.mark.parametrize(
    "ids",
    [("call_1", "call_2", "call_3"), ("functions.pet_add:0", "functions.count:1", "functions.pet_add:0")],
    ids=["plain", "odd"],
)
def test_earlier_calls_and_their_results_come_along(trial, ids):
    tom, schema = {"name": "Tom", "legs": 3}, '{"$ref": "#/$defs/a"}'
    tasks = tool_task(
        says("user", "Add Tom, and count."),
        says("assistant", "At once.", tool_calls=[call(ids[0], "pet_add", tom), call(ids[1], "count", {})]),
        says("tool", "added", tool_call_id=ids[0]),
        says("tool", schema, tool_call_id=ids[1]),
        says("user", "Again, then Rex."),
        says("assistant", None, tool_calls=[call(ids[2], "pet_add", tom)]),
        says("tool", "", tool_call_id=ids[2]),
    )
    trial.api.says(BOTH)
    assert trial.scores(tasks) == [(1, "ok")], trial.api.refused
    _, first, results, second, last = trial.api.asked[0].turns
    assert (first.text, first.calls, second.calls) == (
        "At once.",
        [("pet_add", tom), ("count", {})],
        [("pet_add", tom)],
    )
    assert (results.results, results.text, len(last.results)) == (["added", schema], "Again, then Rex.", 1)


def test_an_earlier_call_has_the_name_under_which_its_tool_is_offered(trial):
    tasks = tool_task(
        says("user", "Add Rex twice."),
        says("assistant", None, tool_calls=[call("a", "pet.add", REX)]),
        says("tool", "added", tool_call_id="a", name="pet.add"),
    )
    trial.api.says(BOTH)
    assert trial.scores(tasks) == [(1, "ok")], trial.api.refused
    assert trial.api.asked[0].turns[1].calls == [("pet_add", REX)]


def test_a_tool_whose_parameters_the_api_refuses_is_adapted(trial):
    either = [{"required": ["tags"]}, {"required": ["full name"]}]
    parameters = {
        "type": "object",
        "properties": {"tags": {"type": "array"}, "full name": {"type": "string"}},
        "anyOf": either,
    }
    gold = {"full name": "Rex"}
    task = {
        "prompt": "Add Rex.",
        "tools": [{"name": "add", "parameters": parameters}],
        "gold": [{"name": "add", "arguments": gold}],
    }

    def reply(asked):
        members = asked.tools["add"]["properties"]
        return Said(calls=(Call("add", gold if "tags" in members else dict.fromkeys(members, gold)),))

    trial.api.reply = reply
    assert trial.scores([task]) == [(1, "ok")], trial.api.refused


def test_samples_are_asked_one_by_one_and_a_run_resumes(trial):
    trial.api.says(RIGHT, trial.api.failure("busy"), RIGHT)
    assert trial.scores(samples=2, temperature=1) == [(1, "ok"), (None, "api_error")]
    assert trial.scores(pets(2), samples=2, temperature=1, concurrency=4) == [(1, "ok")] * 4
    assert len(trial.api.asked) == 5


OWN_FIELDS = {
    "openai-chat": {"seed": 7},
    "openai-responses": {"reasoning": {"effort": "low"}},
    "anthropic": {"metadata": {"user_id": "u"}},
    "gemini": {"safetySettings": [{"category": "HARM_CATEGORY_HARASSMENT", "threshold": "OFF"}]},
}


def test_extra_fields_are_the_api_s_own_and_null_removes_one(trial):
    extra = OWN_FIELDS[trial.api.provider]
    assert trial.reasons("--extra-body", json.dumps(extra | {"temperature": None})) == {"ok": 1}, trial.api.refused
    (asked,) = trial.api.asked
    assert asked.body | extra == asked.body and asked.temperature is None


BESIDE_THE_SCHEMA = {
    "openai-chat": ("verbosity", None, "low"),
    "openai-responses": ("text", "verbosity", "low"),
    "anthropic": ("output_config", "effort", "low"),
    "gemini": ("generationConfig", "seed", 7),
}


def test_an_extra_field_does_not_push_out_its_neighbours(trial):
    outer, inner, value = BESIDE_THE_SCHEMA[trial.api.provider]
    extra = json.dumps({outer: {inner: value} if inner else value})
    assert trial.reasons("--extra-body", extra, *trial.constrained) == {"ok": 1}, trial.api.refused
    (asked,) = trial.api.asked
    assert asked.schema and asked.max_tokens and (asked.body[outer][inner] if inner else asked.body[outer]) == value


def test_an_extra_field_that_the_api_lacks_is_not_dropped_in_silence(trial):
    done = trial.command("--extra-body", '{"frobnicate": 1}')
    assert done.status != 0 and "frobnicate" in done.err


def test_a_temperature_that_the_model_refuses_is_left_out(trial):
    trial.api.rejects.add("temperature")
    done = trial.command(tasks=pets(3))
    assert done.json()["reasons"] == {"ok": 3} and len(trial.api.refused) == 1 and "temperature" in done.err
    assert [line["adapted"] for line in trial.lines()] == [["temperature"]] * 3


def test_thinking_takes_the_temperature_away(trial_of):
    trial = trial_of(MessagesApi)
    assert trial.scores(extra_body={"thinking": {"type": "adaptive"}}) == [(1, "ok")], trial.api.refused


def test_a_model_without_reasoning_is_answered(trial):
    trial.api.rejects.add("encrypted reasoning")
    assert trial.scores(repair=1) == [(1, "ok")], trial.api.refused
