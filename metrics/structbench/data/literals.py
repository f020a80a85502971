"""Reads text that holds data, as JSON or as Python or NumPy prints it."""

import ast
import json
import re
from contextlib import suppress

from ..scoring.core.values import ABSENT

# Python's parser takes about a hundred times a text's size in memory.
_LONGEST_LITERAL = 1_000_000
# The first group is what NumPy puts around a list, and the second is a value or a sign.
_TOKEN = re.compile(
    r"""(?s)(array(?=\()|,\s*dtype=[\w<>']++)|(\w?\w?("{3}|'{3}|"|')(?:\\.|(?!\3).)*+\3?|[][{}(),:]|[^][{}(),:\s'"]++)"""
)


def _with_commas(text: str) -> str:
    """NumPy parts a list's items by spaces, where Python would join `'x' 'y'` into one text. Raises ValueError."""
    # For each open bracket: itself, and what has parted its items.
    pieces, levels = [","], [{"top"}]
    for token in filter(None, (found[2] for found in _TOKEN.finditer(text))):
        is_next = pieces[-1] not in "[{(,:" and token not in "]}),:"
        levels[-1].add(" " if is_next else "," if token == "," else "")
        if (" " in levels[-1] and levels[-1] - {"[", " ", ""}) or "," in levels[0]:
            raise ValueError("it is neither one Python literal nor NumPy's")
        if token in "[{(":
            levels.append({token})
        elif token in "]})" and len(levels) > 1:
            levels.pop()
        pieces += [",", token] if is_next else [token]
    return "".join(pieces[1:])


def parsed(text: str, *, python: bool) -> object:
    """ABSENT for text that is neither. Nothing in it is run."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if python and len(text) <= _LONGEST_LITERAL:
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return json.loads(json.dumps(ast.literal_eval(_with_commas(text))))
    return ABSENT
