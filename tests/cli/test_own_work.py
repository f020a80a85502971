"""Two teams' projects go from their files, as they are, to a field table with one command."""

import base64
import json

import pyarrow.parquet
import pytest

from tests.support.api import completion, ok
from tests.support.command import run
from tests.support.shared import shared


@pytest.fixture
def ask(api, tmp_path):
    def ask(*options):
        """Gives what was printed, once the run's file alone has given a score of 1 too."""
        done = run("run", "--model", "m", "--base-url", api.base_url, "--out", tmp_path / "a.jsonl", *options)
        assert done.status == 0, done.err
        summary = run("score", tmp_path / "a.jsonl", "--json").json()["strict"]
        assert (summary["score"], summary["n"]) == (1, len(api.bodies))
        return done

    return ask


@pytest.mark.parametrize(
    "options",
    [
        [
            "--prompt",
            "Extract the claim from this: {claim_text}",
            "--gold",
            "gold.json",
            "--schema",
            "schema:InsuranceClaim",
        ],
        ["--gold", "gold.json", "--schema", "schema.py"],
    ],
)
def test_claims(api, ask, monkeypatch, options):
    monkeypatch.chdir(folder := shared("sources/own-work/claims"))
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    texts = pyarrow.parquet.read_table("claims.parquet")["claim_text"].to_pylist()
    gold = dict(zip(texts, json.loads((folder / "gold.json").read_text()), strict=True))
    # The class has no such field, so a reply is right with it and without.
    for answer in list(gold.values())[::2]:
        del answer["record_id"]

    def claim(body):
        (text,) = [text for text in texts if text.strip() in body["messages"][-1]["content"]]
        return text

    api.reply = lambda body: ok(json.dumps(gold[claim(body)]))
    done = ask("--dataset", "claims.parquet", *options)
    assert "header.claim_id" in done.out and "1.000" in done.out and sorted(map(claim, api.bodies)) == sorted(texts)
    # Beside the claim's text, every request is the same, so none holds gold.
    assert len({json.dumps(body).replace(json.dumps(claim(body).strip())[1:-1], "") for body in api.bodies}) == 1
    assert ("never see the schema" in done.err) == ("--prompt" in options)


def test_filings(api, ask):
    folder = shared("sources/own-work/filings")
    gold = {pdf.read_bytes(): pdf.with_suffix(".gold.json").read_text() for pdf in folder.glob("documents/*.pdf")}

    def filing(body):
        (part,) = [part for part in body["messages"][-1]["content"] if part["type"] == "file"]
        return base64.b64decode(part["file"]["file_data"].removeprefix("data:application/pdf;base64,"))

    def reply(body):
        text, room = gold[filing(body)], 3 * body["max_tokens"]
        usage = {"prompt_tokens": 60_000, "completion_tokens": len(text) // 3}
        return 200, completion(text[:room], "length" if len(text) > room else "stop") | {"usage": usage}, {}

    api.reply = reply
    done = ask("--dataset", folder / "documents", "--schema", folder / "schema.json")
    assert "income_statement." in done.out and "1.000" in done.out
    assert sorted(map(filing, api.bodies)) == sorted(gold) and len(gold) == 2
    told = {part["text"] for body in api.bodies for part in body["messages"][-1]["content"] if part["type"] == "text"}
    assert len(told) == 1 and '"income_statement"' in told.pop()
