"""One summary: the same samples give the same figures through every door."""

import json

import evaluate
import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structbench
from tests.support.api import completion
from tests.support.command import write_lines
from tests.support.shared import ROOT

RIGHT, WRONG = '{"a": 1}', '{"a": 2}'


def task(name, **columns):
    return {"id": name, "task_type": "complex_json", "gold": RIGHT, **columns}


def summary(replies, rows):
    return structbench.summarize(structbench.score_many(replies, rows, "strict"), rows, "strict")


def choices(*texts):
    return completion("") | {"choices": [completion(text)["choices"][0] for text in texts]}


def test_three_right_samples_of_one_row_and_a_wrong_one_of_another(tmp_path):
    rows, replies = [task("x"), task("y"), task("x"), task("x")], [RIGHT, WRONG, RIGHT, RIGHT]
    file = write_lines(
        tmp_path / "r.jsonl", (row | {"prediction": text} for row, text in zip(rows, replies, strict=True))
    )
    metric = evaluate.load(str(ROOT / "metrics/structbench"))
    found = summary(replies, rows)
    assert (found["score"], found["n"], found["samples"]["rows"]) == (0.5, 4, 2)
    assert found == metric.compute(predictions=replies, references=rows, rules="strict")
    assert found == summary([choices(RIGHT, RIGHT, RIGHT), WRONG], rows[:2])
    results = structbench.score_files(file, out=tmp_path / "results.csv")
    assert found == results.summary() == structbench.load_results(tmp_path / "results.csv").summary()
    assert structbench.compare(results, results).comparisons[0]["scores"] == [0.5, 0.5]


@pytest.mark.parametrize(
    "rows",
    [
        [task(None)] * 4,
        [task("")] * 4,
        pandas.DataFrame([task(float("nan"))] * 4),
        [task("x", gold='{"a":' + " " * spaces + "1}") for spaces in range(4)],
    ],
)
def test_rows_without_an_id_or_with_another_task_count_separately(rows):
    found = summary([RIGHT, RIGHT, RIGHT, WRONG], rows)
    assert found["score"] == 0.75 and "samples" not in found


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=1, max_size=20), st.randoms())
def test_the_mean_is_over_samples_then_rows_then_benchmarks(samples, rng):
    rows = [task(str(number), task_type=("complex_json", "extraction")[number % 2]) for number, _ in samples]
    replies = [RIGHT if right else WRONG for _, right in samples]
    frame = pandas.DataFrame(rows).assign(value=[float(right) for _, right in samples])
    expected = frame.groupby(["task_type", "id"])["value"].mean().groupby("task_type").mean().mean()
    found = summary(replies, rows)
    assert found["score"] == pytest.approx(expected)
    order = rng.sample(range(len(rows)), len(rows))
    assert summary([replies[n] for n in order], [rows[n] for n in order]) == found


def test_latency_percentiles(tmp_path):
    records = [task(str(n), prediction=RIGHT, latency=n) for n in range(1, 22)]
    usage = structbench.score_files(write_lines(tmp_path / "r.jsonl", records)).summary()["usage"]
    assert json.dumps(usage) == '{"latency_median": 11.0, "latency_p95": 20.0}'


def test_the_signature_names_the_rules_that_gave_the_scores():
    row, own = {"task_type": "complex_json", "gold": '{"a": 1, "b": 2}'}, structbench.task("?", gold={"a": 1})
    strict = structbench.score_many(['{"a": 1}'], [row], "strict")
    assert structbench.summarize(strict, [row])["signature"].endswith("rules:strict")
    with pytest.raises(ValueError, match="both published and strict"):
        structbench.summarize(strict, [row], "published")
    with pytest.raises(ValueError, match="both published and strict"):
        structbench.summarize([structbench.score("{}", one) for one in (row, own)], [row, own])


def test_pass_at_k_is_given_only_where_every_row_has_k_samples():
    rows = [task(str(number), subset="once") for number in range(9)] + [task("x", subset="twice")] * 2
    found = summary([RIGHT] * 9 + [WRONG] * 2, rows)
    assert found["samples"]["pass@1"] == 0.9 and "pass@2" not in found["samples"]
    assert found["subsets"]["twice"]["samples"]["pass@2"] == 0


def test_the_share_of_wholly_right_answers():
    rows = [task(str(number), subset="ab"[number % 2], gold='{"a": 1, "b": 2}') for number in range(4)]
    found = summary(['{"a": 1, "b": 2}', *['{"a": 1, "b": 3}'] * 3], rows)
    assert [part["wholly_right"] for part in (found, *found["subsets"].values())] == [0.25, 0.5, 0]


def test_rows_whose_gold_breaks_its_schema_are_counted():
    schema = {"type": "object", "properties": {"a": {"type": "integer", "maximum": 1}}}
    rows = [task(name, schema=schema, gold=gold) for name, gold in (("x", RIGHT), ("y", WRONG), ("y", WRONG))]
    assert summary([RIGHT, WRONG, WRONG], rows)["invalid_gold"]["rows"] == 1


def test_the_signature_names_the_matching_that_gave_the_scores():
    rows = [task("x")]
    plain, lenient = (structbench.score_many([RIGHT], rows, "strict", match=match) for match in (None, {"a": "text"}))
    assert structbench.summarize(lenient, rows)["signature"].endswith("|match:a=text")
    with pytest.raises(ValueError, match="matched in different ways"):
        structbench.summarize(plain + lenient, rows * 2)


def test_fields_that_wait_for_a_judge_give_no_mean():
    rows = [task(name, gold='{"a": "flu"}') for name in "xy"]
    scores = structbench.score_many(['{"a": "flu"}', '{"a": "a cold"}'], rows, "strict", match={"a": {"judge": "same"}})
    found = structbench.summarize(scores, rows)
    assert (found["score"], found["unscored_rows"]) == (None, {"no_judge": 2})
