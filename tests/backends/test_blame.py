"""Each fault of a real engine is found once, at its own place and keyword."""

import json
from functools import cache

import pytest

import structbench
from tests.backends.replay import ENGINES

for _module in ("llguidance", "outlines_core", "lmformatenforcer"):
    pytest.importorskip(_module)

WHOLE, PRICE = {"type": "integer"}, {"type": "number", "minimum": 0, "maximum": 99.99}


def record(**members):
    return {"type": "object", "properties": members, "required": [*members], "additionalProperties": False}


SCHEMAS = {
    "whole": record(a=WHOLE),
    "last": record(price=PRICE),
    "first": record(price=PRICE, count=WHOLE),
    "listed": record(prices={"type": "array", "items": PRICE}),
    "either": record(a=WHOLE, b=WHOLE) | {"required": [], "anyOf": [{"required": ["a"]}, {"required": ["b"]}]},
    "no keys": record(a={"type": "object", "properties": {}}),
}


@cache
def results():
    found = structbench.check(list(SCHEMAS.values()), ["llguidance", "outlines", "lm-format-enforcer", "openai"])
    names = {f"schema {number}": name for number, name in enumerate(SCHEMAS, 1)}
    return {(names[one.name], one.backend): one for one in found}


def test_a_negative_fraction_leaks_where_an_integer_is_wanted():
    (leak,) = results()["whole", "lm-format-enforcer"].leaks
    assert (leak.text, leak.path, leak.keyword) == ('{"a": -0.5}', ("a",), "type")
    assert ENGINES["lm-format-enforcer"](SCHEMAS["whole"], leak.text)


@pytest.mark.parametrize(("name", "path"), [("last", ("price",)), ("first", ("price",)), ("listed", ("prices", 0))])
def test_a_number_that_may_not_end_is_blamed_on_its_nearest_bound(name, path):
    (block,) = results()[name, "llguidance"].blocks
    assert (block.path, block.keyword) == (path, "maximum") and "99.9" in block.text
    assert not ENGINES["llguidance"](SCHEMAS[name], block.text)


def test_an_example_is_blamed_in_the_same_way():
    schema = record(price=PRICE | {"maximum": 10**9 + 0.25})
    (found,) = structbench.check(schema, "llguidance", [{"price": 10**9 + 0.2}])
    assert [(block.path, block.keyword) for block in found.blocks] == [(("price",), "maximum")]


def test_a_null_that_is_taken_off_is_no_leak_of_its_own():
    assert [json.loads(leak.text) for leak in results()["either", "openai"].leaks] == [{}]


def test_a_key_beside_empty_properties_is_undeclared():
    found = results()["no keys", "outlines"]
    assert not found.blocks and [one.path for one in found.undeclared] == [("a", "a")]
