"""The table of each source's columns, and telling a benchmark's file from a user's own."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from ...files.records import Readable, Record, is_columnar, match_columns
from ...scoring.core.rows import Row
from ..checks import fault
from ..columns import COLUMNS as TASK_COLUMNS
from ..columns import PROMPT_PARTS
from ..locations import Location
from . import complex_json, ifparse, jsonschemabench, structeval
from .source import Layout, Source, content_hash

_LAYOUTS = (
    Layout(
        name="jsonschemabench",
        required=("json_schema", "unique_id"),
        optional=("config",),
        entry=jsonschemabench.entry,
        config_named=jsonschemabench.config_named,
    ),
    Layout(
        name="complex-json",
        required=("prompt", "verification_info"),
        other_names={"verification_info": ["verification_info", "ground_truth"]},
        entry=complex_json.entry,
        numbered=True,
    ),
    Layout(
        name="structeval",
        required=("task_id", "query", "input_type", "output_type", "raw_output_metric"),
        optional=("task_name", "VQA", "rendering"),
        entry=structeval.entry,
    ),
    Layout(
        name="ifparse",
        required=("id", "prompt", "schema"),
        optional=("source_type", "raw_log"),
        marks=("source_type", "raw_log"),
        entry=ifparse.entry,
        config_named=ifparse.config_named,
        union=ifparse.BOTH,
    ),
    Layout(
        name="sob",
        required=("record_id", "context", "question", "json_schema", "ground_truth"),
        optional=("schema_complexity",),
    ),
    Layout(name="bfcl", required=("id", "question", "function")),
)
LAYOUTS = {layout.name: layout for layout in _LAYOUTS}

_TASK_PARTS = {part: TASK_COLUMNS[part] for part in ("schema", "gold", "tools")} | {
    "prompt": [*TASK_COLUMNS["prompt"], *PROMPT_PARTS]
}


def layout_of(names: Iterable[str]) -> Layout | None:
    """The benchmark whose columns these are.

    All of its columns must be there. No other may add a prompt, a schema, gold or tools where the benchmark has none,
    since that makes it a task of the user's own.
    """
    names = list(names)
    for layout in _LAYOUTS:
        needed = (*layout.required, *layout.marks)
        found = match_columns(names, {name: [name] for name in needed}).values()
        parts_added = match_columns(names, _TASK_PARTS).keys() - match_columns(found, _TASK_PARTS).keys()
        if layout.entry and len(found) == len(needed) and not parts_added:
            return layout
    return None


def rows_of_replies(path: Readable, names: Iterable[str]) -> Callable[[Record], Row] | None:
    """If these columns of a file of replies are a benchmark's, what gives each record its row. That raises ValueError.

    Records of the same task get the same id, as samples of one row. Position in such a file means nothing, so rows that
    have no id are named by their content.
    """
    if (layout := layout_of(names)) is None or (read := layout.entry) is None:
        return None
    source = Source(layout, Location(str(path)))
    source.padded = is_columnar(path)
    contents: dict[str, str] = {}

    def row(record: Record) -> Row:
        entry = read(source.row(record, str(path), Path(str(path))))
        if problem := fault(entry.task):
            raise ValueError(f"{problem}. Fix or remove the record")
        content = content_hash(entry.task)
        if layout.numbered:
            entry = replace(entry, name=content, task=replace(entry.task, meta={}))
        elif contents.setdefault(entry.id, content) != content:
            entry = replace(entry, name=f"{entry.name}#{content}")
        return entry.row()

    return row
