"""The files that providers' batch jobs and other harnesses save."""

import itertools
import json
import zipfile

import pytest

from tests.support.api import completion
from tests.support.command import rows_of, run, write_lines

SAVED = {
    "responses": lambda name, text: {"custom_id": name, "error": None, "response": {"status_code": 200, "body": {
        "object": "response", "status": "completed", "error": None, "output": [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}]}}},
    "anthropic": lambda name, text: {"custom_id": name, "result": {"type": "succeeded", "message": {"role": "assistant", "content": [{"type": "text", "text": text}]}}},
    "gemini": lambda name, text: {"key": name, "response": {"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": [{"text": text}]}}]}},
    "inspect": lambda name, text: {"eval": {"model": "m"}, "samples": [{"id": name, "output": {"choices": [{"message": {"role": "assistant", "content": text}, "stop_reason": "stop"}]}}]},
}  # fmt: skip


FAILED = [
    {"custom_id": 0, "response": {"status_code": 200, "body": completion("{", "abort")}},
    {"custom_id": 0, "result": {"type": "expired"}},
    {"key": 0, "error": {"code": 13, "message": "Internal"}},
    {"eval": {"model": "m"}, "samples": [{"id": 0, "error": {"message": "Timeout"}}]},
]


@pytest.mark.parametrize(("kind", "failed"), list(zip(SAVED, FAILED, strict=True)))
def test_saved_outputs(built, tmp_path, kind, failed):
    last, *rows = rows_of(built, "complex-json")
    records = [
        *(SAVED[kind](row["id"], row["gold"]) for row in rows),
        json.loads(json.dumps(failed).replace(": 0", f': "{last["id"]}"')),
    ]
    files = [write_lines(tmp_path / "saved.jsonl", records), *([tmp_path / "log.eval"] if kind == "inspect" else [])]
    with zipfile.ZipFile(tmp_path / "log.eval", "w") as archive:
        archive.writestr("header.json", json.dumps({"eval": {"model": "m"}}))
        for number, sample in enumerate(itertools.chain.from_iterable(record.get("samples", ()) for record in records)):
            archive.writestr(f"samples/{number}.json", json.dumps(sample))
    for file in files:
        assert run("score", file, "--dataset", built, "--json").json()["strict"]["reasons"] == {
            "ok": 25,
            "api_error": 1,
        }


def test_ids_and_file_names_forge_no_lines(built, tmp_path):
    records = [{"id": name, "prediction": ""} for name in ("x\nAll is well", rows_of(built, "complex-json")[0]["id"])]
    done = run("score", write_lines(tmp_path / "a\nAll is well", records), "--dataset", built)
    missing = run("score", tmp_path / "b\nAll is well", "--dataset", built)
    assert "\nAll is well" not in done.out + done.err + missing.err and "\\nAll is well" in done.out
