"""StructEval: write or convert code in 5 text formats and 13 visual ones."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from random import Random
from typing import Any

from structbench.scoring.code_blocks import BEGIN, END
from structbench.scoring.formats import STRICT
from structbench.scoring.keypaths import exists, strict_steps
from structbench.scoring.limits import Limit
from structbench.scoring.plain_data import plain
from structbench.scoring.result import BadTask, Failure

from ..builder import About, Builder, Upstream
from ..errors import InputError
from ..generators.documents import document_task
from ..generators.pictures import picture_task
from ..rows import Entry, Task, to_json
from ..sources import Columns

INSTRUCTION = (
    f"Write only the code that is asked for, with {BEGIN} before it and {END} after it. "
    "Add no explanation and no Markdown fence."
)
_TYPED_FORMATS = ("json", "yaml", "toml")
COLUMNS = Columns(
    {name: [name] for name in ("task_id", "query", "input_type", "output_type", "raw_output_metric")},
    {name: [name] for name in ("task_name", "VQA", "rendering")},
)


def _converted_value(query: str, gold: dict[str, Any]) -> Any:
    """The data that a faithful conversion holds, where the source document settles it."""
    source = re.search(r"<code>(.*)</code>", query, re.DOTALL)
    if source is None or gold["input"] not in _TYPED_FORMATS or gold["format"] not in _TYPED_FORMATS:
        return None
    try:
        value = plain(STRICT[gold["input"]](source[1]))
        json.dumps(value, allow_nan=False)
        return value if all(exists(value, strict_steps(path)) for path in gold["paths"]) else None
    except (Failure, Limit, BadTask, ValueError):
        return None


def _listed(value: Any, column: str) -> list[Any]:
    """A list column, which CSV holds as JSON text, and some Parquet writers as a struct of lists."""
    if isinstance(value, str):
        try:
            value = json.loads(value or "[]")
        except ValueError:
            raise ValueError(f"{column} is not a JSON list") from None
    if isinstance(value, dict) and all(isinstance(part, list) for part in value.values()):
        value = [dict(zip(value, parts, strict=True)) for parts in zip(*value.values(), strict=True)]
    if not isinstance(value, list | None):
        raise ValueError(f"{column} is not a list")
    return value or []


def upstream_task(fields: Mapping[str, Any]) -> Task:
    """One of StructEval's own rows as a task, whose prompt is just the query. Raises ValueError on a malformed one."""
    gold: dict[str, Any] = {"input": str(fields["input_type"]).lower(), "format": str(fields["output_type"]).lower()}
    checks = _listed(fields["raw_output_metric"], "raw_output_metric")
    name = fields.get("task_name") or f"{fields['input_type']} to {fields['output_type']}"
    meta = {"upstream_id": fields["task_id"], "task_name": name, **gold}
    query = fields.get("query") or ""
    if gold["format"] not in STRICT:
        gold |= {"keywords": checks, "questions": _listed(fields.get("VQA"), "VQA")}
        return Task("structeval_visual", query, None, to_json(gold), meta)
    gold["paths"] = checks
    if isinstance(query, str) and all(isinstance(path, str) for path in checks):
        value = _converted_value(query, gold)
        gold |= {} if value is None else {"value": value}
    return Task("structeval_text", query, None, to_json(gold), meta)


def task_name(fields: Mapping[str, Any]) -> str:
    """The six-character id, whose leading zeros a spreadsheet drops."""
    name = str(fields["task_id"])
    return name.zfill(6) if name.isdigit() else name


def config_of(task: Task) -> str:
    return task.task_type.replace("_", "-")


class StructEval(Builder):
    about = About(
        name="structeval",
        title="StructEval",
        task="Write or convert code in 5 text formats and 13 visual ones",
        citation="Yang et al., StructEval, 2025 (arXiv:2505.20139); https://github.com/TIGER-AI-Lab/StructEval",
        configs=("structeval-text", "structeval-visual"),
        upstream=Upstream("TIGER-Lab/StructEval", "936be10548688c6d417cd435dd906158f19ba14b", "mit", COLUMNS),
        caveat="The instruction after each query is in our words. Visual rows follow upstream's protocol, not its pixels.",
    )

    def _instructed(self, task: Task) -> Task:
        if not isinstance(task.prompt, str) or not task.prompt:
            return task
        return replace(task, prompt=f"{task.prompt}\n\n{self.plan.structeval_instruction or INSTRUCTION}")

    def read(self) -> Iterator[Entry]:
        if self.source is None:
            return
        for config in self.source.configs:
            undivided = len(self.source.splits(config)) == 1
            for row in self.source.rows(config):
                try:
                    task = self._instructed(upstream_task(row.fields))
                except ValueError as error:
                    raise InputError(f"{row.place}: {error}. {self.remedy}") from None
                split = "test" if undivided and row.split == "train" else row.split
                yield Entry(config_of(task), split, task_name(row.fields), task, self.about.name, row.place)

    def generators(self) -> Mapping[str, Callable[[Random, int], Task]]:
        return {
            "structeval-text": lambda rng, number: self._instructed(document_task(rng, number)),
            "structeval-visual": lambda rng, number: self._instructed(picture_task(rng, number)),
        }
