"""The library's inputs, the evaluate module and its summaries."""

import dataclasses
import json
import pickle
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import datasets
import evaluate
import pandas
import pytest

import structbench
from structbench.scoring.stats.intervals import estimate
from tests.support.command import spawn, spawn_without_torch
from tests.support.rows import A_INTEGER, row, text_row, visual_row
from tests.support.shared import ROOT

RIGHT, WRONG = '{"a": 1}', '{"a": "x"}'
ENTRY = str(ROOT / "metrics/structbench")


@pytest.fixture
def metric():
    return evaluate.load(ENTRY)


@pytest.mark.parametrize(
    "shape",
    [list, iter, datasets.Dataset.from_list, pandas.DataFrame, lambda rows: pandas.DataFrame(rows).to_dict("list"),
     lambda rows: datasets.Dataset.from_list(rows).to_iterable_dataset()],
)  # fmt: skip
def test_every_shape_of_rows_and_replies(metric, shape):
    chat = [{"role": "user", "content": WRONG}, {"role": "assistant", "content": [{"type": "text", "text": RIGHT}]}]
    rows = [A_INTEGER | {"extra": 1}] * 4 + [row("complex_json", gold={"a": 1}, extra=2)]
    result = metric.compute(predictions=[RIGHT, chat, None, "\ud800", RIGHT], references=shape(rows), per_row=True)
    assert [line["reason"] for line in result["rows"]] == ["ok", "ok", "empty", "syntax", "ok"]
    assert json.loads(json.dumps(result)) == result


@pytest.mark.parametrize(
    ("predictions", "references", "message"),
    [
        ([RIGHT], [A_INTEGER] * 2, "1 predictions for 2 rows"),
        ("ab", [A_INTEGER] * 2, "not a str"),
        ([], [], "no rows"),
        (None, None, "no rows"),
        ([RIGHT], A_INTEGER, "single row"),
        ([RIGHT], ["{}"], "whole rows"),
        ([object()], [A_INTEGER], "prediction 0"),
        ([RIGHT], [row("poem")], "'r'.*'task_type'"),
        ([RIGHT], [row("jsonschema")], "'r'.*'schema' is missing"),
        ([RIGHT], [row("complex_json") | {"gold": "{"}], "'r'.*'gold' is not JSON"),
        ([RIGHT], [text_row("ini", "a")], "'r'.*'gold'.*ini"),
    ],
)
def test_bad_input_gets_a_clear_error(metric, predictions, references, message):
    with pytest.raises(ValueError, match=message):
        metric.compute(predictions=predictions, references=references)


def test_benchmarks_weigh_the_same_and_unscored_rows_are_counted(metric):
    rows = [A_INTEGER] * 3 + [row("complex_json", gold={"a": 2}), visual_row("svg")]
    result = metric.compute(predictions=[RIGHT] * 4 + ["red"], references=rows, rules="strict")
    assert (result["score"], result["n"], result["unscored"]) == (0.5, 5, 1)
    assert result["reasons"] == {"values": 1, "ok": 3, "no_renderer": 1}
    assert result["signature"] == "structbench|scorer:6|rules:strict"
    assert "json_validity" not in result and result["subsets"]["jsonschema"]["json_validity"] == 1
    visual = result["subsets"]["structeval_visual"]
    assert (visual["score"], visual["raw_output_score"]) == (None, 1)


def test_structevals_two_overall_figures(metric):
    rows = [text_row("json", "a") | {"id": name} for name in "xyz"] + [text_row("json", "b", input="yaml")]
    assert metric.compute(predictions=[RIGHT] * 4, references=rows)["structeval"] == pytest.approx(
        {"text_generation": 1, "text_conversion": 0.2, "mean_of_subsets": 0.6, "mean_of_rows": 0.8}
    )


@pytest.mark.parametrize(("passes", "low", "high"), [(0, 0, 0.0713), (25, 0.3664, 0.6336), (50, 0.9287, 1)])
def test_the_interval_is_wilsons_for_passes_and_fails(passes, low, high):
    found = estimate(+Counter({1.0: passes, 0.0: 50 - passes}))
    assert (found.low, found.high) == pytest.approx((low, high), abs=1e-4)
    assert found.stderr == pytest.approx(pandas.Series([1] * passes + [0] * (50 - passes)).sem())


def test_partial_scores_narrow_the_interval_but_never_to_nothing():
    assert 0.4 < estimate({0.5: 50}).low < 0.49


def test_baselines(metric):
    loose = row("jsonschema", {"type": "object", "properties": {"b": {}}})
    found = {
        rules: metric.compute(predictions=[""] * 2, references=[loose] * 2, rules=rules, baselines=True)["baselines"]
        for rules in ("published", "strict")
    }
    names = ("constant", "schema_copy", "filler", "source_copy")
    assert [[part[name] for name in names] for part in found.values()] == [[1, 1, 1, None], [0, 0, 1, None]]


def test_adding_pickling_and_combining(metric):
    metric.add(prediction=[{"role": "assistant", "content": RIGHT}], reference=A_INTEGER)
    metric.add_batch(predictions=[WRONG, "\ud800", None], references=pandas.DataFrame([A_INTEGER] * 3))
    copy = pickle.loads(pickle.dumps(metric))
    with pytest.raises(ValueError, match="unknown rules"):
        metric.compute(rules="loose")
    assert metric.compute()["score"] == copy.compute()["score"] == 0.25
    assert len(metric) == 0
    both = evaluate.combine({"x": metric, "y": copy})
    both.add(RIGHT, A_INTEGER)
    both.add_batch([WRONG], [A_INTEGER])
    assert both.compute(rules="strict")["y_score"] == 0.5


def test_threads_can_share_it(metric):
    def work(count):
        return metric.compute(predictions=[RIGHT] * count + [WRONG], references=[A_INTEGER] * (count + 1))["score"]

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda _: metric.add(prediction=RIGHT, reference=A_INTEGER), range(200)))
    assert metric.compute()["n"] == 200
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(work, range(60))) == pytest.approx([count / (count + 1) for count in range(60)])


def test_several_processes_gather_their_rows(tmp_path):
    def part(process_id):
        program = (
            f"import evaluate, json; m = evaluate.load({ENTRY!r}, num_process=2, process_id={process_id}, cache_dir={str(tmp_path)!r});"
            f"print(json.dumps(m.compute(predictions=[{[RIGHT, WRONG][process_id]!r}], references=[{A_INTEGER!r}])))"
        )
        return spawn_without_torch(program, timeout=120).json()

    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(part, range(2))
    assert (first["n"], first["score"], second) == (2, 0.5, None)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_workers_give_the_same_scores():
    replies = [RIGHT, WRONG, None] * 400
    assert structbench.score_many(replies, [A_INTEGER] * 1200, workers=2) == structbench.score_many(
        replies, [A_INTEGER] * 1200
    )


def test_scores_are_frozen_and_make_a_dataframe():
    scores = structbench.score_many([RIGHT, WRONG], [A_INTEGER] * 2)
    with pytest.raises(dataclasses.FrozenInstanceError):
        scores[0].value = 0
    frame = structbench.to_dataframe(scores, [A_INTEGER] * 2)
    assert frame[["value", "reason", "json_validity"]].to_numpy().tolist() == [[1, "ok", 1], [0, "schema", 1]]


def test_importing_loads_nothing_heavy():
    heavy = "{'datasets', 'evaluate', 'pandas', 'torch', 'ray', 'playwright'}"
    assert spawn(sys.executable, "-c", f"import structbench, sys; print(list({heavy} & set(sys.modules)))").json() == []


def test_settings_given_to_load_are_kept():
    def signature(metric, **options):
        return metric.compute(predictions=[RIGHT], references=[A_INTEGER], **options)["signature"].split(":")[-1]

    by_keyword, by_config = evaluate.load(ENTRY, rules="strict", per_row=True), evaluate.load(ENTRY, "strict")
    assert [signature(one) for one in (by_keyword, by_config, pickle.loads(pickle.dumps(by_keyword)))] == ["strict"] * 3
    assert signature(by_keyword, rules="published") == signature(evaluate.load(ENTRY, "published")) == "published"
    assert "rows" in by_keyword.compute(predictions=[RIGHT], references=[A_INTEGER])


@pytest.mark.parametrize(
    ("config", "settings", "message"),
    [
        ("ifparse-syslog", {}, "no config 'ifparse-syslog'"),
        (None, {"rules": "Strict"}, "unknown rules 'Strict'"),
        (None, {"rule": "strict"}, "'rule'; structbench takes rules"),
        ("strict", {"rules": "published"}, "disagree"),
    ],
)
def test_settings_that_load_does_not_know_are_refused(config, settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        evaluate.load(ENTRY, config, **settings)


def test_own_tasks_get_strict_rules_unless_others_are_named(metric):
    own, reply = structbench.task("?", gold={"a": [1, 2], "b": "x", "c": None}), '{"a": [2, 1], "b": "x"}'
    by_hand, flight = (
        {"task_type": "extraction", "gold": own["gold"]},
        structbench.task("?", {"type": "array"}, meta={"origin": "JFK"}),
    )
    assert structbench.score(reply, own).value == structbench.score(reply, by_hand).value == 1
    assert structbench.score("Here: [1]", flight).value == 1
    assert structbench.score(reply, own, "published").value < 1
    assert structbench.score(reply, by_hand | {"meta": '{"origin": "sob"}'}).value < 1
    assert structbench.score(f"Here: {RIGHT}", A_INTEGER).value == 0
    mixed = metric.compute(predictions=[reply, f"Here: {RIGHT}"], references=[own, A_INTEGER])
    assert (mixed["score"], mixed["signature"].split(":")[-1]) == (1, "strict")


def test_each_choice_is_a_sample_and_a_filtered_one_is_not_scored(metric):
    def response(*choices):
        return {"choices": [{"message": {"content": text}, "finish_reason": finish} for text, finish in choices]}

    both = response((RIGHT, "stop"), (WRONG, "stop"), ("", "content_filter"))
    result = structbench.score(both, A_INTEGER)
    assert (result.value, result.reason, result.metrics["schema_compliance"]) == (0.5, "schema", 0.5)
    assert [sample.reason for sample in result.samples] == ["ok", "schema", "api_error"]
    assert structbench.score(response(("", "content_filter")), A_INTEGER).value is None
    assert metric.compute(predictions=[both], references=[A_INTEGER])["score"] == 0.5


def test_a_score_that_is_explained_late_is_like_any_other():
    late, fenced = (structbench.score(reply, A_INTEGER, "strict") for reply in (WRONG, f"```\n{WRONG}\n```"))
    copy = pickle.loads(pickle.dumps(late))
    assert copy.findings == late.findings == fenced.findings and late.findings[0].path == ("a",)
    assert dataclasses.asdict(copy)["detail"] == fenced.detail and fenced.detail.startswith("a: ")
