"""The judge against a loopback server, with a renderer that needs no tools."""

import base64
import threading

import pytest

from structbench import score_many
from structbench.providers.apis.openai_chat import OPENAI_CHAT
from structbench.providers.endpoint import Endpoint
from structbench.scoring.core.vision import Rendering, Vision
from structbench.visual.judge import CachedJudge, InformedJudge
from structbench.visual.judges import KEY_VARIABLE
from structbench.visual.viewers import EndpointViewer
from tests.support.api import failure, ok
from tests.support.rows import marked, visual_row

TASK = visual_row("svg", keywords=["red", "absent"], questions=["Is it red?", "Is it round?"])
VERDICT = '{"1": true, "2": false}'


class Echo:
    """Its picture of some code is the code's bytes."""

    def missing(self, language):
        return None

    def render(self, language, code):
        return Rendering(error="bad") if "broken" in code else Rendering(code.encode())


def judged(api, replies=("red",), rules="strict", prompt=None, timeout=30):
    endpoint = Endpoint(OPENAI_CHAT, api.base_url, [KEY_VARIABLE], timeout=timeout, retries=3)
    judge = CachedJudge(InformedJudge(EndpointViewer("eyes", endpoint), prompt))
    return score_many(list(map(marked, replies)), [TASK] * len(replies), rules, vision=Vision(Echo(), judge, 4))


def test_the_request_the_scores_and_the_cache(api, cache, monkeypatch):
    monkeypatch.setenv("STRUCTBENCH_JUDGE_API_KEY", "sk-very-secret")
    api.reply = lambda body: ok(f"Here:\n```json\n{VERDICT}\n```")
    first, again, broken = judged(api, ["red", "red", "broken"])
    assert (
        first == again
        and (first.value, first.reason, broken.reason) == (0.5, "visual", "render")
        and "round" in first.detail
    )
    assert judged(api, rules="published")[0].value == round(0.2 + 0.1 * 0.5 + 0.7 * 0.5, 2)
    (body,) = api.bodies
    text, picture = body["messages"][0]["content"]
    assert "2. Is it round?" in text["text"] and base64.b64decode(picture["image_url"]["url"].split(",")[1]) == b"red"
    assert (body["temperature"], api.keys) == (0, ["Bearer sk-very-secret"])
    assert not any(b"very-secret" in path.read_bytes() for path in (cache / "verdicts").rglob("*.json"))
    judged(api, prompt="Look: {questions} Done.")
    assert api.bodies[1]["messages"][0]["content"][0]["text"].endswith("Done.")


def test_429_500_and_a_time_out_are_retried(api):
    answers = iter(
        [lambda: failure(429, Retry_After=0), lambda: failure(500), lambda: threading.Event().wait(3) or None]
    )
    api.reply = lambda body: next(answers, lambda: ok(VERDICT))()
    assert judged(api, timeout=1)[0].value == 0.5 and len(api.bodies) == 4


@pytest.mark.parametrize(
    "answer",
    [
        ok("It looks nice."),
        ok("[true, true]"),
        ok('{"1": true}'),
        ok('{"1": "true", "2": "yes"}'),
        failure(500, Retry_After=0),
        failure(401),
    ],
)
def test_no_verdict_is_unscored_and_not_cached(api, answer):
    api.reply = lambda body: answer
    (result,) = judged(api)
    assert (result.value, result.reason, result.metrics) == (
        None,
        "no_judge",
        {"render_score": 1, "raw_output_score": 0.5},
    )
    api.reply = lambda body: ok('{"1": true, "2": null}')
    assert judged(api)[0].value == 0.5


def test_requests_run_concurrently(api):
    together = threading.Barrier(4)

    def reply(body):
        together.wait(20)
        return ok(VERDICT)

    api.reply = reply
    assert [result.value for result in judged(api, "abcd")] == [0.5] * 4


def test_the_rule_sets_extract_differently():
    vision = Vision(Echo(), lambda png, questions: [True, True])
    for reply, expected in {"<svg>red absent</svg>": [0.1, 1], "red absent " + marked("x"): [1, 1], "": [0, 0]}.items():
        published, strict = (score_many([reply], [TASK], rules, vision=vision)[0] for rules in ("published", "strict"))
        assert [published.value, strict.value] == expected
        assert strict.metrics["raw_output_score"] == reply.startswith("<svg")
