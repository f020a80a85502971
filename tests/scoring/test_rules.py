"""Each rule at its edges, as tables of reply and verdict."""

import json

import pytest

from structbench import score
from tests.support.rows import A_INTEGER, marked, row, text_row

PROPERTIES = {"properties": {"a": {"type": "integer"}, "b": {"type": "string"}}}


def verdict(reply, task, rules="strict"):
    result = score(reply, task, rules)
    return pytest.approx(result.value), result.reason


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ('Draft {"a": "x"} and final {"a": 1}.', "ok"),
        ('```json\n{"a": 1}\n```\nnot {"a": "x"}', "ok"),
        ('```json\n{"a": 1}\n```\n```json\n{broken\n```', "ok"),
        ('```json\n{"a": 1, "b": "```"}```', "ok"),
        ('```json {"a": 1}```', "ok"),
        ('Sorry :-[ for a in [0, 5) use {"a": 1}', "ok"),
        ('<think>a</think>\n<think>{"a": "x"}</think>{"a": 1}', "ok"),
        ('hm {"a": "x"}</think>{"a": 1, "b": "</think>"}', "ok"),
        ('Here: {"a": 1, "b": "x </think> y"}', "ok"),
        ('```json\n{"a": "draft"}</think>\n```json\n{"a": 1}\n```', "ok"),
        ('{"outer": {"a": 1},}', "syntax"),
        ('{outer: {"a": 1}}', "syntax"),
        ("{'x': '}', 'y': {\"a\": 1}}", "syntax"),
        ('{"x": 1}, "y": {"a": 1}}', "syntax"),
        ('{"a": 1e}', "syntax"),
        ("I cannot do that.", "syntax"),
        ('[{"a": 1}, ', "truncated"),
        ('Here:\n```json\n{"a": tru', "truncated"),
        ('{"a": 1.', "truncated"),
        ('{"a": "\\u12', "truncated"),
        ("<think>done</think>  ", "empty"),
        ('{"a": 1e400}', "ok"),
        ('{"a": 1e99999999}', "limit"),
        ('{"a": 1, "b": "\\ud800"}', "ok"),
    ],
)
def test_finding_the_json(reply, reason):
    assert score(reply, A_INTEGER, "strict").reason == reason


@pytest.mark.parametrize(
    ("schema", "answer", "substantive"),
    [
        (PROPERTIES, {"c": 1}, False),
        (PROPERTIES, 5, False),
        (PROPERTIES, {"type": "object", "a": 1, "properties": {"a": {"type": "number"}}}, False),
        (PROPERTIES | {"additionalProperties": {"type": "integer"}}, {"c": 1}, True),
        ({"$ref": "#/$defs/x", "$defs": {"x": {"allOf": [PROPERTIES]}}}, {"c": 1}, False),
        ({"$ref": "#x", "$defs": {"x": {"$anchor": "x", **PROPERTIES}}}, {"c": 1}, False),
        ({"anyOf": [PROPERTIES, {"type": "integer"}]}, 5, True),
        ({"type": "object", "properties": {"type": {"type": "string"}}}, {"type": "object"}, True),
        ({"properties": {"properties": {"type": "object"}}}, {"properties": {"size": 3}}, True),
        ({"type": "object"}, {"type": "object"}, False),
        ({"type": "object", "additionalProperties": False}, {}, True),
        ({"enum": [None, ""]}, "", True),
        ({"enum": ["", "x"]}, "", False),
        ({"type": "array", "maxItems": 0}, [], True),
        ({"type": "integer"}, 0, True),
        ({"type": "boolean"}, False, True),
        ({"type": ["string", "null"]}, None, False),
    ],
)
def test_substance(schema, answer, substantive):
    metrics = score(json.dumps(answer), row("jsonschema", schema), "strict").metrics
    assert (metrics["schema_compliance"], metrics["substantive"]) == (1, substantive)


@pytest.mark.parametrize("draft", ["draft-04", "draft-07"])
@pytest.mark.parametrize(
    ("keywords", "good", "bad"),
    [
        ({"format": "uuid"}, "123e4567-e89b-12d3-a456-426614174000", "123"),
        ({"format": "iri"}, "https://例え.jp/a", "no scheme"),
        ({"format": "duration"}, "P1D", "1 day"),
        ({"pattern": r"^(?=\d)\w+$"}, "1a", "1é"),
        ({"pattern": r"^(?!x).$"}, "a", "a\n"),
        ({"pattern": r"^(?<c>[^])\k<c>$"}, "\n\n", "ab"),
        ({"pattern": r"^(?=.)[\w-.\D]+$"}, "a-.", ""),
        ({"pattern": "(?=a)", "multipleOf": 0.01}, 4.02, 4.021),
    ],
)
def test_formats_and_patterns_under_every_draft(draft, keywords, good, bad):
    task = row("jsonschema", {"$schema": f"http://json-schema.org/{draft}/schema#", **keywords})
    assert [score(json.dumps(value), task, "strict").metrics["schema_compliance"] for value in (good, bad)] == [1, 0]


@pytest.mark.parametrize(
    "schema", [{"type": "nope"}, {"pattern": "("}, [], {"$ref": "#/nowhere"}, {"items": {"$ref": "other.json"}}]
)
def test_an_unusable_schema_is_the_tasks_fault(schema):
    assert score("[1]", row("jsonschema", schema), "strict").reason == "bad_task"
    assert score("[1]", row("jsonschema", schema)).value == 0


def test_details_give_the_place():
    assert "line 2, column 8" in score('{\n  "a": oops}', A_INTEGER, "strict").detail
    for rules in ("published", "strict"):
        assert "#/properties/a/type" in score('{"a": "x"}', A_INTEGER, rules).detail
        detail = score('{"a": {"b": 2}}', row("complex_json", gold={"a": {"b": 1}}), rules).detail
        assert detail == "a.b: expected 1, got 2"


def test_complex_json_counts_nested_keys_and_leaves():
    task = row("complex_json", gold={"a": {"b": 1, "c": []}, "d": [{"e": 1}]})
    reply = 'So: {"a": {"b": 1, "x": 2}, "d": [{"e": 2}]} is it.'
    assert verdict(reply, task, "published") == (3 / 4 * 1 / 3, "keys")
    assert verdict(reply, task) == (4 / 6 * 1 / 4, "keys")
    assert verdict("{}", task, "published") == (0, "keys")


def test_schema_repair_takes_the_last_complete_pair():
    task = row("schema_repair", {"properties": {"a": {"type": "string"}}}, {"a": "x"})
    pair = "<repaired_json>{}</repaired_json>".format
    assert verdict(pair("no") + pair('{"a": "x"}') + "<repaired_json>{", task, "published") == (1, "ok")
    assert verdict(pair('{"a": "x"}') + "<repaired_json>{", task) == (0, "truncated")
    assert verdict(pair('```json\n{"a": "x"}\n```'), task, "published") == (0, "syntax")
    assert verdict(pair('{"a": NaN}'), task, "published") == (0.35, "schema")
    assert verdict('<repaired_json>{"a": ', task) == (0, "truncated")


def test_ifparse_keys():
    inner = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    schema = {
        "properties": {"a": {"$ref": "#/$defs/i"}, "b": {"pattern": "^x"}},
        "required": ["a"],
        "$defs": {"i": inner},
    }
    for reply, expected in {
        '{"a": {"n": 1.0}}': [1, 1],
        '{"a": {"n": true}}': [0, 0],
        '{"a": {"n": 1, "m": 2}}': [0, 0],
        '{"a": {"n": 1}, "b": "x```"}': [0, 1],
        '{"a": {"n": 1}, "b": "y"}': [0, 0],
        "[]": [0, 0],
    }.items():
        assert [score(reply, row("ifparse", schema), rules).value for rules in ("published", "strict")] == expected, (
            reply
        )


@pytest.mark.parametrize(
    ("task", "reply", "published", "strict"),
    [
        (text_row("json", "a"), marked('{"a": 1}') + "\n```\nnote\n```", 0, 1),
        (text_row("json", "a"), marked('```json\n{"a": 1}\n```'), 1, 1),
        (text_row("json", "a"), '{\\n"a": 1}', 1, 0),
        (text_row("json", "a[*].b"), '{"a": [{"b": 1}, {}]}', 0.2, 1),
        (text_row("json", "`a.b`.@c"), '{"a.b": {"c": 1}}', 1, 1),
        (text_row("csv", "csv::a", "csv::b"), "a, b\n1, 2", 0.6, 1),
        (text_row("csv", "csv::a"), "", 0.2, 0),
        (text_row("csv", "csv::a"), "a,b\n,", 1, 0),
        (text_row("yaml", "a"), "I cannot help", 0.2, 0),
        (text_row("yaml", "on"), "on: x", 0.2, 1),
        (text_row("yaml", "a"), "a: x </think> y", 1, 1),
        (text_row("yaml", "a"), "a: |\n  ```sh\n  ls\n  ```", 0.2, 1),
        (text_row("yaml", "a", value={"a": "2024-06-01T14:32:00Z"}), "a: 2024-06-01 14:32:00+00:00", 1, 1),
        (text_row("toml", "a", value={"a": "2024-06-01"}), "a = 2024-06-01", 1, 1),
        (text_row("xml", "r.i.*", value={"r": {"i": [1]}}), "<r><i>1</i></r>", 0.2, 1),
        (text_row("xml", "r"), '<!DOCTYPE r [<!ENTITY e "x">]><r>&e;</r>', 0, 1),
        (text_row("xml", "a", "b"), "<a>1</a>", 0.6, None),
        (text_row("json", "a[0]", "a.b"), '{"a": [1]}', 0.6, None),
        (text_row("json", "a["), "{}", None, None),
    ],
)
def test_structeval_text(task, reply, published, strict):
    assert [score(reply, task, rules).value for rules in ("published", "strict")] == [published, strict]
