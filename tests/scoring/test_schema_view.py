"""The view of a schema agrees with outside validators, and all that asks it sees through references."""

import json
from collections import defaultdict
from random import Random

import jsonschema
import jsonschema_rs
import pytest
import referencing

import structbench
from structbench.data.schemas import named_schema
from structbench.errors import InputError
from structbench.runner.dialects.adapt import for_answer
from structbench.runner.dialects.box import boxed
from structbench.scoring.schema.filler import filler
from structbench.scoring.schema.view import view_of
from tests.support.rows import row
from tests.support.shared import shared_lines

DRAFT_4 = "http://json-schema.org/draft-04/schema#"
DRAFT_7 = "http://json-schema.org/draft-07/schema#"
DRAFT_2019 = "https://json-schema.org/draft/2019-09/schema"
DRAFT_2020 = "https://json-schema.org/draft/2020-12/schema"
DRAFTS = (DRAFT_4, DRAFT_7, DRAFT_2019, DRAFT_2020)
KEYS = ("a", "b", "x1")
TYPES = {type(None): "null", bool: "boolean", int: "integer", str: "string", list: "array", dict: "object"}


class Grower:
    """Random schemas. Each subschema has a mark of its own, and is referred to by pointer, anchor or identifier."""

    def __init__(self, rng, draft, with_choices):
        self.rng, self.draft, self.with_choices, self.marks = rng, draft, with_choices, 0
        self.id = "id" if draft == DRAFT_4 else "$id"

    def document(self):
        anchor = {"$anchor": "named"} if draft_is_new(self.draft) else {self.id: "#named"}
        # The pointer within it means its own definition, not the root's of the same name.
        resource = {
            self.id: "inner.json",
            "definitions": {"plain": self.schema(0, [], [])},
            "properties": {"a": {"$ref": "#/definitions/plain"}},
        }
        names = ["#/definitions/plain", "#named", "inner.json", "inner.json#/definitions/plain"]
        definitions = {"plain": self.schema(1, [], names), "anchored": self.schema(1, [], names) | anchor}
        root = {"$schema": self.draft, self.id: "https://example.org/root.json"}
        return root | {
            "definitions": definitions | {"inner": resource},
            "allOf": [self.schema(3, names, [*names, "#"])],
        }

    def schema(self, depth, here, below):
        """References from `below` are used only inside a member or an item, so that every cycle consumes the value."""
        rng = self.rng
        if here and rng.random() < 0.3:
            return {"$ref": rng.choice(here)}
        self.marks += 1
        schema = {"x-mark": self.marks}
        if self.with_choices and rng.random() < 0.4:
            schema["type"] = rng.sample([*TYPES.values(), "number"], 4)
        if not depth:
            return schema

        def inner():
            return self.schema(depth - 1, below, below)

        def beside():
            return [self.schema(depth - 1, here, below) for _ in range(2)]

        tuple_keywords = ("prefixItems", "items") if self.draft == DRAFT_2020 else ("items", "additionalItems")
        makers = [
            lambda: {"properties": {key: inner() for key in rng.sample(KEYS, 2)}},
            lambda: {"patternProperties": {"^x[0-9]$": inner()}},
            lambda: {"additionalProperties": inner()},
            lambda: {"items": inner()},
            lambda: dict(zip(tuple_keywords, ([inner()], inner()), strict=True)),
            lambda: {"allOf": beside()},
        ]
        if self.with_choices:
            makers += [
                lambda: {rng.choice(("anyOf", "oneOf")): beside()},
                lambda: {"if": {"required": ["a"]}, **dict(zip(("then", "else"), beside(), strict=True))},
                lambda: {"unevaluatedProperties": inner()},
            ]
        for make in rng.sample(makers, 3):
            schema |= make()
        return schema


def draft_is_new(draft):
    return draft in (DRAFT_2019, DRAFT_2020)


def random_value(rng, depth=3):
    kind = rng.randrange(5) if depth else 4
    if kind < 3:
        return {key: random_value(rng, depth - 1) for key in rng.sample(KEYS, 2)}
    return [random_value(rng, depth - 1) for _ in range(2)] if kind == 3 else rng.choice((None, True, 1, 1.5, "a"))


def places(place, value, path=()):
    yield path, place, value
    if isinstance(value, dict):
        for key, member in value.items():
            yield from places(place.member(key), member, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from places(place.item(index), item, (*path, index))


def outside_its_types(view, answer):
    def type_of(value):
        return TYPES.get(type(value)) or ("integer" if value.is_integer() else "number")

    return [path for path, place, value in places(view, answer) if type_of(value) not in place.allowed_types]


@pytest.mark.parametrize("draft", DRAFTS)
def test_each_place_has_the_subschemas_that_a_validator_applies_there(draft):
    def report(validator, mark, instance, schema):
        yield jsonschema.ValidationError("marked")

    marking = jsonschema.validators.extend(jsonschema.validators.validator_for({"$schema": draft}), {"x-mark": report})
    for seed in range(60):
        rng = Random(seed)
        schema, answer, applied = Grower(rng, draft, False).document(), random_value(rng), defaultdict(set)
        # With its `$schema`, a reference to the root would bring back the stock validator.
        bare = {key: value for key, value in schema.items() if key != "$schema"}
        for error in marking(bare, registry=referencing.Registry()).iter_errors(answer):
            applied[tuple(error.absolute_path)].add(error.validator_value)
        for path, place, _ in places(view_of(schema), answer):
            assert {part.keywords.get("x-mark") for part in place.parts} - {None} == applied[path], (seed, path)


@pytest.mark.parametrize("draft", DRAFTS)
def test_no_valid_answer_has_a_type_that_the_view_rules_out(draft):
    valid = caught = 0
    for seed in range(60):
        rng = Random(seed)
        schema = Grower(rng, draft, True).document()
        validator, view = jsonschema_rs.validator_for(schema, offline=True), view_of(schema)
        for answer in (random_value(rng, 2) for _ in range(10)):
            is_valid, outside = validator.is_valid(answer), outside_its_types(view, answer)
            assert not (is_valid and outside), (seed, answer)
            valid, caught = valid + is_valid, caught + bool(outside)
    assert valid > 100 and caught > (600 - valid) / 2


@pytest.mark.parametrize(("oracle", "step"), [("json-schema-test-suite", 1), ("maskbench", 25)])
def test_valid_instances_of_the_oracles_have_allowed_types(oracle, step):
    for line in shared_lines(f"oracles/{oracle}.jsonl.gz")[::step]:
        view = view_of(json.loads(line["schema"]))
        for instance in line["instances"]:
            assert not (instance["valid"] and outside_its_types(view, json.loads(instance["text"]))), line["unique_id"]


@pytest.mark.parametrize(
    ("member", "types"),
    [
        ({"anyOf": [{"$ref": "#/$defs/text"}, {"type": "null"}]}, {"string", "null"}),
        ({"allOf": [{"type": ["string", "integer"]}, {"type": "number"}]}, {"integer"}),
        ({"enum": ["007", True]}, {"string", "boolean"}),
        ({"$ref": "#/properties/a"}, set()),
        ({"$ref": "https://example.org/never-fetched.json"}, set()),
        ({"description": "anything"}, set()),
    ],
)
def test_the_types_that_a_member_may_have(member, types):
    assert view_of({"properties": {"a": member}, "$defs": {"text": {"type": "string"}}}).member("a").types == types


def behind(rule):
    """Schemas that put the rule on the member `name` of the answer's member `a`."""
    holder = {"properties": {"name": rule}}
    generic = {"$id": "generic", "properties": {"a": {"$dynamicRef": "#it"}}, "$defs": {"it": {"$dynamicAnchor": "it"}}}
    tree = {"$id": "tree", "$recursiveAnchor": True, "properties": {"a": {"$recursiveRef": "#"}}}
    return {
        "patternProperties": {"patternProperties": {"^a$": holder}},
        "a pattern beside the property": {"properties": {"a": {}}, "patternProperties": {"^a": holder}},
        "additionalProperties": {"allOf": [{"properties": {"a": {}}}, {"additionalProperties": holder}]},
        "unevaluatedProperties": {"allOf": [{"properties": {"b": {}}}], "unevaluatedProperties": holder},
        "then": {"if": True, "then": {"properties": {"a": holder}}},
        "$anchor": {
            "properties": {"a": {"$ref": "#it"}},
            "$defs": {"ours": {"$anchor": "it", **holder}, "other": {"$id": "other", "$anchor": "it"}},
        },
        "nested $id": {
            "properties": {"a": {"$id": "inner", "$ref": "#/$defs/it", "$defs": {"it": holder}}},
            "$defs": {"it": {}},
        },
        "draft 4's id": {
            "$schema": DRAFT_4,
            "properties": {"a": {"$ref": "#it"}},
            "dependencies": {"b": {}, "c": ["b"]},
            "definitions": {"it": {"id": "#it", **holder}},
        },
        "$dynamicRef": {"$ref": "generic", "$defs": {"ours": {"$dynamicAnchor": "it", **holder}, "generic": generic}},
        "$recursiveRef": {
            "$schema": DRAFT_2019,
            "$id": "https://example.org/root",
            "$recursiveAnchor": True,
            "$ref": "tree",
            "$defs": {"tree": tree},
            **holder,
        },
    }


def strictly(answer, schema, gold):
    return structbench.score(json.dumps(answer), row("extraction", schema, gold), "strict")


@pytest.mark.parametrize("way", behind({}))
def test_annotations_are_found_behind(way):
    gold = {"a": {"name": "Rex", "kind": "dog"}}
    assert strictly({"a": {"name": "REX", "kind": "dog"}}, behind({"x-match": "casefold"})[way], gold).value == 1
    assert strictly({"a": {"name": "Rex", "kind": "cat"}}, behind({"x-weight": 3})[way], gold).value == 0.75


def test_a_branch_for_any_keys_does_not_loosen_another_branchs_member():
    schema = {"anyOf": [{"properties": {"a": {}}}, {"additionalProperties": {"x-match": "casefold"}}]}
    assert [strictly({key: "X"}, schema, {key: "x"}).value for key in "ab"] == [0, 1]


@pytest.mark.parametrize(
    ("member", "written"),
    [
        ({"$ref": "#", "default": {}}, {}),
        ({"items": {"$ref": "#"}, "default": [{"name": "b"}]}, [{"name": "b"}]),
        ({"default": {}, "properties": {"back": {"$ref": "#", "default": {}}}}, {}),
    ],
)
def test_a_default_that_holds_itself(member, written):
    schema = {"properties": {"name": {}, "size": {"default": 1}, "next": member}}
    answers = ({"name": "a"}, {"name": "a", "size": 1}, {"name": "a", "next": written}, {"name": "a", "size": 2})
    assert [strictly(answer, schema, {"name": "a"}).value for answer in answers] == [1, 1, 1, 0.5]


def test_a_recursive_default_that_ends_is_filled_in():
    schema = {"properties": {"name": {}, "next": {"$ref": "#", "default": {"name": "end", "next": None}}}}
    assert strictly({"name": "a"}, schema, {"name": "a", "next": {"name": "end", "next": None}}).value == 1


def test_each_branch_of_a_union_has_its_own_defaults():
    def pet(kind, legs):
        return {"properties": {"kind": {"const": kind}, "legs": {"default": legs}}}

    schema = {"anyOf": [pet("cat", 4), pet("hen", 2)]}
    found = [
        strictly({"kind": kind}, schema, {"kind": kind, "legs": n}).value for kind in ("cat", "hen") for n in (4, 2)
    ]
    assert found == [1, 0.5, 0.5, 1]


BOTH_PARTS = {
    "allOf": [
        {"properties": {"n": {"type": "integer", "minimum": 3}, "kind": {"enum": ["a", "b"]}}, "required": ["n"]},
        {"properties": {"n": {"minimum": 5, "maximum": 9}, "kind": {"enum": ["b", "c"]}}, "required": ["kind"]},
    ]
}


def strict_form(schema):
    adapted = for_answer(schema, "openai-strict")
    assert adapted.enforced != "none"
    return adapted.schema


def restored(text, schema):
    return for_answer(schema, "openai-strict").restored(text)


def test_a_member_that_two_parts_describe_follows_both():
    assert filler(BOTH_PARTS) == {"n": 5, "kind": "b"}
    assert strict_form(BOTH_PARTS)["properties"] == {
        "n": {"type": "integer", "minimum": 5, "maximum": 9},
        "kind": {"type": "string", "enum": ["b"]},
    }


def test_a_recursive_allof_can_be_sent_strictly():
    schema = {"type": "object", "properties": {"next": {"allOf": [{"$ref": "#"}], "description": "The next one"}}}
    sent = {"next": {"next": {"next": None}}}
    jsonschema.validate(sent, strict_form(schema))
    assert json.loads(restored(json.dumps(sent), schema)) == {"next": {"next": {}}}


def test_a_member_whose_enum_lacks_null_can_still_be_left_out():
    schema = {"properties": {"a": {"type": ["string", "null"], "enum": ["x"]}}}
    jsonschema.validate({"a": None}, strict_form(schema))
    assert restored('{"a": null}', schema) == "{}"


def test_a_branch_that_nothing_satisfies_is_not_sent():
    schema = {
        "properties": {"a": {"type": "string", "anyOf": [{"type": "number"}, {"enum": ["x"]}]}},
        "required": ["a"],
    }
    assert strict_form(schema)["properties"]["a"] == {"type": "string", "enum": ["x"]}


def test_references_keep_their_targets_in_a_box():
    validator = jsonschema_rs.validator_for(boxed({"type": "array", "items": {"$ref": "#"}}))
    assert validator.is_valid({"value": [[], [[]]]}) and not validator.is_valid({"value": [{"value": []}]})


def nested(levels, keyword="items"):
    schema = {"type": "string"}
    for _ in range(levels):
        schema = {keyword: [schema] if keyword == "allOf" else schema}
    return schema


@pytest.mark.parametrize("keyword", ["items", "allOf"])
def test_a_schema_900_levels_deep_is_refused(keyword, tmp_path):
    schema = nested(900, keyword)
    (tmp_path / "deep.json").write_text('{"items":' * 900 + "{}" + "}" * 900)
    for refused in (
        lambda: named_schema(tmp_path / "deep.json"),
        lambda: named_schema(schema),
        lambda: for_answer(schema, "as-is"),
        lambda: for_answer(schema, "openai-strict"),
        lambda: boxed(schema),
    ):
        with pytest.raises(InputError, match="more than 200 levels deep"):
            refused()


def test_a_class_900_levels_deep_is_refused():
    pydantic = pytest.importorskip("pydantic")
    kind = model = int
    for level in range(900):
        kind = list[kind]
        model = pydantic.create_model(f"Level{level}", inner=(model, ...), __config__={"defer_build": True})
    for deep in (kind, model):
        with pytest.raises(InputError, match="nested too deeply"):
            structbench.task("?", deep)


def test_the_deepest_schema_and_a_long_chain_of_references_are_read():
    chain = {str(number): {"$ref": f"#/$defs/{number + 1}"} for number in range(2000)}
    chained = {"$ref": "#/$defs/0", "$defs": chain | {"2000": {"type": "string", "x-match": "casefold"}}}
    assert view_of(chained).first("x-match") == "casefold" and filler(chained) == "a"
    for schema in (nested(199), nested(99, "allOf"), chained):
        assert named_schema(schema) and for_answer(schema, "openai-strict").schema


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "is empty"), ('{"type": "object",}', "not JSON"), ('{"type": "OBJECT"}', "invalid at #/type")],
)
def test_a_bad_schema_file_is_named_with_its_fault(text, cause, tmp_path):
    (tmp_path / "mine.json").write_text(text)
    with pytest.raises(InputError, match=f"mine.json: .*{cause}"):
        named_schema(tmp_path / "mine.json")
