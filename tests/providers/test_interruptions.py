"""A run's file is extended and survives crashes, and nothing is paid for twice."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections import Counter

import pytest

from tests.support.api import failure, ok
from tests.support.command import read_lines, rows_of, run
from tests.support.shared import ROOT

# Imports take seconds, so a dry run makes them once. Each line of input then starts the command in a child.
AGAIN_AND_AGAIN = """
import os, sys
from tests.support.command import run
run(*sys.argv[1:], "--dry-run")
for _ in sys.stdin:
    if not (child := os.fork()):
        os._exit(run(*sys.argv[1:]).status)
    print(child, flush=True)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


def test_a_file_is_extended_and_nothing_is_paid_twice(api, asking, tmp_path):
    healthy, out = api.reply, tmp_path / "run.jsonl"
    api.reply = lambda body: failure(500)
    assert asking("--temperature", 1).status == 1
    api.reply, api.bodies[:] = healthy, []
    asking()
    out.write_bytes(out.read_bytes() + b'{"id": "torn\n\0\0\0')
    (tmp_path / ".run.jsonl.0123abcd.tmp").write_text("left by a kill")
    asking("--limit", 4, "--samples", 2, "--base-url", api.base_url.replace("127.0.0.1", "localhost"))
    assert asking(config="complex-json").json()["reasons"] == {"ok": 11} and len(api.bodies) == 11
    assert run("score", out, "--json").json()["strict"]["reasons"] == {"ok": 11}
    assert [path.name for path in tmp_path.iterdir()] == ["run.jsonl"]


def test_repair_turns_survive_ten_kills(api, built, tmp_path):
    rows, out = {row["prompt"]: row for row in rows_of(built, "ifparse-all")}, tmp_path / "run.jsonl"

    def reply(body):
        """Right at once, after one complaint or after two; or well formed and wrong."""
        if len(api.bodies) == kill_at:
            due.set()
        elif len(api.bodies) > kill_at:
            killed.wait(60)
        row, turn = rows[body["messages"][0]["content"]], len(body["messages"]) // 2
        kind, gold = int(row["id"][-2:]) % 4, json.loads(row["gold"])
        wrong = {key: "x" if key in ("host", "client", "resource") else value for key, value in gold.items()}
        return ok(json.dumps(wrong) if kind == 3 else row["gold"] if turn >= kind else ["{oops}", "{}"][turn])

    api.reply, due, killed = reply, threading.Event(), threading.Event()
    where = ["--base-url", api.base_url, "--dataset", built, "--config", "ifparse-all", "--out", out]
    options = ["run", "--model", "m", *where, "--repair", 2, "--concurrency", 1]
    command = [sys.executable, "-c", AGAIN_AND_AGAIN, *map(str, options)]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as parent:
        for number in range(10):
            kill_at, before = len(api.bodies) + 3, out.read_bytes() if out.exists() else b""
            due.clear()
            killed.clear()
            print(file=parent.stdin, flush=True)
            child = int(parent.stdout.readline())
            assert due.wait(60)
            # At another point of a request's life each time.
            time.sleep(number / 2000)
            os.kill(child, signal.SIGKILL)
            killed.set()
            assert int(parent.stdout.readline()) == -signal.SIGKILL and out.read_bytes().startswith(before)
    summary = run(*options, "--json").json()["strict"]
    turns = Counter((line["id"], line.get("turn", 0)) for line in read_lines(out))
    assert (
        set(turns.values()) == {1}
        and len(turns) == 2 * (7 * 1 + 7 * 2 + 6 * 3 + 6)
        and len(api.bodies) <= len(turns) + 10
    )
    first, second, last = summary["by_turn"]
    assert (summary["n"], second - first, last - second, last) == pytest.approx((52, 7 / 26, 6 / 26, summary["score"]))
    feedback = [body["messages"][-1]["content"] for body in api.bodies if len(body["messages"]) > 1]
    assert all("could not be used" in text and "expected" not in text for text in feedback)
