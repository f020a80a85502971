"""The default `max_tokens` follows the gold, and a larger one continues a run."""

import json
from pathlib import Path

import pytest

import structbench
from tests.support.api import failure, ok
from tests.support.command import read_lines, run, write_lines

LONG = {"lines": [{"item": f"Part {n}", "price": 1000 + n} for n in range(600)]}
GOLD = {"short": {"n": 1}, "long": LONG}


def write_tasks(gold):
    write_lines(Path("tasks.jsonl"), [{"id": name, "prompt": name, "gold": one} for name, one in gold.items()])


def writer(body):
    """Writes indented JSON, at three characters a token."""
    text, room = json.dumps(GOLD[body["messages"][0]["content"]], indent=4), 3 * body["max_tokens"]
    return ok(text[:room], "length" if len(text) > room else "stop")


@pytest.fixture
def ask(api, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tasks(GOLD)
    api.reply = writer
    command = ["run", "--model", "m", "--base-url", api.base_url, "--dataset", "tasks.jsonl", "--concurrency", 1]
    return lambda *more: run(*command, "--rules", "strict", "--json", *more)


def test_the_default_has_room_for_the_longest_gold(api, ask):
    assert ask().json()["reasons"] == {"ok": 2}
    write_tasks({"short": GOLD["short"]})
    assert ask("--dry-run").json()["first_request"]["max_tokens"] == 2048
    assert structbench.run("m", base_url=api.base_url, dry_run=True).first_request["max_tokens"] == 2048


def test_a_token_for_each_byte_of_non_latin_text(ask):
    write_tasks({"long": {"text": (text := "請求書の合計" * 500)}})
    assert ask("--dry-run").json()["first_request"]["max_tokens"] > len(text.encode())


@pytest.mark.parametrize("out", [(), ("--out", "a.jsonl")])
def test_a_larger_limit_asks_again_only_for_what_was_cut_off(api, ask, out):
    assert ask(*out, "--max-tokens", 500).json()["reasons"] == {"ok": 1, "truncated": 1}
    assert ask(*out, "--max-tokens", 500).status == 0 and len(api.bodies) == 2
    assert ask(*out, "--max-tokens", 600, "--dry-run").json()["requests"] == 1
    assert ask(*out, "--max-tokens", 30_000).json()["reasons"] == {"ok": 2}
    assert [(body["messages"][0]["content"], body["max_tokens"]) for body in api.bodies[2:]] == [("long", 30_000)]
    (file,) = set(Path().iterdir()) - {Path("tasks.jsonl")}
    assert ask(*out).json()["reasons"] == {"ok": 2} and (len(api.bodies), len(read_lines(file))) == (3, 2)


def test_a_smaller_limit_is_another_run(ask):
    assert ask().status == ask("--out", "a.jsonl").status == 0
    assert ask("--out", "a.jsonl", "--max-tokens", 500).refused("max_tokens", "not 500")
    assert ask("--max-tokens", 500).json()["reasons"] == {"ok": 1, "truncated": 1}


@pytest.mark.parametrize("answer", [failure(400, "max_tokens is too large"), failure(401)])
def test_a_reply_that_was_cut_off_stays_until_another_comes(api, ask, answer):
    ask("--out", "a.jsonl", "--max-tokens", 500)
    api.reply, before = lambda body: answer, Path("a.jsonl").read_text()
    assert "HTTP 40" in ask("--out", "a.jsonl", "--max-tokens", 10**6).err and Path("a.jsonl").read_text() == before


@pytest.mark.parametrize("gold", [{"n": 2}, {"lines": LONG["lines"] * 2}])
def test_correcting_gold_does_not_stop_a_run(api, ask, gold):
    ask()
    write_tasks(GOLD | {"long": gold})
    assert ask().json()["n"] == 2 and len(api.bodies) == 2


@pytest.mark.parametrize(
    ("status", "message", "limit", "refusals"),
    [
        (400, "max_tokens is too large: {asked}. This model supports at most 16384 completion tokens", 16384, 1),
        (400, "This model's maximum context length is 8192 tokens. However, you requested {asked} tokens", 8192, 6),
        (422, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096", 4000, 12),
        (400, "Too many tokens", 2048, 6),
    ],
)
def test_a_default_that_is_refused_is_lowered(api, ask, status, message, limit, refusals):
    api.reply = lambda body: (
        failure(status, message.format(asked=body["max_tokens"])) if body["max_tokens"] > limit else writer(body)
    )
    done = ask("--out", "a.jsonl")
    assert done.json()["n"] == 2 and "api_error" not in done.json()["reasons"] and "sent with less" in done.err
    asked = len(api.bodies)
    assert asked <= 2 + refusals and all(
        limit * 0.6 < line["max_tokens"] <= limit for line in read_lines(Path("a.jsonl"))
    )
    assert ask("--out", "a.jsonl").status == 0 and len(api.bodies) == asked
    assert ask("--out", "b.jsonl", "--max-tokens", 20_000).status == 1 and len(api.bodies) == asked + 2
