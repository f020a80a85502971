"""What a user says about their own tasks, beside naming them: the schema, the gold, the prompt and the documents."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Self, TypedDict

from ..files.paths import PathLike, as_paths
from ..files.records import Record
from ..files.text import read_text
from .schemas import named_schema


class TaskOptions(TypedDict, total=False):
    """The keywords of every function that takes a user's tasks. Each is the command's flag of that name."""

    # For tasks that have none: a model, a dict, a file or `module:Class`.
    schema: object
    # A file, a folder or records in memory.
    gold: object
    gold_column: str | None
    no_gold: bool
    id_column: str | None
    prompt: str | None
    prompt_file: PathLike | None
    attach: str | Sequence[str] | None


@dataclass(frozen=True, kw_only=True)
class TaskInputs:
    """Those options, checked and read. `schema` is JSON text, and `prompt` is the template's text."""

    schema: str | None = None
    gold: object = None
    gold_column: str | None = None
    no_gold: bool = False
    id_column: str | None = None
    prompt: str | None = None
    attach: tuple[str, ...] = ()
    # The files that these were read from, which no output may replace.
    files: tuple[PathLike, ...] = ()

    @classmethod
    def among(cls, options: TaskOptions) -> Self:
        file, attach = options.get("prompt_file"), options.get("attach") or ()
        return cls(
            schema=named_schema(options.get("schema")),
            gold=options.get("gold"),
            gold_column=options.get("gold_column"),
            no_gold=options.get("no_gold", False),
            id_column=options.get("id_column"),
            prompt=read_text(*as_paths(file)) if file else options.get("prompt"),
            attach=(attach,) if isinstance(attach, str) else tuple(attach),
            files=tuple(one for one in (options.get("schema"), file) if isinstance(one, str | os.PathLike)),
        )

    def stored(self) -> Record:
        """What a run's file keeps, beside its settings."""
        return {"schema": self.schema} if self.schema else {}

    def over(self, run: Mapping[str, object]) -> Self:
        """These inputs, and where they are silent, those that a run stored."""
        silent = (one.name for one in fields(self) if getattr(self, one.name) is one.default)
        kept: Record = {name: run[name] for name in silent if name in run}
        return replace(self, **kept)


NO_INPUTS = TaskInputs()
