"""Rules and weights that are given beside the schema, by the names of fields."""

import json
import pickle
import sys
from functools import partial

import pytest

import structbench
from structbench import score
from structbench.scoring.fields.field_rules import NO_FIELD_RULES, FieldRules
from tests.support.command import run, spawn
from tests.support.rows import marked, row, text_row
from tests.support.shared import shared

GOLD = {"name": "acme", "from": {"city": "rome"}, "to": {"city": "oslo"}, "lines": [{"item": "nuts", "a.b": "x"}]}
SHOUTED = {"name": "ACME", "from": {"city": "ROME"}, "to": {"city": "OSLO"}, "lines": [{"item": "NUTS", "a.b": "X"}]}
PLACE = {"$ref": "#/$defs/place"}
SHARING = {"properties": {"from": PLACE, "to": PLACE}, "$defs": {"place": {"properties": {"city": {"type": "string"}}}}}


def right(schema=None, **options):
    result = score(SHOUTED, row("extraction", schema, GOLD), **options)
    return {path[0] if path[0] != "lines" else path[-1] for path in result.right}


@pytest.mark.parametrize("schema", [None, SHARING])
@pytest.mark.parametrize(
    ("match", "expected"),
    [
        ({"lines[].item": "text"}, {"item"}),
        ({'lines[]["a.b"]': "text"}, {"a.b"}),
        ({"from.city": "text"}, {"from"}),
        ({"lines": "text", "to": "casefold"}, {"item", "a.b", "to"}),
        ({"lines": "text", "lines[].item": "exact"}, {"a.b"}),
        ({"*": "text", "name": "default"}, {"from", "to", "item", "a.b"}),
        ({"*.city": "text", "to.city": "exact"}, {"from"}),
        ({"*.name": "text"}, {"name"}),
        ({"*": "ignore", "to.city": "text"}, {"to"}),
        (["name=text,similarity:0.9", 'to=["text"]', 'from={"similarity": 0}'], {"name", "to", "from"}),
    ],
)
def test_which_fields_a_name_reaches(schema, match, expected):
    assert right(schema, match=match) == expected


def test_a_name_wins_over_an_annotation_and_the_star_does_not():
    schema = {"properties": {"name": {"x-match": "exact"}, "to": {"x-match": "exact"}}}
    assert right(schema, match={"*": "text", "to.city": "text"}) == {"from", "to", "item", "a.b"}
    assert "name" in right(schema, match={"name": "text"})


def test_a_lists_order_is_a_matter_of_its_own():
    task = row("extraction", {"properties": {"v": {"x-match": "ordered"}}}, {"v": ["a", "b"]})
    assert [score({"v": ["B", "A"]}, task, match={"v": rule}).value for rule in ("text", "default")] == [0.5, 0]
    assert score({"v": ["b", "a"]}, task, match={"v": "default"}).value == 1
    assert score([2, 1], row("extraction", gold=[1, 2]), match={"*": "ordered"}).value == 0.5


@pytest.mark.parametrize(
    ("weight", "expected"),
    [
        ({"a": 3}, 3 / 8),
        ({"b.c": 1}, 1 / 3),
        ({"b": 2}, 1 / 11),
        ({"b": 2, "b.d": 3}, 1 / 15),
        ({"*": 2}, 2 / 8),
        ({"b.*": 2}, 1 / 5),
    ],
)
def test_weights(weight, expected):
    schema = {"properties": {"b": {"properties": {"c": {"x-weight": 4}}}}}
    task = row("extraction", schema, {"a": 1, "b": {"c": 1, "d": 1}})
    assert score({"a": 1, "b": {"c": 0, "d": 0}}, task, weight=weight).value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("task", "wrap"),
    [
        (row("complex_json", gold={"a": "x", "b": 1}), str),
        (row("ifparse", {"properties": {"a": {}, "b": {}}}, {"a": "x", "b": 1}), str),
        (row("schema_repair", {}, {"a": "x", "b": 1}), "<repaired_json>{}</repaired_json>".format),
        (text_row("json", "a", value={"a": "x", "b": 1}), marked),
    ],
)
def test_every_task_type_that_compares_fields(task, wrap):
    assert score(wrap('{"a": "X", "b": 1}'), task, match={"a": "text"}).value == 1
    assert score(wrap('{"a": "X", "b": 1}'), task, weight={"b": 3}).metrics["value_accuracy"] == 0.75


@pytest.mark.parametrize("name", ["bank.pay.sum", "bank.pay", "*.sum", "*"])
def test_arguments_of_tools(name):
    task = row(
        "tool_call",
        [{"name": "bank.pay", "parameters": {}}],
        [{"name": "bank.pay", "arguments": {"sum": 5, "to": "a"}}],
    )
    reply = json.dumps({"name": "bank.pay", "arguments": {"sum": "$5", "to": "a"}})
    assert score(reply, task, match={name: "amount"}).value == 1
    assert score(reply, task, weight={"bank.pay.to": 3}).metrics["argument_f1"] == 0.75


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"match": {"lines.item": "text"}}, r"did you mean lines\[\].item"),
        ({"weight": {"city": 2}}, r"write '\*.city' for all of from.city, to.city"),
        ({"match": {"zzz": "text"}}, "the fields are name, from"),
        ({"match": {"name": "txt"}}, 'the rule of name: "txt" is no rule'),
        ({"match": {"name": "os.path:samefile"}}, "is no rule"),
        ({"match": ["text"]}, r"'\*=text'"),
        ({"match": ["name={oops"]}, "is not JSON"),
        ({"match": {"lines[]": "ordered"}}, r"lines\[\] is none; give it to lines"),
        ({"match": {"from": "text,ordered"}}, "ordered is for a list, and from is none"),
        ({"weight": {"name": 0}}, "above 0"),
        ({"weight": ["name=nan"]}, "above 0"),
        ({"weight": ["name=2", "name=3"]}, "two weights"),
        ({"match": {"*": "text"}, "rules": "published"}, "strict"),
    ],
)
def test_what_is_not_understood_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        right(**options)


def test_a_name_may_be_of_any_rows_schema_or_gold():
    rows = [row("extraction", gold={"a": 1}), row("extraction", {"properties": {"b": {}}}, {"c": None})]
    assert structbench.score_many(['{"a": 1}', "{}"], rows, weight={"b": 2, "c": 2})[0].value == 1
    with pytest.raises(ValueError, match="none of these rows"):
        score("{}", row("jsonschema", {}), match={"*": "text"})


def near(limit, expected, actual):
    return abs(expected - actual) <= limit


def signature(**options):
    return FieldRules.among(options).signature


def test_the_signature_is_short_canonical_and_tells_rules_apart():
    assert signature(match={"*": "text"}, weight={"total": 5}) == "match:*=text|weight:total=5"
    assert signature(match=["b=similarity:0.9", "a=date", "b=text"]) == signature(
        match={"a": ["date"], "b": ["text", {"similarity": 0.9}]}
    )
    rules = [
        "text",
        "amount",
        {"tolerance": 1},
        {"tolerance": 10},
        {"judge": "a|b"},
        {"judge": "a|c"},
        partial(near, 1),
    ]
    rules += [partial(near, 2), lambda a, b: a < b, lambda a, b: a > b, *[lambda a, b, n=n: a < n for n in (1, 2)]]
    found = {signature(match={"v": rule}) for rule in rules} | {signature(match={f"f{n}": "text" for n in range(99)})}
    assert len(found) == len(rules) + 1 and all(len(one) < 60 and "|" not in one for one in found)


def test_a_functions_hash_is_the_same_in_every_process():
    code = (
        "from structbench.scoring.fields.user_function import UserFunction\n"
        "print(UserFunction.of(lambda a, b: any(c in {'x', 'y', 'z'} for c in a)).label)"
    )
    labels = {spawn(sys.executable, "-c", code, env={"PYTHONHASHSEED": seed}).out for seed in "12"}
    assert len(labels) == 1 and labels.pop().startswith("lambda@")


def test_what_a_run_remembers():
    rules = FieldRules.among({"match": {"a": "text,similarity:0.9", "b": near, "c": "judge:x, y"}, "weight": {"a": 2}})
    run_line = json.loads(json.dumps(rules.stored()))
    assert NO_FIELD_RULES.over(run_line).signature == rules.signature
    assert NO_FIELD_RULES.over(run_line).functions["b"].call is None
    assert FieldRules.among({"match": {"b": near}}).over(run_line) == rules == pickle.loads(pickle.dumps(rules))
    with pytest.raises(ValueError, match="is no rule"):
        NO_FIELD_RULES.over({"match": {"a": "os.path:samefile"}})


@pytest.mark.parametrize("rule", ["text", lambda expected, actual: expected == actual.lower()])
def test_workers(rule):
    scores = structbench.score_many(
        ['{"v": "A"}'] * 1000, [row("extraction", gold={"v": "a"})] * 1000, workers=2, match={"v": rule}
    )
    assert {one.value for one in scores} == {1}


def test_the_command_takes_rules_functions_and_weights(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own_rules.py").write_text(
        "def initial(expected, actual):\n    return expected[0] == actual[0].lower()\n"
    )
    (tmp_path / "a.jsonl").write_text(json.dumps({"gold": GOLD, "prediction": json.dumps(SHOUTED)}))
    flags = ("--match", "name=own_rules:initial", "--match", "lines=text", "--weight", "name=6")
    assert "0.800" in run("score", "a.jsonl", *flags).out
    assert run("score", "a.jsonl", "--match", "nmae=text").refused("no field is named nmae", "did you mean name")
    assert run("score", "a.jsonl", "--match", "name=absent:f").refused("absent:f")


def test_stored_results_keep_their_rules_when_the_tasks_are_named_again(tmp_path):
    tasks, replies = (
        [{"id": "a", "prompt": "p", "gold": {"name": "Acme"}}],
        [{"id": "a", "response": '{"name": "ACME"}'}],
    )
    structbench.score_files(replies, tasks, match={"name": "text"}, out=(stored := tmp_path / "stored.jsonl"))
    summary = structbench.score_files(stored, tasks, weight={"name": 3}).summary()
    assert summary["score"] == 1 and summary["signature"].endswith("match:name=text|weight:name=3")


def test_an_empty_list_may_be_ordered():
    assert score({"v": []}, row("extraction", gold={"v": [], "n": 1}), match={"v": "ordered"}).value == 0


def with_wrong_values(value, key=None):
    if isinstance(value, dict):
        return {name: with_wrong_values(member, name) for name, member in value.items()}
    if isinstance(value, list):
        return [with_wrong_values(item) for item in value]
    return value * 3 + 1.5 if key == "value" and type(value) in (int, float) else value


def test_one_weight_makes_the_filings_values_count():
    folder = shared("sources/own-work/filings")
    schema = json.loads((folder / "schema.json").read_text())
    golds = [json.loads(path.read_text()) for path in folder.glob("documents/*.gold.json")]
    rows, replies = [row("extraction", schema, gold) for gold in golds], list(map(with_wrong_values, golds))
    plain, weighed = (structbench.score_many(replies, rows, "strict", weight=one) for one in (None, {"*.value": 50}))
    assert all(one.value > 0.8 for one in plain) and all(0 < one.value < 0.2 for one in weighed)


def test_the_member_that_joins_gold_is_not_compared():
    task = row("extraction", {"x-ids": ["id"]}, {"a": "x", "b": {"id": 1}})
    assert score({"id": 7, "a": "X", "b": {"id": 1}}, task, match={"*": "text"}).value == 1
    assert score({"id": 7, "a": "x", "b": {"id": 2}}, task, "strict").value == 0.5
