"""Results or a leaderboard as one HTML page, or as Markdown."""

from ..decisions.leaderboard import Leaderboard
from ..files import atomic
from ..files.paths import PathLike, optional_path, refuse_overwriting
from ..results.results import Results
from .board_page import board_page
from .markdown import markdown_report
from .run_page import run_page


def report(
    results: Results | Leaderboard,
    out: PathLike | None = None,
    *,
    markdown: bool = False,
    title: str | None = None,
    all_rows: bool = False,
) -> str:
    """One HTML page that loads nothing, or with `markdown` or a name ending in .md, tables for a model card.

    The page counts every row, and embeds a sample of them if all would make it too large, unless `all_rows` is true.
    Returns the text, and writes it to `out` if that is given.
    """
    path = optional_path(out)
    markdown = markdown or (path is not None and path.suffix.lower() == ".md")
    if isinstance(results, Leaderboard):
        refuse_overwriting([file for run in results.runs for file in run.inputs], path)
        text = results.text(markdown=True) + "\n" if markdown else board_page(results, title or "Leaderboard")
    else:
        refuse_overwriting(results.inputs, path)
        text = markdown_report(results) if markdown else run_page(results, title or results.model, all_rows)
    if path:
        atomic.write(path, text)
    return text
