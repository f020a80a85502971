import argparse
import json
from pathlib import Path

import structbench
from structbench.scoring.core.version import RULE_SETS

from .. import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", type=Path, nargs="+", metavar="FILE", help="replies, or results from `score --out`")
    parser.add_argument("--rules", choices=RULE_SETS, help="default: strict, or what a results file holds")
    parser.add_argument(
        "--show", type=options.at_least(0), default=10, metavar="N", help="flipped rows to list (default: 10)"
    )
    parser.add_argument("--json", action="store_true", help="everything, with all flipped rows")
    options.add_file_options(parser)


def main(args: argparse.Namespace) -> int:
    from structbench.api import open_results

    scoring = options.keywords(args, "runs", "show", "json") | {"rules": args.rules or "strict"}
    runs = [open_results(name, progress=True, **scoring) for name in args.runs]
    comparison = structbench.compare(*runs, rules=args.rules)
    print(json.dumps(comparison.to_dict(), indent=2) if args.json else comparison.text(args.show))
    return 0
