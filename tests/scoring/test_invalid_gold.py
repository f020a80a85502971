"""Gold that breaks its schema is scored, and excuses only the violations that it has itself."""

import json
import random

import jsonschema
import pytest

import structbench
from structbench import score
from structbench.scoring.tasks.table import TASK_TYPES, right_answer

LINE = {
    "type": "object",
    "properties": {"item": {"type": "string"}, "unit": {"enum": ["kg", "box"]}, "count": {"type": "integer"}},
    "required": ["item", "unit"],
    "additionalProperties": False,
}
ORDER = {
    "type": "object",
    "properties": {
        "buyer": {"type": "string"},
        "total": {"type": "number", "minimum": 0},
        "lines": {"anyOf": [{"type": "array", "items": {"$ref": "#/$defs/line"}}, {"type": "null"}]},
        "tags": {"type": "array", "maxItems": 1, "uniqueItems": True},
    },
    "required": ["buyer"],
    "$defs": {"line": LINE},
}
NUTS, BOLTS, TAPE = {"item": "nuts", "unit": "bag"}, {"item": "bolts", "unit": "kg"}, {"item": "tape"}
GOLD = {"buyer": "Acme", "total": -5, "lines": [NUTS, BOLTS, TAPE]}


def row_of(gold, schema=ORDER, task_type="extraction"):
    return structbench.task("?", schema, gold, task_type=task_type)


def verdict(answer, row):
    return score(TASK_TYPES[row["task_type"]].wrap(json.dumps(answer)), row, "strict")


@pytest.mark.parametrize("task_type", ["extraction", "schema_repair", "ifparse", "complex_json", "jsonschema"])
def test_gold_as_the_reply_scores_1_and_its_faults_are_named(task_type):
    found = verdict(GOLD, row := row_of(GOLD, task_type=task_type))
    assert (found.value, found.reason) == (1, "ok")
    causes = {'total breaks "minimum": 0', 'lines[].unit breaks "enum"', 'lines[].unit breaks "required"'}
    assert set(found.gold_faults) == causes
    if task_type != "complex_json":
        assert verdict(GOLD | {"buyer": 7}, row).detail.startswith("buyer: 7 is not of type")


def test_the_order_of_items_does_not_matter():
    assert verdict(GOLD | {"lines": [TAPE, BOLTS, NUTS]}, row_of(GOLD)).value == 1


def test_a_wrong_value_beside_an_excused_violation_costs_only_its_field():
    found = verdict(GOLD | {"lines": [NUTS | {"item": "nails"}, BOLTS, TAPE]}, row_of(GOLD))
    assert (found.value, found.reason, found.metrics["schema_compliance"]) == (pytest.approx(6 / 7), "values", 1)


@pytest.mark.parametrize(
    ("change", "place"),
    [
        ({"buyer": None}, "buyer"),
        ({"total": -6}, "total"),
        ({"total": "-5"}, "total"),
        ({"lines": [NUTS | {"unit": "sack"}, BOLTS, TAPE]}, "lines[0].unit"),
        ({"lines": [NUTS, BOLTS | {"unit": "bag"}, TAPE]}, "lines[1].unit"),
        ({"lines": [NUTS, {"item": "bolts"}, TAPE]}, "lines[2].unit"),
        ({"lines": [NUTS, BOLTS, {}]}, "lines[2].item"),
        ({"lines": [NUTS, BOLTS, TAPE | {"size": 1}]}, "lines[2].size"),
        ({"lines": "none"}, "lines"),
    ],
)
def test_a_new_violation_more_of_one_or_another_bad_value_is_charged(change, place):
    found = verdict(GOLD | change, row_of(GOLD))
    assert (found.value, found.reason) == (0, "schema") and found.detail.startswith(f"{place}: ")


def test_a_list_may_be_as_much_too_long_as_golds():
    row = row_of({"buyer": "A", "tags": ["a", "b", "c"]})
    reasons = [verdict({"buyer": "A", "tags": list(tags)}, row).reason for tags in ("cba", "ab", "abcd", "aab")]
    assert reasons == ["ok", "keys", "schema", "schema"]


def test_keys_that_are_not_allowed_are_excused_one_by_one():
    row = row_of(BOLTS | {"a": 1, "b": 2}, LINE)
    reasons = [verdict(extra | BOLTS, row).reason for extra in ({"b": 2, "a": 1}, {"a": 9}, {"a": 1, "c": 2})]
    assert reasons == ["ok", "keys", "schema"]


@pytest.mark.parametrize(
    ("gold", "valid", "wrong"),
    [({"count": "5"}, {"count": 5}, {"count": 6}), ({"item": 7}, {"item": "7"}, {"item": "8"}), ({"unit": "KG"}, {"unit": "kg"}, {"unit": "box"})],
)  # fmt: skip
def test_golds_own_value_in_the_schemas_type_or_case_is_right(gold, valid, wrong):
    row = row_of(gold, {"properties": LINE["properties"]})
    assert [verdict(answer, row).value for answer in (gold, valid, wrong)] == [1, 1, 0]


def test_the_branch_of_a_union_is_found_by_its_tag():
    pets = [
        {"properties": {"kind": {"const": kind}, "age": {"type": "integer"}}, "required": needed}
        for kind, needed in (("cat", ["age"]), ("dog", ["age", "name", "breed"]))
    ]
    row = row_of({"kind": "dog", "age": 3}, {"oneOf": pets})
    found = verdict({"kind": "dog", "age": 4}, row)
    assert (found.value, found.gold_faults) == (0.5, ('name breaks "required"', 'breed breaks "required"'))


def test_each_alternative_is_checked_and_the_choice_itself_is_no_answer():
    gold = {"buyer": {"x-any": ["Acme", "Acme Ltd"]}, "total": {"x-any": [5, -5]}}
    row = row_of(gold)
    assert verdict({"buyer": "Acme Ltd", "total": -5}, row).value == 1
    assert verdict(gold, row).value == 0
    assert verdict(gold, row).gold_faults == ('total breaks "minimum": 0',)
    assert json.loads(right_answer(row)) == {"buyer": "Acme", "total": 5}
    assert score(right_answer(row), row, "published").value == 1


def called(arguments, gold):
    tools = [{"name": "add", "parameters": LINE | {"properties": LINE["properties"] | {"tags": {"type": "array"}}}}]
    row = structbench.task("?", gold=[{"name": "add", "arguments": gold}], tools=tools)
    return score(json.dumps([{"name": "add", "arguments": arguments}]), row, "strict")


@pytest.mark.parametrize(
    ("gold", "right", "wrong"),
    [
        (NUTS, NUTS, NUTS | {"unit": "sack"}),
        (TAPE, TAPE | {"unit": "box"}, TAPE | {"unit": "sack"}),
        (TAPE | {"unit": None}, TAPE | {"unit": "box"}, TAPE),
        (BOLTS | {"unit": "KG"}, BOLTS, BOLTS | {"unit": "box"}),
        (BOLTS | {"count": "2"}, BOLTS | {"count": 2}, BOLTS | {"count": 3}),
        (BOLTS | {"a": 1, "b": 2}, {"b": 2, "a": 1} | BOLTS, BOLTS | {"a": 1, "b": 2, "c": 3}),
        (BOLTS | {"a": 1}, BOLTS, BOLTS | {"a": 2}),
    ],
)
def test_a_call_may_have_golds_faults_or_mend_them(gold, right, wrong):
    assert [called(arguments, gold).value for arguments in (gold, right, wrong)] == [1, 1, 0]
    assert called(gold, gold).gold_faults[0].startswith("add: ")


def test_a_call_may_take_any_alternative():
    gold = {"item": {"x-any": ["nuts", "hex nuts"]}, "unit": "kg", "tags": [{"x-any": ["a", "b"]}, "c"]}
    assert called({"item": "hex nuts", "unit": "kg", "tags": ["b", "c"]}, gold).value == 1
    assert called({"item": "hex nuts", "unit": "kg", "tags": ["c", "c"]}, gold).value == 0
    assert (called(gold, gold).value, called(gold, gold).gold_faults) == (0, ())


def test_the_summary_counts_such_rows_by_cause(tmp_path):
    golds = [GOLD, {"buyer": "B", "total": -1}, {"buyer": "C"}]
    rows = [structbench.task(f"Task {n}", ORDER, gold) for n, gold in enumerate(golds)]
    replies = [json.dumps(GOLD), "no JSON", "{}"]
    causes = {'total breaks "minimum": 0': 2, 'lines[].unit breaks "enum"': 1, 'lines[].unit breaks "required"': 1}
    expected = {"rows": 2, "causes": causes}
    assert structbench.summarize(structbench.score_many(replies, rows), rows)["invalid_gold"] == expected
    lines = [json.dumps({"id": row["id"], "prediction": reply}) for row, reply in zip(rows, replies, strict=True)]
    (tmp_path / "replies.jsonl").write_text("\n".join(lines))
    results = structbench.score_files(tmp_path / "replies.jsonl", dataset=rows)
    for name in ("a.jsonl", "a.csv", "a.parquet"):
        results.save(tmp_path / name)
        assert structbench.load_results(tmp_path / name).summary()["invalid_gold"] == expected


def test_a_reply_is_charged_exactly_where_it_adds_to_golds_violations():
    """python-jsonschema's own list of errors is the oracle, on a schema without unions."""
    rng, schema = random.Random(0), {"type": "array", "items": LINE | {"required": ["item"]}}
    validator, seen = jsonschema.Draft202012Validator(schema), set()
    values = {"item": ["a", "b", None], "unit": ["kg", "box", "bag", "sack"], "count": [1, 2, 1.5]}

    def lines():
        return [{key: rng.choice(some) for key, some in values.items() if rng.random() < 0.9} for _ in range(2)]

    def errors(value):
        return [error.message for error in validator.iter_errors(value)]

    for _ in range(300):
        gold, answer = lines(), lines()
        row = row_of(gold, schema)
        adds = any(errors(answer).count(message) > errors(gold).count(message) for message in errors(answer))
        assert (verdict(answer, row).reason == "schema") == adds, (gold, answer)
        assert verdict(gold[::-1], row).value == 1
        seen.add((adds, bool(errors(answer))))
    assert len(seen) == 3
