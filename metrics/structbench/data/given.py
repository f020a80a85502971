"""Rows that are in no build: a user's own tasks, or a benchmark's rows in its own columns."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import InputError
from ..files.memory import Held, held
from ..files.records import Record, column_names, read_records
from ..files.text import read_text
from ..scoring.core.rows import Row, column_text
from .asked import PATH
from .drafts import Roles
from .folders import Folder, read_folder
from .inputs import TaskInputs
from .locations import Location, in_file
from .problems import Problems
from .rows import Entry
from .task_lists import NamedTask, TaskList, is_header
from .task_reader import TaskReader
from .tasks import is_content_id
from .templates import Template
from .upstream.source import Layout, Source, checked, distinct
from .upstream.table import LAYOUTS, layout_of

IN_MEMORY = "the given rows"
_NEEDED = {"id", "prompt", "task_type"}
_TABLE = re.compile(r"(?i)\.(jsonl|ndjson|[ct]sv|parquet|arrow)(\.gz)?$")
_OF_GOLD = re.compile(r"(?i)(.*[_ -])?(gold|ground.?truth|labels|answers|expected)")
_MAY_BE_GOLD = re.compile(r"(?i)\.(txt|[ct]sv|xlsx?|jsonl?|ndjson|ya?ml|parquet)(\.gz)?$")


@dataclass(frozen=True)
class Given:
    # Each row behind the name of its split.
    rows: Iterable[tuple[str, Row]]
    # The benchmark whose columns they came in.
    layout: Layout | None = None


def _upstream(layout: Layout, entries: Iterable[Entry]) -> Given:
    return Given(((entry.split, entry.row()) for entry in distinct(checked(entries))), layout)


def holds_rows(names: list[str]) -> bool:
    """Whether a file in a folder has a benchmark's columns or ours. One of replies or results has neither."""
    return set(names) >= _NEEDED or any(layout.is_header(names) for layout in LAYOUTS.values())


def from_location(location: Location) -> Given | None:
    """The rows of a folder or a Hub dataset, if it is in a benchmark's columns."""
    columns = (column_names(location.local(name), holds_rows) for name in location.names())
    # The other files are downloaded only if the first is a benchmark's.
    layout = layout_of(first := next(columns, [])) and layout_of(itertools.chain(first, *columns))
    return _upstream(layout, Source(layout, location).entries()) if layout else None


def _in_config(name: str, tasks: Iterable[NamedTask]) -> Given:
    config = re.sub(r"[^\w-]+", "-", name.partition(".")[0]) or "tasks"
    return Given(("test", found.task.row(found.name, config, "own")) for found in tasks)


@dataclass(frozen=True, kw_only=True)
class OwnTasks:
    """Reads a user's tasks from wherever they are. Each method raises InputError, with all that stops the work."""

    given: TaskInputs
    problems: Problems
    # For the notices that matter only when a model is asked.
    unsent: Problems
    # Those that it has read.
    lists: list[TaskList] = field(default_factory=list)

    def _list(self, source: Path | Held) -> TaskList:
        self.lists.append(TaskList(TaskReader(source, self.given, self.problems), self.unsent))
        return self.lists[-1]

    def _layout(self, names: Iterable[str], source: object) -> Layout | None:
        if layout := layout_of([*names, "schema"] if self.given.schema else names):
            self.given.refuse_unused(str(source))
        return layout

    def is_header(self, names: list[str]) -> bool:
        return holds_rows(names) or is_header(self.given, names)

    def holds_tasks(self, names: list[str]) -> bool:
        """Whether a file in a folder is a table of tasks. One of replies, or of gold alone, is not."""
        asks = Roles.of(names, {}, ()).chats or {*names} & {
            *self.given.attach,
            *Template(self.given.prompt or "", names).columns,
        }
        return holds_rows(names) or (bool(asks) and "prediction" not in names)

    def documents_in(self, path: Path, besides: Sequence[Path]) -> Folder | None:
        """None for a folder of tables, which may well have a text or a picture too."""
        folder = read_folder(path, besides)
        tables = [path / name for name in folder.others if _TABLE.search(name)]
        if any(self.holds_tasks(column_names(table, self.holds_tasks)) for table in tables):
            return None
        is_saved = any(table.suffix == ".arrow" for table in tables)
        return folder if folder.documents and not is_saved else None

    def from_file(self, path: Path) -> Given:
        if layout := self._layout(column_names(path, self.is_header), path):
            return _upstream(layout, Source(layout, in_file(path)).entries())
        return _in_config(path.name, self._list(path).read())

    def from_split(self, location: Location, config: str, split: str, besides: Collection[Path]) -> Given:
        """Where a dataset has several configs, an id has its config's name before it, as in a build."""
        paths = [path for path in location.paths(config, split) if path not in besides] or location.paths(config, split)
        golds = [path for path in paths if _OF_GOLD.fullmatch(path.name.partition(".")[0])]
        if golds and len(golds) < len(paths) and not self.holds_tasks(column_names(golds[0], self.holds_tasks)):
            raise InputError(f"{golds[0]} holds no tasks; give it as --gold, or give the tasks' file as --dataset")
        labels = [f"{location.label}, {path.name}" if location.repo else path for path in paths]
        records = (
            (f"{label}, {place}", record)
            for label, path in zip(labels, paths, strict=True)
            for place, record in read_records(path, self.is_header)
        )
        start = f"{config}-" if len(location.files) > 1 else ""
        tasks = self._list(paths[0]).read(records)
        return Given((split, found.task.row(start + found.name, config, "own")) for found in tasks)

    def from_documents(self, path: Path, folder: Folder) -> Given:
        given, has_gold = self.given, any(document.gold for document in folder.documents)
        if given.attach:
            raise InputError(f"--attach names a column, and {path} is a folder of documents, which are all sent")
        if given.gold is None and has_gold and not given.no_gold:
            given = replace(given, gold=path)
        for name in folder.others:
            if given.gold is None and not given.no_gold and _MAY_BE_GOLD.search(name):
                remedy = "Give the gold's file or folder as --gold, or pass --no-gold"
                self.problems.refuse(f"{path} has no gold, and these files are not used", remedy=remedy, case=name)
            elif not (given.gold is not None and ".gold." in name.lower()):
                self.problems.notice(f"these files of {path} are no text, image or PDF, and are not read", case=name)

        def records() -> Iterator[tuple[str, Record]]:
            for one in folder.documents:
                try:
                    text = {"text": read_text(one.path)} if one.is_text else {}
                except InputError as error:
                    self.problems.refuse(str(error))
                else:
                    yield str(one.path), {"id": one.id, PATH: str(one.path.absolute()), **text}

        tasks = replace(self, given=given)._list(path).read(records(), is_folder=True)
        self.problems.raise_refusals()
        return _in_config(path.resolve().name, tasks)

    def _ready(self, rows: Iterable[Row]) -> Iterator[tuple[str, Row]]:
        counts = Counter[str]()
        for number, row in enumerate(rows):
            counts[name := row["id"]] += 1
            if counts[name] > 1 and is_content_id(name):
                self.problems.notice("a task repeats an earlier one, so its id gains a number", f"row {number}")
                name = f"{name}-{counts[name]}"
            elif counts[name] > 1:
                problem = "an id is also that of an earlier row"
                self.problems.refuse(problem, f"row {number}", "Give each its own", case=repr(name))
            texts = {column: column_text(row, column) for column in ("schema", "gold", "meta")}
            yield "test", {**row, **texts, "id": name, "subset": row.get("subset") or "tasks"}
        self.problems.raise_refusals()

    def from_memory(self, given: object) -> Given:
        source = held(given, IN_MEMORY)
        rows, names, are_ready = source.values, set[str](), True
        for number, row in enumerate(rows, 1):
            if not isinstance(row, Mapping):
                raise InputError(f"{IN_MEMORY}, row {number}: expected a record of columns, not {str(row)[:40]!r}")
            names.update(row)
            are_ready = are_ready and all(isinstance(row.get(name), str) for name in _NEEDED)
        if layout := self._layout(names, IN_MEMORY):
            upstream = Source(layout, Location(IN_MEMORY))
            upstream.padded = source.is_padded
            read = (upstream.row(dict(row), f"row {number}", Path()) for number, row in enumerate(rows))
            return _upstream(layout, map(upstream.entry, read))
        if names and are_ready:
            self.given.refuse_unused("each row of structbench.task")
            return Given(self._ready(rows))
        return _in_config("tasks", self._list(source).read())
