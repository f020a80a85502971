"""How long `check` takes on the three light backends: for an ordinary class, and for a schema of MaskBench."""

import gzip
import json
import os
import random
import statistics
import subprocess
import sys
import time

from structbench.backends.children import workers
from structbench.backends.subjects import probed
from structbench.backends.table import BACKENDS, TIMEOUT
from structbench.backends.trial import trial
from tests.support.shared import SHARED

LIGHT = ("llguidance", "outlines", "lm-format-enforcer")
CLASS = """
import datetime
from typing import Literal
from pydantic import BaseModel, Field

class Line(BaseModel):
    sku: str = Field(pattern=r"^[A-Z]{3}-[0-9]{4}$")
    quantity: int = Field(ge=1, le=99)
    price: float = Field(gt=0)

class Invoice(BaseModel):
    vendor: str = Field(max_length=80)
    issued: datetime.date
    currency: Literal["EUR", "USD", "GBP"]
    lines: list[Line] = Field(min_length=1)
    note: str | None = None
"""


def process(code):
    """The seconds that a new Python takes, on the clock and on the processor, its children included."""
    started, before = time.perf_counter(), os.times()
    subprocess.run([sys.executable, "-c", CLASS + code], check=True)
    return time.perf_counter() - started, sum(os.times()[2:4]) - sum(before[2:4])


def of_a_class():
    codes = (f"import structbench; structbench.check(Invoice, {LIGHT})", "Invoice.model_json_schema()")
    rounds = [[seconds for code in codes for seconds in process(code)] for _ in range(7)]
    wall, used, bare_wall, bare_used = map(statistics.median, zip(*rounds, strict=True))
    print(f"A class, start-up included: {wall:.2f} s, and {used:.2f} s of processor time.")
    print(f"That is {wall / bare_wall:.1f} and {used / bare_used:.1f} times a program that only makes its schema.")


def of_schemas(count=41):
    with gzip.open(SHARED / "oracles/maskbench.jsonl.gz", "rt") as file:
        schemas = [json.loads(line)["schema"] for line in random.Random(0).sample(list(file), count)]
    making, totals, sizes = [], [], []
    with workers(1) as (_, started):
        children = {name: started(BACKENDS[name]) for name in LIGHT}
        for schema in schemas:
            start = time.perf_counter()
            (subject,) = probed("", schema, [])
            making.append(time.perf_counter() - start)
            for name, child in children.items():
                trial(child, name, subject, TIMEOUT)
            totals.append(time.perf_counter() - start)
            sizes.append(len(subject.probes))
    total, made, size = map(statistics.median, (totals, making, sizes))
    print(f"The median of {count} schemas: {total:.2f} s for {size:.0f} probes, {total / made:.1f} times making them.")


if __name__ == "__main__":
    of_a_class()
    of_schemas()
