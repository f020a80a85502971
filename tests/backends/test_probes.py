"""Small schemas, and the probes that they must have."""

import json

import pytest

from structbench.backends.probes.generate import probes
from structbench.scoring.core.result import BadTask
from structbench.scoring.schema.filler import filler

DRAFT_4 = {"$schema": "http://json-schema.org/draft-04/schema#"}
DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
INTEGER, TEXT, NULL = {"type": "integer"}, {"type": "string"}, {"type": "null"}


def record(required="", **members):
    return {"type": "object", "properties": members} | ({"required": required.split()} if required else {})


def listing(**keywords):
    return {"type": "array", **keywords}


PETS = {
    "oneOf": [
        record("kind lives", kind={"const": "cat"}, lives=INTEGER | {"maximum": 9}),
        record("kind", kind={"const": "dog"}, tricks=listing(items=TEXT)),
    ]
}
SHIPPING = record("country", country={"enum": ["US", "NL"]}, zip=TEXT, postcode=TEXT) | {
    "if": record(country={"const": "US"}),
    "then": {"required": ["zip"]},
    "else": {"required": ["postcode"]},
}

VALID = [
    (INTEGER, ["0", "1", "-1", "1234567890123"]),
    ({"type": "number"}, ["0.5", "-12.25", "0.000001"]),
    (INTEGER | {"minimum": 1, "maximum": 5}, ["1", "5"]),
    (INTEGER | {"exclusiveMinimum": 1, "exclusiveMaximum": 5}, ["2", "4"]),
    ({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}, ["0.01", "0.5", "0.99"]),
    ({"type": "number", "minimum": -12.25, "maximum": 99.99}, ["-1", "-12", "-12.2", "9", "99", "99.9"]),
    ({"oneOf": [INTEGER, {"type": "number"}]}, ["0.5"]),
    ({"type": "number", "maximum": -3, "not": INTEGER}, ["-3.5"]),
    ({"type": ["integer", "null"], "minimum": 1, "multipleOf": 1.5}, ["3"]),
    (INTEGER | {"minimum": 10, "multipleOf": 7}, ["14", "21"]),
    (TEXT, ['""', '"é日本😀"', r'"a\"b"', r'"a\\b"', r'"a\nb"']),
    (TEXT | {"minLength": 2, "maxLength": 3}, ['"aa"', '"aaa"', '"ééé"']),
    (TEXT | {"pattern": "^(cat|dog|emu)$"}, ['"cat"', '"dog"', '"emu"']),
    (TEXT | {"pattern": "id"}, ['"id"', '"id!"', '"!id"']),
    (TEXT | {"pattern": r"^x\d+$", "maxLength": 4}, ['"x000"']),
    (TEXT | {"format": "date-time"}, ['"2000-01-01T00:00:00Z"', '"1999-12-31T23:59:59+05:30"']),
    (TEXT | {"anyOf": [{"format": "email"}, {"format": "uri"}]}, ['"a@example.org"', '"https://example.org"']),
    ({"enum": ["a", 2, None, {"b": 1, "a": 2}]}, ['"a"', "2", "null", '{"b": 1, "a": 2}']),
    ({"type": ["boolean", "null", "string"]}, ["true", "false", "null", '"a"']),
    (record(x={}), ['{"x": "a"}', '{"x": 0.5}', '{"x": null}', '{"x": true}', '{"x": []}', '{"x": {}}']),
    (record("b", a=NULL, b=NULL, c=NULL), ['{"b": null}', '{"a": null, "b": null}', '{"b": null, "c": null}']),
    (listing(items=NULL, minItems=1, maxItems=2), ["[null]", "[null, null]"]),
    (listing(items=INTEGER, minItems=3, uniqueItems=True), ["[0, -1, 1]"]),
    (listing(prefixItems=[INTEGER, TEXT]), ["[]", "[0]", '[0, "a"]', '[0, "a", 1]']),
    ({"type": "object", "patternProperties": {"^x-": INTEGER}}, ['{"x-": 0}', '{"x-!": 0}']),
    ({"type": "object", "additionalProperties": INTEGER}, ["{}", '{"a": -1}']),
    (record(a=NULL, b=NULL) | {"dependentRequired": {"a": ["b"]}}, ['{"a": null, "b": null}']),
    (PETS, ['{"kind": "cat", "lives": 9}', '{"kind": "dog", "tricks": ["a"]}']),
    (SHIPPING, ['{"country": "US", "zip": "a"}', '{"country": "NL", "postcode": "a"}']),
    (record(next={"$ref": "#"}), ['{"next": {"next": {"next": {"next": {"next": {}}}}}}']),
    (record("next", next={"anyOf": [{"$ref": "#"}, NULL]}), ['{"next": null}']),
    (record("x", x={"enum": ["a", "b"], "not": {"const": "a"}}), ['{"x": "b"}']),
    (TEXT | {"pattern": r"^(.)b\1$", "examples": ["xbx"]}, ['"xbx"']),
]
INVALID = [
    (INTEGER, "0.5", (), "type"),
    (INTEGER, "-0.5", (), "type"),
    (record(a=TEXT), '{"a": null}', ("a",), "type"),
    ({"enum": ["a.b", "c"]}, '"axb"', (), "enum"),
    ({"const": 3}, "4", (), "const"),
    (record(a=TEXT | {"enum": [1]}), '{"a": 1}', ("a",), "type"),
    (INTEGER | {"minimum": 1}, "0", (), "minimum"),
    (INTEGER | {"maximum": 5}, "6", (), "maximum"),
    ({"type": "number", "maximum": 1}, "1.01", (), "maximum"),
    (INTEGER | {"exclusiveMinimum": 1}, "1", (), "exclusiveMinimum"),
    (DRAFT_4 | INTEGER | {"maximum": 5, "exclusiveMaximum": True}, "5", (), "exclusiveMaximum"),
    ({"type": "number", "multipleOf": 0.5}, "0.25", (), "multipleOf"),
    (TEXT | {"minLength": 2}, '"a"', (), "minLength"),
    (TEXT | {"maxLength": 3, "pattern": "^[0-9]+$"}, '"0000"', (), "maxLength"),
    (TEXT | {"pattern": "^[a-z]+$"}, '"A"', (), "pattern"),
    (TEXT | {"format": "date"}, '"2023-02-29"', (), "format"),
    (DRAFT_7 | TEXT | {"format": "uuid"}, '"a"', (), "format"),
    (listing(items=NULL, minItems=1), "[]", (), "minItems"),
    (listing(items=NULL, maxItems=1), "[null, null]", (), "maxItems"),
    (listing(items=INTEGER, uniqueItems=True), "[0, 0]", (), "uniqueItems"),
    (listing(contains=NULL), "[]", (), "contains"),
    (listing(contains=NULL, minContains=2), "[null]", (), "minContains"),
    (listing(contains=NULL, maxContains=1), "[null, null]", (), "maxContains"),
    (listing(prefixItems=[NULL], items=False), "[null, 1]", (1,), "items"),
    (listing(prefixItems=[NULL], unevaluatedItems=False), "[null, 1]", (), "unevaluatedItems"),
    (DRAFT_7 | listing(items=[NULL], additionalItems=False), "[null, 1]", (), "additionalItems"),
    (record("a", a=record("b", b=NULL)), '{"a": {}}', ("a", "b"), "required"),
    (record(b=NULL) | {"additionalProperties": False}, '{"a": 1}', ("a",), "additionalProperties"),
    ({"allOf": [record(b=NULL)], "unevaluatedProperties": False}, '{"a": 1}', ("a",), "unevaluatedProperties"),
    (record("a n", a=listing(items=NULL), n=INTEGER | {"maximum": 5}), '{"a": [], "n": 6}', ("n",), "maximum"),
    (record("a n", a=listing(items=NULL), n=INTEGER | {"maximum": 5}), '{"a": [null], "n": 6}', ("n",), "maximum"),
    (record(a=False), '{"a": 1}', ("a",), "properties"),
    (record(a=NULL) | {"minProperties": 1}, "{}", (), "minProperties"),
    (record(a=NULL, b=NULL) | {"maxProperties": 1}, '{"a": null, "b": null}', (), "maxProperties"),
    ({"type": "object", "propertyNames": {"maxLength": 1}}, '{"aa": "a"}', (), "propertyNames"),
    ({"type": "object", "patternProperties": {"^x-": INTEGER}}, '{"x-": "a"}', ("x-",), "type"),
    (record(a=NULL, b=NULL) | {"dependentRequired": {"a": ["b"]}}, '{"a": null}', ("b",), "dependentRequired"),
    (DRAFT_7 | record(a=NULL, b=NULL) | {"dependencies": {"a": ["b"]}}, '{"a": null}', ("b",), "dependencies"),
    (record(a=NULL) | {"dependentSchemas": {"a": {"required": ["b"]}}}, '{"a": null}', ("b",), "required"),
    ({"oneOf": [record("a", a=NULL), record("b", b=NULL)]}, '{"a": null, "b": null}', (), "oneOf"),
    (TEXT | {"not": {"const": "root"}}, '"root"', (), "not"),
    (record(a={"anyOf": [INTEGER | {"minimum": 1}, NULL]}), '{"a": 0}', ("a",), "minimum"),
    (PETS, '{"kind": "cat", "lives": 10}', ("lives",), "maximum"),
    (SHIPPING, '{"country": "US"}', ("zip",), "required"),
    (SHIPPING, '{"country": "NL"}', ("postcode",), "required"),
    (record(a=TEXT | {"pattern": "^(?!x)", "maxLength": 1}), '{"a": "aa"}', ("a",), "maxLength"),
]


def by_text(schema, examples=()):
    return {probe.text: probe for probe in probes(schema, examples)}


@pytest.mark.parametrize(("schema", "texts"), VALID)
def test_valid_probes(schema, texts):
    assert not set(texts) - {probe.text for probe in probes(schema) if probe.valid}


@pytest.mark.parametrize(("schema", "text", "path", "keyword"), INVALID)
def test_an_invalid_probe_names_what_it_breaks(schema, text, path, keyword):
    probe = by_text(schema)[text]
    assert (probe.valid, probe.path, probe.keyword) == (False, path, keyword)


@pytest.mark.parametrize(
    ("schema", "text"),
    [
        (INTEGER | {"minimum": 1, "multipleOf": 2}, "-1"),
        (record(a={"anyOf": [record("b", b=INTEGER | {"minimum": 1}), NULL]}), '{"a": {"b": 0.5}}'),
        # Validators differ on these.
        (TEXT | {"pattern": r"^\w+$", "maxLength": 2}, '"éé"'),
        (TEXT | {"not": {"pattern": r"^\w+$"}, "maxLength": 2}, '"éé"'),
        ({"type": "object", "propertyNames": {"pattern": r"^\w+$", "maxLength": 2}}, '{"éé": "a"}'),
        ({"type": "number", "multipleOf": 0.01}, "0.07"),
        (TEXT | {"format": "hostname", "minLength": 1}, '"é"'),
        (record(a=NULL, b=NULL) | {"dependencies": {"a": ["b"]}}, '{"a": null}'),
    ],
)
def test_a_text_that_breaks_two_keywords_or_is_disputed_is_no_probe(schema, text):
    found = by_text(schema)
    assert len(found) > 3 and text not in found


def test_the_filler_is_the_first_probe():
    for schema in (record(a=TEXT, b=INTEGER), listing(items=INTEGER), PETS):
        first = probes(schema)[0]
        assert first.valid and json.loads(first.text) == filler(schema)


def test_only_a_key_that_the_schema_does_not_declare_is_marked():
    found = probes(record("z", z=NULL, map={"type": "object", "additionalProperties": INTEGER}))
    assert [probe.text for probe in found if probe.undeclared] == ['{"z": null, "a": 1}']


def test_keys_come_in_each_order_that_the_schema_may_mean():
    schema = {"allOf": [{"$ref": "#/$defs/base"}, record("a", a=NULL)], "$defs": {"base": record("z", z=NULL)}}
    first = probes(schema)[0]
    assert (first.text, first.reordered) == ('{"z": null, "a": null}', ('{"a": null, "z": null}',))


def test_keys_come_in_the_order_of_the_branch():
    schema = {"anyOf": [record("a b", a={"const": 1}, b=NULL), record("b a", b=NULL, a={"const": 2})]}
    assert {'{"a": 1, "b": null}', '{"b": null, "a": 2}'} <= by_text(schema).keys()


def test_examples_are_rewritten_and_labelled():
    schema = record(n={"type": "number", "maximum": 5}, s=TEXT)
    found = by_text(schema, [{"x": 1, "s": "ü", "n": 1e-7}, {"s": "b", "n": 77.0}, {"s": 5, "n": 8}])
    right, wrong = found['{"n": 0.0000001, "s": "ü", "x": 1}'], found['{"n": 77, "s": "b"}']
    assert right.valid and right.undeclared and not found['{"n": 8, "s": 5}'].valid
    assert (wrong.valid, wrong.path, wrong.keyword) == (False, ("n",), "maximum")


def test_an_example_is_labelled_as_it_is_written():
    found = by_text(DRAFT_4 | record(n=INTEGER, s=TEXT), [{"n": 77.0}, {"s": "\ud800"}, {"n": "\ud800"}])
    assert [found[text].valid for text in ('{"n": 77}', r'{"s": "\ud800"}', r'{"n": "\ud800"}')] == [True, True, False]


@pytest.mark.parametrize("schema", [False, INTEGER | {"minimum": 2, "maximum": 1}, record("a", a={"$ref": "#"})])
def test_a_schema_that_nothing_satisfies_has_no_valid_probe(schema):
    assert not any(probe.valid for probe in probes(schema))


def test_a_schema_that_cannot_be_used_is_refused():
    with pytest.raises(BadTask, match="invalid"):
        probes({"type": "text"})


def test_the_first_number_in_a_narrow_range_has_few_digits():
    assert probes({"type": "number", "minimum": 1e-6, "maximum": 0.1})[0].text == "0.05"
