"""Real and random schemas are sent in forms that the APIs take, and python-jsonschema agrees on what they allow."""

import json
from random import Random

import jsonschema
import pytest
import referencing

from structbench.runner.dialects.adapt import for_answer, for_answer_tool, for_tool
from structbench.scoring.core.values import without_nulls
from structbench.scoring.schema.declared import undeclared_keys
from structbench.scoring.schema.formats import FORMATS, format_check
from structbench.scoring.schema.view import view_of
from tests.support.shared import shared_lines
from tests.support.strict_apis import schema_rules

RULES = {
    "openai-strict": (schema_rules.openai_strict, schema_rules.openai_tool),
    "anthropic": (schema_rules.anthropic_answer, schema_rules.anthropic_tool),
    "gemini": (schema_rules.gemini_answer, schema_rules.gemini_tool),
}
CHECKER = jsonschema.FormatChecker([])
for name in FORMATS:
    CHECKER.checks(name)(lambda value, name=name: not isinstance(value, str) or format_check(name)(value))


def is_valid(schema, value):
    kind = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    return kind(schema, registry=referencing.Registry(), format_checker=CHECKER).is_valid(value)


def compare(schema, dialect, instances):
    """Asserts for each (value, whether it is valid), and gives how many were compared."""
    adapted, (answer_rule, tool_rule), view = for_answer(schema, dialect), RULES[dialect], view_of(schema)
    assert tool_rule(for_answer_tool(schema, dialect).schema) is None, schema
    assert tool_rule(for_tool(schema, dialect).schema) is None, schema
    if adapted.enforced == "none":
        return 0
    assert answer_rule(adapted.schema) is None, schema
    declared = [(value, valid) for value, valid in instances if not any(undeclared_keys(view, value))]
    for value, valid in declared:
        sent = adapted.as_sent(value)
        passes, back = is_valid(adapted.schema, sent), json.loads(adapted.restored(json.dumps(sent)))
        if valid:
            # A member that may be null cannot be left out where all are required.
            assert passes and without_nulls(back) == without_nulls(value) and is_valid(schema, back), (schema, value)
        elif adapted.enforced == "whole":
            assert not passes or is_valid(schema, back), (schema, value)
    return len(declared)


@pytest.fixture(scope="module")
def maskbench():
    # Its instances have a key that only another branch of their union declares, which a closed branch shuts out.
    return [line for line in shared_lines("oracles/maskbench.jsonl.gz")[::60] if line["unique_id"] != "o72177"]


@pytest.mark.parametrize("dialect", RULES)
def test_maskbenchs_labelled_instances(maskbench, dialect):
    compared = 0
    for line in maskbench:
        instances = [(json.loads(one["text"]), one["valid"]) for one in line["instances"]]
        compared += compare(json.loads(line["schema"]), dialect, instances)
    assert compared > 100


LEAVES = [
    {"type": "integer", "exclusiveMinimum": 0},
    {"type": "number", "maximum": 1.5},
    {"type": ["string", "null"], "minLength": 1},
    {"enum": [1, 1.5, "a", None, True]},
    {"type": "boolean"},
    {"$ref": "#/$defs/shared", "description": "Shared"},
]


def random_schema(rng, depth):
    def inner():
        return random_schema(rng, depth - 1)

    makers = [
        lambda: rng.choice(LEAVES),
        lambda: {"type": "array", "items": inner(), "minItems": rng.randrange(3)},
        lambda: {"type": "array", "prefixItems": [inner()], "items": rng.choice([False, inner()])},
        lambda: {"type": "object", "additionalProperties": inner()},
        lambda: {
            "type": "object",
            "properties": {"a": inner(), "b": inner()},
            "required": rng.sample("ab", rng.randrange(3)),
            "additionalProperties": False,
        },
        lambda: {rng.choice(["anyOf", "oneOf", "allOf"]): [inner(), inner()]},
    ]
    return rng.choice(makers if depth else makers[:1])()


def random_value(rng, depth):
    kind = rng.randrange(3) if depth else 0
    if kind == 1:
        return [random_value(rng, depth - 1) for _ in range(rng.randrange(3))]
    if kind == 2:
        return {key: random_value(rng, depth - 1) for key in rng.sample("ab", rng.randrange(3))}
    return rng.choice([None, True, 0, 1, 1.5, 2, "", "a"])


@pytest.mark.parametrize("dialect", RULES)
def test_random_schemas(dialect):
    compared = 0
    for seed in range(100):
        rng = Random(seed)
        shared = {"type": ["array", "string"], "items": random_schema(rng, 1)}
        schema = random_schema(rng, 2) | {"$defs": {"shared": shared}}
        values = [random_value(rng, 2) for _ in range(15)]
        compared += compare(schema, dialect, [(value, is_valid(schema, value)) for value in values])
    assert compared > 200
