"""One model's results as Markdown, for a model card or a pull request."""

import re
from collections.abc import Iterator

from ..files.display import as_text, number, printable, table
from ..results.field_text import contrast, suggestion, weakest
from ..results.results import Results
from ..results.tables import headline, remarks, score_lines
from ..scoring.stats.field_table import FieldLine

_MOST_FIELDS = 10
_COUNTS = ("right", "wrong", "missing", "unexpected")


def _code(text: str) -> str:
    """Its fence is longer than any run of backticks in the text, so the text cannot end it."""
    fence = "`" * (1 + max(map(len, re.findall("`*", text))))
    padding = " " if len(fence) > 1 else ""
    return f"{fence}{padding}{printable(text)}{padding}{fence}"


def _weak_field(line: FieldLine, with_subset: bool) -> Iterator[str]:
    where = f" in {as_text(line['subset'], markdown=True)}" if with_subset else ""
    counts = ", ".join(f"{count:,} {kind}" for kind, count in line.items() if kind in _COUNTS and count)
    yield f"- {_code(line['field'])}{where}: F1 {number(line['f1'])} ({counts})"
    yield from (f"  - {_code(contrast(mismatch))}" for mismatch in line["mismatches"])
    if said := suggestion(line):
        words, _, flag = said.removesuffix("`").partition("`")
        yield f"  - {words}{_code(flag)}"


def markdown_report(results: Results) -> str:
    summaries = results.summaries(baselines=True)
    paragraphs = [as_text(headline(summaries).replace("\n", " "), markdown=True)]
    paragraphs.append(table(*score_lines(summaries), markdown=True))
    if "strict" in summaries and (weak := weakest(results.field_lines(), _MOST_FIELDS)):
        with_subset = len(summaries["strict"]["subsets"]) > 1
        paragraphs += [
            "The weakest fields:",
            "\n".join(text for line in weak for text in _weak_field(line, with_subset)),
        ]
    if len(summaries) > 1:
        paragraphs.append(f"Baselines are given as {' / '.join(summaries)}.")
    paragraphs += [as_text(remark, markdown=True) for remark in remarks(summaries, with_reasons=False)]
    return "\n\n".join(paragraphs) + "\n"
