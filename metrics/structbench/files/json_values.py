"""Stream the values of a JSON Lines file, or the items of a JSON array, without holding the file in memory."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from ..errors import InputError

_START = re.compile(r"[^\s,\ufeff\x1a]")
_CHUNK = 1 << 20
_decode = json.JSONDecoder().raw_decode


def json_values(path: Path, text: TextIO, *, opens_arrays: bool = True) -> Iterator[tuple[str, object]]:
    """Each top-level value with its place, however it is laid out. An array at the top may give its items."""
    buffer, position, line, ended, in_array = "", 0, 1, False, False
    while True:
        start = found.start() if (found := _START.search(buffer, position)) else len(buffer)
        line += buffer.count("\n", position, start)
        position = start
        if position < len(buffer):
            if opens_arrays and buffer[position] == ("]" if in_array else "["):
                in_array, position = not in_array, position + 1
                continue
            try:
                value, end = _decode(buffer, position)
                if end < len(buffer) or ended:
                    yield f"line {line}", value
                    line += buffer.count("\n", position, end)
                    position = end
                    continue
            except json.JSONDecodeError as error:
                # An error with a line end after it cannot come from where the chunk happens to stop.
                if ended or buffer.find("\n", error.pos) >= 0:
                    raise _not_json(path, line, buffer[position : error.pos], error) from None
            except (ValueError, RecursionError) as error:
                raise InputError(f"{path}, line {line}: the JSON cannot be read ({error}); fix or remove it") from None
        elif ended:
            if in_array:
                raise InputError(f"{path}, line {line}: the JSON array is never closed; the file may be cut off")
            return
        more = text.read(max(_CHUNK, len(buffer) - position))
        buffer, position, ended = buffer[position:] + more, 0, not more


def _not_json(path: Path, line: int, before: str, error: json.JSONDecodeError) -> InputError:
    below = before.count("\n")
    where = f"line {line}" if not below else f"line {line + below}, in the record that starts on line {line}"
    return InputError(f"{path}, {where}: not valid JSON ({error.msg.removesuffix(' at')}); fix or remove that record")
