"""What `compute` adds to `score_many`, with warm caches, where its share is largest.

python -m tests.benchmarks.compute_overhead
"""

from functools import partial

from structbench import score_many
from structbench.scoring.metric import Structbench
from tests.benchmarks.measuring import generated_dataset, medians
from tests.support.command import mixed_reply, rows_of
from tests.support.shared import labelled_instances


def times(metric, replies, rows, rules, rounds):
    bare = partial(score_many, replies, rows, rules)
    bare()
    return medians([bare, partial(metric.compute, predictions=replies, references=rows, rules=rules)], rounds)


def main():
    metric = Structbench()
    with generated_dataset() as folder:
        rows = [row for row in rows_of(folder, "all") if row["task_type"] != "structeval_visual"]
    batches = {
        "MaskBench": tuple(zip(*labelled_instances("maskbench"), strict=True))[:2],
        "generated": ([mixed_reply(row) for row in rows], rows),
    }
    for name, (replies, rows) in batches.items():
        for rules in ("published", "strict"):
            bare, whole = times(metric, replies, rows, rules, 9)
            step = len(rows) // 8
            bare_8, whole_8 = times(metric, replies[::step][:8], rows[::step][:8], rules, 501)
            print(
                f"{name:10} {rules:10} {len(rows):,} rows: {whole / bare - 1:+.1%} on {bare:.2f} s    "
                f"8 rows: {(whole_8 - bare_8) * 1000:+.2f} ms"
            )


if __name__ == "__main__":
    main()
