"""No part of a key or of a header's value is shown or stored, however a server echoes it."""

import json
import logging
import string
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from structbench.providers.secrets import Secrets
from tests.support.strict_apis.face import KEY, Call, Said
from tests.support.strict_apis.trial import REX, pets

TOKEN = 'Zx81/qLm+Tr55"Vb0Yw7Hc3Ke9Ud2Ja'
HEADER = ("--header", f"X-Gateway: Token {TOKEN}")
BOTH = f"{KEY} and {TOKEN}"
# So many characters in a row count as a part.
PART = 10


def leaks(trial, done, caplog):
    written = [path.read_text() for path in trial.folder.iterdir()]
    seen = "\n".join([done.out, done.err, caplog.text, *written])
    parts = (secret[at : at + PART] for secret in (KEY, TOKEN) for at in range(len(secret) - PART + 1))
    return [part for part in parts if part in seen]


@pytest.fixture(autouse=True)
def all_our_messages(caplog):
    caplog.set_level(logging.DEBUG, "structbench")


def test_echoes_in_failures_and_in_replies(trial, caplog):
    api, escaped = trial.api, json.dumps(BOTH).replace("/", "\\/").replace("+", "\\u002b")
    reply = api.write(Said("ECHO"), None)[1]
    echoes = [
        api.bad_request(f"Bad headers: {BOTH}"),
        api.bad_request(f"Bad headers: {KEY[:60]}... ...{KEY[-30:]} {TOKEN[:20]}..."),
        api.bad_request(f"Bad headers: {json.dumps({'sent': json.dumps(BOTH)})}"),
        api.bad_request(f"Bad query: {quote(BOTH, safe='')}"),
        *(api.bad_request(f"{'x ' * (length // 2)}{TOKEN} {KEY}") for length in (200, 240, 1900)),
        (500, f'{{"error": {escaped}'.encode(), {}),
        (502, f"<pre>{BOTH}</pre>".encode(), {"Content-Type": "text/html"}),
        (200, f"Unreadable: {BOTH}".encode(), {}),
        (200, {"sent": BOTH}, {}),
        (200, {"error": {"message": BOTH}}, {}),
        Said(BOTH, reasoning=BOTH),
        (200, json.dumps(reply).replace('"ECHO"', escaped).encode(), {}),
        Said(BOTH, ending="filtered"),
        Said(calls=(Call("answer", REX | {"name": BOTH}),)),
    ]
    api.says(Said("{}"), *echoes)
    done = trial.command(*HEADER, tasks=pets(1 + len(echoes)))
    assert len(trial.lines()) == 1 + len(echoes) and "Bad headers" in done.err
    assert leaks(trial, done, caplog) == []


def test_an_echo_in_the_error_that_stops_a_run(trial, caplog):
    status, body, headers = trial.api.failure("key")
    body["error"]["message"] += f" You sent {BOTH}"
    trial.api.says((status, body, headers))
    done = trial.command(*HEADER)
    assert done.refused("You sent") and leaks(trial, done, caplog) == []


def test_a_key_or_a_header_that_cannot_be_sent(trial, caplog, monkeypatch):
    for header in (f"X-Gateway: {TOKEN}\n{TOKEN}", f"X-Gateway: {TOKEN}é", f"X-Gateway {TOKEN}"):
        done = trial.command("--header", header)
        assert done.refused("header") and leaks(trial, done, caplog) == []
    monkeypatch.setenv(trial.api.key_variable, f"{KEY}\n{KEY}")
    done = trial.command()
    assert done.refused() and leaks(trial, done, caplog) == [] and not trial.api.headers


def test_a_dry_run_shows_none(trial, caplog):
    done = trial.command(*HEADER, "--dry-run")
    assert done.status == 0 and leaks(trial, done, caplog) == []


def test_an_answer_that_shares_a_word_with_a_header_keeps_its_score(trial):
    gold = {"name": "production", "legs": 4}
    trial.api.says(Said(json.dumps(gold)))
    assert trial.reasons("--header", "X-Stage: production", tasks=pets(gold=gold)) == {"ok": 1}


def keys(alphabet):
    return st.randoms(use_true_random=True).map(
        lambda random: "".join(random.choices(alphabet, k=random.randint(20, 170)))
    )


SPELLINGS = [str, json.dumps, lambda text: json.dumps(text).replace("/", "\\/"), lambda text: quote(text, safe="")]
AROUND = st.text("äöü \n.", max_size=20)


@settings(max_examples=40)
@given(
    keys(string.ascii_letters + string.digits + '-_/+="\\!'),
    st.sampled_from(SPELLINGS),
    st.integers(0, 10),
    st.integers(PART, 170),
    AROUND,
)
def test_no_stretch_of_a_secret_stays_in_an_error(secret, spelt, start, length, around):
    shown = Secrets([secret]).out_of_error(f"<{around}{spelt(secret[start : start + length])}{around}>")
    assert not any(secret[at : at + 6] in shown for at in range(len(secret) - 5))
    assert shown.startswith(f"<{around}") and shown.endswith(f"{around}>")


@settings(max_examples=40)
@given(keys(string.ascii_letters + string.digits + "-_"), st.text())
def test_a_reply_loses_a_key_and_nothing_else(key, text):
    secrets = Secrets([key])
    assert secrets.out_of_reply(text, {}) == text
    assert secrets.out_of_reply(f"{text} {key} {text}", {}) == f"{text} [hidden] {text}"
    assert secrets.out_of_reply(key, {"messages": [key]}) == key
