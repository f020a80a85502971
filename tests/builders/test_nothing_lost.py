"""Rows are never lost in silence: not from a folder, not by how a file was saved, and not by building again."""

import json

import datasets
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from structbench import InputError, open_dataset, score, score_files
from structbench.data.upstream.structeval import upstream_task
from structbench.files import atomic
from tests.builders.test_upstream_columns import RECORDS, WRITERS
from tests.support.command import rows_of, run, write_lines
from tests.support.shared import shared
from tests.support.upstream import structeval_record

HOST = json.dumps({"type": "object", "properties": {"host": {"type": "string"}}, "required": ["host"]})


def log_row(name):
    return {"id": name, "prompt": f"Parse {name}", "schema": HOST, "source_type": "syslog", "raw_log": "h1 to h2"}


def folder_of(root, *names):
    """Each file holds one row, whose prompt ends in the file's name."""
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        WRITERS[name.rpartition(".")[2]](root / name, [log_row(name)])
    return root


def names_in(rows):
    return {row["prompt"].removeprefix("Parse ") for row in rows}


def build(out, *options):
    return run("build", "--out", out, "--offline", "--generated", 0, *options)


@pytest.mark.parametrize(
    ("names", "split"),
    [
        (["syslog_test.jsonl", "weblog.jsonl"], "test"),
        (["syslog.jsonl", "weblog.csv"], "train"),
        (["a.jsonl", "b.parquet", "more/c.json"], "train"),
        (["dev/a.jsonl", "val-2.csv", "latest.jsonl"], "validation"),
        (["data/full-00000-of-00001.parquet", "extra.csv"], "full"),
    ],
)
def test_every_file_of_a_folder_is_read(tmp_path, names, split):
    folder = folder_of(tmp_path / "rows", *names)
    assert names_in(open_dataset(folder)) == set(names)
    done = build(tmp_path / "d", "--only", "ifparse", "--source", f"ifparse={folder}")
    assert names_in(rows_of(tmp_path / "d", "ifparse-all", split)) == set(names) and "not read" not in done.err


@pytest.mark.parametrize("card", ["", "configs: [{config_name: default, data_files: [{split: test, path: test.csv}]}]"])
def test_files_that_are_not_read_are_named(tmp_path, card):
    folder = folder_of(tmp_path / "rows", "train.jsonl", "test.csv", "extra.jsonl")
    write_lines(folder / "other.jsonl", [{"question": "q"}])
    (folder / "sheet.xlsx").write_bytes(b"PK\x03\x04")
    atomic.write(folder / "README.md", f"---\nlicense: mit\n{card}\n---\n")
    for done in (
        build(tmp_path / "d", "--only", "ifparse", "--source", f"ifparse={folder}"),
        run("run", "--model", "m", "--dataset", folder, "--dry-run"),
    ):
        assert done.status == 0 and "not read: extra.jsonl, other.jsonl, sheet.xlsx" in done.err
        assert ("train.jsonl" in done.err) == bool(card)
    assert names_in(open_dataset(folder)) == {"test.csv"}


def test_a_runs_file_in_the_datasets_folder_is_not_rows(api, tmp_path, monkeypatch):
    monkeypatch.chdir(folder_of(tmp_path, "a.jsonl", "b.parquet"))
    for model in ("m", "test", "m"):
        done = run("run", "--model", model, "--base-url", api.base_url, "--dataset", ".", "--json")
        assert done.json()["strict"]["n"] == 2
    assert len(api.bodies) == 4


@pytest.mark.parametrize("step", [1, -1])
def test_gold_in_any_row_makes_a_file_the_users_own(tmp_path, step):
    records = [log_row("a"), log_row("b") | {"gold": {"host": "h1"}}][::step]
    rows = {row["id"]: row for row in open_dataset(write_lines(tmp_path / "mine.jsonl", records))}
    assert [score(json.dumps({"host": host}), rows["b"]).value for host in ("h1", "h2")] == [1, 0]
    for same_rows in (records, tmp_path):
        assert {row["id"]: row["gold"] for row in open_dataset(same_rows)} == {"a": None, "b": '{"host": "h1"}'}


@pytest.mark.parametrize("name", [*RECORDS, "own"])
def test_pandas_default_json_gives_the_rows(tmp_path, name):
    records = RECORDS.get(name, [{"prompt": f"Give {n}", "gold": {"n": n}} for n in range(12)])
    table = pandas.DataFrame(records, index=range(len(records), 0, -1))
    table.to_json(tmp_path / "rows.json")
    table.to_json(tmp_path / "rows.jsonl", orient="records", lines=True)
    assert open_dataset(tmp_path / "rows.json").to_list() == open_dataset(tmp_path / "rows.jsonl").to_list()
    assert len(open_dataset(tmp_path / "rows.json")) == len(records)


def test_other_tables_by_column_are_refused_and_single_records_are_not(tmp_path):
    table = pandas.DataFrame({"prompt": ["p", "q"], "gold": [{"a": 1}, {"a": 2}]}, index=["x", "y"])
    for text in (table.to_json(), table.to_json(orient="index"), json.dumps(table.to_dict("list"))):
        (tmp_path / "rows.json").write_text(text)
        with pytest.raises(InputError, match=r'rows\.json .*table as one object.*orient="records"'):
            open_dataset(tmp_path / "rows.json")
    record = {"gold": {"a": 1}, "response": {"a": 1}}
    WRITERS["json"](tmp_path / "one.json", [record])
    for path in (tmp_path / "one.json", write_lines(tmp_path / "one.jsonl", [record])):
        assert score_files(path).summary()["score"] == 1


def test_structevals_csv_as_pandas_and_datasets_write_it(tmp_path):
    sample = pandas.read_json(shared("sources/structeval-visual-sample.jsonl"), lines=True, dtype=False)
    table = pandas.concat([pandas.read_parquet(shared("sources/structeval/test.parquet"))[::20], sample])
    rows = datasets.Dataset.from_pandas(table, preserve_index=False)
    rows.to_parquet(tmp_path / "rows.parquet")
    rows.to_csv(tmp_path / "arrays.csv")
    pandas.DataFrame(rows.to_list()).to_csv(tmp_path / "lists.csv")
    expected = open_dataset(tmp_path / "rows.parquet").to_list()
    assert [open_dataset(tmp_path / name).to_list() for name in ("arrays.csv", "lists.csv")] == [expected] * 2


@given(st.lists(st.text("ab '\"\\\n{}[],é"), max_size=12))
def test_a_list_in_a_cell_keeps_its_items(texts):
    questions = [{"question": text, "answer": text} for text in texts]
    for written in (repr, lambda items: str(pandas.Series(items, dtype=object).to_numpy())):
        cells = {"raw_output_metric": written(texts), "VQA": written(questions)}
        gold = json.loads(upstream_task(structeval_record("1", "HTML") | cells).gold)
        assert (gold["keywords"], gold["questions"]) == (texts, questions)


def test_an_array_that_numpy_shortened_is_refused():
    cell = str(pandas.Series(["a"] * 2000, dtype=object).to_numpy())
    with pytest.raises(InputError, match="raw_output_metric is not a whole list"):
        open_dataset([structeval_record("1") | {"raw_output_metric": cell}])


def test_building_again_says_what_is_gone_and_keeps_own_rows(tmp_path):
    tasks, out = write_lines(tmp_path / "t.jsonl", [{"prompt": "p", "gold": {"a": 1}}]), tmp_path / "d"
    options = ["--tasks", f"mine={tasks}", "--source", f"ifparse={folder_of(tmp_path / 'rows', 'test.jsonl')}"]
    assert not any("No longer" in build(out, *options).err for _ in range(2))
    done, (kept,) = build(out, "--generated", 1), (out / "data/mine").iterdir()
    assert done.status == 0 and "ifparse-syslog: test 1\n" in done.err and "schema-repair" not in done.err
    assert f"mine: your own rows, which are kept in {kept}" in done.err
    assert open_dataset(kept)["gold"][:] == open_dataset(tasks)["gold"][:]
