"""Makes a task of one of a user's records, whatever its columns."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from ..files.records import Readable, Record, folded, is_columnar
from ..scoring.core.objects import json_text
from ..scoring.core.values import ABSENT, without_nulls
from ..scoring.core.wording import some
from ..scoring.parse.extract import unfenced
from .asked import GIVEN, MESSAGES, NO_PROMPT, PATH, answer_fields
from .cells import unpadded
from .chats import Chat, read_chat, turns_in
from .checks import breaks_schema
from .columns import ROW_NUMBERS, TEXTS, data_in, may_be_gold
from .drafts import Roles, TaskRecord
from .gold import GoldRecord, schema_view
from .inputs import TaskInputs
from .literals import parsed
from .problems import Problems
from .rows import Task
from .tasks import answer_gold, asking, content_id, described, make_task, prompt_text
from .templates import Template, default_prompt

_OTHER_GOLD = "name the column of the right answers with --gold-column, or pass --no-gold if there are none"
# Beside a reply, a shorter text is more likely a note on that reply than what was asked.
LEAST_PROSE = 30


@dataclass(frozen=True, kw_only=True)
class MadeTask:
    task: Task
    # What it asks, less any template: its messages or its text, and its documents. None where it has neither.
    asked: Chat | None
    # The columns that a model is sent, and those that serve no end.
    sent: Sequence[str]
    unused: Sequence[str]

    @property
    def id(self) -> str:
        tools = self.task.schema if MESSAGES in self.task.meta and self.task.task_type == "tool_call" else None
        return content_id(self.asked, tools) if self.asked else ""


class TaskReader:
    """Reads the records of one file. `renamed` holds the user's names for some of our columns."""

    def __init__(
        self, source: Readable, given: TaskInputs, problems: Problems, renamed: Mapping[str, str] | None = None
    ) -> None:
        self.source, self.given, self.problems = source, given, problems
        self._is_folder = isinstance(source, Path) and source.is_dir()
        self._is_padded = not self._is_folder and is_columnar(source)
        self.folder = source.parent if isinstance(source, Path) else Path()
        named = {"id": given.id_column, "gold": given.gold_column if given.gold is None else None}
        self.chosen = {ours: theirs for ours, theirs in named.items() if theirs} | dict(renamed or {})
        # Most records of a file have the same columns.
        self.roles = lru_cache(64)(lambda names: Roles.of(names, self.chosen, given.attach))
        # What is known of the whole file: its template, the column that holds its text, and whether it has gold.
        self.template: Template | None = None
        self.text: str | None = None
        self.has_gold = False
        # Whether another column could as well be the text. It then makes the id, but no prompt.
        self.has_rivals = False
        self._counts = Counter[tuple[object, str]]()

    def draft(self, place: str, record: Record, attach: Sequence[str] = (), *, is_sent: bool = True) -> TaskRecord:
        """Raises ValueError."""
        draft = TaskRecord(place=place, cells=dict(record), roles=self.roles(tuple(record)))
        draft.attach(attach, self.folder)
        draft.read_chat(self.folder, self.given.prompt or "", is_sent=is_sent and not self.given.is_earlier)
        if draft.chat and self.given.is_earlier:
            parts = (
                part for turn in draft.chat.messages if isinstance(turn["content"], list) for part in turn["content"]
            )
            if draft.chat.answer or any(part["type"] != "text" for part in parts):
                fault = "sent the answer in the prompt" if draft.chat.answer else "left the pictures and files out"
                raise ValueError(f"this run was made by an earlier release, which {fault}; run again into another file")
            draft = TaskRecord(place=place, cells=dict(record), roles=draft.roles)
        draft.drop_bytes()
        return draft

    def _own_prompt(self, draft: TaskRecord) -> tuple[object, list[str]]:
        """The prompt that the record holds, and the columns that it is made of."""
        cells, main = draft.cells, draft.roles.ours.get("prompt")
        parts = [name for name in draft.roles.parts if cells[name] not in (None, "")]
        if main and (folded(main) == "prompt" or "prompt" in self.chosen or parts in ([], [main])):
            return cells[main], [main]
        return "\n\n".join(prompt_text(cells[name]) or str(cells[name]) for name in parts), parts

    def _chats(self, draft: TaskRecord, schema: str | None, *, is_sent: bool) -> tuple[Chat, Chat | None, list[str]]:
        """What a model is sent, the same less any template, and the columns that are sent."""
        documents = [part for parts in draft.documents.values() for part in parts]
        if draft.chat:
            chat = draft.chat.holding(documents) if is_sent else draft.chat
            return chat, chat, draft.spoken
        with_tools, (prompt, used) = draft.cell("tools") is not None, self._own_prompt(draft)
        is_text = all(folded(name) in TEXTS for name in used) and "prompt" not in self.chosen
        # Without a schema, the default would add nothing to a text that may well be a prompt.
        is_text = is_text and bool(schema or self._is_folder or not used)
        if not used and self.text and not documents:
            prompt, used = draft.cells.get(self.text), [self.text]
        has_input, text = bool(documents or prompt_text(prompt).strip()), prompt_text(prompt)
        asked = asking(prompt, with_tools=with_tools).holding(documents)
        if self.template:
            filled, named = self.template.filled(draft.cells, schema), self.template.columns
            # A text in a folder is a document like any other, and so comes with a prompt that does not name it.
            filled += f"\n\n{text}" if self._is_folder and text and not {*used} & {*named} else ""
            chat, used = asking(filled), list(dict.fromkeys([*named, *(used if self._is_folder else ())]))
        elif self.has_rivals and self.text in used and not self.given.is_earlier:
            chat, used = asking(NO_PROMPT), []
        elif not has_input and (not used or not is_sent):
            chat = asking(NO_PROMPT)
        elif is_text and has_input and is_sent and not (with_tools or self.given.is_earlier):
            chat = asking(default_prompt(text, schema))
        else:
            return asked, asked, used
        return chat.holding(documents), asked if has_input else None, used

    def gold_column(self, draft: TaskRecord) -> str | None:
        """The column that the record's gold is taken from."""
        if self.given.no_gold or self.given.gold is not None:
            return None
        return draft.roles.ours.get("gold")

    def _gold(self, draft: TaskRecord, schema: str | None, tools: object) -> object:
        column = self.gold_column(draft)
        gold, answer = draft.cell("gold") if column else None, draft.chat and draft.chat.answer
        if folded(column) in ("completion", "chosen") and (turns := turns_in(gold)):
            gold, answer = None, read_chat(turns, self.folder, is_sent=False).answer
        if gold is None and answer and not self.given.no_gold:
            try:
                return answer_gold(answer, schema, tools)
            except ValueError as error:
                raise ValueError(f"{error}; give other gold with --gold or --gold-column, or pass --no-gold") from None
        if isinstance(gold, str) and parsed(gold, python=True) is ABSENT:
            if (fenced := unfenced(gold)) is None or parsed(fenced, python=True) is ABSENT:
                raise ValueError(f"the gold in {column!r} is not JSON or a Python literal; mend it, {_OTHER_GOLD}")
            return fenced
        return without_nulls(gold) if self._is_padded and tools else gold

    def _check_no_gold(self, draft: TaskRecord, unused: Sequence[str], schema: str | None) -> None:
        if not (self.has_gold or self.given.no_gold):
            filled = {name: cell for name in unused if (cell := draft.cells[name]) not in (None, "")}
            data = [name for name, cell in filled.items() if data_in(cell) is not None]
            named = [name for name, cell in filled.items() if may_be_gold(name, cell, answer_fields(schema))]
            if likely := [name for name in data if name in named] if self.given.is_earlier else data + named:
                names = some(list(map(repr, dict.fromkeys(likely))))
                how = "name the column of the right answers with --gold-column"
                if not data and len(named) > 1:
                    how = "name each column of the right answers as its field in --schema, or as FIELD_gold"
                raise ValueError(
                    f"the task has no gold, and may have some in {names}, which is not used; {how}, "
                    "give them as --gold, or pass --no-gold if there are none"
                )
        if schema is None and draft.cell("tools") is None:
            raise ValueError(
                "a task needs a schema, gold or both; give --schema or --gold, or name one of the columns "
                f"({some(list(draft.cells), 12)}) with --gold-column"
            )

    def _meta(self, draft: TaskRecord, sent: Sequence[str], unused: Sequence[str]) -> Record:
        cells, own = draft.cells, draft.cell("meta")
        read = parsed(own, python=False) if isinstance(own, str) else own
        meta = {name: cells[name] for name in unused} | (
            read if isinstance(read, dict) else {"meta": own} if own else {}
        )
        if "origin" in meta and draft.cell("task_type"):
            # It is one of our rows, as a build stored it.
            return meta
        meta = {f"{name}_" if name in (MESSAGES, GIVEN) else name: value for name, value in meta.items()}
        given = {name: cells.get(name) for name in sent if self.template or name != "prompt"}
        given |= {name: cells[name] for name in (draft.roles.ours.get("id", "id"),) if name != "id"}
        given |= {PATH: meta.pop(PATH)} if self._is_folder and PATH in meta else {}
        given |= {name: parts[0] if len(parts) == 1 else parts or None for name, parts in draft.documents.items()}
        return meta | {GIVEN: given} if given else meta

    def make(self, draft: TaskRecord, *, is_sent: bool = True) -> MadeTask:
        """Raises ValueError."""
        schema, tools, task_type = map(draft.cell, ("schema", "tools", "task_type"))
        if self._is_padded:
            schema, tools = without_nulls(schema), without_nulls(tools)
        if draft.chat and draft.chat.answer and data_in(tools) == [] and data_in(draft.chat.answer.text):
            # Where some chats have tools, the others have an empty list of them.
            tools = None
        if schema is None and not (self.given.schema or tools) and hasattr(draft.cell("gold"), "model_json_schema"):
            schema = type(draft.cell("gold"))
        text = self.given.schema if schema is None else described(schema)
        gold: object
        if isinstance(draft.gold, GoldRecord):
            text, gold = draft.gold.task(text)
        else:
            gold = self._gold(draft, text, tools) if draft.gold is None else draft.gold
        chat, asked, sent = self._chats(draft, text, is_sent=is_sent)
        ours = {name for role, name in draft.roles.ours.items() if role != "prompt"}
        unused = [name for name in draft.cells if name not in (*ours, *sent, *draft.documents, *draft.unread)]
        unused = [name for name in unused if folded(name) not in ROW_NUMBERS or not _is_number(draft.cells[name])]
        self.has_gold = self.has_gold or gold is not None or ("gold" in self.chosen and "gold" in draft.roles.ours)
        if gold is None:
            self._check_no_gold(draft, unused, text)
        kind, meta = str(task_type or "") or None, self._meta(draft, sent, unused)
        task = make_task(chat, schema=text, gold=gold, tools=tools, task_type=kind, meta=meta)
        # In a struct column, Arrow gives each row the other rows' keys as nulls.
        if self._is_padded and not tools and isinstance(gold, dict | list) and gold != without_nulls(gold):
            if kind not in (None, "extraction") or '"default"' in str(text):
                self.problems.notice(
                    f"{self.source}: gold is a struct column, to which Arrow may have added nulls",
                    remedy="If right answers fail, store it as JSON text",
                )
            if breaks_schema(task):
                task = replace(task, gold=json_text(unpadded(json.loads(str(task.gold)), schema_view(text))))
        return MadeTask(task=task, asked=asked, sent=sent, unused=() if self._is_folder else unused)

    def counted(self, name: str, group: object = None) -> str:
        """The id of one more task that asks the same."""
        self._counts[group, name] += 1
        return name if (count := self._counts[group, name]) == 1 else f"{name}-{count}"

    def beside_reply(self, record: Record, gold: GoldRecord | None = None, model: object = None) -> tuple[Task, str]:
        """The task that a reply came with, and its id, which is empty if nothing says what was asked.

        `record` is less the reply. Raises ValueError.
        """
        draft = self.draft("", record, is_sent=False)
        if "gold" in self.chosen and "gold" not in draft.roles.ours and not self.has_gold:
            raise ValueError(
                f"it has no column {self.chosen['gold']!r}, only {some(list(record), 12)}; correct --gold-column"
            )
        draft.gold, self.text = gold, None
        if not (draft.chat or "prompt" in draft.roles.ours or "id" in draft.roles.ours):
            texts = {
                name: len(cell) for name, cell in draft.cells.items() if isinstance(cell, str) and not data_in(cell)
            }
            long = (name for name, size in texts.items() if size >= LEAST_PROSE and not may_be_gold(name, None, ()))
            self.text = max(long, key=texts.__getitem__, default=None)
        made = self.make(draft, is_sent=False)
        return made.task, self.counted(name, model) if "id" not in draft.roles.ours and (name := made.id) else ""


def _is_number(cell: object) -> bool:
    return str(cell).isdecimal()
