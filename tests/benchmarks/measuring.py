"""What the benchmarks share: clocks, a memory gauge and a default build."""

import contextlib
import os
import statistics
import tempfile
import threading
import time
from pathlib import Path

import psutil

from structbench.visual.sandbox import _family
from tests.support.command import run


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def medians(functions, rounds):
    """Each function's median time. They take turns, so that a busy moment hits them alike."""
    times = [[seconds(function) for function in functions] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def megabytes():
    """The memory of this process and its descendants, with shared pages counted once."""
    total = 0
    for process in _family(os.getpid()):
        with contextlib.suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 1e6


@contextlib.contextmanager
def memory_samples(every):
    """A list that gains this process family's memory, in MB, at that interval."""
    samples, done = [], threading.Event()

    def sample():
        while not done.wait(every):
            samples.append(megabytes())

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()


@contextlib.contextmanager
def generated_dataset():
    """An offline build with the default seed and size. Its parent folder is free for scratch files."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "data"
        assert run("build", "--out", folder, "--offline").status == 0
        yield folder
