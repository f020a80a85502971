"""What answers that ignore the task score, on MaskBench's schemas and on each generated config.

python -m tests.benchmarks.non_answers
"""

from itertools import product
from statistics import mean

from structbench import score
from structbench.scoring.core.version import RULE_SETS
from structbench.scoring.metric import Structbench
from structbench.scoring.tasks.shortcuts import schema_filler
from structbench.scoring.tasks.table import right_answer
from tests.benchmarks.measuring import generated_dataset
from tests.support.command import rows_of
from tests.support.shared import labelled_instances, shared_lines


def shares(pairs):
    return "  ".join(
        f"{rules} {mean(score(reply, row, rules).value == 1 for reply, row in pairs):7.2%}" for rules in RULE_SETS
    )


def main():
    instances = labelled_instances("maskbench")
    rows = [
        {"schema": line["schema"], "task_type": "jsonschema"} for line in shared_lines("oracles/maskbench.jsonl.gz")
    ]
    for answer in ("{}", "[]", "null", '""', "0", '{"a":1}', None):
        print(f"{answer or 'the schema':16}", shares([(answer or row["schema"], row) for row in rows]))
    print(f"{'the filler':16}", shares([(schema_filler(row), row) for row in rows]))
    print(f"{'valid instances':16}", shares([(reply, row) for reply, row, valid in instances if valid]))
    with generated_dataset() as folder:
        splits = {split: rows_of(folder, "all", split) for split in ("generated", "challenge")}
    for (split, rows), rules in product(splits.items(), RULE_SETS):
        summary = Structbench().compute(
            predictions=list(map(right_answer, rows)), references=rows, rules=rules, baselines=True
        )
        for name, subset in summary["subsets"].items():
            found = {key: round(value, 3) for key, value in subset.get("baselines", {}).items() if type(value) is float}
            print(f"{split:10} {rules:10} {name:18} right answer {subset['score']}", found)


if __name__ == "__main__":
    main()
