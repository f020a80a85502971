"""Ranking 200 models of 200 rows, against scoring their replies: `python -m tests.benchmarks.ranking`."""

import json
import tempfile
import time
from pathlib import Path
from random import Random

import structbench
from tests.support.command import write_lines

MODELS, ROWS, FIELDS = 200, 200, 5


def records(rng, chance):
    for row in range(ROWS):
        gold = {f"field{at}": row + at for at in range(FIELDS)}
        answer = {name: value if rng.random() < chance else -1 for name, value in gold.items()}
        yield {"id": row, "gold": gold, "prediction": json.dumps(answer)}


if __name__ == "__main__":
    rng = Random(0)
    with tempfile.TemporaryDirectory() as folder:
        files = [write_lines(Path(folder, f"m{at}.jsonl"), records(rng, rng.uniform(0.5, 1))) for at in range(MODELS)]
        start = time.process_time()
        runs = [structbench.score_files(file) for file in files]
        scored = time.process_time()
        board = structbench.leaderboard(*runs)
        board.text()
        ranked = time.process_time()
    print(f"scoring {scored - start:.2f} s, ranking {ranked - scored:.2f} s of CPU time")
    print(f"ratio {(ranked - scored) / (scored - start):.2f}; the last model has rank {board.models[-1]['rank']}")
