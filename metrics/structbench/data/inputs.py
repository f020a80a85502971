"""What a user says about their own tasks, beside naming them: the schema, the gold, the prompt and the documents."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Self, TypedDict

from ..errors import InputError
from ..files.memory import Held, held
from ..files.paths import PathLike, as_paths
from ..files.records import Record
from ..files.text import read_text
from ..scoring.core.objects import json_text
from .importing import source_file
from .schemas import named_schema

# Runs store it under `prompts`. Those without it had chat turns joined into one text, and no default prompt.
_PROMPTS = 2
_OF_GOLD = ("gold", "gold_column", "no_gold")
# The key under which a run stores gold that was a table in memory.
_TABLE = "x-table"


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


def _stored_gold(gold: object) -> object:
    if isinstance(gold, str | os.PathLike):
        return str(Path(gold).expanduser().absolute())
    if isinstance(gold, Mapping):
        return json.loads(json_text({str(name): answer for name, answer in gold.items()}))
    records = held(gold, "the given gold")
    kept = json.loads(json_text(list(records.values)))
    return {_TABLE: kept, "is_padded": records.is_padded} if records.is_table else kept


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
    # The options that need not have an effect on the tasks, such as those that a run stored.
    optional: frozenset[str] = frozenset()
    # Whether prompts are to be made as they were for a run of an earlier release.
    is_earlier: bool = False

    @classmethod
    def among(cls, options: TaskOptions) -> Self:
        file, attach, gold = options.get("prompt_file"), options.get("attach") or (), options.get("gold")
        if file and options.get("prompt") is not None:
            raise InputError("--prompt and --prompt-file are two ways to give the prompt; choose one")
        if options.get("no_gold") and (gold is not None or options.get("gold_column")):
            raise InputError(f"--no-gold contradicts --gold{'-column' if gold is None else ''}; leave one out")
        prompt = read_text(*as_paths(file)).replace("\r\n", "\n").removesuffix("\n") if file else options.get("prompt")
        if prompt is not None and not (isinstance(prompt, str) and prompt.strip()):
            raise InputError(f"{file or '--prompt'} holds no text; write a prompt, or leave it out for the default")
        schema = named_schema(options.get("schema"))
        return cls(
            schema=schema,
            gold=list(gold) if isinstance(gold, Iterator) else gold,
            gold_column=options.get("gold_column"),
            no_gold=bool(options.get("no_gold")),
            id_column=options.get("id_column"),
            prompt=prompt,
            attach=(attach,) if isinstance(attach, str) else tuple(dict.fromkeys(attach)),
            files=tuple(filter(None, (source_file(options.get("schema")), file))),
        )

    def _said(self) -> list[str]:
        options = (one for one in fields(self) if one.name in TaskOptions.__annotations__)
        return [one.name for one in options if getattr(self, one.name) is not one.default]

    def stored(self) -> Record:
        """What a run's file keeps, beside its settings. It is plain JSON, and holds in any working folder."""
        kept = {name: getattr(self, name) for name in self._said()} | (
            {"attach": list(self.attach)} if self.attach else {}
        )
        kept |= {} if self.gold is None else {"gold": _stored_gold(self.gold)}
        return kept if self.is_earlier else kept | {"prompts": _PROMPTS}

    def over(self, run: Mapping[str, object]) -> Self:
        """These inputs, and where they are silent, those that a run stored. An empty `run` is none."""
        said = self._said()
        # Other gold takes the place of all that was said of gold. Another column may be one of the same file.
        said += _OF_GOLD if {"gold", "no_gold"} & {*said} else ["no_gold"] if "gold_column" in said else []
        kept: Record = {name: run[name] for name in TaskOptions.__annotations__ if name in run and name not in said}
        if isinstance(table := kept.get("gold"), dict) and _TABLE in table:
            kept["gold"] = Held("the given gold", table[_TABLE], is_table=True, is_padded=table["is_padded"])
        kept |= {"attach": tuple(kept["attach"])} if "attach" in kept else {}
        is_earlier = self.is_earlier or (bool(run) and "prompts" not in run)
        return replace(self, **kept, optional=self.optional.union(kept), is_earlier=is_earlier)

    def for_replies(self) -> Self:
        """Where replies are read, --id-column may name a column that only they have."""
        return replace(self, optional=self.optional | {"id_column"})

    def refuse_unused(self, name: str) -> None:
        """For a dataset whose rows are ready."""
        if unused := [one for one in self._said() if one not in self.optional]:
            flags = " and ".join(f"--{one.replace('_', '-')}" for one in unused)
            raise InputError(f"{flags} would have no effect, since {name} has prompts, gold and schemas of its own")


NO_INPUTS = TaskInputs()
