"""Time and memory from 100,000 replies to a million, and Ray's summary beside the local engine's.

python -m tests.benchmarks.million_replies
"""

import json
import os
import subprocess
import time
from functools import partial
from itertools import cycle, islice

from structbench import score_many
from tests.benchmarks.measuring import generated_dataset, seconds
from tests.support.command import COMMAND, mixed_reply, rows_of
from tests.support.isolated_ray import score_on_ray

SIZES, SHARD = (100_000, 1_000_000), 50_000


def write_shards(folder, rows, size):
    folder.mkdir()
    lines = cycle([json.dumps({"id": row["id"], "prediction": mixed_reply(row)}) + "\n" for row in rows])
    for shard in range(size // SHARD):
        with (folder / f"{shard:03}.jsonl").open("w") as file:
            file.writelines(islice(lines, SHARD))
    return folder


def score_locally(*arguments):
    """The summary, the seconds, and the peak resident memory in MB, as the kernel counts it on Linux."""
    start = time.perf_counter()
    process = subprocess.Popen([*COMMAND, "score", *map(str, arguments), "--json"], stdout=subprocess.PIPE)
    summary = json.load(process.stdout)
    usage = os.wait4(process.pid, 0)[2]
    return summary, time.perf_counter() - start, usage.ru_maxrss / 1000


def main():
    with generated_dataset() as folder:
        rows = [row for row in rows_of(folder, "all") if row["task_type"] != "structeval_visual"]
        for size in SIZES:
            options = [write_shards(folder.parent / str(size), rows, size), "--dataset", folder, "--rules", "strict"]
            local, took, peak = score_locally(*options, "--out", folder.parent / "results.parquet")
            print(f"structbench score {size:9,}: {took:5.1f} s, {took / size * 1e6:4.0f} µs a reply, {peak:.0f} MB")
        for kill in (False, True):
            start = time.perf_counter()
            summary, killed = score_on_ray(*options, "--out", folder.parent / f"ray-{kill}", kill_a_worker=kill)
            took = time.perf_counter() - start
            print(
                f"--engine ray      {size:9,}: {took:5.1f} s, {took / size * 1e6:4.0f} µs a reply, "
                f"worker killed: {killed}, same summary: {summary == local}"
            )
        read = sum(file.stat().st_size for file in options[0].iterdir())
        print(f"input: {read / size:.0f} bytes a reply")
        replies = [mixed_reply(row) for row in rows]
        for size in SIZES:
            took = seconds(partial(score_many, *(list(islice(cycle(x), size)) for x in (replies, rows)), "strict"))
            print(f"score_many        {size:9,}: {took:5.1f} s, {took / size * 1e6:4.0f} µs a reply")


if __name__ == "__main__":
    main()
