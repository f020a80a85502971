"""The user's own logs, schemas and tasks, each as a config with a `test` split."""

import json
import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from structbench.data.asked import NO_PROMPT, own_messages
from structbench.data.attachments import attachments_in
from structbench.data.checks import check_task
from structbench.data.inputs import NO_INPUTS
from structbench.data.problems import Problems
from structbench.data.rows import Entry, Task, make_id, to_json
from structbench.data.schemas import for_model, schema_text
from structbench.data.task_lists import TaskList
from structbench.data.task_reader import TaskReader
from structbench.data.upstream.jsonschemabench import schema_task
from structbench.errors import InputError
from structbench.files.text import open_text, read_text
from structbench.scoring.fields.guide import ANNOTATIONS

from ..builder import Builder
from ..logs import parse_access, parse_rfc5424, parse_syslog
from ..plan import OwnData, Plan
from ..synthetic.basic.log_tasks import whole_line_task

log = logging.getLogger("structbench")

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}")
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
    def __init__(self, data: OwnData, plan: Plan) -> None:
        self._data, self._problems = data, Problems()
        super().__init__(plan)

    def fixed(self) -> list[Entry]:
        data = self._data
        found = {"logs": self._logs, "schemas": self._schemas, "tasks": self._tasks}[data.kind](data.path)
        entries = [Entry(data.name, "test", name, task, "own", place) for task, name, place in found]
        if not entries:
            raise InputError(f"{data.path} holds no {data.kind}; check the path given to --{data.kind} {data.name}")
        # Tasks were checked as they were read.
        for entry in () if data.kind == "tasks" else entries:
            check_task(entry.task, entry.place, self._problems)
        self._problems.raise_refusals()
        self._problems.log_notices()
        return entries

    def _logs(self, path: Path) -> _Found:
        parsed, unparsed = 0, []
        with open_text(path, stray_bytes=True) as text:
            content = text.read()
        # Only a line feed ends a line, unless the file has none: a message may hold a carriage return.
        for number, raw in enumerate(content.split("\n" if "\n" in content else "\r"), 1):
            line = raw.rstrip("\r").lstrip("\ufeff\0\x1a")
            if fields := parse_syslog(line) or parse_rfc5424(line) or parse_access(line):
                parsed += 1
                yield whole_line_task(line, fields, number), f"{number:06}", f"{path}, line {number}"
            elif line.strip():
                unparsed.append(f"  {path}, line {number}: {line[:160]!r}")
        shown = unparsed[:_SHOWN]
        if unparsed and not parsed:
            remedy = "for other data use --tasks"
            raise InputError(f"no line of {path} is a syslog or an Apache access line; {remedy}", *shown)
        if unparsed:
            # The lines themselves stay out of the notes, which go into a manifest that may be pushed.
            share = f"{len(unparsed):,} of {parsed + len(unparsed):,}"
            self.notes.append(f"Left out {share} lines, which could not be parsed.")
            for line in (f"{self._data.name}: {len(unparsed)} lines could not be parsed, among them:", *shown):
                log.warning("%s", line)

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
            schema = schema_text(read_text(file).strip() or "(empty)") or ""
            task = schema_task(schema, file=name)
            if any(f'"{annotation}"' in schema for annotation in ANNOTATIONS) and check_task(task, "", Problems()):
                task = replace(task, prompt=schema_task(to_json(for_model(json.loads(schema)))).prompt)
            yield task, name.removesuffix(".gz").removesuffix(".json"), str(file)

    def _tasks(self, path: Path) -> _Found:
        reader = TaskReader(path, self.plan.given or NO_INPUTS, self._problems, self.plan.columns.get(self._data.name))
        for task, name, place in TaskList(reader, self._problems).read():
            if task.prompt == NO_PROMPT:
                self._problems.refuse("a task has no prompt", place, "Name its columns in --prompt, as {column}")
            if attachments_in(own_messages(task.row(name, "", ""))):
                problem = "a task has a picture or a PDF, which a build cannot hold"
                self._problems.refuse(problem, place, "Give the file itself to `structbench run` as --dataset")
            if make_id(self._data.name, name) != f"{self._data.name}-{name}":
                task = replace(task, meta=task.meta | {"own_id": name})
            yield task, name, place
