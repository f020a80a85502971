"""How many of JSONSchemaBench's schemas each provider can be sent: `python -m tests.benchmarks.sendable`."""

import json
from collections import Counter

import pyarrow.parquet

from structbench.runner.dialects.adapt import for_answer, for_answer_tool
from tests.support.shared import shared
from tests.support.strict_apis import schema_rules

# What the tests' mock of each API refuses, in an answer's schema and in a tool's.
RULES = {
    "openai-strict": (schema_rules.openai_strict, schema_rules.openai_tool),
    "anthropic": (schema_rules.anthropic_answer, schema_rules.anthropic_tool),
    "gemini": (schema_rules.gemini_answer, schema_rules.gemini_tool),
}


def commonest(counts, total):
    return "; ".join(f"{cause} {count / total:.1%}" for cause, count in counts.most_common(5)) or "none"


if __name__ == "__main__":
    files = sorted(shared("sources/jsonschemabench").glob("*/full.parquet"))
    texts = [text for file in files for text in pyarrow.parquet.read_table(file)["json_schema"].to_pylist()]
    for dialect, (answer_rule, tool_rule) in RULES.items():
        enforced, keywords, causes, refused = Counter(), Counter(), Counter(), 0
        for schema in map(json.loads, texts):
            adapted = for_answer(schema, dialect)
            enforced[adapted.enforced] += 1
            keywords.update({loss.keyword for loss in adapted.given_up})
            causes.update([adapted.why_not.partition(", at ")[0]] if adapted.why_not else [])
            rule = tool_rule if adapted.enforced == "none" else answer_rule
            objection = (not adapted.in_prompt and rule(adapted.schema)) or tool_rule(
                for_answer_tool(schema, dialect).schema
            )
            refused += bool(objection)
        shares = ", ".join(f"{name} {enforced[name] / len(texts):.1%}" for name in ("whole", "part", "none"))
        print(f"{dialect}, of {len(texts):,} schemas: {shares}; {refused} in a form that the mock refuses")
        print(f"  described: {commonest(keywords, len(texts))}")
        print(f"  not enforced: {commonest(causes, len(texts))}", flush=True)
