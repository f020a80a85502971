"""Each provider is sent a form that it takes, with the rest described, and no right answer is shut out."""

import json

import jsonschema
import pytest

from structbench.runner.dialects.adapt import for_answer, for_answer_tool, for_tool
from structbench.runner.dialects.adapted import Loss
from structbench.runner.dialects.box import boxed
from structbench.runner.dialects.table import DIALECTS, mode_for
from tests.support.strict_apis import schema_rules

DRAFT_4 = "http://json-schema.org/draft-04/schema#"
CLOSED = ("openai-strict", "anthropic")
REWRITING = (*CLOSED, "gemini")
TOOL_RULES = {
    "as-is": schema_rules.openai_tool,
    "anthropic": schema_rules.anthropic_tool,
    "gemini": schema_rules.gemini_tool,
}
TEXT, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}


def record(optional=(), **members):
    return {"type": "object", "properties": members, "required": [key for key in members if key not in optional]}


def sent_member(member, dialect, **root):
    return for_answer(record(a=member) | root, dialect).schema["properties"]["a"]


def accepts(adapted, value):
    return jsonschema.Draft202012Validator(adapted.schema).is_valid(adapted.as_sent(value))


@pytest.mark.parametrize(
    ("dialect", "member", "sent"),
    [
        ("openai-strict", TEXT | {"description": "A code.", "maxLength": 3}, {"description": "A code. (maxLength: 3)"}),
        ("openai-strict", TEXT | {"pattern": r"^(?!x)\w"}, {"description": r"(pattern: ^(?!x)\w)"}),
        ("openai-strict", TEXT | {"enum": ['5"']}, {"description": r'(enum: ["5\""])'}),
        ("openai-strict", TEXT | {"format": "uri", "title": "Site"}, {"title": "Site", "description": "(format: uri)"}),
        ("anthropic", TEXT | {"format": "uri", "pattern": "^h"}, {"format": "uri", "pattern": "^h"}),
        ("anthropic", TEXT | {"pattern": r"\bx"}, {"description": r"(pattern: \bx)"}),
        ("anthropic", INTEGER | {"minimum": 1, "default": 2}, {"description": "(minimum: 1; default: 2)"}),
        (
            "anthropic",
            {"type": "array", "items": TEXT, "minItems": 3},
            {"items": TEXT, "minItems": 1, "description": "(minItems: 3)"},
        ),
        ("gemini", TEXT | {"const": "x"}, {"enum": ["x"]}),
        ("gemini", {"type": "boolean", "const": True}, {"description": "(enum: [true])"}),
        ("gemini", INTEGER | {"exclusiveMinimum": 0, "exclusiveMaximum": 9.5}, {"minimum": 1, "maximum": 9}),
        ("gemini", {"type": "number", "exclusiveMinimum": 0}, {"minimum": 0, "description": "(exclusiveMinimum: 0)"}),
        ("gemini", {"type": "number", "enum": [1, 2.5, "x"]}, {"enum": [1, 2.5]}),
    ],
)
def test_what_is_not_enforced_is_described(dialect, member, sent):
    assert sent_member(member, dialect) == {"type": member["type"]} | sent


def test_draft_4s_exclusive_bounds():
    member = {"type": "number", "minimum": 0, "exclusiveMinimum": True, "maximum": 1, "exclusiveMaximum": False}
    sent = sent_member(member, "openai-strict", **{"$schema": DRAFT_4})
    assert sent == {"type": "number", "minimum": 0, "exclusiveMinimum": 0, "maximum": 1}


def test_what_is_given_up_is_named_with_its_place():
    schema = record(lines={"type": "array", "items": record(sku=TEXT | {"minLength": 2, "format": "colour"})})
    adapted = for_answer(schema, "anthropic")
    assert (adapted.enforced, adapted.given_up) == ("part", (Loss(place="lines[].sku", keyword="minLength"),))


@pytest.mark.parametrize("dialect", REWRITING)
def test_a_oneof_is_whole_only_if_no_value_fits_two_branches(dialect):
    pets = [record(kind={"const": kind}) for kind in ("cat", "hen")]
    found = [for_answer(record(a={"oneOf": one}), dialect).enforced for one in (pets, [INTEGER, {"type": "number"}])]
    assert found == ["whole", "part"]


@pytest.mark.parametrize("dialect", REWRITING)
def test_a_description_beside_a_reference_is_kept(dialect):
    reference, text = {"$ref": "#/$defs/Place"}, {"description": "Where it goes"}
    sent = sent_member(reference | text, dialect, **{"$defs": {"Place": record(town=TEXT), "Unused": {"not": {}}}})
    assert sent == text | (reference if dialect == "anthropic" else {"anyOf": [reference]})


@pytest.mark.parametrize("adapt", [for_answer, for_tool, for_answer_tool])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_marks_for_scoring_are_never_sent(adapt, dialect):
    marks = {"x-match": "casefold", "x-weight": 2, "x-any": [1], "x-pydantic": {}}
    schema = record(a=TEXT | marks | {"not": {"const": "x"} | marks}, b={"type": "object"} | marks)
    for one in (schema, record(a=schema["properties"]["a"]), schema | {"anyOf": [marks]}):
        assert "x-" not in json.dumps(adapt(one, dialect).schema)
    named = adapt(record(**{"x-match": TEXT}), dialect).schema
    assert named is None or list(named["properties"]) == ["x-match"]


@pytest.mark.parametrize(
    ("member", "value"),
    [
        ({"type": "object", "additionalProperties": INTEGER}, {"k": 1}),
        ({"type": "object", "patternProperties": {"^k": INTEGER}, "additionalProperties": False}, {"k": 1}),
        (record(b=TEXT) | {"additionalProperties": True}, {"b": "", "k": []}),
        ({"type": "object"}, {"k": 1}),
        ({"description": "Anything"}, {"k": 1}),
        ({"type": "array"}, [{"k": 1}]),
        ({"$ref": "other.json"}, {"k": 1}),
    ],
)
def test_a_map_or_a_free_value_is_never_closed(member, value):
    schema = record(a=member)
    assert [for_answer(schema, dialect).enforced for dialect in CLOSED] == ["none", "none"]
    assert [for_answer(schema, dialect).in_prompt for dialect in CLOSED] == [False, True]
    assert for_answer(schema, "anthropic").why_not.partition(", at ")[2] in ("a", "a[]")
    assert all(accepts(one, {"a": value}) for one in (for_answer(schema, "gemini"), for_tool(schema, "anthropic")))


@pytest.mark.parametrize("dialect", REWRITING)
@pytest.mark.parametrize(
    ("schema", "value"),
    [
        (record(a=TEXT) | {"oneOf": [record(b=TEXT), record(c=INTEGER)]}, {"a": "", "c": 1}),
        (record(a=record(b=TEXT)) | {"if": {}, "then": record(a=record(c=TEXT))}, {"a": {"b": "", "c": ""}}),
        (
            record(a={"$ref": "#/definitions/b"} | record(c=TEXT))
            | {"$schema": DRAFT_4, "definitions": {"b": record(b=TEXT)}},
            {"a": {"b": "", "c": ""}},
        ),
        ({"type": "array", "prefixItems": [TEXT, INTEGER], "maxItems": 2}, ["a", 1]),
        (record(a={"enum": [0, None, "x", True]}), {"a": None}),
        # A null is a stand-in in one branch, and a value in the other.
        ({"anyOf": [record(["n"], k={"const": 1}, n=TEXT), record(k={"const": 2}, n=NULL)]}, {"k": 1}),
        ({"anyOf": [record(["n"], k={"const": 1}, n=TEXT), record(k={"const": 2}, n=NULL)]}, {"k": 2, "n": None}),
    ],
)
def test_a_right_answer_can_be_written_and_comes_back(dialect, schema, value):
    adapted = for_answer(schema, dialect)
    assert adapted.enforced != "none" and accepts(adapted, value)
    assert json.loads(adapted.restored(json.dumps(adapted.as_sent(value)))) == value


@pytest.mark.parametrize("text", ["no JSON", '{"a": 1, "a": null}', '{"value": 1, "more": 2}', '[{"b": null}]'])
def test_a_reply_of_another_form_is_left_for_scoring(text):
    assert for_answer({"type": "array", "items": record(["a"], a=TEXT)}, "openai-strict").restored(text) == text


def test_recursion():
    tree = record(name=TEXT, children={"type": "array", "items": {"$ref": "#"}})
    nest = {"type": "array", "items": {"$ref": "#"}}
    assert [for_answer(tree, dialect).enforced for dialect in REWRITING] == ["whole", "none", "part"]
    for schema, value in ((tree, {"name": "a", "children": [{"name": "b", "children": []}]}), (nest, [[[]]])):
        adapted = for_answer(schema, "gemini")
        assert accepts(adapted, value) and schema_rules.gemini_answer(adapted.schema) is None


def test_limits():
    def deep(levels):
        return record(a=deep(levels - 1)) if levels else TEXT

    def optional(count):
        return {"type": "object", "properties": {f"k{number}": TEXT for number in range(count)}}

    def options(count):
        return record(a={"enum": list(range(count))})

    assert [for_answer(deep(n), "openai-strict").enforced for n in (10, 11)] == ["whole", "none"]
    assert [for_answer(options(n), "openai-strict").enforced for n in (1000, 1001)] == ["whole", "part"]
    assert [for_answer(optional(n), "anthropic").enforced for n in (24, 25)] == ["whole", "none"]
    assert for_tool(optional(25), "anthropic").enforced == "whole"


def test_unions_that_multiply_are_described():
    unions = [{"anyOf": [{"minLength": number}, {"maxLength": number}]} for number in range(30)]
    assert for_answer(TEXT | {"allOf": unions}, "gemini").given_up == (Loss(place="the root", keyword="anyOf"),)


def test_references_that_double_are_written_once():
    chain = {str(n): record(**{key: {"$ref": f"#/$defs/{n + 1}", "title": key} for key in "ab"}) for n in range(40)}
    adapted = for_answer({"$ref": "#/$defs/0", "$defs": chain | {"40": TEXT}}, "anthropic")
    assert adapted.enforced == "whole" and len(adapted.schema["$defs"]) == 40


def test_a_batch_needs_no_restoring():
    schemas = [
        record(["a", "b"], a=INTEGER | {"default": 4}, b={"type": ["string", "null"]}),
        record(["a"], a=INTEGER),
        {"type": "array", "items": TEXT},
    ]
    found = [for_answer(schema, "openai-strict", restorable=False) for schema in schemas]
    assert [(one.enforced, one.in_prompt) for one in found] == [("whole", False), ("none", False), ("none", True)]
    assert not any(one.altered for one in found) and schema_rules.openai_strict(found[0].schema) is None


def test_a_chat_servers_tool_is_changed_only_where_openai_refuses_it():
    schema = record(a={"oneOf": [TEXT, {"not": TEXT}]}) | {"$schema": DRAFT_4}
    assert for_tool(schema, "as-is").schema == for_answer_tool(schema, "openai-strict").schema == schema
    assert for_answer_tool(TEXT, "as-is").schema == boxed(TEXT)
    assert for_tool(record(a={"type": "array"}), "as-is").schema == record(a={"type": "array", "items": {}})


EITHER = record(["a", "next"], a=TEXT, next={"$ref": "#"}) | {"oneOf": [{"required": ["a"]}, record(b=INTEGER)]}


def test_the_answer_tool_boxes_a_root_union_without_loss():
    adapted = for_answer_tool(EITHER, "as-is")
    assert schema_rules.openai_tool(adapted.schema) is None and adapted.restored('{"value": {"b": 1}}') == '{"b": 1}'
    values = ({"b": 1, "next": {"a": ""}}, {"b": 1, "next": {}}, {"a": "", "b": 1})
    assert [accepts(adapted, value) for value in values] == [True, False, False]


@pytest.mark.parametrize("dialect", TOOL_RULES)
@pytest.mark.parametrize("schema", [EITHER, {"anyOf": [record(a=TEXT), record(b=INTEGER)]}])
def test_a_users_tool_keeps_its_parameters_at_the_top(dialect, schema):
    adapted = for_tool(schema, dialect)
    assert TOOL_RULES[dialect](adapted.schema) is None and not adapted.altered
    assert {"a", "b"} <= adapted.schema["properties"].keys() and "Of: [" in adapted.schema["description"]


def test_anthropics_tools():
    empty, odd = for_tool(record(), "anthropic"), for_tool(record(**{"total ($)": INTEGER}), "anthropic")
    assert schema_rules.anthropic_answer(empty.schema) is None and schema_rules.anthropic_tool(odd.schema) is None
    assert odd.restored('{"value": {"total ($)": 1}}') == '{"total ($)": 1}'


def test_the_order_of_keys_is_kept_and_the_same_schema_is_adapted_once():
    first, second = record(b=TEXT, a=TEXT), record(a=TEXT, b=TEXT)
    assert [list(for_answer(one, "gemini").schema["properties"]) for one in (first, second)] == [["b", "a"], ["a", "b"]]
    assert for_answer(first, "gemini") is for_answer(record(b=TEXT, a=TEXT), "gemini")


def test_the_mode_of_a_host():
    hosts = ("api.openai.com", "generativelanguage.googleapis.com", "api.deepseek.com", "notopenai.com")
    assert [mode_for(f"https://{host}/v1") for host in hosts] == ["openai-strict", "gemini", "json-object", "as-is"]
