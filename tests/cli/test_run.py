"""`structbench run` and `export openai-batch`."""

import itertools
import json
import signal
import subprocess
import threading
import time
from collections import Counter
from functools import partial
from random import Random

import pytest

from structbench.providers.faults import blamed
from structbench.runner import batch as export
from structbench.scoring.tasks.table import right_answer
from tests.support.api import Api, failure, ok
from tests.support.command import COMMAND, read_lines, rows_of, run
from tests.support.models import tiny_model


@pytest.fixture
def options(api, built, tmp_path):
    api.answer_rows(rows_of(built, "all"), right_answer)
    return [
        "run",
        "--model",
        "m",
        "--base-url",
        api.base_url,
        "--dataset",
        built,
        "--out",
        tmp_path / "run.jsonl",
        "--split",
        "generated",
    ]


def test_a_run_saves_scores_and_is_not_repeated(api, options, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    options += [
        "--config",
        "ifparse-all",
        "--limit",
        6,
        "--samples",
        2,
        "--temperature",
        0.5,
        "--max-tokens",
        99,
        "--few-shot",
        2,
    ]
    done = run(*options)
    assert "1.000" in done.out and "pass@2" in done.out and "prompt tokens 84, completion tokens 36" in done.out
    body = api.bodies[0]
    assert (body["temperature"], body["max_tokens"], api.keys[0]) == (0.5, 99, "Bearer sk-very-secret")
    for body in api.bodies:
        assert [message["role"] for message in body["messages"]] == ["user", "assistant", "user", "assistant", "user"]
        assert len({message["content"] for message in body["messages"]}) == 5
    saved = (tmp_path / "run.jsonl").read_text()
    assert "secret" not in saved and saved.count("ifparse-weblog") == 6
    assert run(*options).status == 0 and len(api.bodies) == 12
    assert run(*options, "--temperature", 1).refused("temperature 0.5, not 1.0")
    assert (tmp_path / "run.jsonl").read_text() == saved
    assert run("score", tmp_path / "run.jsonl", "--json").json()["strict"]["reasons"] == {"ok": 12}


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_every_row_once_despite_faults_and_a_kill(api, options, built, tmp_path, stop):
    healthy, rng, count, stalled = api.reply, Random(0), itertools.count(), threading.Event()
    faults = [failure(429, Retry_After=0), failure(500, Retry_After=0), None, ok(None), (200, b"<html>", {})]

    def faulty(body):
        if next(count) > 40:
            stalled.wait(60)
        return rng.choice(faults) if rng.random() < 0.25 else healthy(body)

    api.reply, out = faulty, tmp_path / "run.jsonl"
    options += ["--config", "ifparse-all", "--config", "complex-json", "--retries", 10]
    # A background job of a shell starts with SIGINT ignored, and would hand that on.
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        [*COMMAND, *map(str, options)], stderr=subprocess.PIPE, text=True, preexec_fn=heeding
    ) as process:
        while len(api.bodies) < 49 and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    before, asked = read_lines(out), len(api.bodies)
    assert 0 < len(before) < 78
    with out.open("a") as file:
        file.write('{"id": "cut sh')
    stalled.set()
    assert run(*options, "--json").json()["strict"]["reasons"] == {"ok": 78}
    after = read_lines(out)
    assert after[: len(before)] == before and len({line["id"] for line in after}) == len(after) == 78
    saved = {row["prompt"] for row in rows_of(built, "all") if row["id"] in {line["id"] for line in before}}
    assert saved.isdisjoint(body["messages"][-1]["content"] for body in api.bodies[asked:])


def test_an_api_error_is_unscored_and_retried_next_time(api, options, tmp_path):
    healthy, answers = api.reply, iter([failure(500), ok(None, "length")])
    api.reply = lambda body: next(answers, None) or healthy(body)
    options += [
        "--config",
        "complex-json",
        "--limit",
        3,
        "--retries",
        0,
        "--concurrency",
        1,
        "--rules",
        "strict",
        "--json",
    ]
    first = run(*options).json()
    assert (first["score"], first["reasons"]) == (0.5, {"truncated": 1, "ok": 1, "api_error": 1})
    assert run(*options).json()["reasons"] == {"truncated": 1, "ok": 2}
    assert len(read_lines(tmp_path / "run.jsonl")) == 3


def test_retry_after_is_honoured(api, options):
    answers = iter([failure(429, Retry_After=1)])
    api.reply = lambda body: next(answers, ok("{}"))
    assert run(*options, "--config", "complex-json", "--limit", 1).status == 0
    assert api.times[1] - api.times[0] >= 1


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (failure(401, "Incorrect key sk-very-secret"), "API key"),
        (failure(404, "The model `m` does not exist"), "does not exist"),
        (failure(400, "invalid model ID"), "model's name"),
        (failure(429, "insufficient_quota"), "quota"),
    ],
)
def test_a_wrong_key_or_model_stops_at_once(api, options, tmp_path, monkeypatch, answer, cause):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    api.reply = lambda body: answer
    done = run(*options, "--concurrency", 2)
    assert done.refused(cause) and "very-secret" not in done.err
    assert len(api.bodies) <= 2 and list(tmp_path.iterdir()) == []


def test_no_server_no_key_and_someone_elses_file(options, built, tmp_path):
    with Api() as gone:
        pass
    assert run(*options, "--base-url", gone.base_url, "--retries", 0).refused("is the server running")
    assert run("run", "--model", "gpt-x", "--dataset", built, "--out", tmp_path / "x").refused("OPENAI_API_KEY")
    (tmp_path / "run.jsonl").write_text('{"id": "a", "prediction": "mine"}')
    assert run(*options).refused("another --out")
    assert "mine" in (tmp_path / "run.jsonl").read_text()


def test_a_damaged_line_is_not_dropped_in_silence(api, options, tmp_path):
    out, options = tmp_path / "run.jsonl", [*options, "--config", "complex-json", "--limit", 2]
    out.write_text(mine := '{"id": "a", "prediction": "mine"},\n')
    assert run(*options).refused("line 1", "not JSON") and out.read_text() == mine
    out.unlink()
    run(*options)
    out.write_text(out.read_text().removesuffix("\n") + ",\n")
    assert "line 2 is not JSON" in run(*options).err and (len(api.bodies), len(read_lines(out))) == (3, 2)


def test_constrained_decoding_gives_the_three_figures(api, options, built):
    healthy, answers = api.reply, iter([failure(400, "unsupported keyword in schema"), ok("{}")])
    api.reply = lambda body: next(answers, None) or healthy(body)
    options += [
        "--config",
        "jsonschema-easy",
        "--limit",
        4,
        "--constrained",
        "--concurrency",
        1,
        "--rules",
        "published",
        "--json",
    ]
    expected = {"requests": 4, "declared_coverage": 3 / 4, "empirical_coverage": 2 / 4, "compliance_rate": 2 / 3}
    assert run(*options).json()["constrained"] == run(*options).json()["constrained"] == expected
    assert len(api.bodies) == 4
    assert api.bodies[0]["response_format"]["json_schema"]["schema"] == json.loads(
        rows_of(built, "jsonschema-easy")[0]["schema"]
    )


def test_a_local_model(built, tmp_path):
    options = [
        "--dataset",
        built,
        "--config",
        "complex-json",
        "--limit",
        3,
        "--max-tokens",
        5,
        "--out",
        tmp_path / "r.jsonl",
    ]
    assert run("run", "--model", tiny_model(tmp_path / "model"), *options, "--json").json()["strict"]["n"] == 3
    assert all(0 < line["usage"]["completion_tokens"] <= 5 for line in read_lines(tmp_path / "r.jsonl"))


@pytest.mark.parametrize(("limit", "value"), [("MAX_REQUESTS", 10), ("MAX_BYTES", 20_000)])
def test_batch_files_stay_within_the_limits(built, tmp_path, monkeypatch, limit, value):
    assert (export.MAX_REQUESTS, export.MAX_BYTES) == (50_000, 200_000_000)
    monkeypatch.setattr(export, limit, value)
    assert (
        run("export", "openai-batch", "--model", "m", "--dataset", built, "--config", "ifparse-all", tmp_path).status
        == 0
    )
    files = list(tmp_path.iterdir())
    assert len(files) > 1
    assert all(
        len(read_lines(file)) <= export.MAX_REQUESTS and file.stat().st_size <= export.MAX_BYTES for file in files
    )
    requests = [request for file in files for request in read_lines(file)]
    assert Counter(request["custom_id"] for request in requests) == Counter(
        row["id"] for row in rows_of(built, "ifparse-all")
    )
    assert {(request["method"], request["url"], request["body"]["model"]) for request in requests} == {
        ("POST", "/v1/chat/completions", "m")
    }


@pytest.mark.parametrize(
    ("status", "message", "refused"),
    [
        (500, 'JSON schema conversion failed: {"not": {}}', True),
        (500, 'Failed to parse input at pos 22: {\n  "$schema": "x', False),
        (400, 'Unsupported keyword in {"description": "never too long"}', True),
        (400, "The prompt is too long", False),
    ],
)
def test_json_that_an_error_quotes_is_not_its_cause(status, message, refused):
    assert (
        blamed(status, {"error": {"message": message}}, {"response_format": {"type": "json_object"}}).blame
        in ("schema", "maybe schema")
    ) == refused
