"""What only the whole of a table of tasks shows: which columns are the id, the gold and the text."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from ..files.records import folded
from ..scoring.schema.view import Place
from .cells import column_path
from .columns import SYSTEM, TEXTS, data_in, may_be_gold
from .drafts import Roles, TaskRecord
from .joining import id_text
from .listings import is_field, usual_ids
from .task_reader import LEAST_PROSE

_DOCUMENT_PATH = re.compile(
    r"(?is)(data:\w+/|iVBOR|/9j/|JVBER)\S*|(\S+ ){0,3}\S{1,300}\.(pdf|png|jpe?g|webp|gif|tiff?|bmp|txt|md|eml|html?|docx?)(\?\S*)?"
)
_NAMES_TEXT = re.compile(r"(?:[\s_-]|(?<=[a-z])(?=[A-Z]))(?i:text|body|content|document|transcript)$")
_OF_GOLD = re.compile(r"(?i)^(expected|gold|true|gt|ground.?truth)[_. ]|[_. ](expected|gold|true|gt)$")


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell)


@dataclass
class TaskTable:
    drafts: list[TaskRecord]
    names: list[str]
    # Of all the columns. Each record has those of its own.
    roles: Roles

    def cells(self, name: str) -> list[object]:
        return [cell for draft in self.drafts if not is_blank(cell := draft.cells.get(name))]

    def free(self) -> list[str]:
        return [name for name in self.names if name not in self.roles.ours.values()]

    def _change(self, roles: Roles) -> None:
        """For each record too, as far as it has these columns."""
        old, self.roles = self.roles, roles
        for draft in self.drafts:
            # Records may spell a role differently, so those that did not change stay as they are.
            ours = {role: name for role, name in draft.roles.ours.items() if old.ours.get(role) == roles.ours.get(role)}
            new = {role: name for role, name in roles.ours.items() - old.ours.items() if name in draft.cells}
            parts = (
                draft.roles.parts if roles.parts == old.parts else [one for one in roles.parts if one in draft.cells]
            )
            draft.roles = replace(draft.roles, ours=ours | new, parts=parts)

    def set_role(self, role: str, column: str | None) -> None:
        others = {ours: theirs for ours, theirs in self.roles.ours.items() if ours != role}
        self._change(replace(self.roles, ours=others | ({role: column} if column else {})))

    def set_parts(self, parts: list[str]) -> None:
        """Makes the prompt of just these columns."""
        ours = {role: name for role, name in self.roles.ours.items() if role != "prompt" or name in parts}
        self._change(replace(self.roles, ours=ours, parts=parts))

    def take_out(self, columns: Collection[str]) -> None:
        """Neither a model nor a function gets these."""
        self.names = [name for name in self.names if name not in columns]
        for draft in self.drafts:
            draft.cells = {name: cell for name, cell in draft.cells.items() if name not in columns}
        ours = {role: name for role, name in self.roles.ours.items() if name not in columns}
        self._change(replace(self.roles, ours=ours, parts=[name for name in self.roles.parts if name not in columns]))

    def asking(self) -> list[str]:
        """The columns that a prompt may be made of."""
        return list(dict.fromkeys([*self.roles.parts, *filter(None, [self.roles.ours.get("prompt")])]))

    def find_id(self, names: Iterable[str]) -> None:
        """The first of these in which no two tasks are alike, unless they have their ids already."""
        for name in names:
            if "id" not in self.roles.ours and len({*map(id_text, self.cells(name))} - {""}) == len(self.drafts):
                self.set_role("id", name)

    def _size(self, name: str) -> float:
        """How much text a task has in it, on average."""
        texts = [cell for cell in self.cells(name) if isinstance(cell, str) and not data_in(cell)]
        return sum(len(text) for text in texts if not text.isdecimal()) / len(self.drafts)

    def has_paths(self, name: str) -> bool:
        return bool(cells := self.cells(name)) and all(_DOCUMENT_PATH.fullmatch(str(cell)) for cell in cells)

    def _is_prose(self, name: str) -> bool:
        """A link, a time or a note that every task has is none."""
        cells = {*map(str, self.cells(name))}
        has_words = any(cell.count(" ") > 2 or not cell.isascii() for cell in cells)
        return has_words and len(cells) >= min(2, len(self.drafts)) and self._size(name) >= LEAST_PROSE

    def text_columns(self, fields: Collection[str]) -> list[str]:
        """Those that could each be the text, the longest first. Beside files or longer texts, a short one is none."""
        sizes, least = {}, 1
        for name in sorted(self.names):
            size, is_hidden = self._size(name), may_be_gold(name, None, fields)
            if name in self.roles.ours.values() and name not in self.asking():
                continue
            if self.has_paths(name) or (is_hidden and size >= LEAST_PROSE):
                least = LEAST_PROSE
            elif 2 * len(self.cells(name)) > len(self.drafts) and not (is_hidden or usual_ids([name])):
                sizes[name] = 0 if name in self.asking() else size
        found = sorted((name for name in sizes if sizes[name] >= least), key=lambda name: -sizes[name])
        prose = list(filter(self._is_prose, found))
        return [name for name in prose if _NAMES_TEXT.search(name)] or prose or found[:1]

    def add_text(self, text: str) -> None:
        """Where no part of the prompt says what a task is about, this column does. A short `task` or `user` is a label."""
        main, parts = self.roles.ours.get("prompt"), self.roles.parts
        kept = [name for name in parts if name == main or folded(name) in (*SYSTEM, *TEXTS) or self._is_long(name)]
        labels = [name for name in parts if name not in kept]
        about = (name for name in kept if folded(name) not in SYSTEM)
        is_told = any(len(self.drafts) == 1 or len({*map(str, self.cells(name))}) > 1 for name in about)
        if not is_told and self._size(text) > max(map(self._size, labels), default=LEAST_PROSE):
            self.set_parts([*kept, text] if kept else [])

    def _is_long(self, name: str) -> bool:
        return any(len(str(cell)) >= LEAST_PROSE for cell in self.cells(name))

    def repeats(self, name: str, parts: list[str]) -> bool:
        """Whether in each task this column quotes the last of these that is filled, which is the input."""
        inputs = ([str(cell).strip() for cell in map(draft.cells.get, parts) if cell] for draft in self.drafts)
        return all(
            one and one[-1] in str(draft.cells.get(name)) for one, draft in zip(inputs, self.drafts, strict=True)
        )

    def field_columns(self, root: Place, besides: Collection[str]) -> Mapping[str, str]:
        """The columns that are gold, each with its header in a table of gold. They must cover much of the schema."""
        ours = [name for role, name in self.roles.ours.items() if role not in ("gold", "id", "prompt")]
        names = [name for name in self.names if name not in (*ours, *besides) and folded(name) != "prompt"]
        headers = {name: name if is_field(name, root.keys) else _OF_GOLD.sub("", name) for name in names}
        keys = {name: key for name in names if (key := column_path(headers[name], root)[0]) in root.keys}
        # Beside `expected_total`, the column `total` is something else, such as an earlier answer.
        marked = {key for name, key in keys.items() if headers[name] != name}
        keys = {name: key for name, key in keys.items() if headers[name] != name or key not in marked}
        covered = {*keys.values()}
        is_enough = 2 * len(covered) >= len(root.keys) or (root.required and covered >= {*root.required})
        is_whole = len(keys) == 1 and any(map(data_in, self.cells(*keys)))
        # An answer may repeat its id and its question, so those alone are not gold unless they are all of it.
        has_own = keys.keys() - {self.roles.ours.get("id"), *self.asking()} or (
            covered == {*root.keys} and self.roles.parts[1:]
        )
        return {name: headers[name] for name in keys} if has_own and is_enough and not is_whole else {}
