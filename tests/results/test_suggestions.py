"""The field table says which rule would mend a field, and the terminal leads with what matters."""

import json
import re
import shlex

import pytest

import structbench
from tests.support.command import run, write_lines


def scored(tmp_path, pairs, **options):
    records = ({"id": n, "gold": gold, "prediction": json.dumps(said)} for n, (gold, said) in enumerate(pairs))
    return structbench.score_files(write_lines(tmp_path / "replies.jsonl", records), **options)


def line_of(results, field):
    return next(line for line in results.field_lines() if line["field"] == field)


def test_the_commonest_mismatches_and_the_rule(tmp_path):
    said = ["usd"] * 30 + ["USD."] * 11 + ["EUR"] * 3 + ["USD"] * 6
    results = scored(tmp_path, [({"currency": "USD", "n": 1}, {"currency": one, "n": 1}) for one in said])
    assert [(one["actual"], one["count"]) for one in line_of(results, "currency")["mismatches"]] == [
        ("usd", 30),
        ("USD.", 11),
        ("EUR", 3),
    ]
    sentence = "41 of 44 wrong values match with `--match currency=text`"
    assert results.fields()["suggestion"][0] == sentence
    assert f"currency: {sentence}" in results.text() and f"currency: {sentence}" in results.text(fields=True)
    assert 'expected "USD", got "usd" (30 times)' in results.text(fields=True)
    assert line_of(results, "currency")["right"] == 6, "nothing is applied unasked"


@pytest.mark.parametrize(
    ("gold", "said", "flag"),
    [
        ({"due": "2024-03-05"}, {"due": "5 March 2024"}, "due=date"),
        ({"total": 1200.5}, {"total": "$1,200.50"}, "total=amount"),
        ({"lines": [{"item": "Nuts", "n": 2}]}, {"lines": [{"item": "nuts", "n": 2}]}, "lines[].item=text"),
        ({"tags": ["Red", "Big", "old"]}, {"tags": ["old", "big", "red"]}, "tags[]=text"),
        ({"it's due": "Acme, Inc."}, {"it's due": "ACME Inc"}, "it's due=text"),
        ({"firm": {"x-any": ["IBM", "Big Blue"]}}, {"firm": "big blue"}, "firm=text"),
    ],
)
def test_the_suggested_flag_mends_the_field_as_it_is_printed(tmp_path, gold, said, flag):
    scored(tmp_path, [(gold, said)])
    printed = shlex.split(re.search(r"`(--match .*)`", run("score", tmp_path / "replies.jsonl").out)[1])
    assert printed == ["--match", flag]
    assert run("score", tmp_path / "replies.jsonl", *printed, "--json").json()["strict"]["score"] == 1


def test_no_rule_is_suggested_for_values_that_are_wrong(tmp_path):
    pairs = [({"rent": "$4,100 a month", "n": 4}, {"rent": f"${n},100 a month", "n": 5}) for n in range(5, 15)]
    results = scored(tmp_path, [*pairs, ({"rent": "None", "n": 4}, {"rent": "none", "n": 4})])
    assert [line["suggestion"] for line in results.field_lines()] == [None, None]


def test_no_rule_is_suggested_for_a_value_that_the_schema_refuses(tmp_path):
    schema = {"type": "object", "properties": {"currency": {"enum": ["USD", "EUR"]}}}
    line = line_of(scored(tmp_path, [({"currency": "USD"}, {"currency": "usd"})], schema=schema), "currency")
    assert line["mismatches"] and line["suggestion"] is None


def test_long_values_are_shown_where_they_differ(tmp_path):
    gold, said = ({"note": f"{'x' * 300} {word} {'y' * 300}"} for word in ("paid", "owed"))
    results = scored(tmp_path, [(gold, said)])
    for text in (results.text(fields=True), next(results.records()).detail):
        assert re.search("expected .*paid.*, got .*owed", text)


def test_stored_results_suggest_too(tmp_path):
    scored(tmp_path, [({"a": "Yes"}, {"a": "yes"})]).save(tmp_path / "kept.csv")
    assert line_of(structbench.load_results(tmp_path / "kept.csv"), "a")["suggestion"] == {
        "rule": "text",
        "mends": 1,
        "of": 1,
    }


def test_the_terminal_leads_with_the_score_the_wholly_right_and_the_weakest_fields(tmp_path):
    gold = {"iban": "DE1", "name": "Ann"}
    scored(tmp_path, [(gold, gold), *[(gold, gold | {"iban": "DE2"})] * 3])
    done = run("score", tmp_path / "replies.jsonl")
    first, _, header, _, weakest = done.out.splitlines()[:5]
    assert first.startswith("Strict score 0.625 ") and "25% of the answers are wholly right" in first
    assert header.startswith("weakest fields") and weakest.split() == ["iban", "4", "1", "3", "0", "0", "0.250"]
    assert done.out.count("0.625") == 1 and not done.err


@pytest.mark.parametrize(
    "options",
    [
        {"match": {"fee": ["text", {"tolerance": 0.01}]}},
        {"schema": {"properties": {"fee": {"type": "string", "x-match": ["text", {"tolerance": 0.01}]}}}},
    ],
)
def test_a_suggestion_keeps_the_rules_that_the_field_has(tmp_path, options):
    pairs = [({"fee": gold}, {"fee": said}) for gold, said in (("Waived", "waived"), ("$1.2k", "1200"))]
    rule = line_of(scored(tmp_path, pairs, **options), "fee")["suggestion"]["rule"]
    assert rule == "amount,text,tolerance:0.01"
    assert scored(tmp_path, pairs, **options | {"match": {"fee": rule}}).summary()["score"] == 1


def test_no_rule_is_suggested_for_numbers_written_as_text_where_the_schema_wants_numbers(tmp_path):
    schema = {"properties": {name: {"type": "integer"} for name in "ab"}}
    results = scored(tmp_path, [({"a": 1, "b": 2}, {"a": "1", "b": "2"})], schema=schema)
    assert [line["suggestion"] for line in results.field_lines()] == [None, None]
