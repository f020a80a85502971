"""What `check` says of the real engines is true."""

import json
from functools import cache

import jsonschema
import pytest

import structbench
from structbench.runner.dialects.adapt import for_answer
from tests.backends.replay import ENGINES

for _module in ("llguidance", "outlines_core", "lmformatenforcer", "xgrammar"):
    pytest.importorskip(_module)

PROVIDERS = {"openai": "openai-strict", "anthropic": "anthropic", "gemini": "gemini"}
TEXT, WHOLE = {"type": "string"}, {"type": "integer"}


def record(closed=True, **members):
    return {"type": "object", "properties": members, "required": [*members], "additionalProperties": not closed}


SCHEMAS = {
    "range": {"type": "integer", "minimum": 1, "maximum": 5},
    "unique": {"type": "array", "items": WHOLE, "uniqueItems": True},
    "halves": {"type": "number", "multipleOf": 0.5},
    "plain": record(name=TEXT, ok={"type": "boolean"}),
    "open": record(closed=False, name=TEXT),
    "accents": record(größe={"enum": ["€", "日本"]}, name=TEXT),
    "unanchored": record(id=WHOLE, code=TEXT | {"pattern": "[0-9]"}),
    "lookahead": TEXT | {"pattern": "^(?!x)[a-z]$"},
    "nested repeats": TEXT | {"pattern": "^([a-z]+ ?)+$"},
    "constant": record(point={"const": {"x": [1, 2], "y": None}}),
    "merged": {"type": "object", "allOf": [{"properties": {"b": WHOLE}, "required": ["b"]}]}
    | {"properties": {"a": TEXT}, "required": ["a"]},
    "union": record(pet={"oneOf": [record(kind={"const": "cat"}), record(kind={"const": "dog"}, age=WHOLE)]}),
    "tuple": {"type": "array", "prefixItems": [WHOLE, TEXT], "minItems": 2, "maxItems": 2},
    "optional": {"type": "object", "properties": {"a": WHOLE, "b": TEXT | {"format": "date"}}, "minProperties": 1},
    "map": {"type": "object", "additionalProperties": WHOLE | {"exclusiveMinimum": 0}},
    "tree": {"$ref": "#/$defs/node"}
    | {"$defs": {"node": record(size=WHOLE, below={"type": "array", "items": {"$ref": "#/$defs/node"}})}},
    "untyped": record(id=WHOLE, anything={"description": "free"}),
    "list": {"type": "array", "items": WHOLE},
}
EXAMPLES = [[1] * 25, '"' + "a" * 40 + '!"', {"id": 1, "code": "room 101"}, {"ok": True, "name": "Zoë 日本"}]


@cache
def results():
    found = structbench.check(list(SCHEMAS.values()), [*ENGINES, *PROVIDERS], EXAMPLES)
    names = {f"schema {number}": name for number, name in enumerate(SCHEMAS, 1)}
    return {(names[one.name], one.backend): one for one in found}


def blamed(examples):
    return {(one.path, one.keyword) for one in examples}


def test_known_answers():
    found = results()
    assert found["range", "llguidance"].clean and found["halves", "llguidance"].clean
    assert "uniqueItems" in found["unique", "llguidance"].refused
    assert blamed(found["range", "outlines"].leaks) == {((), "minimum"), ((), "maximum")}
    assert [leak.keyword for leak in found["unique", "outlines"].leaks] == ["uniqueItems"]
    assert [leak.keyword for leak in found["halves", "outlines"].leaks] == ["multipleOf"]


def sent_to(dialect):
    def allows(schema, text):
        adapted = for_answer(schema, dialect)
        return is_valid(adapted.schema, adapted.as_sent(json.loads(text)))

    return allows


def is_valid(schema, value):
    return jsonschema.Draft202012Validator(
        schema, format_checker=jsonschema.Draft202012Validator.FORMAT_CHECKER
    ).is_valid(value)


@pytest.mark.parametrize("backend", [*ENGINES, *PROVIDERS])
def test_every_counterexample_holds_for_the_engine_and_for_another_validator(backend):
    writes, replayed = ENGINES.get(backend) or sent_to(PROVIDERS[backend]), 0
    for name, schema in SCHEMAS.items():
        found = results()[name, backend]
        assert found.breakdown is None
        for examples, valid in ((found.leaks, False), (found.blocks + found.undeclared, True)):
            for one in examples:
                assert is_valid(schema, json.loads(one.text)) == valid, (name, one)
                assert bool(writes(schema, one.text)) != valid, (name, one)
                replayed += 1
    assert replayed or backend == "llguidance"


@pytest.mark.parametrize("backend", ENGINES)
def test_key_order_spacing_and_accents_are_no_findings(backend):
    assert not results()["plain", backend].blocks and not results()["accents", backend].blocks
    assert backend == "lm-format-enforcer" or not results()["constant", backend].blocks
    assert results()["merged", "llguidance"].clean


def test_undeclared_keys_are_apart():
    found = results()["open", "lm-format-enforcer"]
    assert len(found.undeclared) == 1 and not found.blocks
    assert not results()["open", "llguidance"].undeclared


def test_a_block_is_reported_once_and_where_the_engine_stops():
    for backend in ("outlines", "lm-format-enforcer"):
        assert [(one.path, one.keyword) for one in results()["unanchored", backend].blocks] == [(("code",), "pattern")]
    (block,) = results()["untyped", "lm-format-enforcer"].blocks
    assert block.path == ("anything",) and "Unsupported type" in block.error


def test_an_engines_own_limits_are_its_findings():
    (block,) = results()["list", "lm-format-enforcer"].blocks
    assert len(json.loads(block.text)) > 20
    assert "Failed to build DFA" in results()["lookahead", "outlines"].refused


def test_llguidance_does_not_run_out_of_fuel_for_our_way_of_asking():
    words = TEXT | {"maxLength": 300, "pattern": r"^(?:\S+\s+){0,29}\S+$"}
    (found,) = structbench.check(record(a=words), "llguidance", [{"a": "a " * 29 + "a"}, {"a": "z"}])
    assert found.clean


def test_the_limits_of_our_matching_are_not():
    assert results()["nested repeats", "outlines"].clean
    (found,) = structbench.check(record(id=WHOLE | {"minimum": 1}, text=TEXT | {"maxLength": 30_000}), "outlines")
    assert blamed(found.leaks) == {(("id",), "minimum")} and not (found.blocks or found.refused or found.breakdown)
