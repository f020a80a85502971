"""Scores against expected values that come from outside this project."""

import json
import os

import pytest

from structbench import score, score_many
from tests.support.peer import lm_eval_scorer
from tests.support.rows import row
from tests.support.shared import ROOT, labelled_instances, shared, shared_lines

FILES = ("cases.jsonl", "cases-replies.jsonl", "cases-calls.jsonl")
CASES = [json.loads(line) for name in FILES for line in (ROOT / "tests/data" / name).read_bytes().splitlines()]


@pytest.mark.parametrize(
    ("case", "rules"),
    [
        pytest.param(case, rules, id=f"{case['name']}-{rules}")
        for case in CASES
        for rules in ("published", "strict")
        if rules in case
    ],
)
def test_case(case, rules):
    result = score(case["reply"], case["row"], rules)
    found = {"value": result.value, "reason": result.reason, **result.metrics}
    assert {name: found[name] for name in case[rules]} == pytest.approx(case[rules])
    assert (result.reason == "ok") == (result.value == 1) == (result.detail == "")


def test_our_copy_of_the_cases_is_current():
    assert [case for name in FILES for case in shared_lines(name)] == CASES


def test_recorded_structeval_scores_are_reproduced_exactly():
    records = shared_lines("oracles/structeval-scored.jsonl.gz")
    assert len(records) == 1900
    for record in records:
        gold = {"input": "text", "format": record["output_type"].lower(), "paths": record["raw_output_metric"]}
        metrics = score(record["generation"], row("structeval_text", gold=gold)).metrics
        assert metrics == {name: record[name] for name in metrics}, record["task_id"]


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_published_verdicts_equal_lm_evals():
    """A sample of the schemas; STRUCTBENCH_FULL=1 takes all, in a few minutes."""
    peer = lm_eval_scorer(check_schemas_once=True)
    instances = labelled_instances("maskbench", step=1 if os.environ.get("STRUCTBENCH_FULL") else 20)
    instances += labelled_instances("json-schema-test-suite")
    replies = shared_lines("oracles/smollm2-replies.jsonl")
    instances += [(line["reply"], {"schema": line["schema"], "task_type": "jsonschema"}, None) for line in replies]
    assert [task for reply, task, _ in instances if score(reply, task).metrics != peer(reply, task)] == []


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "schema",
    [
        True, False, [], {"type": "nope"}, {"format": "uuid"}, {"format": "email"}, {"format": "color"},
        {"format": "regex"}, {"format": "uri"}, {"format": "uri-template"}, {"pattern": r"^\w+$"}, {"pattern": r"^[^\W\d]\s?$"},
        {"pattern": "^[[:alpha:]]+$"}, {"pattern": "a{e}"}, {"pattern": "(?i)^SS$"}, {"pattern": "[]a-]"},
        {"pattern": "[a&&b]"}, {"pattern": "("}, {"$ref": "#/nowhere"}, {"$ref": "#"}, {"$id": "a b"},
        {"patternProperties": {"^a": {"type": "null"}}, "additionalProperties": False},
        {"$schema": "http://json-schema.org/draft-07/schema#", "items": {"$ref": "#"}, "dependencies": {"a": ["b"]}},
    ],
    ids=str,
)  # fmt: skip
def test_published_shares_lm_evals_faults(schema):
    peer, task = lm_eval_scorer(), row("jsonschema", schema)
    texts = ["a", "e\u0301", "²", "ß", "ss", "a\x1c", "a\n", "a]", "a{e}", "{e}{", "&", "red", "a@b", "x:y", "\ud800"]
    replies = [json.dumps(text) for text in texts]
    replies += [
        "null",
        "true",
        "NaN",
        '{"a":1}',
        '[{"a":1}]',
        '{"ab":null}',
        "```json\n1\n```",
        "json\xa01",
        " ```1``` ",
    ]
    for reply in replies:
        assert score(reply, task).metrics == peer(reply, task), reply


def wrong_verdicts(instances):
    scores = score_many([reply for reply, _, _ in instances], [task for _, task, _ in instances], "strict")
    pairs = zip(instances, scores, strict=True)
    return [
        (task["id"], result) for (_, task, valid), result in pairs if result.metrics.get("schema_compliance") != valid
    ]


def test_strict_is_right_on_the_json_schema_suite():
    instances = labelled_instances("json-schema-test-suite")
    assert len(instances) == 4321
    assert wrong_verdicts(instances) == []


def test_the_python_validator_is_right_on_the_json_schema_suite():
    from structbench.scoring.schema.fallback import FallbackSchema

    wrong = [
        task["id"]
        for reply, task, valid in labelled_instances("json-schema-test-suite")
        if (FallbackSchema(json.loads(task["schema"])).violation(json.loads(reply)) is None) != valid
    ]
    assert wrong == []


def test_strict_on_maskbench():
    instances = labelled_instances("maskbench")
    assert len(instances) == 21360
    assert wrong_verdicts(instances) == []
    valid = [score(reply, task, "strict").value == 1 for reply, task, is_valid in instances if is_valid]
    assert sum(valid) / len(valid) >= 0.975


def test_answers_that_say_nothing_rarely_pass():
    lines = shared_lines("oracles/maskbench.jsonl.gz")
    passes = dict.fromkeys(["{}", "[]", "null", '""', "0", '{"a":1}', None], 0)
    for line in lines:
        for answer in passes:
            task = {"schema": line["schema"], "task_type": "jsonschema"}
            passes[answer] += score(answer or line["schema"], task, "strict").value == 1
    assert max(passes.values()) <= 0.01 * len(lines), passes


def test_a_small_models_copies_of_the_schema_fail():
    shared("oracles/smollm2-replies.jsonl")
    copies = [line for line in shared_lines("oracles/smollm2-replies.jsonl") if '"properties"' in line["reply"]]
    assert len(copies) > 20
    for line in copies:
        assert score(line["reply"], {"schema": line["schema"], "task_type": "jsonschema"}, "strict").value == 0
