"""Which reading of gold is meant, which column joins it, and answers that have only a schema."""

import json
from pathlib import Path

import pandas
import pytest

import structbench
from structbench import InputError
from tests.support.command import run

SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}, "total": {"type": "number"}}}
BILLS = [{"file": f"{n}.pdf", "id": f"INV-{n}", "total": n} for n in (1, 2, 3)]
MISREAD = [*BILLS[:2], BILLS[2] | {"id": "INV-B"}]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def dump(name, value):
    Path(name).parent.mkdir(exist_ok=True, parents=True)
    Path(name).write_text(json.dumps(value))
    return name


def values(answers, gold, **options):
    return [one.value for one in structbench.score_files(answers, gold=gold, **options).records()]


def table(records, name):
    pandas.DataFrame(records).to_csv(name, index=False)
    return name


FORMS = {
    "bare": lambda answer: [{"id": "a", **answer}],
    "table": lambda answer: table([{"id": "a", **answer}], "a.csv"),
    "flat": lambda answer: pandas.json_normalize([{"id": "a", **answer}]),
    "reply": lambda answer: [{"id": "a", "prediction": f"Here: {json.dumps(answer)}"}],
    "folder": lambda answer: Path(dump("out/a.json", answer)).parent,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "field", [{"output": {"v": 5}}, {"answer": {"v": 5}, "label": {"w": 1}}, {"expected": "May"}, {"gold": 3}]
)
def test_a_field_that_is_named_like_gold_is_a_field_if_the_answers_have_it(field, form):
    right = {"brand": "Anker", **field}
    assert values(FORMS[form](right), [{"id": "a", **right}]) == [1]
    wrong = values(FORMS[form](right | {"brand": "Aukey"}), [{"id": "a", **right}])
    assert wrong == [pytest.approx(len(field) / len(right))]


def test_the_same_holds_when_stored_results_are_scored_again():
    gold = [{"id": "a", "brand": "Anker", "output": {"v": 5}}]
    structbench.score_files([gold[0] | {"brand": "Aukey"}], gold=gold, out="r.jsonl")
    assert values("r.jsonl", gold) == [0.5]


@pytest.mark.parametrize(
    "answer",
    [
        {"v": 5},
        {"output": '```json\n{"v": 5}\n```', "note": "?"},
        {"answer": {"v": 5}, "note": "?"},
        {"pred": {"v": 5}},
    ],
)
def test_it_is_the_gold_if_the_answers_have_its_fields_and_the_other_columns_are_named(answer, caplog):
    assert values([{"id": "a", **answer}], [{"id": "a", "note": "?", "by": "Ann", "output": {"v": 5}}]) == [1]
    assert "the gold is the column 'output', so these are not scored" in caplog.text and "by" in caplog.text


@pytest.mark.parametrize(("gold", "reply"), [("gold", "prediction"), ("expected", "output")])
def test_a_file_of_gold_and_replies_may_be_the_gold(gold, reply):
    records = [{"id": "a", gold: {"n": 1}, reply: {"n": 2}}]
    assert values(records, records) == [0]


def test_a_column_beside_the_schemas_fields_is_no_gold_for_its_name_alone():
    gold = [{"id": "a", "total": 1, "expected": "May"}]
    assert values(gold, gold, schema=SCHEMA) == [1]


@pytest.mark.parametrize("name", ["file", "Scan"])
def test_a_column_that_the_schema_lacks_joins_before_a_field(name):
    answers, gold = (pandas.DataFrame(one).rename(columns={"file": name}) for one in (MISREAD, BILLS))
    assert values(answers, gold, schema=SCHEMA) == [1, 1, 0.5]


def test_replies_and_stored_results_meet_such_gold_by_its_files():
    replies = [{"id": one["file"], "prediction": {"id": one["id"], "total": one["total"]}} for one in MISREAD]
    assert (
        values(replies, BILLS, schema=SCHEMA, out="r.jsonl") == [1, 1, 0.5] == values("r.jsonl", BILLS, schema=SCHEMA)
    )


def test_a_field_does_not_meet_golds_row_numbers():
    gold = [{"row_id": 1, "id": "2", "total": 2}, {"row_id": 2, "id": "1", "total": 1}]
    assert values([{"id": "1", "total": 1}, {"id": "2", "total": 2}], gold, schema=SCHEMA) == [1, 1]


@pytest.mark.parametrize("wrong", ["INV-B", "INV-1"])
def test_an_answer_that_misreads_its_id_never_drops_out(wrong):
    answers = [*BILLS[:2], BILLS[2] | {"id": wrong}]
    with pytest.raises(InputError, match=r"by 'id' than by 'file'.*--id-column"):
        values(answers, BILLS)
    assert values(answers, BILLS, id_column="file") == [1, 1, 0.5]
    answers, gold = (pandas.DataFrame(one).drop(columns="file") for one in (answers, BILLS))
    with pytest.raises(InputError, match=f"to spare for {wrong}, and none for INV-3"):
        values(answers, gold, schema=SCHEMA)
    assert values(answers[:2], gold, schema=SCHEMA) == [1, 1, None]


@pytest.mark.parametrize(
    ("ours", "theirs"), [("train/1.pdf", "test/1.pdf"), ("2023/a.pdf", "2024/a.pdf"), ("2023/a.pdf", "2024/a.json")]
)
def test_files_of_other_folders_are_other_tasks(ours, theirs):
    with pytest.raises(InputError, match=f"'{ours}' and '{theirs}'"):
        values([{"file": ours, "n": 1}, {"file": "x", "n": 1}], [{"file": theirs, "n": 1}, {"file": "x", "n": 1}])


def test_scans_meet_labels_in_a_folder_beside_them(caplog):
    answers, gold = (
        [{"file": path.format(year), "n": year} for year in (2023, 2024)] for path in ("scans/{}/a.pdf", "gt/{}/a.json")
    )
    assert values(answers[::-1], gold) == [1, 1] and "scans/2023/a.pdf and gt/2023/a.json" in caplog.text


def test_frames_with_one_index_in_two_orders_are_not_joined_by_position():
    gold = pandas.DataFrame({"n": [1, 2]}, index=[101, 205])
    with pytest.raises(InputError, match="one index in two orders"):
        values(gold[::-1], gold)
    with pytest.raises(InputError, match="one index in two orders"):
        structbench.open_dataset(pandas.DataFrame({"prompt": ["b", "a"]}, index=[205, 101]), gold=gold)
    assert values(gold[::-1].rename_axis("id"), gold.rename_axis("id")) == [1, 1]


@pytest.mark.parametrize("theirs", ["{}.json", "{}_gt.json", "{}.txt"])
@pytest.mark.parametrize("ours", ["{}.txt", "{}.pred.json", "{}/result.json", "{}_output.txt"])
def test_a_folders_files_may_be_texts_and_have_an_ending_in_common(ours, theirs):
    for name, n in (("a", 1), ("b", 2)):
        dump(f"out/{ours.format(name)}", {"n": 1}), dump(f"gold/{theirs.format(name)}", {"n": n})
    assert values("out", "gold") == [1, 0]


@pytest.mark.parametrize(
    ("answer", "text"), [("a.json", "{}.txt"), ("a.pred.json", "{}.txt"), ("a/out.json", "{}/in.txt")]
)
def test_texts_beside_answers_are_documents(answer, text):
    dump(f"out/{answer}", {"n": 1}), dump(f"out/{text.format('a')}", "One"), dump(f"out/{text.format('b')}", "Two")
    assert values("out", {"a": {"n": 1}, "b": {"n": 2}}) == [1, None]


def test_without_a_schema_a_reply_may_repeat_its_id():
    replies = [{"id": "a", "prediction": f'```json\n{{"id": "a", "n": {n}}}\n```'} for n in (1, 2)]
    for gold in ([{"id": "a", "n": 1}], {"a": {"n": 1}}, [{"id": "a", "gold": {"n": 1}}]):
        assert values(replies, gold) == [1, 0]


def test_bare_answers_without_gold_are_checked_against_the_schema():
    schema = {"properties": {"total": {"type": "number"}}, "required": ["total"], "additionalProperties": False}
    answers = {"a": {"total": 1}, "b": {"total": "much"}}
    records, options = [{"file": name, **one} for name, one in answers.items()], ("--schema", dump("s.json", schema))
    dump("out/a.json", answers["a"]), dump("out/b.json", answers["b"])
    replies = dump("r.json", [{"id": name, "response": json.dumps(one)} for name, one in answers.items()])
    files = dump("a.json", records), dump("b.json", answers), dump("c.json", [*answers.values()]), "out", replies
    for name in (*files, table(records, "a.csv")):
        assert run("score", name, "--no-gold", *options, "--json").json()["strict"]["score"] == 0.5
    assert run("score", "a.json", *options).refused("--gold", "--no-gold")
    assert run("score", dump("d.json", [{"id": 1, "said": "{}"}]), "--no-gold", *options).refused("--prediction-column")
