"""Keys, addresses, headers and extras, for each provider."""

import json
import sys

import pytest

from tests.support.command import run
from tests.support.strict_apis.face import KEY
from tests.support.strict_apis.gemini import GeminiApi
from tests.support.strict_apis.messages import MessagesApi
from tests.support.strict_apis.responses import ResponsesApi
from tests.support.strict_apis.trial import APIS, pets


def test_the_address_comes_from_the_flag_and_else_from_the_sdk_s_variable(trial, trial_of, monkeypatch):
    other = trial_of(type(trial.api)).api
    monkeypatch.setenv(other.url_variable, other.base_url)
    assert trial.reasons() == {"ok": 1} and not other.headers
    assert trial.command(tasks=pets(2), base_url=False).json()["reasons"] == {"ok": 2}
    assert trial.reasons("--base-url", f"{trial.api.base_url}/", tasks=pets(3)) == {"ok": 3}
    assert (len(trial.api.asked), len(other.asked)) == (2, 1)
    assert [line["run"]["base_url"] for line in trial.lines()] == [
        api.base_url for api in (trial.api, other, trial.api)
    ]


def test_only_the_provider_s_own_key_is_sent(trial, monkeypatch):
    others = {"GOOGLE_API_KEY", "ANTHROPIC_AUTH_TOKEN", *(api.key_variable for api in APIS)} - {trial.api.key_variable}
    for name in others:
        monkeypatch.setenv(name, f"another-key-{name}")
    monkeypatch.setenv(trial.api.key_variable, f" {KEY}\n")
    assert trial.reasons() == {"ok": 1} and "another-key" not in str(trial.api.headers[0])


def test_a_key_from_another_variable(trial, monkeypatch):
    monkeypatch.setenv(trial.api.key_variable, "not-this-one")
    monkeypatch.setenv("TEAM_KEY", "nor-this-one")
    assert trial.command("--api-key-env", "TEAM_KEY").refused("TEAM_KEY")
    monkeypatch.setenv("TEAM_KEY", KEY)
    assert trial.reasons("--api-key-env", "TEAM_KEY") == {"ok": 1}


def test_a_server_of_one_s_own_needs_no_key(trial, monkeypatch):
    monkeypatch.delenv(trial.api.key_variable)
    assert trial.command().refused(trial.api.key_variable)
    trial.api.key = None
    assert trial.reasons() == {"ok": 1}


def test_headers_are_sent_and_may_hold_the_key(trial, monkeypatch):
    own = f"X-Goog-Api-Key: {KEY}" if trial.api.provider == "gemini" else f"authorization: Bearer {KEY}"
    monkeypatch.setenv(trial.api.key_variable, "not-this-one")
    assert trial.reasons("--header", "X-Team: blue", "--header", own) == {"ok": 1}
    assert trial.api.headers[0]["X-Team"] == "blue" and "not-this-one" not in str(trial.api.headers[0])


def test_a_dry_run_needs_no_key_and_sends_nothing(trial, monkeypatch):
    monkeypatch.delenv(trial.api.key_variable)
    for base_url in (True, False):
        done = trial.command("--dry-run", "--system", "Be exact.", *trial.constrained, tasks=pets(2), base_url=base_url)
        assert done.json()["requests"] == 2 and "Be exact." in done.out and "pet 0" in done.out
    assert not trial.api.headers and not trial.out.exists()


def test_a_dry_run_shows_what_the_api_is_sent(trial):
    flags = ("--system", "Be exact.", *trial.constrained)
    shown = trial.command("--dry-run", *flags).json()["first_request"]
    trial.command(*flags)
    assert trial.api.asked[0].body.keys() <= shown.keys()


@pytest.mark.parametrize(("kind", "module"), [(MessagesApi, "anthropic"), (GeminiApi, "google.genai")])
def test_a_missing_extra_is_named(trial_of, monkeypatch, kind, module):
    trial = trial_of(kind)
    monkeypatch.setitem(sys.modules, module, None)
    assert trial.command().refused("pip install", f"[{kind.provider}]") and not trial.out.exists()


def test_a_file_holds_the_replies_of_one_provider(trial_of):
    assert trial_of(MessagesApi).reasons() == {"ok": 1}
    other = trial_of(ResponsesApi)
    assert other.command(tasks=pets(2)).refused("provider", "anthropic") and not other.api.headers


def test_a_run_s_file_is_scored_with_no_key_and_no_server(trial, monkeypatch):
    summary = trial.command(tasks=pets(2)).json()
    monkeypatch.delenv(trial.api.key_variable)
    again = json.loads(run("score", trial.out, "--rules", "strict", "--json").out)
    assert (again["score"], again["usage"]) == (1, summary["usage"]) and len(trial.api.headers) == 2
