"""The rate of `structbench run` with 32 requests in flight, as a share of what a fixed-latency server allows.

python -m tests.benchmarks.requests_in_flight
"""

import time

from tests.benchmarks.measuring import generated_dataset
from tests.support.api import Api, ok
from tests.support.command import COMMAND, read_lines, spawn

IN_FLIGHT, REQUESTS = 32, 1984


def share_of_ideal(folder, latency):
    """From the first request's arrival to the last reply, so that starting Python and scoring are left out."""
    out = folder.parent / f"{latency}.jsonl"
    with Api() as api:
        api.reply = lambda body: time.sleep(latency) or ok("{}")
        done = spawn(
            *COMMAND, "run", "--model", "m", "--base-url", api.base_url, "--dataset", folder, "--config", "ifparse-all",
            "--limit", REQUESTS, "--concurrency", IN_FLIGHT, "--out", out, "--json",
        )  # fmt: skip
    assert done.status == 0 and len(read_lines(out)) == REQUESTS, done.err
    return REQUESTS / IN_FLIGHT * latency / (max(api.times) + latency - min(api.times))


def main():
    with generated_dataset() as folder:
        for latency in (0.1, 0.25, 1.0):
            print(f"latency {latency:4} s: {share_of_ideal(folder, latency):.1%} of the ideal rate")


if __name__ == "__main__":
    main()
