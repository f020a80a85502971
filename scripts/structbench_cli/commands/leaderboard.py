import argparse
import json
from pathlib import Path

import structbench
from structbench.scoring.core.version import RULE_SETS

from .. import options
from ..terminal import say, show


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="replies or results, of one model each or with a `model` column",
    )
    add("--rules", choices=RULE_SETS, help="what to rank by (default: strict)")
    add("--markdown", action="store_true", help="print the table as Markdown")
    add("--json", action="store_true", help="print every figure as JSON")
    add("--out", type=Path, metavar="FILE", help="also write a page, or Markdown if the name ends in .md")
    add("--title", help="of the page")
    options.add_file_options(parser)


def main(args: argparse.Namespace) -> int:
    from structbench.api import open_models

    runs = open_models(progress=True, **options.keywords(args, "rules", "markdown", "json", "out", "title", "price"))
    board = structbench.leaderboard(*runs, rules=args.rules, price=args.price)
    if args.out:
        structbench.report(board, args.out, title=args.title)
        say(f"Wrote {args.out}")
    if args.json or args.markdown:
        print(json.dumps(board.to_dict(), indent=2) if args.json else board.text(markdown=True))
    else:
        show(board.text())
    tied = [entry for entry in board.models if entry["rank"] == 1]
    if (
        not args.price
        and len(tied) > 1
        and any(entry["cost"] is None and "tokens_per_reply" in entry["usage"] for entry in tied)
    ):
        say("To find the cheapest, give each model's dollars for a million tokens: --price MODEL=IN,OUT")
    return 0
