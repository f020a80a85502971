"""`structbench check --dataset`."""

import json

import pyarrow.parquet
import pytest

import structbench
from structbench.backends import survey
from tests.support.command import run, write_lines

pytest.importorskip("llguidance")
pytest.importorskip("outlines_core")


def holding(member):
    return {"type": "object", "properties": {"a": member}, "required": ["a"]}


SCHEMAS = [
    holding({"type": "integer", "maximum": 5}),
    holding({"type": "integer", "minimum": 1, "maximum": 9}),
    holding({"type": "array", "items": {"type": "integer"}, "uniqueItems": True}),
    holding({"type": "boolean"}),
]
BOTH = ("--backend", "llguidance", "--backend", "outlines")


@pytest.fixture
def tasks(tmp_path):
    rows = [{"prompt": f"Task {number}", "schema": schema} for number, schema in enumerate(SCHEMAS + SCHEMAS[:1])]
    return write_lines(tmp_path / "tasks.jsonl", rows)


def test_shares_count_each_schema_once_whatever_the_jobs(tasks):
    one, several = (run("check", "--dataset", tasks, *BOTH, "--json", "--jobs", jobs) for jobs in (1, 2))
    assert one.status == 1 and one.out == several.out
    llguidance, outlines = json.loads(one.out)
    assert [llguidance[key] for key in ("schemas", "refused", "leaks", "blocks")] == [4, 0.25, 0, 0]
    assert [outlines[key] for key in ("schemas", "refused", "leaks", "blocks")] == [4, 0, 0.75, 0]
    blamed = [(keyword, cause["schemas"]) for keyword, cause in outlines["causes"]["leaks"].items()]
    assert blamed == [("maximum", 2), ("minimum", 1), ("uniqueItems", 1)]


def test_the_table_of_a_build(built):
    configs = ("--config", "tool-calls", "--config", "extraction", "--split", "challenge")
    done = run("check", "--dataset", built, *configs, "--limit", 3, "--backend", "outlines", "--jobs", 1)
    lines = [line.split() for line in done.out.splitlines()]
    assert lines[0] == "config backend schemas refused leaks blocks hangs crashes".split()
    assert [line[0] for line in lines[2:4]] == ["tool-calls", "extraction"] and "Versions: outlines 0." in done.out


def test_gold_counts_as_probes(monkeypatch):
    monkeypatch.setattr(survey, "_GOLD_AT_ONCE", 2)
    schema, codes = holding({"type": "array", "items": {"type": "integer"}}), [[1], [2], [3], [4] * 21]
    rows = [{"prompt": f"Task {code}", "gold": {"a": code}} for code in codes]
    pytest.importorskip("lmformatenforcer")
    (shares,) = structbench.check_dataset(rows, schema=schema, backends="lm-format-enforcer", jobs=1)
    ((_, cause),) = shares.commonest("blocks")
    assert (shares.schemas, shares.share("blocks"), json.loads(cause.example.text)) == (1, 1, {"a": [4] * 21})


def test_rows_without_a_schema_are_not_clean(tmp_path):
    tasks = write_lines(tmp_path / "tasks.jsonl", [{"prompt": "Say it", "gold": {"a": 1}}])
    assert run("check", "--dataset", tasks, *BOTH).refused("no schema")


def test_a_schema_that_cannot_be_used_is_named_and_not_clean(tmp_path):
    schemas = {"good": json.dumps(SCHEMAS[3]), "bad": '{"type": "thing"}'}
    rows = [
        {"id": name, "prompt": "?", "schema": text, "task_type": "jsonschema", "subset": "s"}
        for name, text in schemas.items()
    ]
    (tmp_path / "rows").mkdir()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "rows/test.parquet")
    done = run("check", "--dataset", tmp_path / "rows", "--backend", "llguidance", "--json", "--jobs", 1)
    assert done.refused("bad is not tested", "thing") and json.loads(done.out)[0]["untested"] == 0.5
