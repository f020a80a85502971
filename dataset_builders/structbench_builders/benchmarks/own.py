"""The user's own logs, schemas and tasks, each as a config with a `test` split."""

import json
import logging
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from random import Random
from typing import Any

from structbench.data.checks import RowChecker
from structbench.data.rows import Entry, Task, json_column
from structbench.errors import InputError
from structbench.files.records import match_columns, read_records
from structbench.files.text import open_text, read_text
from structbench.scoring.core.result import BadTask
from structbench.scoring.schema.strict import strict_schema

from ..builder import Builder
from ..generators.log_tasks import whole_line_task
from ..logs import parse_access, parse_syslog
from ..plan import OwnData, Plan
from .jsonschemabench import schema_task

log = logging.getLogger("structbench")

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}")
_TASK_COLUMNS = {
    "prompt": ["prompt", "question", "instruction", "input", "query"],
    "schema": ["schema", "json_schema"],
    "gold": ["gold", "expected", "expected_output", "ground_truth", "answer", "target", "reference"],
    "id": ["id", "task_id"],
    "task_type": ["task_type"],
    "meta": ["meta"],
}
_SHOWN = 5

# A task, its name within the config, and its place for messages.
_Found = Iterator[tuple[Task, str, str]]


def check_own_names(names: list[str], taken: list[str]) -> None:
    used = {name.lower() for name in (*taken, "default")}
    for name in names:
        if not _NAME.fullmatch(name):
            raise InputError(f"{name!r} cannot name a config; use up to 40 letters, digits, hyphens and underscores")
        if name.lower() in used:
            raise InputError(f"the config name {name!r} is taken; choose another")
        used.add(name.lower())


class OwnBuilder(Builder):
    def __init__(self, data: OwnData, plan: Plan, checker: RowChecker, cache_dir: Path) -> None:
        super().__init__(plan, None, checker, cache_dir)
        self._data = data

    @property
    def remedy(self) -> str:
        return "Fix or remove it, and build again"

    def generators(self) -> Mapping[str, Callable[[Random, int], Task]]:
        return {}

    def read(self) -> Iterator[Entry]:
        data = self._data
        found = {"logs": self._logs, "schemas": self._schemas, "tasks": self._tasks}[data.kind](data.path)
        entries = [Entry(data.name, "test", name, task, "own", place) for task, name, place in found]
        if not entries:
            raise InputError(f"{data.path} holds no {data.kind}; check the path given to --{data.kind} {data.name}")
        for entry in entries:
            try:
                # A schema that is not JSON is left to the check of every row.
                if entry.task.schema and _is_json(entry.task.schema):
                    strict_schema(entry.task.schema)
            except BadTask as error:
                raise InputError(f"{entry.place}: {error}. {self.remedy}") from None
        yield from entries

    def _logs(self, path: Path) -> _Found:
        parsed, unparsed = 0, []
        with open_text(path, stray_bytes=True) as text:
            content = text.read()
        # Only a line feed ends a line, unless the file has none: a message may hold a carriage return.
        for number, raw in enumerate(content.split("\n" if "\n" in content else "\r"), 1):
            line = raw.rstrip("\r").lstrip("\ufeff\0\x1a")
            if fields := parse_syslog(line) or parse_access(line):
                parsed += 1
                yield whole_line_task(line, fields, number), f"{number:06}", f"{path}, line {number}"
            elif line.strip():
                unparsed.append(f"  {path}, line {number}: {line[:160]!r}")
        if unparsed:
            shown = "\n".join(unparsed[:_SHOWN])
            if not parsed:
                raise InputError(
                    f"no line of {path} is a syslog or an Apache access line; for other data use --tasks\n{shown}"
                )
            # The lines themselves stay out of the notes, which go into a manifest that may be pushed.
            self.notes.append(
                f"Left out {len(unparsed):,} of {parsed + len(unparsed):,} lines, which could not be parsed."
            )
            log.warning("%s: %d lines could not be parsed, among them:\n%s", self._data.name, len(unparsed), shown)

    def _schemas(self, path: Path) -> _Found:
        files = [path]
        if path.is_dir():
            visible = (file for file in path.rglob("*") if not any(p[0] == "." for p in file.relative_to(path).parts))
            found = sorted(file for file in visible if file.is_file())
            files = [file for file in found if file.name.lower().endswith((".json", ".json.gz", ".schema"))]
            if len(files) < len(found):
                self.notes.append(f"Passed over {len(found) - len(files):,} files whose names do not end in .json.")
        for file in files:
            name = file.relative_to(path).as_posix() if path.is_dir() else file.name
            task = schema_task(read_text(file).strip() or "(empty)", file=name)
            yield task, name.removesuffix(".gz").removesuffix(".json"), str(file)

    def _tasks(self, path: Path) -> _Found:
        mapped = self.plan.columns.get(self._data.name, {})
        synonyms = _TASK_COLUMNS | {ours: [theirs] for ours, theirs in mapped.items()}
        records = read_records(path, lambda names: {"prompt"} < match_columns(names, synonyms).keys())
        for number, (place, record) in enumerate(records, 1):
            columns = match_columns(record, synonyms)
            fields = {ours: record[theirs] for ours, theirs in columns.items()}
            schema, gold = json_column(fields.get("schema")), json_column(fields.get("gold"))
            if "prompt" not in fields or not (schema or gold):
                raise InputError(
                    f"{path}, {place}: a task needs a prompt, and a schema, gold or both; the columns are "
                    f"{', '.join(record)}. Fill them in, or map one with --column {self._data.name}.gold=THEIR_NAME"
                )
            task_type = fields.get("task_type") or (
                "ifparse" if schema and gold else "jsonschema" if schema else "complex_json"
            )
            if task_type == "ifparse" and gold and not gold.lstrip().startswith("{"):
                raise InputError(f"{path}, {place}: the gold must be a JSON object. {self.remedy}")
            meta = {name: value for name, value in record.items() if name not in columns.values()}
            name = str("" if fields.get("id") is None else fields["id"]).strip() or f"{number:06}"
            yield (
                Task(task_type, fields["prompt"], schema, gold, meta | _meta(fields.get("meta"))),
                name,
                f"{path}, {place}",
            )


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _meta(value: Any) -> dict[str, Any]:
    value = json.loads(value) if isinstance(value, str) and _is_json(value) else value
    return value if isinstance(value, dict) else {"meta": value} if value else {}
