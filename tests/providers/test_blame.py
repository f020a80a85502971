"""Blame, retries and tokens are alike on every provider."""

import threading
from dataclasses import replace

import pytest

from tests.support.strict_apis.chat import ChatApi, LlamaCppChat
from tests.support.strict_apis.face import Call, Said
from tests.support.strict_apis.gemini import GeminiApi
from tests.support.strict_apis.messages import MessagesApi
from tests.support.strict_apis.responses import ResponsesApi
from tests.support.strict_apis.trial import RIGHT, RIGHT_CALL, pets

ZERO, UNSCORED = 0, None


def test_the_model_s_faults_score_0_and_a_filter_is_unscored(trial):
    outcomes = {
        Said('{"name": "R', ending="cut"): (ZERO, "truncated"),
        Said(reasoning="Let me see", ending="cut"): (ZERO, "truncated"),
        Said(reasoning=RIGHT.text): (ZERO, "empty"),
        Said(): (ZERO, "empty"),
        Said(ending="filtered"): (UNSCORED, "api_error"),
        Said('{"name": "R', ending="filtered"): (UNSCORED, "api_error"),
        replace(RIGHT, reasoning='{"name": "Tom", "legs": 3}'): (1, "ok"),
    }
    trial.api.says(*outcomes)
    assert trial.scores(pets(len(outcomes)), retries=3) == list(outcomes.values())
    assert len(trial.api.asked) == len(outcomes)


def test_a_call_that_was_cut_off_is_truncated(trial_of):
    """Anthropic closes its arguments, so that they look whole."""
    trial = trial_of(MessagesApi)
    trial.api.says(Said(calls=(Call("answer", {"name": "Rex"}),), ending="cut"))
    assert trial.scores(tools="answer") == [(0, "truncated")]


def test_a_malformed_call_scores_0_for_good_and_its_tokens_count(trial):
    trial.api.says(Said(ending="malformed"), RIGHT_CALL)
    for _ in range(2):
        assert [value for value, _ in trial.scores(pets(2), tools="answer", retries=3)] == [0, 1]
    assert len(trial.api.asked) == 2 and trial.lines()[0]["usage"]["prompt_tokens"] == 700


@pytest.mark.parametrize("kind", [ChatApi, ResponsesApi, MessagesApi, GeminiApi, LlamaCppChat])
def test_a_malformed_call_is_not_taken_for_a_wise_silence(trial_of, kind):
    trial = trial_of(kind)
    trial.api.says(Said("Let me add that.", ending="malformed"))
    ((value, _),) = trial.scores([{"prompt": "Hello", "tools": [{"name": "add"}], "gold": []}], retries=1)
    assert value == 0


@pytest.mark.parametrize("retries", [0, 6])
def test_llama_cpp_s_unparsed_output_is_asked_for_once_more_and_then_scores_0(trial_of, retries):
    trial, broken = trial_of(LlamaCppChat), Said(ending="malformed")
    trial.api.says(broken, RIGHT_CALL, broken, broken, RIGHT_CALL)
    for _ in range(2):
        assert [value for value, _ in trial.scores(pets(3), tools="answer", retries=retries)] == [1, 0, 1]
    assert len(trial.api.asked) == 5


def ending(trial, change):
    """Makes the model's reply a right one, cut short, with that change to its body."""

    def reply(asked):
        status, body, headers = trial.api.write(Said('{"name": "R'), asked)
        return status, change(body), headers

    trial.api.reply = reply


def stop_reason(name):
    return MessagesApi, lambda body: body | {"stop_reason": name}


def finish_reason(name):
    return GeminiApi, lambda body: body | {"candidates": [{"finishReason": name}]}


ENDINGS = {
    "context window": (*stop_reason("model_context_window_exceeded"), ZERO),
    "unexpected call": (*finish_reason("UNEXPECTED_TOOL_CALL"), ZERO),
    **{
        name: (*finish_reason(name), UNSCORED)
        for name in "RECITATION BLOCKLIST PROHIBITED_CONTENT SPII MODEL_ARMOR".split()
    },
    "blocked prompt": (GeminiApi, lambda body: {"promptFeedback": {"blockReason": "OTHER"}}, UNSCORED),
    "failed": (
        ResponsesApi,
        lambda body: body | {"status": "failed", "error": {"code": "server_error", "message": "Sorry"}},
        UNSCORED,
    ),
    "failed in silence": (ResponsesApi, lambda body: body | {"status": "failed"}, UNSCORED),
}


@pytest.mark.parametrize(("kind", "change", "value"), ENDINGS.values(), ids=ENDINGS)
def test_each_api_s_own_endings(trial_of, kind, change, value):
    ending(trial := trial_of(kind), change)
    assert trial.scores()[0][0] == value


def test_commentary_is_not_the_answer(trial_of):
    trial = trial_of(ResponsesApi)

    def reply(asked):
        answer, aside = (trial.api.write(said, asked)[1] for said in (RIGHT, Said('Perhaps {"name": "Tom"}')))
        return 200, answer | {"output": [aside["output"][0] | {"phase": "commentary"}, *answer["output"]]}, {}

    trial.api.reply = reply
    assert trial.scores() == [(1, "ok")] and trial.lines()[0]["prediction"] == RIGHT.text


def test_a_paused_turn_is_sent_back_and_all_of_it_is_paid_for(trial_of):
    trial = trial_of(MessagesApi)
    trial.api.says(Said("Searching.", reasoning="Hm", ending="paused"), RIGHT)
    trial.scores()
    paused, (line,) = trial.api.asked[1].turns[-1], trial.lines()
    assert (paused.role, paused.text, paused.reasoning) == ("model", "Searching.", "Hm")
    assert line["prediction"].endswith(RIGHT.text)
    assert (line["usage"]["prompt_tokens"], line["usage"]["completion_tokens"]) == (1400, 6)


def test_gemini_s_reply_is_continued(trial_of):
    trial = trial_of(GeminiApi)
    trial.api.says(Said(RIGHT.text[:9], ending="paused"), Said(RIGHT.text[9:]))
    assert trial.scores() == [(1, "ok")] and trial.lines()[0]["usage"]["completion_tokens"] == 6
    assert trial.api.unsealed(trial.api.asked[1].body["continuationToken"]) == RIGHT.text[:9]


@pytest.mark.parametrize("kind", [MessagesApi, GeminiApi])
def test_a_turn_that_never_ends_is_given_up(trial_of, kind):
    trial = trial_of(kind)
    trial.api.says(Said("Searching.", ending="paused"))
    assert trial.scores() == [(None, "api_error")] and 1 < len(trial.api.asked) < 30


def test_tokens_include_the_cache_and_reasoning(trial):
    trial.api.says(
        Said(RIGHT.text, reasoning="Hm", fresh_tokens=100, cached_tokens=900, answer_tokens=20, reasoning_tokens=480)
    )
    usage = trial.command("--price", "1,2").json()["usage"]
    assert (usage["prompt_tokens"], usage["completion_tokens"], usage["cost"]) == (1000, 500, pytest.approx(0.002))


def test_reasoning_that_only_the_total_shows_is_counted(trial_of):
    usage = {"prompt_tokens": 1000, "completion_tokens": 20, "total_tokens": 1500}
    ending(trial := trial_of(ChatApi), lambda body: body | {"usage": usage})
    assert trial.command().json()["usage"]["completion_tokens"] == 500


@pytest.mark.parametrize("fault", ["rate", "busy"])
def test_there_is_one_loop_of_retries(trial, fault):
    trial.api.says(trial.api.failure(fault))
    assert trial.scores() == [(None, "api_error")] and len(trial.api.headers) == 1
    assert trial.scores(retries=2) == [(None, "api_error")] and len(trial.api.headers) == 1 + 3
    trial.api.says(trial.api.failure(fault), RIGHT)
    assert trial.scores(retries=2) == [(1, "ok")] and len(trial.api.headers) == 1 + 3 + 2


def test_broken_responses_fail_only_their_rows(trial):
    broken = [None, (200, b"<html>", {}), (200, [], {}), (200, {}, {}), (502, b"<html>", {"Content-Type": "text/html"})]
    trial.api.says(RIGHT, *broken, RIGHT)
    assert trial.reasons(tasks=pets(7)) == {"ok": 2, "api_error": 5} and len(trial.api.headers) == 7


def test_a_request_times_out(trial):
    done = threading.Event()
    trial.api.reply = lambda asked: done.wait(20) and RIGHT
    try:
        assert trial.scores(timeout=0.1) == [(None, "api_error")] and len(trial.api.headers) == 1
    finally:
        done.set()


def test_a_prompt_that_is_too_long_is_no_refused_schema(trial):
    trial.api.says(RIGHT, trial.api.failure("too long"), RIGHT)
    assert trial.reasons(*trial.constrained, "--retries", 3, tasks=pets(3)) == {"ok": 2, "api_error": 1}
    assert len(trial.api.asked) == 3 and trial.lines()[1].get("constraint") is None


def test_a_wrong_key_or_model_or_no_credit_stops_at_once(trial, monkeypatch):
    flags, variable = (*trial.constrained, "--retries", 3), trial.api.key_variable
    with monkeypatch.context() as patch:
        patch.setenv(variable, "a-wrong-key")
        assert trial.command(*flags, tasks=pets(3)).refused("API key", variable)
    assert trial.command(*flags, "--model", "another", tasks=pets(3)).refused("model's name")
    trial.api.says(RIGHT, trial.api.failure("credit"), RIGHT)
    assert trial.command(*flags, tasks=pets(3)).refused("no credit") and len(trial.api.headers) == 4
    assert trial.reasons(*flags, tasks=pets(3)) == {"ok": 3} and len(trial.api.headers) == 6


def test_a_server_that_is_not_running_stops_the_run(trial):
    trial.api.shutdown()
    trial.api.server_close()
    assert trial.command(tasks=pets(3)).refused("cannot connect", trial.api.base_url)
