"""Rows per second on the MaskBench instances: one core, a fresh process each, so caches are cold.

The peers are lm-eval, and the limit: `json.loads` plus cached jsonschema-rs validators, which check nothing else and
explain nothing. Ours and the limit take turns, and each ratio is the median over those rounds.

python -m tests.benchmarks.against_lm_eval [--no-lm-eval]
"""

import functools
import json
import os
import statistics
import subprocess
import sys
import time
import warnings

import jsonschema_rs

from structbench import reward, score_many
from tests.support.peer import lm_eval_scorer
from tests.support.shared import labelled_instances

ROUNDS = 7


@functools.cache
def _validator(schema):
    try:
        return jsonschema_rs.validator_for(json.loads(schema), validate_formats=True, offline=True).is_valid
    except (ValueError, jsonschema_rs.ReferencingError):
        return lambda value: False


def measure(scorer):
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    warnings.simplefilter("ignore")
    replies, rows, labels = zip(*labelled_instances("maskbench"), strict=True)
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    peer = lm_eval_scorer()
    start = time.process_time()
    if scorer == "lm-eval":
        verdicts = [found["schema_compliance"] for found in map(peer, replies, rows)]
    elif scorer == "limit":
        verdicts = [_validator(row["schema"])(json.loads(reply)) for reply, row in zip(replies, rows, strict=True)]
    elif scorer == "reward":
        verdicts = reward(completions=replies, **columns)
    else:
        verdicts = [result.metrics.get("schema_compliance") for result in score_many(replies, rows, scorer)]
    seconds = time.process_time() - start
    return {"rate": len(rows) / seconds, "wrong": sum(a != b for a, b in zip(verdicts, labels, strict=True))}


def in_fresh_process(scorer):
    return json.loads(subprocess.check_output([sys.executable, "-m", __spec__.name, "--measure", scorer]))


def main(with_lm_eval):
    rounds = [{name: in_fresh_process(name) for name in ("limit", "strict", "reward")} for _ in range(ROUNDS)]
    once = {name: in_fresh_process(name) for name in ("published", "lm-eval") if with_lm_eval}
    for name in (*rounds[0], *once):
        runs = [(once.get(name) or turn[name], turn["limit"]) for turn in rounds]
        rate = statistics.median(run["rate"] for run, _ in runs)
        share = statistics.median(run["rate"] / limit["rate"] for run, limit in runs)
        ratio = f"{rate / once['lm-eval']['rate']:6.1f}x lm-eval" if once else ""
        # The reward also gives 0 to valid answers that say nothing, so its verdicts are not validity's.
        wrong = "" if name == "reward" else f"{runs[0][0]['wrong']} wrong"
        print(f"{name:10} {rate:8,.0f} rows/s  {share:4.0%} of the limit  {ratio}  {wrong}")


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[2]))) if "--measure" in sys.argv else main("--no-lm-eval" not in sys.argv)
