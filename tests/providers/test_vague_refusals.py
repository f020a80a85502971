"""A refusal changes what later requests send, or is final, only if its cause is certain."""

import pytest

from tests.support.command import write_lines
from tests.support.strict_apis.chat import ChatApi
from tests.support.strict_apis.trial import RIGHT, pets


def test_a_refusal_that_only_mentions_a_setting_does_not_take_it_away(trial):
    refusal = trial.api.bad_request("Unsupported unit for temperature in the input")
    trial.api.reply = lambda asked: refusal if "pet 0" in asked.prompt else RIGHT
    assert trial.reasons(tasks=pets(2)) == {"api_error": 1, "ok": 1}
    assert trial.api.asked[-1].temperature == 0 and not trial.lines()[-1].get("adapted")


@pytest.mark.parametrize("name", ["response_format", "json_schema"])
def test_a_server_that_lacks_the_field_has_refused_no_schema(trial_of, name):
    trial = trial_of(ChatApi)
    trial.api.says(trial.api.bad_request(f"Unrecognized request argument supplied: {name}"))
    assert trial.command(*trial.constrained, tasks=pets(2)).status != 0
    trial.api.says(RIGHT)
    assert trial.reasons(*trial.constrained, tasks=pets(2)) == {"ok": 2}


def test_what_an_earlier_release_took_for_a_refused_schema_is_asked_again(trial_of):
    trial = trial_of(ChatApi)
    trial.api.says(trial.api.bad_request("Unrecognized request argument supplied: frobnicate"))
    trial.command(*trial.constrained)
    write_lines(trial.out, [line | {"constraint": "refused"} for line in trial.lines()])
    trial.api.says(RIGHT)
    assert trial.reasons(*trial.constrained) == {"ok": 1}
