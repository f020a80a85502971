"""A record of a user's tasks, with its columns sorted by what they are for and its documents put aside."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..files.records import Record, folded, match_columns
from .attachments import Part, attached, cell_items
from .chats import Chat, read_chat, text_of, turns_in
from .columns import CHATS, COLUMNS, PROMPT_PARTS, SYSTEM, data_in
from .tasks import prompt_text


@dataclass(frozen=True)
class Roles:
    # Which column is each of ours.
    ours: dict[str, str]
    # The columns that may be parts of the prompt, in their order, and those that may hold a conversation.
    parts: list[str]
    chats: list[str]

    @classmethod
    def of(cls, names: Sequence[str], chosen: Mapping[str, str], attach: Sequence[str]) -> "Roles":
        """`chosen` holds the user's names for some of our columns."""
        named = match_columns(names, {ours: [theirs] for ours, theirs in chosen.items()})
        free = [name for name in names if name not in (*attach, *named.values())]
        # The chosen id may be a column of the gold or of the replies alone.
        usual = {ours: names for ours, names in COLUMNS.items() if ours not in chosen or ours == "id"}
        ours = match_columns(free, usual) | named
        taken = {name for role, name in ours.items() if role != "prompt"}
        parts = [name for name in free if folded(name) in PROMPT_PARTS and name not in taken]
        chats = [name for name in free if folded(name) in CHATS and "prompt" not in chosen]
        parts.sort(key=lambda name: PROMPT_PARTS.index(folded(name)))
        return cls(ours, parts, list(dict.fromkeys([*chats, ours["prompt"]] if "prompt" in ours else chats)))


@dataclass(kw_only=True)
class TaskRecord:
    place: str
    # Without any bytes.
    cells: Record
    roles: Roles
    # Its conversation, and the other columns that were made turns of it.
    chat: Chat | None = None
    spoken: list[str] = field(default_factory=list)
    # By their columns.
    documents: dict[str, list[Part]] = field(default_factory=dict)
    # The columns that held bytes which are not attached.
    unread: list[str] = field(default_factory=list)
    # Gold that is in no one cell: that of --gold, or an answer that is made of several cells.
    gold: object = None

    def cell(self, role: str) -> object:
        found = self.cells.get(self.roles.ours.get(role, ""))
        return None if role not in self.roles.ours or (isinstance(found, str) and not found.strip()) else found

    def attach(self, columns: Iterable[str], folder: Path) -> None:
        """Raises InputError."""
        for name in columns:
            cell = self.cells.pop(name, None)
            self.documents[name] = [attached(item, folder) for item in cell_items(cell)]
            # A file's name may be what joins the task to its gold.
            path = cell.get("path") if isinstance(cell, dict) else cell
            self.cells[name] = str(path) if isinstance(path, str | Path) and len(str(path)) < 1000 else None

    def drop_bytes(self) -> None:
        self.unread = [name for name, cell in self.cells.items() if not isinstance(cell, str) and _has_bytes(cell)]
        self.cells.update(dict.fromkeys(self.unread))

    def _turns(self, template: str, is_sent: bool) -> tuple[str, list[object]]:
        """A conversation in a column such as `input` is data, if an instruction or a template says what to do with it."""
        for name in self.roles.chats:
            is_part = folded(name) not in (*CHATS, "prompt") and any(
                one != name and folded(one) not in SYSTEM and self.cells[one] for one in self.roles.parts
            )
            is_data = is_part or (f"{{{name}}}" in template and folded(name) not in (*CHATS[:2], "prompt"))
            if not is_data and (turns := turns_in(self.cells[name], needs_roles=folded(name) != "messages")):
                return name, turns
            # Sent as text, it might give away its last turn.
            is_asked = folded(self.roles.ours.get("prompt")) != "prompt"
            if (
                is_sent
                and is_asked
                and folded(name) in CHATS[:2]
                and f"{{{name}}}" not in template
                and _is_list(self.cells[name])
            ):
                raise ValueError(f"the column {name!r} holds no list of messages that can be read; write it as JSON")
        return "", []

    def read_chat(self, folder: Path, template: str, *, is_sent: bool) -> None:
        """Raises ValueError."""
        name, turns = self._turns(template, is_sent)
        if not turns:
            return
        chat, main = read_chat(turns, folder, is_sent=is_sent), self.roles.ours.get("prompt", "")
        said, answer = "\n".join(map(text_of, chat.messages)), chat.answer.text.strip() if chat.answer else ""
        if folded(main) == "prompt" and main != name and prompt_text(self.cells[main]).strip() not in said:
            # The column `prompt` asks something else, and comes first.
            return
        # A column that holds the whole chat once more, as trainers render it, holds the answer too.
        ending = [answer, *map(text_of, chat.messages[-1:])]
        copies = [one for one, cell in self.cells.items() if answer and all(text in str(cell) for text in ending)]
        ours = {theirs for role, theirs in self.roles.ours.items() if role != "prompt"}
        self.cells = {one: cell for one, cell in self.cells.items() if one in ours or one not in (name, *copies)}
        systems = [one for one, cell in self.cells.items() if cell and folded(one) in (*SYSTEM, "systeminstruction")]
        others = [one for one in self.roles.parts if self.cells.get(one) and one not in systems]
        told = {one: _system_text(self.cells[one], folder, is_sent) for one in systems if one not in ours}
        told |= {one: prompt_text(self.cells[one]) for one in others if folded(name) != "prompt"}
        self.spoken = [one for one, text in told.items() if text not in said]
        added = [{"role": "system" if one in systems else "user", "content": told[one]} for one in self.spoken]
        start = 1 if chat.messages and chat.messages[0]["role"] in ("system", "developer") else 0
        self.chat = Chat([*chat.messages[:start], *added, *chat.messages[start:]], chat.answer)


def _system_text(cell: object, folder: Path, is_sent: bool) -> str:
    """Anthropic and Bedrock keep it as a list of blocks, and Gemini as an object with `parts`."""
    blocks = data.get("parts") if isinstance(data := data_in(cell), dict) else data
    turn = {"role": "system", "content": blocks or prompt_text(cell)}
    return "".join(map(text_of, read_chat([turn], folder, is_sent=is_sent).messages))


def _is_list(cell: object) -> bool:
    return isinstance(cell, list) or (isinstance(cell, str) and bool(re.match(r"\s*\[\s*[]{(\[]", cell)))


def _has_bytes(cell: object) -> bool:
    cell = cell[0] if isinstance(cell, list) and cell else cell
    is_picture = type(cell).__module__.startswith("PIL.")
    return is_picture or isinstance(cell, bytes) or (isinstance(cell, dict) and cell.keys() == {"bytes", "path"})
