"""Fields that a judge or a user's function decides."""

import json
import re
import time

import numpy
import pytest

import structbench
from structbench import score
from structbench.scoring import engine
from structbench.scoring.core.vision import Vision
from tests.support.rows import row

SAME = {"judge": "the same diagnosis"}
LAY = {
    "heart attack": "myocardial infarction",
    "stroke": "cerebrovascular accident",
    "flu": "influenza",
    "bruise": "contusion",
}


class Doctor:
    name = "doctor"

    def __init__(self):
        self.asked = []

    def __call__(self, criterion, expected, actual):
        self.asked.append((criterion, expected, actual))
        return LAY.get(actual) == expected or actual == f"probably {expected}"


def judged(answer, gold, name="*"):
    result = score(
        answer, row("extraction", gold=gold), match={name: SAME}, vision=Vision(field_judge=(judge := Doctor()))
    )
    return result, judge.asked


def test_the_judge_is_asked_only_where_the_plain_comparison_fails():
    gold = {"a": "influenza", "b": "a  b", "c": "contusion", "d": "x", "age": 4}
    result, asked = judged({"a": "flu", "b": "a b", "c": "cut", "age": 4}, gold)
    assert asked == [("the same diagnosis", "influenza", "flu"), ("the same diagnosis", "contusion", "cut")]
    assert [(found.path, found.kind) for found in result.findings] == [(("c",), "wrong"), (("d",), "missing")]


@pytest.mark.parametrize("size", [5, 60])
def test_one_question_for_each_item_that_other_fields_pair(size):
    gold = [{"bed": n, "has": f"illness {n}"} for n in range(size)]
    answer = [{"bed": n, "has": f"probably illness {n}" if n % 5 else f"nothing {n}"} for n in range(size)][::-1]
    result, asked = judged(answer, gold, "[].has")
    assert (result.value, len(asked)) == (pytest.approx(0.9), size)


def test_items_that_only_the_judge_can_pair():
    assert judged(list(LAY)[::-1], list(LAY.values()))[0].value == 1
    gold = [f"illness {n}" for n in range(50)]
    result, asked = judged([f"probably {one}" for one in gold[::-1]], gold)
    assert result.value == 1 and len(asked) <= 100
    result, asked = judged([f"nothing {n}" for n in range(50)], gold)
    assert result.value == 0 and len(asked) <= 100


def test_the_judge_sees_each_option_of_a_choice():
    assert judged({"v": "flu"}, {"v": {"x-any": ["flux", "influenza"]}})[0].value == 1


def test_parallel_calls_pair_through_the_judge():
    calls = [[{"name": "note", "arguments": {"has": one}} for one in side] for side in (LAY.values(), reversed(LAY))]
    task = row("tool_call", [{"name": "note", "parameters": {"properties": {"has": {"x-match": SAME}}}}], calls[0])
    assert score(json.dumps(calls[1]), task, "strict", vision=Vision(field_judge=Doctor())).value == 1


def test_each_pair_is_asked_once_over_all_rows():
    rows, vision = (
        [row("extraction", {"x-match": SAME}, ["influenza"])] * 40,
        Vision(field_judge=Doctor(), concurrency=8),
    )
    assert {one.value for one in structbench.score_many(['["flu"]'] * 40, rows, "strict", vision=vision)} == {1}
    assert len(vision.field_judge.asked) == 1


def test_without_a_verdict_the_row_is_unscored():
    def broken(criterion, expected, actual):
        raise OSError("the server is down")

    task = row("extraction", {"x-match": SAME}, ["influenza"])
    assert score(["influenza"], task, "strict").value == 1
    for judge, cause in ((None, "no judge"), (broken, "the server is down"), (lambda *_: "yes", "true or false")):
        result = score(["flu"], task, "strict", vision=Vision(field_judge=judge))
        assert (result.value, result.reason, cause in result.detail) == (None, "no_judge", True)


def test_the_time_of_a_judge_or_a_function_is_not_the_replys(monkeypatch):
    def slow(*values):
        end = time.thread_time() + 0.3
        while time.thread_time() < end:
            pass
        return True

    monkeypatch.setattr(engine, "MAX_SECONDS", 0.1)
    task = row("extraction", gold={"v": "a"})
    for rule in (slow, SAME):
        assert score({"v": "b"}, task, match={"v": rule}, vision=Vision(field_judge=slow)).value == 1


def test_a_function_gets_the_real_values():
    seen = []

    def note(expected, actual):
        seen.append((expected, actual))
        return True

    gold = {
        "name": " A  b",
        "tags": ["x", "y"],
        "place": {"city": "Rome", "zip": None},
        "rows": [{"n": 1}],
        "same": [1],
    }
    answer = {"name": "c ", "tags": "x, y", "place": {"town": "Roma"}, "rows": [{"n": 2}], "same": [1.0]}
    result = score(
        answer, row("extraction", gold=gold), match=dict.fromkeys(["name", "tags", "place", "rows[].n", "same"], note)
    )
    assert result.value == 1 and result.right == (("name",), ("tags",), ("place",), ("rows", 0, "n"), ("same",))
    assert seen[:3] == [(gold[key], answer[key]) for key in ("name", "tags", "place")] and set(seen[3:]) == {(1, 2)}


def test_a_function_for_every_field_gets_no_objects_and_pairs_long_lists():
    gold = [{"v": f"{n}a"} for n in range(60)]
    answer = [{"v": f"{n}b"} for n in range(60, 0, -1)]
    result = score(
        answer, row("extraction", gold=gold), match={"*": lambda expected, actual: expected[:-1] == actual[:-1]}
    )
    assert result.value == pytest.approx(59 / 60)


def test_a_function_may_return_a_match_none_or_numpys_boolean():
    verdicts = [re.match("a", "a"), numpy.True_, None, numpy.False_]
    task = row("extraction", gold={"v": "a"})
    assert [score({"v": "b"}, task, match={"v": lambda a, b, one=one: one}).value for one in verdicts] == [1, 1, 0, 0]


def test_a_function_is_tried_on_every_option_inside_its_value():
    gold = {"v": {"n": {"x-any": ["a", "b"]}, "m": [{"x-any": ["c", "d"]}]}}
    calls = row("tool_call", [{"name": "f", "parameters": {}}], [{"name": "f", "arguments": gold}])

    def joined(expected, actual):
        return expected["n"] + expected["m"][0] == actual["both"]

    for both, right in (("ac", 1), ("ad", 1), ("bc", 1), ("bd", 1), ("ab", 0)):
        answer = {"v": {"both": both}}
        assert score(answer, row("extraction", gold=gold), match={"v": joined}).value == right
        assert score(json.dumps({"name": "f", "arguments": answer}), calls, match={"f.v": joined}).value == right
    assert "name f.*" in score("", calls, match={"f": joined}).detail
    many = row("extraction", gold={"v": [{"x-any": [1, 2]}] * 40})
    assert score({"v": [3]}, many, match={"v": joined}).reason == "bad_rule"


def test_a_function_cannot_change_gold():
    def drain(expected, actual):
        return expected.pop() == actual.pop()

    task = row("extraction", gold={"v": [1, 2]})
    assert [score({"v": [3, 2]}, task, match={"v": drain}).value for _ in range(4)] == [1] * 4


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda a, b: 1 / 0, "ZeroDivisionError"),
        (lambda a, b: 0.2, "0.2"),
        (lambda a, b: (False, "why"), "why"),
        (lambda a, b: {"pass": False}, "True or False"),
    ],
)
def test_a_function_that_fails_leaves_the_row_unscored(function, cause):
    result = score({"v": "b"}, row("extraction", gold={"v": "a"}), match={"v": function})
    assert (result.value, result.reason, cause in result.detail, '"a", "b"' in result.detail) == (
        None,
        "bad_rule",
        True,
        True,
    )
