"""Gates and leaderboards under matching rules."""

import json

import pytest

import structbench
from tests.support.command import run, write_lines


def replies(path, answer, **columns):
    golds = ({"vendor": f"Firm {n % 2}", "total": 100 + n} for n in range(20))
    records = (
        {"id": n, "gold": gold, "prediction": json.dumps(answer(gold)), **columns} for n, gold in enumerate(golds)
    )
    return write_lines(path, records)


def test_a_rule_does_not_pass_a_field_that_breaks_the_schema(tmp_path):
    (schema := tmp_path / "s.json").write_text(json.dumps({"properties": {"total": {"type": "number"}}}))
    file = replies(tmp_path / "a.jsonl", lambda gold: gold | {"total": f"${gold['total']}"})
    for gate in ("total=0.99", "exact_match=0.99"):
        assert run("score", file, "--schema", schema, "--match", "total=amount", "--fail-under", gate).status == 1
        assert run("score", file, "--match", "total=amount", "--fail-under", gate).status == 0


@pytest.mark.parametrize("command", ["leaderboard", "compare"])
def test_no_decision_without_the_judge_that_a_rule_needs(tmp_path, command):
    good = replies(
        tmp_path / "good.jsonl", lambda gold: gold | {"vendor": "The firm"} if gold["total"] == 105 else gold
    )
    poor = replies(tmp_path / "poor.jsonl", lambda gold: gold | {"total": 1})
    assert run(command, good, poor, "--match", "vendor=judge:the same firm").refused("good.jsonl", "--judge")


def test_a_board_keeps_its_baseline_under_a_function_and_a_price(tmp_path):
    file = replies(tmp_path / "a.jsonl", lambda gold: gold, prompt_tokens=5, completion_tokens=5)
    boards = [
        structbench.leaderboard(structbench.score_files(file, match={"vendor": rule}), price=(1, 1))
        for rule in ("casefold", lambda expected, actual: expected.lower() == actual.lower())
    ]
    assert boards[0].baselines == boards[1].baselines != {}


def test_two_judging_functions_do_not_compare(tmp_path):
    file = replies(tmp_path / "a.jsonl", lambda gold: gold | {"vendor": "?"})
    judges = lambda criterion, expected, actual: True, lambda criterion, expected, actual: False
    runs = [structbench.score_files(file, match={"vendor": {"judge": "alike"}}, judge=judge) for judge in judges]
    with pytest.raises(structbench.InputError, match="the judge"):
        structbench.compare(*runs)


@pytest.mark.parametrize(
    ("rule", "gold", "said", "value"),
    [
        ("amount", "5 m", "5 mm", 0),
        ("amount", 5_000_000, "5 mm", 0),
        ("amount", 5_000_000, "$5 mm", 1),
        ("amount", 5_000_000, "5m", 1),
        ("similarity:0.8", "1,200.00 CR", "1,200.00 DR", 0),
        ("date", "1999-12-31", "12/31/99", 1),
        ("date", "1999-12-31", "31.12.99", 1),
        ("date", "2024-03-15", "3/15/24", 1),
        ("date", "2024-03-15", "15/03/24", 0),
        ("date", "1999-03-04", "03/04/99", 0),
    ],
)
def test_spellings(rule, gold, said, value):
    assert structbench.score({"a": said}, structbench.task("?", gold={"a": gold}), match={"a": rule}).value == value
