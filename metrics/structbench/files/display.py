"""Show text that may come from a user's file or a model, without letting it act as markup or control a terminal."""

import html
import re
from collections.abc import Iterable, Sequence

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    return _CONTROL.sub(lambda char: char[0].encode("unicode_escape").decode(), str(text))


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def as_text(value: object, markdown: bool = False) -> str:
    return (
        re.sub(r"[\\`*_\[\]<>|&~{}$@#]|(?<=\w):(?=//)|(?<=www)\.", r"\\\g<0>", printable(value))
        if markdown
        else printable(value)
    )


def table(headers: Sequence[str], lines: Iterable[Sequence[object]], markdown: bool = False) -> str:
    from tabulate import tabulate

    cells = [[as_text(cell, markdown) for cell in line] for line in lines]
    return tabulate(
        cells,
        [as_text(header, markdown) for header in headers],
        "github" if markdown else "simple",
        disable_numparse=True,
    )


def html_table(headers: Sequence[str], lines: Iterable[Sequence[object]]) -> str:
    """For a notebook."""

    def row(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(printable(cell))}</{tag}>" for cell in cells) + "</tr>"

    return (
        f"<table><thead>{row('th', headers)}</thead><tbody>{''.join(row('td', line) for line in lines)}</tbody></table>"
    )


def span(low: float, high: float) -> str:
    return f"{number(low)}-{number(high)}"
