"""Reads all of a user's tasks: joins them to their gold, gives them ids, and says all that is wrong at once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os.path import isfile
from typing import NamedTuple

from ..errors import InputError
from ..files.records import Record, folded, match_columns, read_records
from ..scoring.core.wording import some
from .asked import PATH, answer_fields, as_given
from .attachments import AttachmentError
from .cells import Table, column_path
from .checks import check_task
from .columns import COLUMNS, SYSTEM, TEXTS, data_in, holds, is_gold, may_be_gold
from .drafts import Roles, TaskRecord
from .gold import ignoring, join_gold, say_unlabelled, schema_view
from .inputs import TaskInputs
from .joining import id_text
from .listings import ends_in_id, is_field, usual_ids
from .problems import Problems
from .rows import Task
from .task_reader import MadeTask, TaskReader
from .task_table import TaskTable, is_blank
from .tasks import asking, content_id
from .templates import Template


class NamedTask(NamedTuple):
    task: Task
    name: str
    place: str


def is_header(given: TaskInputs, names: list[str]) -> bool:
    """Whether these are the columns of tasks, and not a title above them or an object around them."""
    filled = [name for name in names if name.strip()]
    named = [
        *filter(None, (given.id_column, given.gold_column)),
        *given.attach,
        *Template(given.prompt or "", filled).columns,
    ]
    found = [*match_columns(filled, COLUMNS | {name: [name] for name in named}).keys() - {"meta"}, *usual_ids(filled)]
    return bool(found or Roles.of(filled, {}, ()).chats) and (len(filled) > 1 or bool({"prompt", *named} & {*found}))


class TaskList:
    """`unsent` takes the notices that matter only when a model is asked."""

    def __init__(self, reader: TaskReader, unsent: Problems) -> None:
        self._reader, self._given, self._problems, self._unsent = reader, reader.given, reader.problems, unsent
        self._drafts: list[TaskRecord] = []
        self._table = TaskTable(self._drafts, [], reader.roles(()))
        self.has_chats = self.has_gold_by_position = False

    def _refuse(self, error: ValueError, place: str) -> None:
        if isinstance(error, AttachmentError):
            cause, _, remedy = error.cause.partition("; ")
            self._problems.refuse(
                f"a file {cause}",
                place,
                remedy[:1].upper() + remedy[1:],
                case="" if error.name == place else error.name,
            )
        else:
            self._problems.refuse(str(error), place)

    def _take(self, records: Iterable[tuple[str, Record]], is_folder: bool) -> None:
        """One record at a time, so that no document's bytes are kept."""
        names: dict[str, None] = {}
        for place, record in records:
            record = {str(name): cell for name, cell in record.items()}
            names.update(dict.fromkeys(record))
            attach = [PATH] if is_folder and "text" not in record else self._given.attach
            try:
                self._drafts.append(self._reader.draft(place, record, attach))
            except ValueError as error:
                self._refuse(error, place)
                # It keeps its position, by which gold may be joined.
                ids = {name: record[name] for name in record if isinstance(record[name], str | int | float)}
                self._drafts.append(TaskRecord(place="", cells=ids, roles=self._reader.roles(tuple(ids))))
        self._table.names, self._table.roles = list(names), self._reader.roles(tuple(names))
        self.has_chats = any(draft.chat for draft in self._drafts)

    def _check_columns(self) -> None:
        given, names = self._given, self._table.names
        wanted = dict.fromkeys(given.attach, "--attach")
        for ours, theirs in self._reader.chosen.items():
            may_lack = ours == "id" and (given.gold is not None or "id_column" in given.optional)
            if not may_lack and not match_columns(names, {ours: [theirs]}):
                wanted[theirs] = f"--{ours}-column" if theirs in (given.id_column, given.gold_column) else "--column"
        for name, flag in wanted.items():
            if name not in names:
                lack = f"{self._reader.source} has no column {name!r}, only {some(names, 12)}"
                self._problems.refuse(lack, remedy=f"Correct {flag}")
                self._problems.raise_refusals()
        for name in dict.fromkeys(name for draft in self._drafts for name in draft.unread):
            if not (given.prompt or given.is_earlier) or f"{{{name}}}" in (given.prompt or ""):
                remedy = f"Pass --attach {name}, or do without it by giving a --prompt that does not name it"
                self._problems.refuse(f"the column {name!r} holds pictures or files, which are not sent", remedy=remedy)
            self._unsent.notice("these columns hold pictures or files, which only --attach sends", case=repr(name))

    def _find_gold(self) -> None:
        table, fields = self._table, answer_fields(self._given.schema)
        gold = None if "gold" in self._reader.chosen else table.roles.ours.get("gold")
        if gold and is_field(gold, fields) and all(data_in(cell) is None for cell in table.cells(gold)):
            # It is one field of the answer, which happens to have a name such as `reference`.
            table.set_role("gold", None)
        elif "completion" in table.free() and "gold" not in table.roles.ours and not self._given.is_earlier:
            table.set_role("gold", "completion")

    def _names_files(self, name: str) -> bool:
        """A question may well end in a file's name."""
        are_there = (isfile(self._reader.folder / str(cell)) for cell in self._table.cells(name))
        return self._table.has_paths(name) and (folded(name) in TEXTS or any(are_there))

    def _find_text(self) -> None:
        table, given = self._table, self._given
        if given.attach or (given.is_earlier and table.roles.parts):
            return
        if "prompt" not in (*map(folded, table.asking()), *self._reader.chosen):
            texts = table.text_columns(answer_fields(given.schema))
            self._reader.text, self._reader.has_rivals = next(iter(texts), None), len(texts) > 1
            if any(map(self._names_files, table.roles.parts)):
                # A model could do nothing with them, though a function may.
                table.set_parts([])
                self._reader.text = None
            elif self._reader.text and not self.has_chats:
                table.add_text(self._reader.text)

    def _set_template(self, text: str, names: Sequence[str], is_folder: bool) -> None:
        """`names` are all the columns, with those that were taken for gold."""
        if self.has_chats:
            self._problems.refuse("the tasks are conversations, which are sent as they are; leave out --prompt")
            return
        table, golds = self._table, {self._reader.gold_column(draft) for draft in self._drafts}
        offered = [name for name in table.names if name not in golds and not is_gold(name, [*table.cells(name), ""][0])]
        self._reader.template = template = Template(text, names)
        template.check(self._problems, offered)
        for name in template.columns:
            if name not in offered:
                self._refuse_gold(name)
            elif name in self._given.attach:
                remedy = f"Take {{{name}}} out of it: the documents are sent before the prompt"
                self._problems.refuse(f"the prompt holds the attached column {name!r}", remedy=remedy)
        has_schemas = "{schema}" in text and "schema" in table.roles.ours
        if not (template.columns or is_folder or self._given.attach or has_schemas):
            remedy = f"Put one of {some(offered, 12)} in it, as {{column}}"
            self._problems.refuse("the prompt names no column, so no task would be sent", remedy=remedy)

    def _refuse_gold(self, name: str) -> None:
        remedy = f"Give a --prompt without {{{name}}}, or rename the column if it holds none"
        self._problems.refuse(f"the prompt would show the model the gold in {name!r}", remedy=remedy)

    def _check_gold(self) -> None:
        reader, column = self._reader, self._table.roles.ours.get("gold")
        has_cells = any(draft.cell("gold") is not None for draft in self._drafts)
        reader.has_gold = has_cells or any(draft.chat and draft.chat.answer for draft in self._drafts)
        if "gold" in reader.chosen and not has_cells and all(draft.place for draft in self._drafts):
            self._problems.refuse(f"the column {column!r} is empty", str(reader.source), "Fill it, or pass --no-gold")
        elif column and has_cells and self._given.gold is not None:
            self._problems.notice(f"the column {column!r} is not used, since --gold gives the gold")

    def _join_gold(self, is_folder: bool) -> None:
        given, drafts, reader = self._given, self._drafts, self._reader
        records = [(draft.place.removeprefix(f"{reader.source}, "), draft.cells) for draft in drafts]
        pairing = join_gold(records, reader.source, given, self._problems, by_stem=is_folder)
        self.has_gold_by_position = pairing.id_column is None
        fields = answer_fields(given.schema)
        own = (name for name in self._table.free() if fields and not may_be_gold(name, None, fields))
        self._table.find_id(filter(ends_in_id, (pairing.id_column or "", *own)))
        for draft, gold in zip(drafts, pairing.golds, strict=True):
            draft.gold = gold

    def _gold_in_cells(self) -> None:
        """A table may hold a task and its answer side by side, with a column for each field."""
        table, reader, root = self._table, self._reader, schema_view(self._given.schema)
        spoken = (name for draft in self._drafts for name in draft.spoken)
        if not (columns := table.field_columns(root, {*self._given.attach, *spoken})):
            return
        records = [{header: draft.cells.get(name) for name, header in columns.items()} for draft in self._drafts]
        (cells := Table()).learn(records)
        say_unlabelled(columns.values(), root, self._problems)
        for draft, record in zip(self._drafts, records, strict=True):
            try:
                draft.gold = cells.answer(record, root)
            except ValueError as error:
                self._refuse(error, draft.place)
        if (own_id := table.roles.ours.get("id", "")) in columns:
            keys = (str(column_path(columns[own_id], root)[0]),)
            reader.given = replace(self._given, schema=ignoring(str(self._given.schema), keys))
        # An answer may repeat its input, and then that is still the input.
        others = [name for name in table.roles.parts if name not in columns and folded(name) not in SYSTEM]
        has_input = others or self._given.attach or table.text_columns(answer_fields(self._given.schema))
        table.take_out(columns.keys() - {own_id, None if has_input else table.roles.ours.get("prompt")})
        self._problems.notice(
            f"{reader.source}: the gold is the columns {some(list(columns), 12)}, which the schema names"
        )

    def _made(self, drafts: Iterable[TaskRecord]) -> Iterator[tuple[TaskRecord, MadeTask]]:
        for draft in drafts:
            try:
                yield draft, self._reader.make(draft)
            except ValueError as error:
                self._refuse(error, draft.place)

    def _giving_away(self, name: str, tasks: Sequence[tuple[TaskRecord, MadeTask]]) -> bool:
        """Whether a column holds the gold of half the tasks. One that lists every possible answer gives none away."""
        pairs = [(draft.cells.get(name), made.task.gold) for draft, made in tasks if made.task.gold]
        some_golds = list(dict.fromkeys(gold for _, gold in pairs))[:2]
        held = [
            holds(cell, gold) and not any(holds(cell, one) for one in some_golds if one != gold) for cell, gold in pairs
        ]
        return bool(held) and 2 * sum(held) >= len(held)

    def _without_gold_sent(self, tasks: list[tuple[TaskRecord, MadeTask]]) -> list[tuple[TaskRecord, MadeTask]]:
        """A file for training may hold each task once more as a trainer renders it, with the answer."""
        table, named = self._table, self._reader.template.columns if self._reader.template else []
        for name in dict.fromkeys([*table.asking(), *(name for _, made in tasks for name in made.sent)]):
            if not self._giving_away(name, tasks):
                continue
            others = [one for one in table.roles.parts if one != name and folded(one) not in SYSTEM]
            is_copy = all(data_in(draft.cells.get(name)) == data_in(made.task.gold) for draft, made in tasks)
            if name not in named and table.repeats(name, others):
                table.take_out([name])
                self._problems.notice(f"the column {name!r} repeats the task with its gold, and is left out")
                tasks = list(self._made(draft for draft, _ in tasks))
            elif not any(name in made.sent for _, made in tasks):
                continue
            elif is_copy and (named or others):
                self._refuse_gold(name)
            elif named or (not others and (is_copy or folded(name) == "prompt")):
                self._problems.notice(f"the column {name!r} holds the gold, and is sent as it is")
            else:
                remedy = f"Take it out of that column, or give a --prompt, which may name {{{name}}} if that is meant"
                self._problems.refuse(f"the prompt would show the model the gold in {name!r}", remedy=remedy)
        return tasks

    def _ids(self, tasks: Sequence[tuple[TaskRecord, MadeTask]]) -> Iterator[str]:
        """The user's own, or a hash of what is asked. Tasks that ask the same are told apart by their other columns."""
        own = [id_text(cell) or str("" if cell is None else cell) for cell in (draft.cell("id") for draft, _ in tasks)]
        first = [name or made.id for name, (_, made) in zip(own, tasks, strict=True)]
        uses, places = Counter(first), dict[str, str]()
        fuller: dict[int, str] = {}
        kinds = defaultdict(set)
        for number, (draft, made) in enumerate(tasks):
            if not own[number] and (uses[first[number]] > 1 or not first[number]):
                columns = as_given(made.task.row("", "", "own"), by_content=True)
                columns = {name: cell for name, cell in columns.items() if name in draft.cells and name != "prompt"}
                fuller[number] = content_id(asking(first[number]), columns, draft.cell("schema"))
                kinds[first[number]].add(fuller[number])
        golds: dict[str, object] = {}
        for number, (draft, made) in enumerate(tasks):
            name = fuller[number] if len(kinds[first[number]]) > 1 or not first[number] else first[number]
            if own[number] and (earlier := places.setdefault(name, draft.place)) != draft.place:
                problem = f"an id in {draft.roles.ours['id']!r} is also that of an earlier task"
                remedy = "Give each task its own, or name another column with --id-column"
                self._problems.refuse(
                    problem, f"{earlier} and {draft.place.rpartition(', ')[2]}", remedy, case=repr(name)
                )
            elif golds.setdefault(name, made.task.gold) != made.task.gold:
                self._problems.notice("a task asks the same as an earlier one, and has other gold", draft.place)
            yield name if own[number] else self._reader.counted(name)

    def _say_what_is_sent(self, tasks: Sequence[tuple[TaskRecord, MadeTask]]) -> None:
        template, has_gold = self._reader.template, any(made.task.gold for _, made in tasks)
        named = template.columns if template else []
        for draft, made in tasks:
            if has_gold and not made.task.gold:
                self._problems.notice("a task has no gold, unlike others, so only its schema is checked", draft.place)
            if named and all(is_blank(draft.cells.get(name)) for name in named) and not draft.documents:
                self._problems.notice("a task has nothing in the columns that the prompt names", draft.place)
            if self._given.attach and not any(draft.documents.values()):
                self._problems.notice(f"a task has no document in {some(list(self._given.attach))}", draft.place)
        for name in dict.fromkeys(
            name for draft, made in tasks for name in made.unused if not is_blank(draft.cells[name])
        ):
            self._unsent.notice("these columns are not sent to the model", case=repr(name))
        joined = dict.fromkeys(tuple(made.sent) for draft, made in tasks if len(made.sent) > 1 and not draft.chat)
        for names in () if template else list(joined)[:1]:
            self._unsent.notice(f"the prompt is the columns {', '.join(names)}, joined")

    def read(self, records: Iterable[tuple[str, Record]] | None = None, *, is_folder: bool = False) -> list[NamedTask]:
        """Of these records and their places, or else of the reader's file. Raises InputError, with every refusal."""
        reader, given = self._reader, self._given
        if records is None:
            read = read_records(reader.source, lambda names: is_header(given, names))
            records = ((f"{reader.source}, {place}", record) for place, record in read)
        self._take(records, is_folder)
        if not self._drafts:
            return []
        self._check_columns()
        names = self._table.names
        self._table.find_id(usual_ids([name for name in self._table.free() if name not in given.attach]))
        self._find_gold()
        self._check_gold()
        if given.gold is not None:
            try:
                self._join_gold(is_folder)
            except InputError as error:
                self._problems.refuse(str(error))
        elif not (reader.has_gold or given.no_gold or given.is_earlier):
            self._gold_in_cells()
        self._find_text()
        if given.prompt is not None:
            self._set_template(given.prompt, names, is_folder)
        tasks = list(self._made(one for one in self._drafts if one.place and (one.gold or given.gold is None)))
        tasks = [
            (draft, made)
            for draft, made in (tasks if given.is_earlier else self._without_gold_sent(tasks))
            if check_task(made.task, draft.place, self._problems, reader.gold_column(draft))
        ]
        named = [
            NamedTask(made.task, name, draft.place) for (draft, made), name in zip(tasks, self._ids(tasks), strict=True)
        ]
        self._say_what_is_sent(tasks)
        self._problems.raise_refusals()
        return named
