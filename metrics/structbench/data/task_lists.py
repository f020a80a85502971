"""Reads all of a user's tasks: joins them to their gold, gives them ids, and says all that is wrong at once."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..errors import InputError
from ..files.records import Record, match_columns, read_records
from ..scoring.core.wording import some
from .asked import PATH, answer_fields, as_given
from .attachments import AttachmentError
from .cells import Table
from .checks import check_task
from .columns import COLUMNS, data_in, is_gold, may_be_gold
from .drafts import Roles, TaskRecord
from .gold import join_gold, schema_view
from .inputs import TaskInputs
from .joining import id_text
from .listings import is_field, usual_ids
from .problems import Problems
from .rows import Task
from .task_reader import LEAST_PROSE, MadeTask, TaskReader
from .tasks import asking, content_id
from .templates import Template

_DOCUMENT_PATH = re.compile(
    r"(?is)(data:\w+/|iVBOR|/9j/|JVBER)\S*|[^\n]{1,300}\.(pdf|png|jpe?g|webp|gif|tiff?|bmp|txt|docx?)(\?\S*)?"
)


class NamedTask(NamedTuple):
    task: Task
    name: str
    place: str


def _is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell)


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
        self._names: list[str] = []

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
        self._names = list(names)

    def _check_columns(self) -> None:
        given, names = self._given, self._names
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

    def _set_role(self, role: str, column: str | None) -> None:
        for draft in self._drafts:
            others = {ours: theirs for ours, theirs in draft.roles.ours.items() if ours != role}
            draft.roles = replace(draft.roles, ours=others | ({role: column} if column in draft.cells else {}))

    def _cells(self, name: str) -> list[object]:
        return [cell for draft in self._drafts if not _is_blank(cell := draft.cells.get(name))]

    def _find_columns(self) -> None:
        """Those that only the whole file shows, such as a usual id that no two tasks share."""
        roles, fields = self._reader.roles(tuple(self._names)), answer_fields(self._given.schema)
        free = [name for name in self._names if name not in (*roles.ours.values(), *self._given.attach)]
        ids = (name for name in usual_ids(free) if len({*map(id_text, self._cells(name))} - {""}) == len(self._drafts))
        if "id" not in roles.ours and (found := next(ids, None)):
            self._set_role("id", found)
        gold = None if "gold" in self._reader.chosen else roles.ours.get("gold")
        if gold and is_field(gold, fields) and all(data_in(cell) is None for cell in self._cells(gold)):
            # It is one field of the answer, which happens to have a name such as `reference`.
            self._set_role("gold", None)
        elif "completion" in free and "gold" not in roles.ours and not self._given.is_earlier:
            self._set_role("gold", "completion")
        if not roles.parts and not self._given.attach:
            self._reader.text = self._text_column(sorted(free), fields)

    def _text_column(self, names: Sequence[str], fields: Collection[str]) -> str | None:
        """The one with the most text. Beside files or longer texts that are not sent, a short one is no document."""
        sizes, least = {}, 1
        for name in names:
            texts = [cell for cell in self._cells(name) if isinstance(cell, str) and not data_in(cell)]
            size = sum(len(text) for text in texts if not text.isdecimal()) / len(self._drafts)
            is_hidden = may_be_gold(name, None, fields)
            if (texts and all(map(_DOCUMENT_PATH.fullmatch, texts))) or (is_hidden and size >= LEAST_PROSE):
                least = LEAST_PROSE
            elif 2 * len(texts) > len(self._drafts) and not usual_ids([name]) and not is_hidden:
                sizes[name] = size
        return max((name for name in sizes if sizes[name] >= least), key=sizes.__getitem__, default=None)

    def _set_template(self, text: str, is_folder: bool) -> None:
        self._reader.template = template = Template(text, self._names)
        template.check(self._problems)
        golds = {self._reader.gold_column(draft) for draft in self._drafts}
        for name in template.columns:
            if name in golds or is_gold(name, next(iter(self._cells(name)), None)):
                self._refuse_gold(name)
            elif name in self._given.attach:
                remedy = f"Take {{{name}}} out of it: the documents are sent before the prompt"
                self._problems.refuse(f"the prompt holds the attached column {name!r}", remedy=remedy)
        has_schemas = "{schema}" in text and "schema" in self._reader.roles(tuple(self._names)).ours
        if not (template.columns or is_folder or self._given.attach or has_schemas):
            remedy = f"Put one of {some(self._names, 12)} in it, as {{column}}"
            self._problems.refuse("the prompt names no column, so no task would be sent", remedy=remedy)

    def _refuse_gold(self, name: str) -> None:
        remedy = f"Give a --prompt without {{{name}}}, or rename the column if it holds none"
        self._problems.refuse(f"the prompt would show the model the gold in {name!r}", remedy=remedy)

    def _check_gold(self) -> None:
        reader, column = self._reader, self._reader.roles(tuple(self._names)).ours.get("gold")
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
        for draft, gold in zip(drafts, pairing.golds, strict=True):
            draft.gold = gold

    def _gold_in_cells(self) -> None:
        """A table may hold a task and its answer side by side, with a column for each field."""
        root, roles = schema_view(self._given.schema), self._reader.roles(tuple(self._names))
        ours = (name for role, name in roles.ours.items() if role != "gold")
        taken = (*ours, *roles.parts, *roles.chats, *self._given.attach)
        named = self._reader.template.columns if self._reader.template else ()
        columns = [name for name in self._names if name not in (*taken, *named) and is_field(name, root.keys)]
        covered = [key for key in root.keys if any(is_field(name, [key]) for name in columns)]
        if (
            not columns
            or 2 * len(covered) <= len(root.keys)
            or (len(columns) == 1 and any(map(data_in, self._cells(*columns))))
        ):
            return
        records = [{name: draft.cells.pop(name, None) for name in columns} for draft in self._drafts]
        (table := Table()).learn(records)
        for draft, record in zip(self._drafts, records, strict=True):
            try:
                draft.gold = table.answer(record, root)
            except ValueError as error:
                self._refuse(error, draft.place)
        self._problems.notice(
            f"{self._reader.source}: the gold is the columns {some(columns, 12)}, which the schema names"
        )

    def _made(self) -> Iterator[tuple[TaskRecord, MadeTask]]:
        for draft in self._drafts:
            if draft.place and (draft.gold or self._given.gold is None):
                try:
                    made = self._reader.make(draft)
                except ValueError as error:
                    self._refuse(error, draft.place)
                    continue
                if check_task(made.task, draft.place, self._problems):
                    yield draft, made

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
        parts = named or [name for _, made in tasks[:1] if len(made.sent) > 1 for name in made.sent]
        for name in parts if has_gold else ():
            if all(data_in(draft.cells.get(name)) == (data_in(made.task.gold) or False) for draft, made in tasks):
                self._refuse_gold(name)
        for draft, made in tasks:
            if has_gold and not made.task.gold:
                self._problems.notice("a task has no gold, unlike others, so only its schema is checked", draft.place)
            if named and all(_is_blank(draft.cells.get(name)) for name in named) and not draft.documents:
                self._problems.notice("a task has nothing in the columns that the prompt names", draft.place)
            if self._given.attach and not any(draft.documents.values()):
                self._problems.notice(f"a task has no document in {some(list(self._given.attach))}", draft.place)
        for name in dict.fromkeys(
            name for draft, made in tasks for name in made.unused if not _is_blank(draft.cells[name])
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
        self._find_columns()
        if given.prompt is not None:
            self._set_template(given.prompt, is_folder)
        self._check_gold()
        if given.gold is not None:
            try:
                self._join_gold(is_folder)
            except InputError as error:
                self._problems.refuse(str(error))
        elif not (reader.has_gold or given.no_gold or given.is_earlier):
            self._gold_in_cells()
        tasks = list(self._made())
        named = [
            NamedTask(made.task, name, draft.place) for (draft, made), name in zip(tasks, self._ids(tasks), strict=True)
        ]
        self._say_what_is_sent(tasks)
        self._problems.raise_refusals()
        return named
