"""Show text that may come from a user's file or a model, without letting it act as markup or control a terminal."""

import html
import re
from collections.abc import Iterable, Sequence

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    return _CONTROL.sub(lambda char: char[0].encode("unicode_escape").decode(), str(text))


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def table(headers: Sequence[str], lines: Iterable[Sequence[object]], markdown: bool = False) -> str:
    from tabulate import tabulate

    def cell(value: object) -> str:
        text = printable(value).replace("\n", "\\n")
        return re.sub(r"[\\`*_\[\]<>|&~]", r"\\\g<0>", text) if markdown else text

    cells = [list(map(cell, line)) for line in lines]
    return tabulate(cells, headers, "github" if markdown else "simple", disable_numparse=True)


def html_table(headers: Sequence[str], lines: Iterable[Sequence[object]]) -> str:
    """For a notebook."""

    def row(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(printable(cell))}</{tag}>" for cell in cells) + "</tr>"

    return (
        f"<table><thead>{row('th', headers)}</thead><tbody>{''.join(row('td', line) for line in lines)}</tbody></table>"
    )
