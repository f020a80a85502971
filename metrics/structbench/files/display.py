"""Show text that may come from a user's file or a model, without letting it act as markup or control a terminal."""

import io
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

# Of every table and note in a terminal or a pipe.
WIDTH = 100
_GAP, _SENTENCE, _LONG_NAME = 2, 24, 48
# A command, a quoted name or a word with its number, such as a line's.
_BELONGS_TOGETHER = re.compile(r"`[^`]{1,90}`|(?<!\w)'[^']{1,60}'(?!\w)|\b\w{1,30} \d")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~{}$@#]|(?<=\w):(?=//)|(?<=www)\.")


def printable(text: object) -> str:
    return _CONTROL.sub(lambda char: char[0].encode("unicode_escape").decode(), str(text))


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def as_text(value: object, markdown: bool = False) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(value)) if markdown else printable(value)


def wrapped(text: str) -> str:
    """Each line within the width, and continued with an indent. A longer word, such as a path, is left whole."""

    def of_line(line: str) -> str:
        if len(line) <= WIDTH:
            return line
        bound = _BELONGS_TOGETHER.sub(lambda words: words[0].replace(" ", "\0"), line)
        indent = " " * (len(line) - len(line.lstrip()) + 4)
        parts = textwrap.fill(bound, WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)
        return parts.replace("\0", " ")

    return "\n".join(map(of_line, text.split("\n")))


def _blocks(widths: Sequence[int], keys: int) -> Iterator[list[int]]:
    """The columns that fit side by side. Every block begins with the first `keys` of them."""
    block = list(range(keys))
    for column in range(keys, len(widths)):
        if len(block) > keys and sum(widths[one] + _GAP for one in block) + widths[column] > WIDTH:
            yield block
            block = list(range(keys))
        block.append(column)
    yield block


def _terminal_table(names: list[str], cells: list[list[str]], keys: int) -> str:
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    def least_width(name: str, *texts: str) -> int:
        """Headers and sentences can take several lines. A name is cut only if it is very long."""
        words = (min(cell_len(word), _LONG_NAME) for text in (name, *texts) for word in text.split())
        return max([1, *words, *(min(cell_len(text), _SENTENCE) for text in texts)])

    columns = list(zip(names, *cells, strict=True))
    least = [least_width(*column) for column in columns]
    console, tables = Console(file=io.StringIO(), width=WIDTH, height=25, legacy_windows=False), []
    for block in _blocks(least, keys):
        widths = {one: max(1, *map(cell_len, columns[one])) for one in block}
        while sum(widths.values()) + _GAP * (len(block) - 1) > WIDTH:
            widths[max(block, key=lambda one: widths[one] - least[one])] -= 1
        headers = (Column(Text(names[one]), overflow="fold", width=widths[one]) for one in block)
        grid = Table(*headers, box=None, padding=(0, _GAP, 0, 0), pad_edge=False)
        grid.add_row(*("-" * widths[one] for one in block))
        for line in cells:
            grid.add_row(*(Text(line[one]) for one in block))
        drawn = console.render_lines(grid, pad=False)
        tables.append("\n".join("".join(part.text for part in parts).rstrip() for parts in drawn))
    return "\n\n".join(tables)


def table(headers: Sequence[str], lines: Iterable[Sequence[object]], markdown: bool = False, *, keys: int = 1) -> str:
    """For a terminal, columns that do not fit go on in another table, which repeats the first `keys` of them."""
    names, *cells = ([as_text(cell, markdown) for cell in line] for line in (headers, *lines))
    if markdown:
        return "\n".join(f"| {' | '.join(line)} |" for line in (names, ["---"] * len(names), *cells))
    return _terminal_table(names, cells, keys)


def html_table(headers: Sequence[str], lines: Iterable[Sequence[object]]) -> str:
    """For a notebook. The library escapes every cell."""
    import pandas

    cells = [[printable(cell) for cell in line] for line in lines]
    return pandas.DataFrame(cells, columns=[printable(header) for header in headers]).to_html(index=False, border=0)


def span(low: float, high: float) -> str:
    return f"{number(low)}-{number(high)}"
