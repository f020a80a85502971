"""Gold that is kept apart, in every form, against answers in every form."""

import json
import random
from pathlib import Path

import datasets
import pandas
import pydantic
import pytest

import structbench
from structbench import InputError
from tests.support.api import completion
from tests.support.command import run, write_lines


class Vendor(pydantic.BaseModel, extra="forbid"):
    name: str
    zip: str | None


class Invoice(pydantic.BaseModel, extra="forbid"):
    vendor: Vendor
    total: float
    paid: bool
    tags: list[str] = []
    note: str | None = None


GOLD = {
    "inv1": {"vendor": {"name": "Köln AG", "zip": "007"}, "total": 12.5, "paid": True, "tags": ["a", "b"]},
    "inv2": {"vendor": {"name": "B", "zip": None}, "total": 1200, "paid": False, "tags": ["c"], "note": "late"},
    "inv3": {"vendor": {"name": "C", "zip": "10115"}, "total": -3.25, "paid": True, "tags": ["d"]},
}
ONE_WRONG = GOLD | {"inv2": GOLD["inv2"] | {"total": 1201}}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("s.json").write_text(json.dumps(Invoice.model_json_schema()))


def dump(name, value):
    Path(name).parent.mkdir(exist_ok=True, parents=True)
    Path(name).write_text(json.dumps(value, indent=1))
    return name


def with_ids(answers):
    return [{"id": name, **answer} for name, answer in answers.items()]


def in_column(answers, column, spell=json.dumps):
    return [{"id": name, column: spell(answer)} for name, answer in answers.items()]


def flat(answers):
    frame = pandas.json_normalize(with_ids(answers))
    return frame.assign(tags=frame.tags.map(json.dumps))


def saved(frame, name):
    getattr(frame, {"csv": "to_csv", "xlsx": "to_excel", "parquet": "to_parquet"}[name.rpartition(".")[2]])(name)
    return name


def folder(answers, name, ending=".json"):
    for stem, answer in answers.items():
        dump(f"{name}/{stem}{ending}", answer)
    return name


FORMS = {
    "array": lambda answers, name: dump(f"{name}.json", with_ids(answers)),
    "wrapped": lambda answers, name: dump(f"{name}.json", {"data": with_ids(answers)}),
    "lines": lambda answers, name: write_lines(Path(f"{name}.jsonl"), with_ids(answers)),
    "by id": lambda answers, name: dump(f"{name}.json", answers),
    "folder": folder,
    "csv": lambda answers, name: saved(flat(answers), f"{name}.csv"),
    "xlsx": lambda answers, name: saved(flat(answers), f"{name}.xlsx"),
    "parquet": lambda answers, name: saved(pandas.DataFrame(with_ids(answers)), f"{name}.parquet"),
    "list": lambda answers, name: with_ids(answers),
    "dict": lambda answers, name: answers,
    "frame": lambda answers, name: pandas.json_normalize(with_ids(answers)),
    "indexed": lambda answers, name: pandas.DataFrame.from_dict(answers, orient="index"),
    "dataset": lambda answers, name: datasets.Dataset.from_pandas(pandas.DataFrame(with_ids(answers))),
    "instances": lambda answers, name: {key: Invoice(**answer) for key, answer in answers.items()},
}
GOLD_FORMS = FORMS | {
    "column": lambda answers, name: in_column(answers, "ground_truth"),
    "literal": lambda answers, name: saved(pandas.DataFrame(in_column(answers, "expected", repr)), f"{name}.csv"),
    "label": lambda answers, name: in_column(answers, "label", dict),
}
ANSWER_FORMS = FORMS | {
    "replies": lambda answers, name: write_lines(Path(f"{name}.jsonl"), in_column(answers, "response")),
    "fenced": lambda answers, name: in_column(answers, "output", lambda one: f"```json\n{json.dumps(one)}\n```"),
    "sheet": lambda answers, name: saved(pandas.DataFrame(in_column(answers, "prediction")), f"{name}.xlsx"),
}


def values(answers, gold, **options):
    return {one.id: one.value for one in structbench.score_files(answers, gold=gold, **options).records()}


@pytest.mark.parametrize("schema", [Invoice, None])
@pytest.mark.parametrize(
    ("gold", "answers"),
    [(form, "replies") for form in GOLD_FORMS] + [("lines", form) for form in ANSWER_FORMS] + [("csv", "xlsx")],
)
def test_every_form_gives_the_same_scores_in_any_order(gold, answers, schema):
    given = ANSWER_FORMS[answers](dict(reversed(ONE_WRONG.items())), "a")
    found = values(given, GOLD_FORMS[gold](GOLD, "g"), schema=schema)
    assert (found["inv1"], found["inv3"]) == (1, 1) and 0.7 < found["inv2"] < 1


def test_the_commands_take_bare_answers_and_say_that_they_join_by_position():
    options = ("--gold", dump("g.json", list(GOLD.values())), "--schema", "s.json")
    dump("a.json", list(GOLD.values())), dump("b.json", list(ONE_WRONG.values()))
    done = run("score", "b.json", *options, "--fields")
    assert done.status == 0 and "by position" in done.err and "vendor.zip" in done.out
    (pair,) = run("compare", "a.json", "b.json", *options, "--json").json()["comparisons"]
    assert (pair["rows"], pair["unpaired"], pair["changed"]) == (3, 0, 0)
    assert run("report", "b.json", *options).status == 0 and "1201" in Path("report.html").read_text()
    assert run("leaderboard", "a.json", "b.json", dump("empty.json", []), *options).status == 0
    assert run("score", "a.json", *options, "--engine", "ray").refused("--engine ray", "--gold")
    assert run("score", "a.json", *options, "--config", "x").refused("--config", "--dataset")
    assert run("score", "a.json").refused("--gold")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("inv1.pdf", "inv1"),
        ("scans/inv1.pdf", "inv1"),
        ("inv1", "C:\\scans\\inv1.PDF"),
        (7, "7"),
        ("7", 7.0),
        ("7.0", 7),
    ],
)
def test_ids_meet_by_stem_and_by_number(ours, theirs):
    answers, gold = [{"id": "x", "n": 2}, {"id": ours, "n": 1}], [{"file": theirs, "n": 1}, {"file": "x", "n": 2}]
    assert list(values(answers, gold).values()) == [1, 1]


def test_a_column_of_any_name_meets_the_stems_of_a_folder():
    gold = [{"Scan": f"scans/{name}.png", **answer} for name, answer in reversed(GOLD.items())]
    assert set(values(folder(GOLD, "a"), gold, schema=Invoice).values()) == {1}


def test_a_folder_may_hold_gold_answers_documents_and_the_schema():
    folder(GOLD, "all", ".gold.json"), folder(ONE_WRONG, "all"), dump("all/invoice.json", Invoice.model_json_schema())
    Path("all/inv1.pdf").write_bytes(b"%PDF")
    Path("all/inv3.json").write_text(repr(GOLD["inv3"]))
    found = values("all", "all")
    assert list(found) == list(GOLD) and found["inv1"] == 1 > found["inv2"] > found["inv3"] == 0


@pytest.mark.parametrize(
    ("answers", "gold", "message"),
    [
        ([{"n": 1}], [{"n": 1}, {"n": 2}], "has 1 records and the given gold has 2"),
        ([{"id": "a", "n": 1}], [{"id": "b", "n": 1}], r"no id of the given replies \(a\)"),
        ([{"id": "a", "n": 1}], [{"file": "b.pdf", "n": 1}], "no id of"),
        ([{"n": 1}], {"a": {"n": 1}}, "has no ids"),
        ([{"id": "007", "n": 1}, {"id": 8, "n": 1}], [{"id": 7, "n": 1}, {"id": 8, "n": 1}], "'007' and '7'"),
        ([{"id": "a", "n": 1}], [{"id": "x/a.pdf", "n": 1}, {"id": "y/a.pdf", "n": 2}], "x/a.pdf, y/a.pdf"),
        ([{"id": "2024/1", "n": 1}], [{"id": "2025/1", "n": 1}], "2024/1"),
        ([{"id": 2, "n": 2}, {"id": 1, "n": 1}], [{"n": 1}, {"n": 2}], "not in the order of its column 'id'"),
        ([{"claim_no": "b"}, {"claim_no": "a"}], [{"claim_no": "a"}, {"claim_no": "b"}], "--id-column claim_no"),
        ([{"custom_id": "a", "response": {"body": {}}}], [{"n": 1}], "has no ids"),
    ],
)
def test_what_cannot_be_joined_for_sure_is_refused(answers, gold, message):
    with pytest.raises(InputError, match=message):
        values(answers, gold)


def test_all_problems_of_gold_are_listed_at_once():
    gold = [{"id": name, "gold": text} for name, text in zip("aabc ", ["{}", "{}", "{'n': }", "", "{}"], strict=True)]
    write_lines(Path("g.jsonl"), gold)
    done = run("score", dump("a.json", [{"id": "a", "n": 1}]), "--gold", "g.jsonl")
    assert done.refused(
        "more than once", "line 3: the gold is neither", "line 4: the gold is empty", "line 5: a record"
    )


def test_ids_on_one_side_and_repeated_answers_are_named():
    answers = [{"id": name, "n": 1} for name in ("a", "a", "extra")]
    done = run("score", dump("a.json", answers), "--gold", dump("g.json", {"a": {"n": 1}, "lost": {"n": 1}}), "--json")
    summary = done.json()["strict"]
    assert (summary["missing_ids"], summary["unknown_ids"]) == (["lost"], ["extra"]) and "as samples: a" in done.err


@pytest.mark.parametrize("required", [True, False])
def test_the_id_is_not_scored_whether_the_schema_requires_or_forbids_it(required):
    members = {"n": {"type": "integer"}} | ({"key": {"type": "string"}} if required else {})
    schema = {"type": "object", "properties": members, "required": list(members), "additionalProperties": False}
    gold, options = [{"key": 1, "n": 1}, {"key": 2, "n": 2}], {"schema": schema, "id_column": "key"}
    assert values([{"key": 2, "n": 0}, {"key": 1, "n": 1}], gold, **options) == {"1": 1, "2": 0}
    replies = [{"key": 1, "prediction": '{"n": 1}'}, {"key": 2, "prediction": '{"key": "other", "n": 2}'}]
    found = values(replies, gold, **options)
    assert (found["1"] == 1, found["2"] == 1) == (not required, required)


@pytest.mark.parametrize(
    "name", ["output", "content", "text", "error", "model", "prediction", "answer", "cost", "role"]
)
def test_a_column_that_gold_has_too_is_a_field(name):
    gold = [{"id": "a", name: "x", "n": 1}, {"id": "b", name: "y", "n": 2}]
    assert values([gold[0], gold[1] | {name: "z"}], gold) == {"a": 1, "b": 0.5}


def test_what_a_bare_record_says_of_its_request_is_no_field():
    answers = [{"id": "a", "model": "m", "latency": 2, "n": 1}, {"id": "b", "model": "m", "latency": 4, "error": "500"}]
    results = structbench.score_files(answers, gold={"a": {"n": 1}, "b": {"n": 2}})
    assert [(one.model, one.latency, one.reason) for one in results.records()] == [
        ("m", 2, "ok"),
        ("m", 4, "api_error"),
    ]


def test_lists_are_answers_too():
    gold = write_lines(Path("g.jsonl"), [[{"n": 1}], [{"n": 2}, {"n": 3}]])
    assert list(values(dump("a.json", [[{"n": 1}], [{"n": 2}, {"n": 3}]]), gold).values()) == [1, 1]


def test_no_order_of_either_side_pairs_an_answer_with_other_gold():
    rng = random.Random(0)
    for _ in range(15):
        names = rng.sample(range(1, 99), 6)
        spell = rng.choice(["{}", "{}.pdf", "scans/{}.png"]).format
        answers, gold = [{"id": spell(n), "n": n} for n in names], [{"id": n, "n": n} for n in rng.sample(names, 6)]
        assert values(answers, gold) == dict.fromkeys(map(str, names), 1)


@pytest.mark.parametrize("form", ["array", "position"])
def test_stored_results_are_scored_again_with_other_gold(form):
    def file(name, answers):
        return dump(name, with_ids(answers) if form == "array" else list(answers.values()))

    run("score", file("a.json", ONE_WRONG), "--gold", file("g.json", GOLD), "--schema", "s.json", "--out", "r.jsonl")
    before = run("score", "r.jsonl", "--json").json()["strict"]["score"]
    file("g.json", dict(reversed(GOLD.items())))
    assert run("score", "r.jsonl", "--gold", "g.json", "--json").json()["strict"]["score"] == pytest.approx(before)
    assert (
        run("score", "r.jsonl", "--gold", file("h.json", ONE_WRONG), "--json").json()["strict"]["score"] == 1 > before
    )
    assert run("score", "r.jsonl", "--prompt", "x").refused("holds results", "--prompt")


def test_no_output_replaces_gold():
    gold = FORMS["csv"](GOLD, "g")
    for command in ("score", "report", "leaderboard"):
        assert run(command, dump("a.json", GOLD), "--gold", gold, "--out", gold).refused("also an input")
    with pytest.raises(InputError, match="also an input"):
        structbench.score_files("a.json", gold=gold).save(gold)


def test_a_frames_index_of_text_is_its_id_in_a_file_too():
    frame = pandas.DataFrame({"n": [2, 1], "m": [0, 0]}, index=["b", "a"])
    answers = [{"id": "a", "n": 1, "m": 0}, {"id": "b", "n": 2, "m": 0}]
    for gold in (frame, saved(frame, "g.csv"), saved(frame, "g.xlsx")):
        assert values(answers, gold) == {"a": 1, "b": 1}
    assert values([{"n": 0.1}], pandas.DataFrame({"n": [0.1]}, dtype="float32")).popitem()[1] == 1


def test_answers_in_a_column_of_an_unknown_name_are_not_taken_for_bare_ones():
    with pytest.raises(InputError, match="--prediction-column extraction"):
        values(in_column(GOLD, "extraction", dict), GOLD)
    assert set(values(in_column(GOLD, "extraction", dict), GOLD, prediction_column="extraction").values()) == {1}
    invented = [{"id": "a", "n": 1, "response": "Sure"}, {"id": "b", "n": 2}]
    assert values(invented, {"a": {"n": 1}, "b": {"n": 2}}) == {"a": pytest.approx(2 / 3), "b": 1}


def test_a_folders_files_may_hold_replies_or_whole_responses():
    text = {name: json.dumps(answer) for name, answer in GOLD.items()}
    wrapped = {"inv1": {"prediction": text["inv1"]}, "inv2": completion(text["inv2"]), "inv3": GOLD["inv3"]}
    assert set(values(folder(wrapped, "a"), GOLD).values()) == {1}


def test_a_reply_that_repeats_the_id_is_not_charged_unless_the_schema_forbids_it():
    replies, schema = [{"id": "a", "prediction": '{"id": "a", "n": 1}'}], {"properties": {"n": {"type": "integer"}}}
    assert values(replies, [{"id": "a", "n": 1}], schema=schema) == {"a": 1}
    assert values(replies, [{"id": "a", "n": 1}], schema=schema | {"additionalProperties": False}) == {"a": 0}


@pytest.mark.parametrize("schema", [None, {"properties": {"id": {"type": "string"}, "n": {"type": "integer"}}}])
def test_a_field_named_id_is_scored_where_something_else_joins(schema):
    right, wrong = {"id": "INV-1", "n": 1}, {"id": "INV-2", "n": 1}
    for gold in ({"a": right}, [{"id": "a", "gold": right}]):
        assert values([{"id": "a", "prediction": wrong}], gold, schema=schema) == {"a": 0.5}
        assert values(folder({"a": wrong}, "out"), gold, schema=schema) == {"a": 0.5}
        (row,) = structbench.open_dataset([{"id": "a", "prompt": "?"}], gold=gold, schema=schema)
        assert structbench.score(wrong, row).value == 0.5
