"""Both judges, on each provider."""

import json

import pytest

import structbench
from structbench.scoring.core.vision import Rendering
from structbench.visual.renderer import Renderers
from tests.support.command import run, write_lines
from tests.support.documents import RED, colour_of, picture
from tests.support.rows import marked, visual_row
from tests.support.strict_apis.face import KEY, Said
from tests.support.strict_apis.gemini import GeminiApi
from tests.support.strict_apis.messages import MessagesApi
from tests.support.strict_apis.trial import pets

RULE = {"name": {"judge": "the same name"}}


def judge_flags(api):
    return "--judge", "m", "--judge-provider", api.provider, "--judge-base-url", api.base_url


def replies(trial, *names):
    records = (
        {"id": name, "gold": {"name": "Rex"}, "prompt": "?", "prediction": json.dumps({"name": name})} for name in names
    )
    return write_lines(trial.folder / "replies.jsonl", records)


def test_the_judge_of_fields(trial):
    api = trial.api
    verdicts = {
        "Rexy": Said("yes", reasoning="no"),
        "Tom": Said("no", reasoning="yes"),
        "Zed": Said("yes", ending="filtered"),
    }
    api.reply = lambda asked: verdicts[json.loads(asked.turns[-1].text)["actual"]]
    api.rejects.add("temperature")
    judge = {"judge": "m", "judge_provider": api.provider, "judge_base_url": api.base_url}
    results = structbench.score_files(replies(trial, *verdicts), match=RULE, **judge)
    assert [one.value for one in results.records()] == [1, 0, None], api.refused
    assert all(asked.system for asked in api.asked)


def test_the_judge_s_own_key_comes_first(trial, monkeypatch):
    monkeypatch.setenv(trial.api.key_variable, "not-this-one")
    monkeypatch.setenv("STRUCTBENCH_JUDGE_API_KEY", KEY)
    trial.api.says(Said("yes"))
    flags = ("--match", f"name={json.dumps(RULE['name'])}", *judge_flags(trial.api), "--rules", "strict", "--json")
    assert run("score", replies(trial, "Rexy"), *flags).json()["score"] == 1


@pytest.mark.parametrize("flags", [[], ["--blind-judge"]], ids=["informed", "blind"])
def test_the_judge_of_pictures(trial, monkeypatch, flags):
    monkeypatch.setattr(Renderers, "missing", lambda self, language: None)
    monkeypatch.setattr(Renderers, "render", lambda self, language, code: Rendering(picture()))
    questions = [f"Is part {number} red?" for number in range(1, 3)]
    row = visual_row("svg", questions=questions) | {"prompt": "Draw.", "prediction": marked("red")}
    trial.api.reply = lambda asked: Said('{"1": true, "2": true}' if asked.schema else "Yes")
    done = run(
        "score",
        write_lines(trial.folder / "replies.jsonl", [row]),
        *judge_flags(trial.api),
        *flags,
        "--rules",
        "strict",
        "--json",
    )
    assert done.json()["score"] == 1 and trial.api.refused == []
    ((media_type, data),) = trial.api.asked[0].turns[0].files
    assert (media_type, colour_of(data, at=(20, 10))) == ("image/png", RED)


def test_a_model_of_one_provider_is_judged_by_another(trial_of):
    trial, judge = trial_of(MessagesApi), trial_of(GeminiApi).api
    judge.says(Said("yes"))
    flags = ("--match", f"name={json.dumps(RULE['name'])}", *judge_flags(judge))
    assert trial.reasons(*flags, tasks=pets(gold={"name": "Rexy", "legs": 4})) == {"ok": 1}
    assert (len(trial.api.asked), len(judge.asked)) == (1, 1)
