"""A user's own function in the place of a model."""

import asyncio
import contextvars
import functools
import json
import sqlite3
import sys
import threading
import time
from pathlib import Path

import pydantic
import pytest

import structbench
from tests.support.api import completion
from tests.support.command import COMMAND, read_lines, run, spawn, write_lines

TASKS = [{"id": f"t{n}", "text": f"Total: {n}", "shop": "north", "gold": {"n": n}} for n in range(4)]


@pytest.fixture(autouse=True)
def tasks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_lines(Path("tasks.jsonl"), TASKS)


def extract(task, offset=0):
    return {"n": int(task["text"][-1]) + offset}


async def extract_later(task):
    await asyncio.sleep(0)
    return extract(task)


class Extractor:
    async def __call__(self, task):
        return extract(task)

    def method(self, task):
        return extract(task)


class Total(pydantic.BaseModel):
    n: int


def reasons(function, **options):
    return structbench.run(function, "tasks.jsonl", **options).summary()["reasons"]


@pytest.mark.parametrize(
    "function",
    [
        extract,
        extract_later,
        Extractor(),
        Extractor().method,
        functools.partial(extract_later),
        lambda task: extract_later(task),
        lambda task: json.dumps(extract(task)),
        lambda task: Total(**extract(task)),
        lambda task: completion(json.dumps(extract(task))),
    ],
)
def test_any_callable_and_any_reply(function):
    (file,) = structbench.run(function=function, dataset="tasks.jsonl").files
    assert run("score", file, "--json").json()["strict"]["reasons"] == {"ok": 4}


CALL = {"id": "c", "type": "function", "function": {"name": "add", "arguments": '{"n": 1}'}}
AGENT = [
    {"role": "user", "content": "Add 1"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c", "content": "Added"},
    {"role": "assistant", "content": "Done."},
]
TOOL_TASK = {"tools": [{"name": "add", "parameters": Total}], "gold": [{"name": "add", "arguments": {"n": 1}}]}


@pytest.mark.parametrize(
    ("task", "reply", "reason"),
    [
        ({"gold": ["a", "b"]}, ["a", "b"], "ok"),
        ({"gold": {"content": "x", "error": "y"}}, {"content": "x", "error": "y"}, "ok"),
        ({"gold": {"n": 1}}, None, "empty"),
        ({"gold": {"n": 1}}, completion('{"n": ', "length"), "truncated"),
        (TOOL_TASK, AGENT, "ok"),
        (TOOL_TASK, TOOL_TASK["gold"], "ok"),
    ],
)
def test_the_file_keeps_a_replys_score(task, reply, reason):
    row = structbench.task("Add 1", **task)
    (stored,) = structbench.run(lambda _: reply, [row], out="a.jsonl").records()
    assert (stored.value, stored.reason) == (structbench.score(reply, row).value, reason)


def test_it_gets_a_fresh_copy_of_the_task_without_gold():
    seen = []

    def spoil(task):
        seen.append(json.dumps(task))
        task["messages"].clear()
        task.clear()

    reasons(spoil, samples=2, limit=1, concurrency=1)
    first = json.loads(seen[0])
    assert seen[0] == seen[1] and (first["id"], first["text"], first["shop"]) == ("t0", "Total: 0", "north")
    assert "gold" not in first and first == structbench.run(spoil, "tasks.jsonl", dry_run=True).first_request


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("error", [ValueError("no total"), SystemExit("no total"), asyncio.CancelledError("no total")])
def test_an_exception_is_the_rows_error_and_is_tried_again(error, is_async):
    called, faults = [], [error]

    def flaky(task):
        called.append(task["id"])
        if task["id"] == "t1" and faults:
            raise faults.pop()
        return extract(task)

    async def flaky_later(task):
        return flaky(task)

    function = flaky_later if is_async else flaky
    assert reasons(function, out="a.jsonl") == {"ok": 3, "api_error": 1}
    assert [line["error"] for line in read_lines(Path("a.jsonl")) if "error" in line] == [
        f"{type(error).__name__}: no total"
    ]
    assert reasons(function, out="a.jsonl") == {"ok": 4} and called[4:] == ["t1"]


def test_what_is_no_reply_is_an_error_and_no_key_is_stored(monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "sk-very-secret")
    two = completion("{}") | {"choices": completion("{}")["choices"] * 2}

    def odd(task):
        return {"t0": 7, "t1": two, "t2": extract(task)}.get(task["id"]) or int("sk-very-secret")

    assert reasons(odd, out="a.jsonl") == {"ok": 1, "api_error": 3}
    saved = Path("a.jsonl").read_text()
    assert "not this int" in saved and "2 choices" in saved and "very-secret" not in saved


@pytest.mark.parametrize("concurrency", [1, 2])
def test_ctrl_c_keeps_what_was_answered(concurrency):
    stops = [KeyboardInterrupt()]

    def interrupted(task):
        if task["id"] == "t3" and stops:
            while len(read_lines(Path("a.jsonl"))) < 3:
                time.sleep(0.001)
            raise stops.pop()
        return extract(task)

    with pytest.raises(KeyboardInterrupt):
        reasons(interrupted, out="a.jsonl", concurrency=concurrency)
    before = Path("a.jsonl").read_text()
    assert reasons(interrupted, out="a.jsonl") == {"ok": 4} and Path("a.jsonl").read_text().startswith(before)


def test_calls_overlap_and_are_timed():
    together = threading.Barrier(4, timeout=30)

    def slow(task):
        together.wait()
        time.sleep(0.02)
        return extract(task)

    summary = structbench.run(slow, "tasks.jsonl", concurrency=4).summary()
    assert summary["score"] == 1 and summary["usage"]["latency_median"] >= 0.02


def test_in_a_notebook_async_calls_share_one_loop_and_the_callers_context():
    together, user, loops = asyncio.Barrier(4), contextvars.ContextVar("user"), set()

    async def pipeline(task):
        loops.add((asyncio.get_running_loop(), user.get()))
        await asyncio.wait_for(together.wait(), 30)
        return extract(task)

    async def cell():
        user.set("me")
        starts_a_loop = reasons(lambda task: asyncio.run(extract_later(task)), concurrency=1)
        return [reasons(pipeline, out="a.jsonl"), reasons(pipeline, out="b.jsonl"), starts_a_loop]

    assert asyncio.run(cell()) == [{"ok": 4}] * 3 and len(loops) == 1


def test_one_call_at_a_time_stays_in_the_callers_thread():
    db = sqlite3.connect(":memory:")
    assert reasons(lambda task: db.execute("SELECT 1") and extract(task), concurrency=1) == {"ok": 4}
    db.close()


def notebook(source):
    names = {"__name__": "__main__"}
    exec(source, names)
    return names["pipeline"]


CELL = """
PROMPT, CONFIG, calls = "a", {"model": "small"}, 0
def helper(task):
    return int(task["text"][-1])
def pipeline(task):
    global calls
    calls += len(PROMPT) + len(CONFIG)
    return {"n": helper(task)}
"""


@pytest.mark.parametrize("edit", [('"a"', '"b"'), ("small", "large"), ("[-1])", "[-1]) + 0"), ('"n"', '"m"')])
def test_an_edited_function_gets_no_old_replies(edit, caplog):
    def file(function, **options):
        return structbench.run(function, "tasks.jsonl", **options).files[0]

    first = file(pipeline := notebook(CELL))
    assert file(pipeline) == file(notebook(f"# A comment\n{CELL}")) == first and "is not called" in caplog.text
    edited = notebook(CELL.replace(*edit))
    assert file(edited) != first
    with pytest.raises(structbench.InputError, match=r"has changed.*another --out"):
        file(edited, out=first)


def test_an_edit_to_a_module_that_it_uses_counts():
    Path("edited_settings.py").write_text("SHOTS = [1]")
    Path("edited_main.py").write_text("import edited_settings\ndef f(task): return edited_settings.SHOTS")
    before = structbench.run(function="edited_main:f", dataset="tasks.jsonl", dry_run=True).out
    Path("edited_settings.py").write_text("SHOTS = [1, 2]")
    assert structbench.run(function="edited_main:f", dataset="tasks.jsonl", dry_run=True).out != before


def test_a_partials_arguments_count():
    assert reasons(functools.partial(extract, offset=0)) == {"ok": 4}
    assert "ok" not in reasons(functools.partial(extract, offset=1))


def test_a_mended_function_finishes_its_run_and_that_is_said(caplog):
    assert (
        reasons(notebook(CELL.replace("[-1])", "[-1]) + 0 // (task['id'] != 't1')")), out="a.jsonl")["api_error"] == 1
    )
    assert reasons(notebook(CELL), out="a.jsonl") == {"ok": 4}
    assert (
        "has changed since it gave 3 of the replies" in caplog.text
        and "several versions" in run("score", "a.jsonl").err
    )


def test_the_command_imports_it_and_keeps_its_prints_out_of_the_result():
    Path("app").mkdir()
    Path("app/neighbour.py").write_text("def last(text): return int(text[-1])")
    Path("app/pipeline.py").write_text(
        "import os\nprint('loading')\n"
        "def extract(task):\n    import neighbour\n    print('called')\n    os.write(1, b'raw')\n"
        "    return {'n': neighbour.last(task['text'])}\n"
    )
    command = [*COMMAND, "run", "--function", "app/pipeline.py:extract", "--dataset", "tasks.jsonl", "--json"]
    done = spawn(*command, "--out", "a.jsonl")
    assert done.json()["strict"]["score"] == 1 and all(word in done.err for word in ("loading", "called", "raw"))
    # Scoring needs none of the code.
    Path("app/pipeline.py").write_text("raise SystemExit")
    assert run("score", "a.jsonl", "--json").json()["strict"]["score"] == 1 and "neighbour" not in sys.modules


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ("--function nowhere:f", "No module named"),
        ("--function json", "MODULE:NAME"),
        ("--function json:__name__", "no function"),
        ("--function json:dumps --model m", "not allowed with"),
        ("--function json:dumps --temperature 1 --base-url http://127.0.0.1:9", "--base-url"),
        *((f"--function json:dumps {flag}", flag.split()[0]) for flag in [
            "--max-tokens 2048", "--system Hi", "--few-shot 1", "--constrained", "--tools answer", "--repair 1",
            "--local", "--header A:b", "--retries 0", "--timeout 5", '--extra-body {"a":1}']),
    ],
)  # fmt: skip
def test_what_cannot_work_is_refused(options, phrase):
    assert run("run", "--dataset", "tasks.jsonl", *options.split()).refused(phrase)


def test_a_models_file_and_the_functions_source_are_left_alone(api):
    structbench.run("m", "tasks.jsonl", base_url=api.base_url, out="a.jsonl")
    with pytest.raises(structbench.InputError, match="the model 'm'"):
        reasons(extract, out="a.jsonl")
    Path("mine.py").write_text("f = str")
    assert run("run", "--function", "mine:f", "--dataset", "tasks.jsonl", "--out", "mine.py").refused("also an input")
