"""The CPU time of each `--help`, and of a first strict score, over that of importing what any scorer needs.

python -m tests.benchmarks.start_up
"""

import resource
import statistics
import subprocess
import sys

from structbench_cli.main import COMMANDS

FLOOR = ["-c", "import argparse, dataclasses, json, typing, jsonschema_rs"]
SCORE = """import structbench
row = {"task_type": %r, "schema": '{"properties": {"a": {"format": "date"}}}', "gold": '{"a": 1}'}
assert structbench.score('{"a": 1}', row, "strict").value == 1"""


def cpu(arguments):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main():
    cases = {f"{name} --help": ["-m", "structbench_cli", *name.split(), "--help"] for name in ("", *COMMANDS)}
    cases |= {f"first score, {kind}": ["-c", SCORE % kind] for kind in ("jsonschema", "ifparse", "complex_json")}
    for name, arguments in cases.items():
        print(f"{name:28} {statistics.median(cpu(arguments) / cpu(FLOOR) for _ in range(9)):.1f}x")


if __name__ == "__main__":
    main()
