"""Reads text that holds data, as JSON or as Python prints it."""

import ast
import json
from contextlib import suppress

from ..scoring.core.values import ABSENT

# Python's parser takes about a hundred times a text's size in memory.
_LONGEST_LITERAL = 1_000_000


def parsed(text: str, *, python: bool) -> object:
    """ABSENT for text that is neither. Nothing in it is run."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if python and len(text) <= _LONGEST_LITERAL:
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return json.loads(json.dumps(ast.literal_eval(text.strip())))
    return ABSENT
