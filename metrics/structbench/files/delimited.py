"""Read CSV and its relatives. Every cell stays text."""

import itertools
import logging
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TextIO

from ..errors import InputError
from ..scoring.parse.csv_text import CsvError, csv_records

log = logging.getLogger("structbench")

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 30


def _find_header(lines: list[str], is_header: Callable[[list[str]], bool]) -> tuple[int, str] | None:
    for number, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            if any(is_header(cells) for _, cells in csv_records([line], delimiter, skip_spaces=True)):
                return number, delimiter
    return None


def _swallows_records(cells: list[str], delimiter: str) -> bool:
    """Whether a cell has a line that begins with an id like this record's own."""
    if not any("\n" in cell for cell in cells) or not (stem := re.fullmatch(r"([A-Za-z][\w-]*?)\d+", cells[0].strip())):
        return False
    return any(re.search(rf"\n{stem[1]}\d+ ?{re.escape(delimiter)}", cell) for cell in cells)


def delimited_records(
    path: Path, text: TextIO, is_header: Callable[[list[str]], bool]
) -> Iterator[tuple[str, dict[str, str]]]:
    """Titles above the header, blank rows and repeats of the header are passed over."""
    head = list(itertools.islice(text, _HEADER_WITHIN))
    # Without a header that the caller knows, take the first line, so that the caller can say which columns it lacks.
    first = next(number for number, line in enumerate([*head, "."]) if line.strip())
    skipped, delimiter = _find_header(head, is_header) or (first, max(_DELIMITERS, key="".join(head[:5]).count))
    spaced = any(f"{delimiter} " in line for line in head[skipped : skipped + 1])
    records = csv_records(itertools.chain(head[skipped:], text), delimiter, skip_spaces=spaced, strict=True)
    try:
        header = [name.strip() for _, names in itertools.islice(records, 1) for name in names]
        if repeated := [name for name in header if name and header.count(name) > 1]:
            raise InputError(f"{path}, line {skipped + 1}: two columns are named {repeated[0]!r}; rename one")
        width = max((index + 1 for index, name in enumerate(header) if name), default=0)
        unnamed = [index for index, name in enumerate(header) if index and not name]
        for line, cells in records:
            if not any(cell.strip(" \t\x1a") for cell in cells) or [cell.strip(" \ufeff") for cell in cells] == header:
                continue
            place = f"line {skipped + line}"
            if len(cells) < width or any(cell.strip() for cell in cells[len(header) :]):
                raise InputError(
                    f"{path}, {place}: expected {width} cells ({', '.join(header)[:200]}), found {len(cells)}; "
                    f"put quotes around text that holds {delimiter!r} or a line break, and remove notes and totals"
                )
            if _swallows_records(cells, delimiter):
                raise InputError(
                    f"{path}, {place}: a quote is not closed, so the next records fell into its cell; close it"
                )
            for n in [n for n in unnamed if "".join(cells[n : n + 1]).strip()]:
                unnamed.remove(n)
                log.warning("%s, %s: column %d has no name, so it is not read", path, place, n + 1)
            yield (
                place,
                {name: cell for n, (name, cell) in enumerate(zip(header, cells, strict=False)) if name or not n},
            )
    except CsvError as error:
        raise InputError(
            f'{path}, line {skipped + error.start}: not valid CSV ({error}); inside a quoted cell, write each " as ""'
        ) from None
