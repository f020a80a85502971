"""The peak memory of a whole `structbench run` over tasks with large pictures, against the same with small ones.

python -m tests.benchmarks.pictures_in_memory [TASKS]

The pictures are generated, and all differ. They lie in a folder, or as bytes in a Parquet file whose row groups have 100
rows, as the Hub's picture datasets do. With 10,000 tasks this needs about 6 GB of temporary space.
"""

import io
import json
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path
from random import Random

import pyarrow.parquet
from PIL import Image

from tests.support.api import ok
from tests.support.command import read_lines
from tests.support.server import Server

SIDES = {"small": 16, "large": 256}
GOLD = json.dumps({"n": 1})


class Counting(Server):
    """Keeps no request, only the size of them all."""

    def __init__(self):
        super().__init__()
        self.sizes = []

    def answer(self, request, body):
        self.sizes.append(len(body))
        return ok(GOLD)


def pictures(side, count):
    """Noise, which no compression can shrink."""
    random = Random(0)
    for _ in range(count):
        image = Image.frombytes("RGB", (side, side), random.randbytes(3 * side * side))
        image.save(buffer := io.BytesIO(), "PNG", compress_level=0)
        yield buffer.getvalue()


def as_folder(scratch, files):
    (folder := scratch / "scans").mkdir()
    for number, data in enumerate(files):
        (folder / f"{number}.png").write_bytes(data)
        (folder / f"{number}.json").write_text(GOLD)
    return ["--dataset", folder]


def as_parquet(scratch, files):
    cell = pyarrow.struct([("bytes", pyarrow.binary()), ("path", pyarrow.string())])
    schema = pyarrow.schema([("image", cell), ("gold", pyarrow.string())])
    with pyarrow.parquet.ParquetWriter(scratch / "scans.parquet", schema) as writer:
        while group := [{"image": {"bytes": data}, "gold": GOLD} for data in islice(files, 100)]:
            writer.write_table(pyarrow.Table.from_pylist(group, schema))
    return ["--dataset", scratch / "scans.parquet", "--attach", "image"]


def peak(write, side, count):
    """The command's highest resident memory, and the size of the pictures, both in MB."""
    with tempfile.TemporaryDirectory() as scratch, Counting() as server:
        tasks, out = write(Path(scratch), pictures(side, count)), Path(scratch, "run.jsonl")
        where = ["--model", "m", "--base-url", f"{server.url}/v1", "--out", out]
        # Through a shell that stays small, since on Linux a child's peak is at least what its parent held.
        command = [
            "sh",
            "-c",
            '"$@"; exit',
            "sh",
            sys.executable,
            "-c",
            _MEASURED,
            "run",
            *where,
            *tasks,
            "--prompt",
            "Read n.",
        ]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
        size = 3 * side * side
        assert done.returncode == 0 and len(read_lines(out)) == count and min(server.sizes) > size, done.stderr
        return int(done.stdout.split()[-1]) / 1e3, count * size / 1e6


_MEASURED = """
import resource, sys
from structbench_cli.main import main
status = main(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
sys.exit(status)
"""


def main(count=10_000):
    for name, write in (("folder", as_folder), ("Parquet", as_parquet)):
        (small, few), (large, many) = (peak(write, side, count) for side in SIDES.values())
        print(
            f"{name}: {small:.0f} MB with {few:.0f} MB of pictures, {large:.0f} MB with {many:,.0f} MB: {large / small:.2f} times"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
