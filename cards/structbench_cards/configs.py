"""What a card says of each config: what it asks, how long its prompts are, and what shortcuts score on it."""

import itertools
import statistics
from pathlib import Path
from typing import Any

import pyarrow.compute
import pyarrow.parquet

from structbench.data.dataset import CHALLENGE, file_rows
from structbench.data.manifest import Split
from structbench.scoring.core.rows import Row
from structbench.scoring.stats.baselines import BASELINES, Baselines
from structbench.scoring.tasks.table import checks_values, is_visual

# Baselines are of a config's first rows, so that a build stays quick.
BASELINE_ROWS = 100
_ASKS = {
    "jsonschema": "Write JSON that follows a schema",
    "complex_json": "Write the object that instructions describe",
    "schema_repair": "Mend broken JSON without changing what it says",
    "ifparse": "Turn a log line into bare JSON",
    "structeval_text": "Write or convert JSON, YAML, TOML, XML or CSV",
    "structeval_visual": "Write code that draws a page, a chart or a diagram",
    "tool_call": "Call the right tools, or rightly call none",
}


def usual_split(splits: dict[str, Split]) -> str:
    return next(name for name in ("test", *sorted(splits, key=lambda name: name == CHALLENGE)) if name in splits)


def first_rows(split: Split, folder: Path) -> list[Row]:
    return list(itertools.islice(file_rows(folder / split["files"][0]["path"]), BASELINE_ROWS))


def describe(splits: dict[str, Split], folder: Path) -> dict[str, Any]:
    lengths: list[int] = []
    for file in (file for split in splits.values() for file in split["files"]):
        with pyarrow.parquet.ParquetFile(folder / file["path"]) as data:
            for batch in data.iter_batches(1000, columns=["prompt"]):
                lengths += pyarrow.compute.utf8_length(batch["prompt"]).to_pylist()
    rows, baselines = first_rows(splits[usual_split(splits)], folder), Baselines()
    summary: dict[str, Any] = {"subsets": {row["subset"]: {} for row in rows}}
    for row in rows:
        baselines.add(row)
    baselines.annotate(summary, "strict")
    found = {name: value for name in BASELINES if (value := summary.get("baselines", {}).get(name)) is not None}
    return {
        "asks": "; ".join(
            dict.fromkeys(_ASKS.get(row["task_type"], "Extract facts from a text as JSON") for row in rows)
        ),
        "lengths": f"{round(statistics.median(lengths)):,} / {max(lengths):,}",
        "baselines": ", ".join(f"{name.replace('_', ' ')} {value:.2f}" for name, value in found.items()) or "-",
        "checked": "by a judge"
        if is_visual(rows[0])
        else f"{statistics.mean(checks_values(row, 'strict') for row in rows):.0%}",
    }
