"""`--logs`, `--schemas` and `--tasks`."""

import gzip
import json

import pytest

from structbench import score
from tests.support.command import rows_of, run, write_lines, write_replies
from tests.support.shared import shared, shared_lines
from tests.support.upstream import SCHEMA


def build(tmp_path, kind, path, name="mine"):
    return run("build", "--out", tmp_path / "d", "--offline", "--only", name, f"--{kind}", f"{name}={path}")


def golds(tmp_path, path):
    assert build(tmp_path, "logs", path).status == 0
    return [json.loads(row["gold"]) for row in rows_of(tmp_path / "d", "mine", "test")]


def test_syslog_gold_agrees_with_an_independent_parse(tmp_path):
    expected = [
        {"host": line["logsource"], "pid": line["pid"] and int(line["pid"])}
        | {key: line[key] for key in ("timestamp", "program", "message")}
        for line in shared_lines("oracles/syslog-fields.jsonl.gz")
    ]
    assert golds(tmp_path, shared("sources/logs/syslog.log")) == expected and len(expected) == 1638


def test_access_gold_agrees_with_an_independent_parse(tmp_path):
    theirs = {"client": "host", "user": "authuser", "timestamp": "date", "method": "request_method", "path": "request_url",
              "protocol": "request_version", **{key: key for key in ("ident", "status", "bytes", "referer", "user_agent")}}  # fmt: skip
    expected = [
        {ours: line[key] for ours, key in theirs.items()} for line in shared_lines("oracles/access-fields.jsonl.gz")
    ]
    assert golds(tmp_path, shared("sources/logs/access.log")) == expected and len(expected) == 1571


def test_ordinary_oddities(tmp_path):
    lines = [
        b"\xef\xbb\xbfJun  4 15:16:01 combo sshd(pam_unix)[19939]: user caf\xe9",
        b"2024-01-02T03:04:05.123456+01:00 web-1 cloud-init: a\x0cb",
        b"",
        b"Jun  4 15:16:02 combo last message repeated 2 times",
        b'::1 - jo b [10/Oct/2000:13:55:36 -0700] "GET /a\\"b HTTP/1.0" 304 - "-" "say \\"hi\\""',
        b'192.0.2.1 - - [10/Oct/2000:13:55:36 -0700] "\\x16\\x03" 400 226',
        b'192.0.2.1 - - [31/Feb/2000:13:55:36 -0700] "GET / HTTP/1.0" 200 1',
    ]
    (tmp_path / "log").write_bytes(gzip.compress(b"\r\n".join(lines)))
    first, second, third, fourth = golds(tmp_path, tmp_path / "log")
    assert first == {
        "timestamp": "Jun  4 15:16:01",
        "host": "combo",
        "program": "sshd(pam_unix)",
        "pid": 19939,
        "message": "user caf\ufffd",
    }
    assert (second["program"], second["pid"], second["message"]) == ("cloud-init", None, "a\x0cb")
    assert [third[key] for key in ("user", "path", "bytes", "user_agent")] == ["jo b", '/a"b', None, 'say "hi"']
    assert (fourth["method"], fourth["status"], fourth["referer"]) == (None, 400, None)
    said = build(tmp_path, "logs", tmp_path / "log").err
    assert "2 of 6 lines" in said and "line 4" in said and "repeated" in said
    assert "repeated" not in (tmp_path / "d/manifest.json").read_text()


def test_schemas_from_a_folder(tmp_path):
    (tmp_path / "s/sub").mkdir(parents=True)
    (tmp_path / "s/a.json").write_text(SCHEMA, encoding="utf-16")
    (tmp_path / "s/sub/a.json").write_text(SCHEMA)
    assert build(tmp_path, "schemas", tmp_path / "s").status == 0
    assert [score('{"a": 1}', row, "strict").value for row in rows_of(tmp_path / "d", "mine", "test")] == [1, 1]
    for text, phrase in (("{\n,", "line 2"), ('{"$ref": "a.json"}', "inline it"), ('{"type": 5}', "#/type")):
        (tmp_path / "s/bad.json").write_text(text)
        assert build(tmp_path, "schemas", tmp_path / "s").refused("bad.json", phrase)


def test_tasks_score_like_any_other_rows(tmp_path):
    tasks = [
        {"Prompt": "p", "schema": json.loads(SCHEMA), "team": "x"},
        {"prompt": "p", "expected": {"a": 1}, "id": "second"},
        {"prompt": "p", "schema": SCHEMA, "gold": '{"a": 2}'},
    ]
    assert build(tmp_path, "tasks", write_lines(tmp_path / "t.jsonl", tasks)).status == 0
    rows = rows_of(tmp_path / "d", "mine", "test")
    first, second, third = (row["id"] for row in rows)
    assert second == "mine-second" and first != third and first.startswith("mine-task-")
    assert json.loads(rows[0]["meta"])["team"] == "x"
    replies = write_replies(tmp_path / "r.jsonl", rows, lambda row: '{"a": 1}')
    summary = run("score", replies, "--dataset", tmp_path / "d", "--rules", "strict", "--json").json()
    assert summary["subsets"]["mine"]["reasons"] == {"values": 1, "ok": 2}


@pytest.mark.parametrize(
    ("kind", "name", "record", "phrase"),
    [
        ("tasks", "mine", {"prompt": "p"}, "a schema, gold or both"),
        ("tasks", "mine", {"prompt": "p", "gold": "Ann"}, "not JSON"),
        ("tasks", "all", {}, "taken"),
        ("tasks", "../up", {}, "cannot name"),
        ("logs", "mine", {"a": 1}, "no line"),
    ],
)
def test_bad_own_data(tmp_path, kind, name, record, phrase):
    assert build(tmp_path, kind, write_lines(tmp_path / "t.jsonl", [record]), name).refused(phrase)
