"""Field-by-field scoring, and the Structured Output Benchmark."""

import datetime
import decimal
import itertools
import json
from random import Random

import datasets
import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st

import structbench
from structbench import score
from structbench.scoring.fields import alignment
from tests.support.command import rows_of, run
from tests.support.rows import row
from tests.support.shared import shared, shared_lines


class Item(pydantic.BaseModel):
    sku: str
    quantity: int = 1


class Invoice(pydantic.BaseModel):
    total: decimal.Decimal = pydantic.Field(json_schema_extra={"x-weight": 5})
    issued: datetime.date | None = None
    currency: str = "EUR"
    items: list[Item] = []


GOLD = Invoice(total="12.50", issued="2024-03-04", items=[Item(sku="a"), Item(sku="b", quantity=2)])


def strict(answer, gold, schema=None):
    return score(json.dumps(answer), row("extraction", schema, gold), "strict")


def test_a_pydantic_model_from_end_to_end():
    task = structbench.task(prompt="Read it", schema=Invoice, gold=GOLD)
    assert task == structbench.task("Read it", gold=GOLD)
    assert [score(GOLD, task, rules).value for rules in ("published", "strict")] == [1, 1]
    answer = {"total": 12.5, "issued": "2024-03-04", "items": [{"sku": "b", "quantity": 2}, {"sku": "a"}]}
    assert score(f"```json\n{json.dumps(answer)}\n```", task, "strict").value == 1
    wrong = score(answer | {"total": 1250}, task, "strict")
    assert (wrong.value, wrong.findings) == (pytest.approx(6 / 11), ((("total",), "wrong", "12.50", 1250),))
    broken = score(answer | {"currency": 5}, task, "strict")
    assert (broken.value, broken.reason, broken.metrics["field_f1"]) == (0, "schema", pytest.approx(10 / 11))
    assert score("{}", task, "strict").metrics["field_f1"] == 0


@pytest.mark.parametrize(
    ("place", "gold", "same", "other"),
    [
        ({}, "a  b", " a b\n", "A b"),
        ({}, 0.3, 0.1 + 0.2, 0.3001),
        ({}, 10**12, 1e12, 10**12 + 1),
        ({}, True, True, 1),
        ({"format": "date-time"}, "2024-01-01T12:00:00Z", "2024-01-01T14:00:00+02:00", "2024-01-01T12:00:00+02:00"),
        ({"x-match": "exact"}, "a b", "a b", "a  b"),
        ({"anyOf": [{"x-match": "casefold"}]}, ["Straße"], ["STRASSE"], ["Strase"]),
        ({"x-match": "date"}, "2024-03-14", "Thu, March 14th 2024", "14/04/2024"),
        ({"x-match": "date"}, "03/04/2024", "03/04/2024", "2024-03-04"),
        ({"x-match": {"tolerance": 0.01}}, 1.0, 1.01, 1.02),
        ({"x-match": {"similarity": 0.8}}, "abcde", "abcdx", "abcxy"),
        ({"x-match": "ordered"}, [1, 2], [1, None, 2], [2, 1]),
        ({"prefixItems": [{}, {}]}, [1, 2], [1, 2], [2, 1]),
        ({"properties": {"b": {"x-match": "ignore"}}}, {"a": 1, "b": 1}, {"a": 1, "b": [2]}, {"b": 1}),
    ],
)
def test_comparators(place, gold, same, other):
    schema = {"properties": {"v": {"$ref": "#/$defs/v"}}, "$defs": {"v": place}}
    assert [strict({"v": value}, {"v": gold}, schema).value == 1 for value in (same, other)] == [True, False]


def test_nothing_there():
    assert strict({"a": "", "b": [{}]}, {"c": None}).value == 1
    assert strict({"a": 1}, {"c": None}).value == strict({}, {"a": 1, "c": None}).value == 0
    assert strict([2, 3, 4], [1, 2, 3, 4], {"x-match": "ordered"}).metrics["field_recall"] == 0.75


@pytest.mark.parametrize("schema", [{"x-match": "loose"}, {"items": {"x-weight": -1}}])
def test_a_bad_task_is_refused_when_it_is_made(schema):
    with pytest.raises(structbench.InputError):
        structbench.task("p", schema, [1])


small = st.sampled_from([1, 2, 2.4, 2.8, "x", "xy", True])
records = st.lists(
    st.dictionaries(
        st.sampled_from("abc"), small | st.lists(st.dictionaries(st.sampled_from("de"), small), max_size=3)
    ),
    max_size=4,
)
SCHEMAS = [
    {},
    {"items": {"properties": {"a": {}, "b": {"items": {"properties": {"d": {}, "e": {}}}}}}},
    {"x-match": {"tolerance": 0.5}},
    {"x-match": {"similarity": 0.5}},
]


def size(value):
    return sum(map(size, value.values() if isinstance(value, dict) else value)) if isinstance(value, dict | list) else 1


def brute_force(gold, answer, schema):
    if isinstance(gold, dict) and isinstance(answer, dict):
        return sum(brute_force(gold[key], answer[key], schema) for key in gold.keys() & answer.keys())
    if isinstance(gold, list) and isinstance(answer, list):
        table = [[brute_force(a, b, schema) for b in answer] + [0] * len(gold) for a in gold]
        orders = itertools.permutations(range(max(len(gold), len(answer))), len(gold))
        return max(sum(cells[column] for cells, column in zip(table, order, strict=True)) for order in orders)
    if isinstance(gold, dict | list) or isinstance(answer, dict | list):
        return 0
    return strict([answer], [gold], schema if "x-match" in schema else {}).value


@pytest.mark.parametrize("few", [0, 20_000])
@given(gold=records, answer=records, schema=st.sampled_from(SCHEMAS), rng=st.randoms())
def test_alignment(monkeypatch, few, gold, answer, schema, rng):
    monkeypatch.setattr(alignment, "_FEW", few)
    result = strict(answer, gold, schema)
    if size(gold) + size(answer):
        assert result.value == pytest.approx(2 * brute_force(gold, answer, schema) / (size(gold) + size(answer)))
    shuffled = strict(rng.sample(answer, len(answer)), gold, schema)
    assert shuffled.metrics == result.metrics and sorted(f.kind for f in shuffled.findings) == sorted(
        f.kind for f in result.findings
    )
    assert strict([*answer, {"z": "junk"}], gold, schema).value <= result.value
    if answer and answer[0]:
        key = next(iter(answer[0]))
        spoilt = answer[0] | {key: [{"junk": n} for n in range(size(answer[0][key]) or 1)]}
        assert strict([spoilt, *answer[1:]], gold, schema).value <= result.value


def test_two_thousand_records_that_all_differ():
    gold = [{"sku": f"s{n}", "price": n / 4, "unit": "kg", "tags": [n % 7, "t"]} for n in range(2000)]
    answer = Random(0).sample([record | {"unit": "g"} for record in gold], 2000)
    assert strict(answer, gold).value == pytest.approx(0.8)


def test_nulls_that_arrow_adds():
    golds = [{"x": 1}, {"y": "z"}]
    rows = datasets.Dataset.from_list([{"task_type": "complex_json", "gold": gold} for gold in golds])
    assert [result.value for result in structbench.score_many(golds, rows, "strict")] == [1, 1]
    assert "Arrow" in score(golds[0], rows[0], "strict").detail


def test_the_recorded_scores_of_six_models(tmp_path):
    assert run("build", "--out", tmp_path, "--only", "sob", "--source", f"sob={shared('sources/sob')}").status == 0
    rows = {json.loads(task["meta"])["upstream_id"]: task for task in rows_of(tmp_path, "sob-image", "test")}
    records = shared_lines("oracles/sob-scored.jsonl.gz")
    assert (len(rows), len(records)) == (209, 1254)
    for record in records:
        assert score(record["reply"], rows[record["record_id"]]).metrics == pytest.approx(record["scores"]), record[
            "record_id"
        ]
    assert sorted(score(task["gold"], task, "strict").reason for task in rows.values()) == ["ok"] * 209
    assert "all" not in json.loads((tmp_path / "manifest.json").read_text())["configs"]


def test_the_gate_of_sob_text():
    gold = {str(n): n for n in range(10)}
    answer = json.dumps(dict(list(gold.items())[:9]))
    assert [score(answer, row(kind, {}, gold), "published").value for kind in ("extraction", "sob_text")] == [0.9, 0]
