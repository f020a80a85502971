"""Outside data and expected values, which lie beside the checkout and are never committed."""

import gzip
import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("STRUCTBENCH_SHARED", ROOT.parent / "shared"))


def shared(name):
    path = SHARED / name
    if not path.exists():
        pytest.skip(f"needs the outside data ../shared/{name}")
    return path


def shared_lines(name):
    path = shared(name)
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
        return [json.loads(line) for line in lines]


def labelled_instances(name, step=1):
    """(reply, row, whether it is valid) for every instance of every `step`th schema."""
    return [
        (
            instance["text"],
            {"id": line["unique_id"], "schema": line["schema"], "task_type": "jsonschema"},
            instance["valid"],
        )
        for line in shared_lines(f"oracles/{name}.jsonl.gz")[::step]
        for instance in line["instances"]
    ]
