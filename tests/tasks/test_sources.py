"""Tasks from tables, folders, saved datasets and memory."""

import json
from pathlib import Path

import datasets
import pandas
import pytest
import yaml

import structbench
from structbench.data.asked import as_given, messages_of
from structbench.data.attachments import attachments_in
from structbench.data.dataset import Dataset
from structbench.data.inputs import TaskInputs
from structbench.integrations import lm_eval
from tests.support.api import ok
from tests.support.command import COMMAND, rows_of, run, spawn, write_lines
from tests.support.documents import pdf, picture
from tests.support.hub import Hub, Repo
from tests.support.own_tasks import SCHEMA, SHOWN, golds, ids, opened, refusal, rows

RECORDS = [{"claim_text": f"It cost {n}.", "label": json.dumps({"n": n})} for n in range(3)]
OPTIONS = {"schema": SCHEMA, "gold_column": "label", "prompt": "Total? {claim_text}"}


def test_every_container_gives_the_same_rows(tmp_path):
    frame, held = pandas.DataFrame(RECORDS), datasets.Dataset.from_list(RECORDS)
    frame.to_csv("tasks.csv")
    frame.to_excel("tasks.xlsx", index=False)
    frame.to_parquet("tasks.parquet")
    Path("tasks.json").write_text(json.dumps({"data": RECORDS}))
    expected = rows(write_lines(tmp_path / "tasks.jsonl", RECORDS), **OPTIONS)
    assert [(row["prompt"], row["gold"]) for row in expected][2] == ("Total? It cost 2.", '{"n": 2}')
    for source in ("tasks.csv", "tasks.xlsx", "tasks.parquet", "tasks.json", RECORDS, iter(RECORDS), frame, held):
        assert structbench.open_dataset(source, **OPTIONS).to_list() == expected, source
    assert rows(expected) == expected


def test_a_table_with_a_column_for_each_field():
    schema = {"type": "object", "properties": {"n": {"type": "integer"}, "reference": {"type": "string"}}}
    Path("t.csv").write_text("email,n,reference\nIt cost 5.,5,007\n")
    (row,) = rows("t.csv", schema=schema)
    assert json.loads(row["gold"]) == {"n": 5, "reference": "007"} and "007" not in str(as_given(row) | {"id": ""})


def test_a_saved_dataset_in_the_users_columns(tmp_path):
    splits = {"train": [{"id": 0, "claim_text": "x", "label": "broken"}], "test": [{"id": 0} | RECORDS[1]]}
    datasets.DatasetDict({name: datasets.Dataset.from_list(part) for name, part in splits.items()}).save_to_disk(
        "saved"
    )
    assert golds("saved", **OPTIONS) == [{"n": 1}]
    write_lines(tmp_path / "r.jsonl", [{"id": 0, "prediction": '{"n": 1}'}])
    assert (
        run("score", "r.jsonl", "--dataset", "saved", "--gold-column", "label", "--rules", "strict", "--json").json()[
            "score"
        ]
        == 1
    )
    with pytest.raises(structbench.InputError, match="row 1: the gold in 'label'"):
        structbench.open_dataset("saved", split="train", **OPTIONS)


def test_configs_keep_their_ids_apart(tmp_path):
    (tmp_path / "d").mkdir()
    configs = [{"config_name": name, "data_files": f"{name}.jsonl"} for name in ("en", "de")]
    (tmp_path / "d/README.md").write_text(f"---\nconfigs: {json.dumps(configs)}\n---\n")
    for name, record in zip(("en", "de"), RECORDS, strict=False):
        write_lines(tmp_path / f"d/{name}.jsonl", [{"id": "a"} | record])
    assert ids("d", **OPTIONS) == ["en-a", "de-a"]
    write_lines(tmp_path / "r.jsonl", [{"id": "a", "prediction": '{"n": 1}'}])
    scoring = ["score", "r.jsonl", "--dataset", "d", "--gold-column", "label", "--rules", "strict", "--json"]
    assert run(*scoring).refused("--config") and run(*scoring, "--config", "de").json()["score"] == 1


@pytest.fixture
def scans(tmp_path):
    (folder := tmp_path / "scans").mkdir()
    for number, (name, data) in enumerate({"a.png": picture(), "b.pdf": pdf(), "c.txt": b"It cost 2."}.items()):
        (folder / name).write_bytes(data)
        (folder / f"{name[0]}.gold.json").write_text(json.dumps({"n": number}))
    return folder


def test_a_folder_of_documents(scans):
    (scans / "d.docx").write_bytes(b"PK")
    a, b, c = rows("scans", schema=SCHEMA)
    assert [(row["id"], json.loads(row["gold"])["n"]) for row in (a, b, c)] == [("a", 0), ("b", 1), ("c", 2)]
    assert [one.read() for row in (a, b, c) for one in attachments_in(messages_of(row))] == [picture(), pdf()]
    assert SHOWN in messages_of(a)[0]["content"][-1]["text"] and c["prompt"].endswith("It cost 2.")
    assert [as_given(row)["path"] for row in (a, c)] == [str(scans / "a.png"), str(scans / "c.txt")]
    assert rows("scans", schema=SCHEMA, gold="scans") == [a, b, c]
    assert "d.docx" in opened("scans").problems.notices()[0] and not opened("scans").unsent.notices()
    assert [row["prompt"] for row in rows("scans", prompt="Total?")] == ["Total?", "Total?", "Total?\n\nIt cost 2."]
    assert rows("scans", prompt="<{text}>")[2]["prompt"] == "<It cost 2.>"
    assert "--attach" in refusal("scans", attach="path")


def test_a_table_of_labels_in_the_folder_is_not_passed_over(scans):
    for file in scans.glob("*.json"):
        file.unlink()
    (scans / "labels.csv").write_text("file,n\nc.txt,2\na.png,0\nb.pdf,1\n")
    assert "labels.csv" in refusal("scans", schema=SCHEMA)
    assert golds("scans", schema=SCHEMA, gold="scans/labels.csv") == [{"n": 0}, {"n": 1}, {"n": 2}]


def test_attached_paths_start_from_the_file(scans):
    write_lines(scans / "t.jsonl", [{"scan": "b.pdf"}, {"scan": "a.png"}])
    assert golds("scans/t.jsonl", attach="scan", gold="scans") == [{"n": 1}, {"n": 0}]
    assert "no column 'image'" in refusal("scans/t.jsonl", attach="image", gold="scans")


def test_a_datasets_pictures_stay_out_of_the_rows():
    held = datasets.Dataset.from_list([{"image": {"bytes": picture(), "path": None}, "gold": '{"n": 1}'}])
    held = held.cast_column("image", datasets.Image())
    held.to_parquet("t.parquet")
    for source in (held, "t.parquet"):
        (row,) = rows(source, attach="image")
        assert Path(as_given(row)["image"]).read_bytes() == picture() and "PNG" not in row["meta"]
        assert "--attach image" in refusal(source)


def test_all_problems_come_at_once(tmp_path):
    (tmp_path / "a.png").write_bytes(picture())
    good = {"id": "a", "scan": "a.png", "answer": '{"n": 1}'}
    faults = [{"id": "b", "scan": "gone.png"}, {"id": "c", "answer": "five"}, {"id": "d", "answer": "six"}, {}]
    write_lines(tmp_path / "t.jsonl", [good, *(good | fault for fault in faults)])
    done = run("run", "--model", "m", "--dataset", "t.jsonl", "--attach", "scan", "--base-url", "http://127.0.0.1:9")
    assert done.refused("gone.png", "'answer'", "2 times", "line 3", "line 4", "line 5") and "build" not in done.err


def test_notices():
    dataset = opened([{"prompt": "p", "gold": {"n": "1"}, "team": "a"}, {"prompt": "q"}], schema=SCHEMA)
    said = "\n".join(dataset.problems.notices())
    assert "the gold breaks its schema" in said and "row 2: a task has no gold" in said
    assert dataset.unsent.notices() == ["these columns are not sent to the model: 'team'"]
    assert structbench.score('{"n": "1"}', structbench.task("p", SCHEMA, {"n": "1"})).value == 1


@pytest.mark.parametrize("option", [{"prompt": "{a}"}, {"gold": []}, {"no_gold": True}, {"id_column": "a"}])
def test_options_without_an_effect_are_refused(option):
    for source in ("structbench:quick", [structbench.task("p", SCHEMA)]):
        assert f"--{next(iter(option)).replace('_', '-')} would have no effect" in refusal(source, **option)


def test_gold_in_memory_is_remembered():
    given = TaskInputs.among({"gold": pandas.DataFrame({"n": ["1", "2", "3"]}), "schema": SCHEMA})
    again = TaskInputs().over(json.loads(json.dumps(given.stored())))
    assert [row["gold"] for row in Dataset(RECORDS, again).sample([], None, None)] == [f'{{"n": {n}}}' for n in "123"]


def test_a_build_and_lm_eval_take_the_same_options(tmp_path):
    write_lines(tmp_path / "t.jsonl", RECORDS)
    flags = ["--gold-column", "label", "--prompt", "Total? {claim_text}"]
    assert run("build", "--out", "d", "--only", "m", "--tasks", "m=t.jsonl", *flags).status == 0
    built = rows_of("d", "m", "test")
    assert built[0]["prompt"] == "Total? It cost 0." and str(tmp_path) not in str(built)
    assert run("build", "--out", "e", "--offline", *flags).refused("--gold-column")
    assert run("export", "lm-eval", "x", "--dataset", "t.jsonl", *flags).status == 0
    task = yaml.safe_load((tmp_path / "x/structbench_t.yaml").read_text().replace("!function", ""))
    assert lm_eval.load(**task["dataset_kwargs"])["test"][0]["prompt"] == "Total? It cost 0."


def test_a_folder_of_documents_may_have_a_manifest(scans):
    (scans / "manifest.json").write_text('{"scanner": "a"}')
    assert ids("scans") == ["a", "b", "c"]


def test_a_reward_takes_matching_rules():
    columns = {name: [value] for name, value in structbench.task("p", gold={"vendor": "The Firm", "n": 1}).items()}
    reply = ['{"vendor": "firm", "n": 2}']
    assert structbench.make_reward(match={"vendor": "text"}, weight={"vendor": 3})(completions=reply, **columns) == [
        0.75
    ]
    with pytest.raises(ValueError, match="no field is named vendr"):
        structbench.make_reward(match={"vendr": "text"})(completions=reply, **columns)


def test_a_hub_dataset_in_the_users_columns(api, tmp_path):
    lines = write_lines(tmp_path / "t.jsonl", RECORDS).read_bytes()
    with Hub() as hub:
        hub.repos["dataset", "acme/claims"] = Repo({"train.jsonl": lines, "test.jsonl": lines.splitlines()[1]})
        api.reply = lambda body: ok('{"n": 1}')
        flags = ["--dataset", "acme/claims", "--gold-column", "label", "--prompt", "Total? {claim_text}", "--json"]
        done = spawn(*COMMAND, "run", "--model=m", "--base-url", api.base_url, *flags, env=hub.environment(tmp_path))
    assert done.json()["strict"]["score"] == 1
    assert [body["messages"][0]["content"] for body in api.bodies] == ["Total? It cost 1."]
