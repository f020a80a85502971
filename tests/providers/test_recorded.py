"""Responses that the real APIs sent, replayed through the clients."""

import json

from structbench.scoring.core.reply import Reply
from structbench.scoring.parse.delivery import spoken
from tests.support.shared import shared_lines
from tests.support.strict_apis.trial import RIGHT, pets


def recorded(trial, *statuses):
    lines = shared_lines("oracles/provider-replies.jsonl.gz")
    return [line for line in lines if line["api"] == trial.api.provider and line["status"] in statuses]


def as_expected(line):
    """Reasoning in tags is stored with the text, and taken off as that is scored."""
    calls = [call["function"] for call in line.get("tool_calls") or ()]
    return {
        "text": spoken(Reply(text)).strip() if "</think>" in (text := line["prediction"] or "") else text,
        "calls": [{"name": call["name"], "arguments": json.loads(call["arguments"])} for call in calls],
        "prompt_tokens": line.get("usage", {}).get("prompt_tokens"),
        "completion_tokens": line.get("usage", {}).get("completion_tokens"),
    }


def test_text_calls_and_tokens(trial):
    replies = recorded(trial, 200)
    tasks = pets(len(replies))
    by_prompt = {task["prompt"]: reply for task, reply in zip(tasks, replies, strict=True)}
    trial.api.reply = lambda asked: (200, by_prompt[asked.prompt]["body"], {})
    trial.scores(tasks)
    found = {reply["source"]: as_expected(line) for reply, line in zip(replies, trial.lines(), strict=True)}
    assert len(found) > 100 and found == {reply["source"]: reply["expected"] for reply in replies}


def test_an_unknown_model_stops_the_run_and_other_errors_fail_their_row(trial):
    for error in recorded(trial, 400, 404):
        trial.out.unlink(missing_ok=True)
        trial.api.says((error["status"], error["body"], {}), RIGHT)
        done = trial.command("--retries", 3, tasks=pets(2))
        assert error["body"]["error"]["message"][:30] in done.err
        assert (
            done.refused("model's name")
            if error["status"] == 404
            else done.json()["reasons"] == {"api_error": 1, "ok": 1}
        )
