"""A conversation is sent as it is, less the assistant's last turn, which is gold."""

import json

import datasets
import pandas
import pytest

import structbench
from structbench.data.asked import as_given, messages_of
from structbench.data.attachments import inlined
from structbench.integrations.trl import to_chat
from tests.support.api import ok
from tests.support.command import rows_of, run, write_lines
from tests.support.documents import data_url, picture
from tests.support.own_tasks import SCHEMA, golds, refusal, rows

SYSTEM, USER = {"role": "system", "content": "Be exact."}, {"role": "user", "content": "Total?"}
ANSWER = {"role": "assistant", "content": '{"n": 1}'}
CALL = {"id": "c1", "type": "function", "function": {"name": "add", "arguments": '{"n": 1}'}}
TOOLS = [{"name": "add", "parameters": SCHEMA}]
IMAGE = {"type": "image_url", "image_url": {"url": data_url(picture()), "detail": "low"}}
PICTURED = {"role": "user", "content": [{"type": "text", "text": "Total?"}, IMAGE]}


def sent(record, **options):
    return inlined(messages_of(rows([record], **options)[0]))


def test_a_server_gets_every_turn_but_the_answer(api, tmp_path):
    result = {"role": "tool", "content": "7", "tool_call_id": "c1"}
    asked = [SYSTEM, USER, {"role": "assistant", "content": None, "tool_calls": [CALL]}, result, PICTURED]
    write_lines(tmp_path / "t.jsonl", [{"messages": [*asked, ANSWER | {"weight": 1}]}])
    api.reply = lambda body: ok('{"n": 1}')
    done = run(
        "run",
        "--model",
        "m",
        "--dataset",
        "t.jsonl",
        "--base-url",
        api.base_url,
        "--out",
        "r.jsonl",
        "--rules",
        "strict",
        "--json",
    )
    assert done.json()["score"] == 1 and [body["messages"] for body in api.bodies] == [asked]


@pytest.mark.parametrize(
    "record",
    [
        {"messages": [SYSTEM, USER, ANSWER]},
        {"messages": json.dumps([SYSTEM, USER, ANSWER])},
        {"messages": str([SYSTEM, USER, ANSWER])},
        {"system": "Be exact.", "messages": [USER, ANSWER]},
        {"prompt": "Total?", "messages": [SYSTEM, USER, ANSWER]},
        {"text": '<s>Be exact. Total? {"n": 1}</s>', "messages": [SYSTEM, USER, ANSWER]},
        {"prompt": [SYSTEM, USER, ANSWER]},
        {"input": [SYSTEM, USER], "expected": {"n": 1}},
        {"prompt": [SYSTEM, USER], "completion": [ANSWER]},
        {"prompt": [SYSTEM, USER], "completion": '{"n": 1}'},
        {"messages": [SYSTEM, USER, {"role": "assistant", "content": 'Here:\n```json\n{"n": 1}\n```'}]},
        {"messages": [SYSTEM, USER, {"role": "assistant", "content": '<think>{"n": 2}?</think>{"n": 1}'}]},
        {"messages": [SYSTEM, USER, {"role": "assistant", "content": [{"type": "text", "text": "{'n': 1}"}]}]},
        {"messages": [SYSTEM, USER, {"role": "assistant", "content": {"n": 1}}]},
        {"messages": [SYSTEM, USER, {"role": "assistant", "tool_calls": [CALL]}], "schema": SCHEMA},
        {"messages": [SYSTEM, USER, {"role": "assistant", "content": "Wrong."}], "gold": {"n": 1}},
        {
            "conversations": [
                {"from": "system", "value": "Be exact."},
                {"from": "human", "value": "Total?"},
                {"from": "gpt", "value": '{"n": 1}'},
            ]
        },
    ],
)
def test_each_format_gives_the_same_task(record):
    (row,) = rows([record])
    assert messages_of(row) == [SYSTEM, USER] and json.loads(row["gold"]) == {"n": 1}
    assert row["id"] == rows([{"messages": [SYSTEM, USER]}], schema={"type": "object"})[0]["id"]
    assert '"n": 1' not in str(as_given(row)).replace("'", '"')


def test_arrow_and_csv_hold_conversations_too():
    frame = pandas.DataFrame({"messages": [[SYSTEM | {"name": "a"}, USER, ANSWER], [USER, ANSWER]]})
    frame.to_parquet("t.parquet")
    frame.to_csv("t.csv")
    for source in ("t.parquet", "t.csv", frame, pandas.read_parquet("t.parquet")):
        assert list(map(messages_of, rows(source))) == [[SYSTEM | {"name": "a"}, USER], [USER]]


@pytest.mark.parametrize(
    "part",
    [
        {"type": "input_image", "image_url": data_url(picture())},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data_url(picture())[22:]}},
        {"inlineData": {"mimeType": "image/png", "data": data_url(picture())[22:]}},
    ],
)
def test_other_providers_pictures(part):
    (turn,) = sent({"messages": [{"role": "user", "content": [part, {"text": "Total?"}]}, ANSWER]})
    assert turn["content"] == [
        {"type": "image_url", "image_url": {"url": data_url(picture())}},
        {"type": "text", "text": "Total?"},
    ]


def test_a_picture_takes_the_place_that_is_marked_for_it():
    asked = {"role": "user", "content": [{"type": "text", "text": "Total?"}, {"type": "image", "text": None}]}
    record = {"messages": [asked, ANSWER], "images": [{"bytes": picture(), "path": None}]}
    assert [part["type"] for part in sent(record, attach="images")[0]["content"]] == ["text", "image_url"]
    assert "--attach images" in refusal([record])


@pytest.mark.parametrize(
    "turns",
    [
        [
            {"role": "assistant", "content": [{"type": "tool_use", "id": "c1", "name": "add", "input": {"n": 1}}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": '{"sum": 7}'}]},
        ],
        [
            {"role": "model", "parts": [{"functionCall": {"name": "add", "args": {"n": 1}}}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "add", "response": {"sum": 7}}}]},
        ],
        [
            {"type": "function_call", "call_id": "c1", "name": "add", "arguments": '{"n": 1}'},
            {"type": "function_call_output", "call_id": "c1", "output": '{"sum": 7}'},
        ],
        [
            {"from": "function_call", "value": '{"name": "add", "arguments": {"n": 1}}'},
            {"from": "observation", "value": '{"sum": 7}'},
        ],
    ],
)
def test_other_providers_tool_turns(turns):
    _, calling, result = sent({"messages": [USER, *turns, ANSWER]})
    (call,) = calling["tool_calls"]
    assert call["function"] == CALL["function"] and call["id"]
    assert result == {"role": "tool", "content": '{"sum": 7}', "tool_call_id": call["id"]}


@pytest.mark.parametrize(
    ("last", "calls"),
    [
        ({"role": "assistant", "content": None, "tool_calls": [CALL]}, 1),
        ({"role": "assistant", "content": '<tool_call>{"name": "add", "arguments": {"n": 1}}</tool_call>' * 2}, 2),
        ({"from": "function_call", "value": '{"name": "add", "arguments": {"n": 1}}'}, 1),
        ({"role": "assistant", "content": "I cannot do that."}, 0),
    ],
)
def test_with_tools_the_last_turn_gives_the_calls(last, calls):
    assert golds([{"messages": [USER, last], "tools": TOOLS}]) == [[{"name": "add", "arguments": {"n": 1}}] * calls]


def test_what_cannot_be_sent_or_scored_is_refused_by_name():
    video = {"role": "user", "content": [{"type": "video", "video": "a.mp4"}]}
    prose = {"messages": [USER, {"role": "assistant", "content": "It is [1]."}], "schema": SCHEMA}
    said = refusal([{"messages": [video, ANSWER]}, prose, {"messages": [USER, {"role": "judge", "content": "x"}]}])
    assert "'video'" in said and "'judge'" in said and "row 2: the assistant's last turn" in said
    assert sent(prose, no_gold=True) == [USER] == sent(prose, gold=[{"n": 1}])
    assert "--prompt" in refusal([{"messages": [USER, ANSWER], "note": "x"}], prompt="{note}")


def test_a_conversation_may_be_the_document():
    (row,) = rows([{"instruction": "Count the turns.", "input": json.dumps([USER, ANSWER]), "gold": {"n": 2}}])
    assert row["prompt"] == f"Count the turns.\n\n{json.dumps([USER, ANSWER])}"


def test_a_users_meta_is_never_sent():
    (row,) = rows([{"prompt": "Total?", "gold": {"n": 1}, "meta": {"messages": [USER, ANSWER], "given": {}}}])
    assert messages_of(row) == [USER] and "assistant" not in str(as_given(row))


def test_builds_and_harnesses_keep_roles_or_refuse(tmp_path):
    write_lines(tmp_path / "roles.jsonl", [{"messages": [SYSTEM, USER, ANSWER]}])
    write_lines(tmp_path / "pictures.jsonl", [{"messages": [PICTURED, ANSWER]}])
    assert run("build", "--out", "d", "--only", "m", "--tasks", "m=roles.jsonl").status == 0
    assert messages_of(rows_of("d", "m", "test")[0]) == [SYSTEM, USER]
    assert messages_of(rows(next(tmp_path.glob("d/**/*.parquet")))[0]) == [SYSTEM, USER]
    assert run("build", "--out", "e", "--only", "m", "--tasks", "m=pictures.jsonl").refused("line 1", "picture")
    assert run("export", "lm-eval", "x", "--dataset", "roles.jsonl").refused("conversation")
    assert run("export", "lm-eval", "x", "--dataset", "pictures.jsonl").refused("picture")
    assert to_chat(datasets.Dataset.from_list(rows("roles.jsonl")))[0]["prompt"] == [SYSTEM, USER]
    with pytest.raises(structbench.InputError, match="picture"):
        to_chat(structbench.open_dataset("pictures.jsonl"))


def test_verifiers_gets_the_roles(tmp_path):
    taskset = pytest.importorskip("structbench.integrations.verifiers", exc_type=ImportError)
    write_lines(tmp_path / "t.jsonl", [{"messages": [SYSTEM, USER], "label": {"n": 1}}])
    config = taskset.StructbenchConfig(dataset="t.jsonl", config="t", inputs={"gold_column": "label"})
    (task,) = taskset.StructbenchTaskset(config).load()
    assert [turn.model_dump() for turn in task.data.prompt] == [SYSTEM, USER]


@pytest.mark.parametrize(
    "record",
    [
        {"messages": [("human", "Total?"), ("ai", '{"n": 1}')]},
        {"messages": str([USER, ANSWER]).replace("}, {", "}\n {")},
        {"messages": [json.dumps(USER), json.dumps(ANSWER)]},
        {"input": {"messages": [USER, ANSWER]}},
        {"messages": [USER, ANSWER], "tools": "[]"},
    ],
)
def test_rarer_spellings_hide_the_answer_too(record):
    assert sent(record) == [USER] and golds([record]) == [{"n": 1}]


@pytest.mark.parametrize(
    "cell",
    [json.dumps([USER, ANSWER])[:-3], [], ["a", "b"], [{"role": "user", "content": [{"type": "text", "text": 3}]}]],
)
def test_messages_that_cannot_be_read_are_not_sent_as_text(cell):
    assert "message" in refusal([{"messages": cell, "gold": {"n": 1}}])
