"""What `run` does when a chat-completions server fails, or answers oddly."""

import gzip
import json
import time

import pytest

from structbench.providers import wire
from tests.support.api import Api, completion, failure, ok
from tests.support.command import read_lines


def once(api, answer):
    healthy, answers = api.reply, iter([answer])
    api.reply = lambda body: next(answers, None) or healthy(body)


def error(status, **fields):
    return status, {"error": fields}, {}


def thinking(content):
    body = completion(content)
    body["choices"][0]["message"]["reasoning"] = "Let me see"
    return 200, body, {}


@pytest.mark.parametrize(
    ("answer", "reason", "asked_again"),
    [
        (ok('{"a', "error"), "api_error", True),
        (ok('{"a', "abort"), "api_error", True),
        (thinking(None), "empty", False),
        (thinking(""), "empty", False),
        (ok(None, "content_filter"), "api_error", True),
        (ok("", "content_filter"), "api_error", True),
        (error(400, code="json_validate_failed", failed_generation='{"a" 1}'), "syntax", False),
        (failure(400, "Invalid schema: the property 'api_key' is invalid, model not found"), "api_error", False),
        (failure(403, "Your input was flagged by moderation"), "api_error", True),
        (failure(403, "Forbidden"), "api_error", True),
        ((200, b"[" * 100_000, {}), "api_error", True),
    ],
    ids=range(11),
)
def test_one_row_only(api, asking, answer, reason, asked_again):
    once(api, answer)
    assert asking("--constrained").json()["reasons"] == {reason: 1, "ok": 2}
    assert asking("--constrained").json()["reasons"]["ok"] == 2 + asked_again


@pytest.mark.parametrize(
    "answer", [failure(400, "Your credit balance is too low"), error(200, code=402, message="Pay")]
)
def test_no_credit_stops_at_once_and_resumes(api, asking, answer):
    once(api, answer)
    assert asking("--constrained").refused("credit") and len(api.bodies) == 1
    assert asking("--constrained").json()["reasons"] == {"ok": 3}


def test_a_reasoning_model_is_adapted_to(api, asking, tmp_path):
    healthy = api.reply
    complaints = {
        "max_tokens": "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
        "temperature": "Unsupported value: 'temperature' does not support 0 with this model. Only the default (1) value is supported.",
    }
    api.reply = lambda body: (
        next((failure(400, text) for name, text in complaints.items() if name in body), None) or healthy(body)
    )
    done = asking()
    assert done.json()["reasons"] == {"ok": 3} and len(api.bodies) == 5 and done.err.count("does not take") == 2
    assert api.bodies[-1]["max_completion_tokens"] == 2048 and read_lines(tmp_path / "run.jsonl")[0]["adapted"] == list(
        complaints
    )


def test_odd_usage_prices_headers_and_a_cut_prompt(api, asking, tmp_path):
    healthy = api.reply
    api.reply = lambda body: (200, healthy(body)[1] | {"usage": {"prompt_tokens": "12", "completion_tokens": 4}}, {})
    done = asking("--price", "1,2", "--header", "Authorization: Key hush-hush", "--system", "Be exact.")
    usage = done.json()["usage"]
    assert (usage["prompt_tokens"], usage["cost"], usage["cost_per_right_answer"]) == (
        36,
        pytest.approx(60e-6),
        pytest.approx(20e-6),
    )
    assert (
        0 < usage["latency_median"] <= usage["latency_p95"]
        and "seems to have cut" in done.err
        and "Generating" not in done.err
    )
    assert (api.keys[0], api.bodies[0]["messages"][0]) == ("Key hush-hush", {"role": "system", "content": "Be exact."})
    assert (
        "hush" not in (tmp_path / "run.jsonl").read_text()
        and read_lines(tmp_path / "run.jsonl")[0]["served_model"] == "m"
    )


def test_a_trickle_times_out_and_milliseconds_are_honoured(api, asking):
    class Trickling(Api):
        def answer(self, request, body):
            request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n")
            for _ in range(100):
                request.wfile.write(b" ")
                time.sleep(0.1)

    with Trickling() as slow:
        assert "timed out" in asking("--base-url", slow.base_url, "--timeout", 0.3, "--limit", 1).err
    once(api, failure(429, retry_after_ms=700, Retry_After=500))
    assert asking("--retries", 1).json()["score"] == 1 and api.times[1] - api.times[0] >= 0.7


@pytest.mark.parametrize("packed", [False, True])
def test_a_response_past_the_limit_is_cut_off_and_not_scored(api, asking, tmp_path, monkeypatch, packed):
    monkeypatch.setattr(wire, "MAX_RESPONSE_BYTES", 2_000_000)
    body = json.dumps(completion("{}" + " " * 3_000_000)).encode()
    once(api, (200, gzip.compress(body), {"Content-Encoding": "gzip"}) if packed else (200, body, {}))
    assert asking("--retries", 2).json()["reasons"] == {"api_error": 1, "ok": 2} and len(api.bodies) == 3
    assert "larger than 2 MB" in read_lines(tmp_path / "run.jsonl")[0]["error"]


def test_a_redirect_is_followed_and_its_body_is_not_waited_for(api, asking):
    once(api, (307, b"", {"Location": f"{api.base_url}/chat/completions", "Content-Length": 10**9}))
    assert asking("--timeout", 5).json()["reasons"] == {"ok": 3}


def test_only_refusals_with_no_cause_stop_a_run(api, asking):
    api.reply = lambda body: failure(403, "Your input was flagged")
    assert "check that the API key" not in asking("--limit", 8).err and len(api.bodies) == 8
    api.reply = lambda body: failure(403, "Forbidden")
    assert asking("--limit", 8).refused("check that the API key") and len(api.bodies) == 8 + 5
