"""Gold that offers several right values with `x-any`."""

import json

import pytest

from structbench import score
from tests.support.rows import row

IBM = {"x-any": ["IBM", "International Business Machines"]}


def scored(answer, gold, schema=None, **options):
    return score(answer, row("extraction", schema, gold), "strict", **options)


@pytest.mark.parametrize(
    ("gold", "right", "wrong"),
    [
        (IBM, ["IBM", "International Business Machines"], ["ibm", None, IBM, IBM["x-any"]]),
        ({"x-any": ["a", None]}, ["a", None, ""], ["b"]),
        ({"x-any": [{"city": "Rome"}, "Rome", [1, 2]]}, [{"city": "Rome"}, "Rome", [2, 1]], [{"city": "Oslo"}, [1]]),
        ([IBM, "Acme"], [["Acme", "IBM"]], [["IBM", "International Business Machines"], ["Acme"]]),
        ([{"x-any": ["a", "b"]}, "a"], [["a", "b"], ["a", "a"]], [["b", "b"]]),
        ([{"x-any": ["a", None]}, "b"], [["b"], ["b", "a"]], [["a"]]),
        ({"x-any": [{"x-any": [1, 2]}, {"n": {"x-any": [3, 4]}}]}, [2, {"n": 4}], [3, True]),
        ({"x-any": [{"a": 1}, {"a": 1, "b": 2}]}, [{"a": 1}, {"a": 1, "b": 2}], [{"b": 2}]),
    ],
)
def test_any_option_is_right(gold, right, wrong):
    assert [scored({"v": one, "n": 1}, {"v": gold, "n": 1}).value for one in right] == [1] * len(right)
    assert all(scored({"v": one, "n": 1}, {"v": gold, "n": 1}).value < 1 for one in wrong)


def test_a_choice_is_one_field_that_is_named_and_weighed_as_usual():
    result = scored({"name": "HP", "n": 1}, {"name": IBM, "n": 1}, weight={"name": 3})
    assert (result.value, result.findings) == (0.25, ((("name",), "wrong", IBM, "HP"),))
    assert scored({"name": "i.b.m.", "n": 1}, {"name": IBM, "n": 1}, match={"name": "text"}).right == (
        ("name",),
        ("n",),
    )


def test_the_whole_gold_may_be_a_choice():
    assert scored({"b": 2}, {"x-any": [{"a": 1}, {"b": 2}]}).value == 1


def test_long_lists_pair_through_their_options():
    gold = [{"name": {"x-any": [f"a{n}", f"b{n}"]}} for n in range(200)]
    assert scored([{"name": f"{'ab'[n % 2]}{n}"} for n in range(200, 0, -1)], gold).value == pytest.approx(0.995)


def test_choices_in_documents_and_calls():
    answer = {"name": "International Business Machines"}
    assert score(answer, row("complex_json", gold={"name": IBM}), "strict").value == 1
    calls = row("tool_call", [{"name": "f", "parameters": {}}], [{"name": "f", "arguments": {"name": IBM}}])
    assert score(json.dumps({"name": "f", "arguments": answer}), calls, "strict").value == 1


def test_a_choice_of_whole_calls_or_arguments_is_refused_with_the_remedy():
    call = {"name": "f", "arguments": {"n": 1}}
    for gold in ([call | {"arguments": {"x-any": [{"n": 1}]}}], [{"x-any": [call]}], {"x-any": [[call]]}):
        with pytest.raises(ValueError, match="put it around one"):
            score(json.dumps(call), row("tool_call", [{"name": "f", "parameters": {}}], gold), "strict")


@pytest.mark.parametrize("choice", [{"x-any": []}, {"x-any": "IBM"}, {"x-any": [1], "note": 2}])
def test_a_malformed_choice_is_a_bad_task(choice):
    result = scored({"v": 1}, {"v": choice})
    assert (result.value, result.reason, "x-any" in result.detail) == (None, "bad_task", True)
