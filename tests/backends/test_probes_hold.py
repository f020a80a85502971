"""What holds for the probes of any schema: a second validator agrees with them, and they are bounded."""

import json
from random import Random

import jsonschema
import pytest
import referencing

from structbench.backends.probes.disputes import MISSPELLINGS, PLAINEST
from structbench.backends.probes.generate import probes
from structbench.backends.probes.labels import MOST_CHARACTERS, MOST_PROBES
from structbench.scoring.schema.filler import LARGEST
from structbench.scoring.schema.formats import FORMATS, format_check
from structbench.scoring.schema.pattern_example import example
from structbench.scoring.schema.patterns import matches
from structbench.scoring.schema.scalars import SPELLINGS
from tests.support.shared import shared_lines

FORMAT_CHECKER = jsonschema.Draft202012Validator.FORMAT_CHECKER
PATTERNS = [r"^[a-z]+$", r"\d{2,3}", r"^(x|yy)-\w*$", r"^[^/]+/[^\s]?$", r"^.{2}$", r"^(?<n>[A-F]\.)+\p{Lu}$"]
KEYWORDS = {
    "integer": {"minimum": [-3, 0, 2.5], "maximum": [7, 100], "exclusiveMinimum": [1], "multipleOf": [2, 3]},
    "number": {"minimum": [-0.5, 1], "exclusiveMaximum": [2.25, 50], "multipleOf": [0.1, 0.25]},
    "string": {"minLength": [0, 2], "maxLength": [4, 30], "pattern": PATTERNS[:-1], "format": FORMATS},
    "array": {"minItems": [1, 2], "maxItems": [2, 4], "uniqueItems": [True]},
    "object": {"required": [["a"], ["b", "a"]], "minProperties": [1], "dependentRequired": [{"b": ["c"]}]},
    "boolean": {"const": [True]},
}
HOLDERS = {"array": ["items", "contains"], "object": ["additionalProperties"]}


def drawn(random, depth=2):
    if depth and random.random() < 0.3:
        return {random.choice(["anyOf", "oneOf", "allOf"]): [drawn(random, depth - 1) for _ in range(2)]}
    kind = random.choice([*KEYWORDS, *["object", "array"] * depth])
    schema = {name: random.choice(values) for name, values in KEYWORDS[kind].items() if random.random() < 0.35}
    if depth:
        schema |= {name: drawn(random, depth - 1) for name in [*HOLDERS.get(kind, ()), "not"] if random.random() < 0.3}
        schema |= {"properties": {key: drawn(random, depth - 1) for key in "cab"}} if kind == "object" else {}
    return {"type": kind} | schema


@pytest.mark.parametrize("seed", range(40))
def test_a_second_validator_agrees_on_the_label_and_the_one_fault(seed):
    found = probes(schema := drawn(Random(seed)))
    validator = jsonschema.Draft202012Validator(schema, format_checker=FORMAT_CHECKER, registry=referencing.Registry())
    assert found == probes(schema) and len({probe.text for probe in found}) == len(found)
    for probe in found:
        errors = list(validator.iter_errors(value := json.loads(probe.text)))
        assert probe.valid == (not errors), probe
        assert all(json.loads(text) == value for text in probe.reordered)
        for error in errors:
            assert tuple(error.path) == probe.path[: len(error.path)], probe
            assert error.validator in (probe.keyword, "anyOf", "oneOf"), probe


def test_the_test_suites_schemas_have_valid_probes_where_they_have_valid_instances():
    for line in shared_lines("oracles/json-schema-test-suite.jsonl.gz")[::5]:
        found = probes(json.loads(line["schema"]))
        if any(one["valid"] for one in line["instances"]) and "$dynamicRef" not in line["schema"]:
            assert any(probe.valid for probe in found), line["unique_id"]


@pytest.mark.parametrize("name", FORMATS)
def test_both_validators_agree_on_each_spelling_of_a_format(name):
    verdicts = dict.fromkeys(SPELLINGS[name].split(), True) | dict.fromkeys(MISSPELLINGS[name], False)
    assert {text: format_check(name)(text) for text in verdicts} == verdicts
    verdicts |= {text: format_check(name)(text) for text in PLAINEST}
    if name in FORMAT_CHECKER.checkers:
        assert {text: FORMAT_CHECKER.conforms(text, name) for text in verdicts} == verdicts


@pytest.mark.parametrize("pattern", PATTERNS)
def test_every_variant_of_a_patterns_example_matches(pattern):
    texts = {example(pattern, length, variant) for length in (0, 9) for variant in range(10)}
    assert len(texts) > 3 and all(matches(pattern, text) for text in texts)


def test_the_limit_is_shared_among_places_and_keywords():
    members = {f"k{number}": {"type": "integer", "minimum": 1, "maximum": 9} for number in range(300)}
    members |= {"many": {"enum": list(range(5_000))}, "last": {"type": "array", "uniqueItems": True}}
    found = probes({"type": "object", "properties": members})
    invalid = [probe for probe in found if probe.path and not probe.valid]
    assert len(found) == MOST_PROBES
    assert {probe.path[0] for probe in invalid} == members.keys()
    assert {probe.keyword for probe in invalid} == {"type", "minimum", "maximum", "enum", "uniqueItems"}


def layered(layer, levels=30):
    layers = {str(level): layer({"$ref": f"#/$defs/{level + 1}"}) for level in range(levels)}
    return {"type": "object", "properties": {"x": {"$ref": "#/$defs/0"}}, "$defs": layers | {str(levels): {}}}


@pytest.mark.parametrize(
    "schema",
    [
        layered(lambda below: {"type": "object", "properties": {"a": below, "b": below}, "required": ["a", "b"]}),
        layered(lambda below: {"type": "array", "items": below, "minItems": 900}),
        layered(lambda below: {"allOf": [below], "anyOf": [{"type": "null"}, {"minimum": 1}]}),
        {"type": "string", "pattern": "^((a{30}){30}){30}$|^b$", "maxLength": 10**9},
        {"type": "number", "minimum": -1.7e308, "maximum": 10**400, "multipleOf": 1e-300},
    ],
)
def test_schemas_whose_values_multiply_give_bounded_probes(schema):
    found = probes(schema)
    assert any(probe.valid for probe in found)
    assert sum(len(probe.text) for probe in found) <= MOST_CHARACTERS + 2 * LARGEST
