"""The CPU time of scoring with rules, as a multiple of that with none, and of no rule against an earlier checkout.

python -m tests.benchmarks.matching [EARLIER_CHECKOUT]
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from random import Random

RULES = {"no rule": None, "*=text": "text", "*=amount": "amount", "*=text,similarity:0.9": "text,similarity:0.9"}
ROWS, ROUNDS = 1_500, 3


def invoices():
    """Every text is new, so that no normal form is remembered. A fifth of the lines have a fault."""
    rng = Random(0)

    def words(count):
        return " ".join("".join(rng.choices("aeioubcdfglmnprst", k=rng.randint(3, 9))).title() for _ in range(count))

    for number in range(ROWS):
        lines = [
            {
                "sku": f"S-{rng.randrange(10**6)}",
                "name": words(3),
                "quantity": rng.randint(1, 9),
                "price": rng.randrange(9999) / 100,
            }
            for _ in range(8)
        ]
        gold = {"number": f"No. {number}", "seller": f"{words(2)} & Cie, Zürich", "lines": lines}
        answer = gold | {
            "lines": [line | {"name": words(3)} if rng.random() < 0.2 else line for line in rng.sample(lines, 8)]
        }
        yield json.dumps(answer), {"task_type": "extraction", "gold": json.dumps(gold)}


def measure(rule):
    import structbench

    replies, rows = zip(*invoices(), strict=True)
    options = {"match": {"*": rule}} if rule else {}
    structbench.score_many(replies[:20], rows[:20], "strict", **options)
    start = time.process_time()
    structbench.score_many(replies[20:], rows[20:], "strict", **options)
    return time.process_time() - start


def in_a_new_process(checkout, rule):
    environment = os.environ | {"PYTHONPATH": str(Path(checkout) / "metrics")}
    command = [sys.executable, "-P", __file__, "--measure", rule or ""]
    return float(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)


def main(earlier=None):
    here = Path(__file__).parents[2]
    trials = {name: (here, rule) for name, rule in RULES.items()} | (
        {"earlier, no rule": (earlier, None)} if earlier else {}
    )
    rounds = [{name: in_a_new_process(*trial) for name, trial in trials.items()} for _ in range(ROUNDS)]
    best = {name: min(times[name] for times in rounds) for name in trials}
    for name, took in best.items():
        print(f"{name}: {took / (ROWS - 20) * 1e6:.0f} µs a row, {took / best['no rule']:.2f}x")


if __name__ == "__main__":
    print(measure(sys.argv[2])) if sys.argv[1:2] == ["--measure"] else main(*sys.argv[1:])
