"""Rows per second beside lm-eval on the MaskBench instances: one core, a fresh process each, so caches are cold.

python -m tests.benchmarks.against_lm_eval
"""

import json
import os
import subprocess
import sys
import time
import warnings

from structbench import score_many
from tests.support.peer import lm_eval_scorer
from tests.support.shared import labelled_instances


def measure(scorer):
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    warnings.simplefilter("ignore")
    replies, rows, labels = zip(*labelled_instances("maskbench"), strict=True)
    peer = lm_eval_scorer()
    start = time.perf_counter()
    if scorer == "lm-eval":
        metrics = list(map(peer, replies, rows))
    else:
        metrics = [result.metrics for result in score_many(replies, rows, scorer)]
    seconds = time.perf_counter() - start
    verdicts = [(found.get("json_validity"), found.get("schema_compliance")) for found in metrics]
    wrong = sum(verdict[1] != label for verdict, label in zip(verdicts, labels, strict=True))
    return {"seconds": seconds, "verdicts": verdicts, "wrong": wrong}


def in_fresh_process(scorer):
    return json.loads(subprocess.check_output([sys.executable, "-m", __spec__.name, scorer]))


def main():
    peer = in_fresh_process("lm-eval")
    rows = len(peer["verdicts"])
    print(f"lm-eval    {rows / peer['seconds']:8,.0f} rows/s           {peer['wrong']} wrong of {rows:,}")
    for rules in ("published", "strict"):
        ours = sorted((in_fresh_process(rules) for _ in range(3)), key=lambda run: run["seconds"])[1]
        differing = sum(a != b for a, b in zip(ours["verdicts"], peer["verdicts"], strict=True))
        print(
            f"{rules:10} {rows / ours['seconds']:8,.0f} rows/s  {peer['seconds'] / ours['seconds']:6.1f}x  "
            f"{ours['wrong']} wrong, {differing} unlike lm-eval"
        )


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1]))) if sys.argv[1:] else main()
