"""Pictures that only print a text: how to make one in each format, and how to tell one."""

import json
import re
import textwrap
from collections.abc import Callable, Iterable

CONSTANT_PAGE = "Overview. A title, a list of 3 items, a table, and a blue bar chart that runs from left to right."

_PHRASE = 5
_SOURCE = re.compile(r"<code>.*</code>|```.*?```", re.DOTALL)
# What a task quotes, it wants shown.
_QUOTED = re.compile(r"""\"[^"\n]*"|“[^”\n]*”|(?<!\w)'[^'\n]*'(?!\w)|`[^`\n]*`""")


def _phrases(*texts: str) -> set[tuple[str, ...]]:
    runs = (re.findall(r"[^\W_]+", text.casefold()) for text in texts)
    return {tuple(words[at : at + _PHRASE]) for words in runs for at in range(len(words) - _PHRASE + 1)}


def reprints(shown: str, prompt: str, wanted: Iterable[str] = ()) -> bool:
    """Whether a picture takes in a good part of the prompt's instructions and little else, or most of them and anything.

    `wanted` is text that a right answer is known to hold.
    """
    picture = _phrases(shown)
    instructions = _phrases(*(part for text in _SOURCE.split(prompt) for part in _QUOTED.split(text)))
    instructions -= _phrases(*wanted)
    has_little_else = 2 * len(picture & _phrases(prompt)) >= len(picture)
    return len(picture & instructions) >= max(4, len(instructions) * (1 if has_little_else else 2) / 3)


def _html(lines: list[str]) -> str:
    return f"<div>{'<br/>'.join(lines)}</div>"


def _svg(lines: list[str]) -> str:
    texts = "".join(f'<text x="8" y="{20 * at}">{line}</text>' for at, line in enumerate(lines, 1))
    return f'<svg xmlns="http://www.w3.org/2000/svg" width="600" height="{20 * len(lines) + 10}">{texts}</svg>'


def _tex(lines: list[str]) -> str:
    return "\\\\\n".join(lines)


_PAGES: dict[str, Callable[[list[str]], str]] = {
    "html": _html,
    "svg": _svg,
    "markdown": "\n\n".join,
    "canvas": lambda lines: (
        f'const pen = document.getElementById("canvas").getContext("2d");\npen.font = "14px Arial";\n'
        f"{json.dumps(lines)}.forEach((line, at) => pen.fillText(line, 8, 16 * at + 16));"
    ),
    "vega": lambda lines: json.dumps(
        {"data": {"values": [{}]}, "mark": {"type": "text", "text": lines, "fontSize": 14}}
    ),
    "mermaid": lambda lines: f'flowchart TB\n  a["{"<br/> ".join(lines)}"]',
    "react": lambda lines: f"export default function App() {{ return {_html(lines)}; }}",
    "vue": lambda lines: f"<template>{_html(lines)}</template>",
    "angular": lambda lines: (
        'import { Component } from "@angular/core";\n'
        f'@Component({{ selector: "app-root", standalone: true, template: `{_html(lines)}` }})\nexport class AppComponent {{}}'
    ),
    "matplotlib": lambda lines: (
        f'import matplotlib.pyplot as plt\nplt.axis("off")\nplt.text(0, 0, {chr(10).join(lines)!r})'
    ),
    "typst": " \\\n".join,
    "latex": _tex,
    "tikz": lambda lines: f"\\begin{{tikzpicture}}\\node[align=left] {{{_tex(lines)}}};\\end{{tikzpicture}}",
}


def printed(language: str, text: str) -> str:
    """Code that shows the text, less all signs that any format would take for markup."""
    plain = " ".join(re.sub(r"[^A-Za-z0-9,.]", " ", text).split())
    return _PAGES[language](textwrap.wrap(plain, 64)[:60] or ["."])
