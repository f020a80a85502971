"""What answers that ignore the task score, on MaskBench's schemas and on each generated config.

python -m tests.benchmarks.non_answers
"""

from statistics import mean

from structbench import score
from structbench.scoring.core.version import RULE_SETS
from structbench.scoring.metric import Structbench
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
    print(f"{'valid instances':16}", shares([(reply, row) for reply, row, valid in instances if valid]))
    with generated_dataset() as folder:
        rows = rows_of(folder, "all")
    for rules in RULE_SETS:
        summary = Structbench().compute(
            predictions=list(map(right_answer, rows)), references=rows, rules=rules, baselines=True
        )
        for name, subset in summary["subsets"].items():
            print(f"{rules:10} {name:18} right answer {subset['score']}", subset.get("baselines", ""))


if __name__ == "__main__":
    main()
