"""Repair turns on each provider, with the reasoning that its API wants back."""

import pytest

from tests.support.strict_apis.chat import ChatApi, LlamaCppChat
from tests.support.strict_apis.face import Call, Said
from tests.support.strict_apis.responses import LlamaCppResponses
from tests.support.strict_apis.trial import PET, REX, RIGHT, RIGHT_CALL, pets

# An SDK must neither respell such a name nor drop the null.
FAULTY = {"pet_name": "Rex", "legs": None}


def thought(trial, reasoning):
    """Chat completions have no place for it."""
    return "" if trial.api.provider == "openai-chat" else reasoning


def test_a_faulty_text_is_sent_back_with_its_error(trial):
    trial.api.says(Said("{oops}", reasoning="Hm"), RIGHT)
    assert trial.command("--repair", 2, *trial.constrained).json()["by_turn"][:2] == [0, 1], trial.api.refused
    first, second = trial.api.asked
    _, said, feedback = second.turns
    assert (said.text, second.schema) == ("{oops}", first.schema) and "could not be used" in feedback.text


@pytest.mark.parametrize("resumed", [False, True], ids=["at once", "resumed"])
def test_calls_come_back_with_their_reasoning(trial, resumed):
    wrong = [Said("Here.", (Call("answer", FAULTY),), "First"), Said("", (Call("answer", {}),), "Second")]
    trial.api.says(*wrong, RIGHT_CALL)
    for repair in (0, 1) if resumed else ():
        assert trial.scores(tools="answer", repair=repair)[0][1] == "schema", trial.api.refused
    assert trial.scores(tools="answer", repair=2) == [(1, "ok")], trial.api.refused
    _, first, result, second, _ = trial.api.asked[-1].turns
    assert [(turn.calls, turn.reasoning) for turn in (first, second)] == [
        (list(said.calls), thought(trial, said.reasoning)) for said in wrong
    ]
    assert "could not be used" in result.results[0] and len(trial.api.asked) == 3


def test_each_of_several_calls_gets_its_result(trial):
    trial.api.says(Said(calls=(Call("add", FAULTY), Call("add", {})), reasoning="Hm"), Said(calls=(Call("add", REX),)))
    task = {
        "prompt": "Add Rex.",
        "tools": [{"name": "add", "parameters": PET}],
        "gold": [{"name": "add", "arguments": REX}],
    }
    assert trial.scores([task], repair=1) == [(1, "ok")], trial.api.refused
    assert len(trial.api.asked[1].turns[-1].results) == 2


def test_a_boxed_answer_comes_back_as_the_model_wrote_it(trial):
    wrong = Said(calls=(Call("answer", {"value": ["x"]}),), reasoning="Hm")
    trial.api.says(wrong, Said(calls=(Call("answer", {"value": [1]}),)))
    tasks = pets(schema={"type": "array", "items": {"type": "integer"}}, gold=[1])
    assert trial.scores(tasks, tools="answer", repair=1) == [(1, "ok")], trial.api.refused
    assert trial.api.asked[1].turns[1].calls == list(wrong.calls)


def test_replies_that_no_api_takes_back_as_they_are(trial):
    faulty = [Said(), Said(" \n"), Said(reasoning="Hm", ending="cut"), Said(reasoning="Hm"), Said(ending="malformed")]
    trial.api.says(*(said for one in faulty for said in (one, RIGHT_CALL)))
    assert trial.scores(pets(5), tools="answer", repair=1) == [(1, "ok")] * 5, trial.api.refused


def test_a_reply_that_was_cut_off_is_asked_for_again_with_a_larger_cap(trial):
    trial.api.reply = lambda asked: RIGHT if asked.max_tokens > 16 else Said("{", ending="cut")
    assert trial.scores(max_tokens=16) == [(0, "truncated")] and trial.scores(max_tokens=99) == [(1, "ok")]


def test_llama_cpp_s_responses_are_known_to_be_cut_off_and_are_repaired(trial_of):
    trial = trial_of(LlamaCppResponses)
    trial.api.says(Said('{"name": "R', ending="cut"), RIGHT)
    assert trial.scores() == [(0, "truncated")] and trial.scores(repair=1) == [(1, "ok")], trial.api.refused


def test_broken_arguments_come_back_to_the_responses_api_as_json(trial_of):
    trial = trial_of(LlamaCppResponses)
    trial.api.says(Said(ending="malformed"), RIGHT_CALL)
    assert trial.scores(tools="answer", repair=1) == [(1, "ok")], trial.api.refused
    assert isinstance(trial.api.asked[1].turns[1].calls[0].arguments, dict)


def test_broken_arguments_come_back_as_json(trial_of):
    trial = trial_of(LlamaCppChat)
    trial.api.reply = lambda asked: (
        RIGHT_CALL if asked.turns[1:] else ChatApi.write(trial.api, Said(ending="malformed"), asked)
    )
    assert trial.scores(tools="answer", repair=1) == [(1, "ok")], trial.api.refused
    assert "Rex" in str(trial.api.asked[1].turns[1].calls)
