"""Prompts that are made from a template: the user's, or the default."""

import difflib
import json
import re
from collections.abc import Collection, Mapping
from functools import lru_cache

from ..files.records import folded
from ..scoring.core.wording import some
from .problems import Problems
from .rows import to_json
from .schemas import for_model

_BRACES = re.compile(r"\{([^{}\n]+)\}")
_LIKE_A_NAME = re.compile(r"\s*[^\W\d][\w.-]*( \w+)?\s*")


@lru_cache(maxsize=64)
def shown_schema(schema: str | None) -> str:
    """As a model sees it. Raises ValueError."""
    if schema is None:
        raise ValueError("the prompt holds {schema}, and the task has none; give one with --schema")
    try:
        return to_json(for_model(json.loads(schema)))
    except json.JSONDecodeError as error:
        raise ValueError(f"the schema is not JSON ({error})") from None


def default_prompt(text: str, schema: str | None) -> str:
    """Without `text`, the document is attached. Changing these words stops every run that used them from resuming."""
    asked = f"Extract the information from the {'document below' if text else 'attached document'}. Reply with JSON"
    form = (
        f" that follows this JSON Schema, and nothing else.\n\n{shown_schema(schema)}"
        if schema
        else ", and nothing else."
    )
    return asked + form + (f"\n\nDocument:\n{text}" if text else "")


class Template:
    def __init__(self, text: str, names: Collection[str]) -> None:
        """`names` are the columns that the tasks have."""
        self.text, self._names = text, names
        self._held = list(dict.fromkeys(_BRACES.findall(text)))
        # The columns that it holds.
        self.columns = [name for name in self._held if name in names and name != "schema"]

    def check(self, problems: Problems, offered: Collection[str]) -> None:
        """Braces that hold no column stay as they are, unless they seem to be meant for one that is `offered`."""
        for name in (name for name in (*self.columns, "schema") if f"{{{{{name}}}}}" in self.text):
            remedy = "For the value alone, write single braces"
            problems.notice("the prompt keeps the outer braces of these", remedy=remedy, case=f"{{{{{name}}}}}")
        spare = {folded(name): name for name in (*offered, "schema") if name not in self._held}
        for name in (name for name in self._held if name not in (*self._names, "schema")):
            if not _LIKE_A_NAME.fullmatch(name) and (folded(name) not in spare or '"' in name):
                continue
            if near := difflib.get_close_matches(folded(name), spare, 1, 0.8):
                problems.refuse(
                    f"the prompt holds {{{name}}}, which is no column", remedy=f"Write {{{spare[near[0]]}}}"
                )
            else:
                remedy = f"The columns are {some(list(offered), 12)}"
                problems.notice("these name no column, and stay in the prompt", remedy=remedy, case=f"{{{name}}}")

    def filled(self, cells: Mapping[str, object], schema: str | None) -> str:
        """In one pass, so that braces in a value are never filled in."""

        def value(found: re.Match[str]) -> str:
            if found[1] not in self.columns:
                return shown_schema(schema) if found[1] == "schema" else found[0]
            cell = cells.get(found[1])
            return to_json(cell) if isinstance(cell, dict | list | bool) else "" if cell is None else str(cell)

        return _BRACES.sub(value, self.text)
