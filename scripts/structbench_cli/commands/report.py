import argparse
from pathlib import Path

import structbench

from .. import options
from ..terminal import say


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="replies, or results from `score --out`")
    add("--out", type=Path, metavar="FILE", help="default: report.html, or standard output for --markdown")
    add("--markdown", action="store_true", help="Markdown for a model card or a pull request instead")
    add("--title", help="default: the run's model, or the file's name")
    add("--all-rows", action="store_true", help="embed every row and preview, however large the page gets")
    options.add_rules(parser)
    options.add_model(options.add_file_options(parser))


def main(args: argparse.Namespace) -> int:
    out = args.out or (None if args.markdown else Path("report.html"))
    results = structbench.score_files(progress=True, **options.keywords(args, "out", "markdown", "title", "all_rows"))
    text = structbench.report(results, out, markdown=args.markdown, title=args.title, all_rows=args.all_rows)
    if out is None:
        print(text, end="")
    else:
        say(f"Wrote {out}")
    return 0
