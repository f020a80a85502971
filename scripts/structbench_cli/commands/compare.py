import argparse
import json
from pathlib import Path

import structbench
from structbench.files.display import as_text
from structbench.scoring.core.version import RULE_SETS

from .. import options
from ..terminal import show, verdict


class _Margin(argparse.Action):
    """The flag's value may be left out, so what follows it is a file unless it is a number."""

    def __call__(self, parser: object, args: argparse.Namespace, value: object, flag: str | None = None) -> None:
        try:
            args.fail_on_regression = options.between(0, 1)(str(value))
        except argparse.ArgumentTypeError as error:
            raise argparse.ArgumentError(self, str(error)) from None
        except ValueError:
            args.fail_on_regression, args.runs = 0.0, [*(args.runs or ()), Path(str(value))]


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", type=Path, nargs="+", action="extend", metavar="FILE", help="replies, or results from `score --out`")
    add("--rules", choices=RULE_SETS, help="default: strict, or what a results file holds")
    add("--show", type=options.at_least(0), default=10, metavar="N", help="changed rows to list (default: 10)")
    add("--json", action="store_true", help="everything, with all fields and changed rows")
    add("--markdown", action="store_true", help="for a pull request's comment")
    gates = parser.add_argument_group("gates")
    meaning = (
        "exit with 1 if the second run drops significantly, and by more than this, overall, in a config or in a field"
    )
    gates.add_argument("--fail-on-regression", action=_Margin, nargs="?", const="0", metavar="MARGIN", help=meaning)
    options.add_max_unscored(gates)
    options.add_file_options(parser)


def main(args: argparse.Namespace) -> int:
    from structbench.api import open_each
    from structbench.decisions.gates import regressions

    if args.fail_on_regression is not None and len(args.runs) != 2:
        raise structbench.InputError("--fail-on-regression takes two runs: the base, then the new one")
    if args.fail_on_regression is None and args.max_unscored is not None:
        raise structbench.InputError("--max-unscored is part of the gate; add --fail-on-regression")
    own = ("runs", "show", "json", "markdown", "fail_on_regression", "max_unscored", "price")
    scoring = options.keywords(args, *own)
    scoring["rules"] = args.rules or "strict"
    runs = open_each([name.expanduser() for name in args.runs], progress=True, **scoring)
    comparison = structbench.compare(*runs, rules=args.rules, price=args.price)
    if args.json or args.markdown:
        print(json.dumps(comparison.to_dict(), indent=2) if args.json else comparison.text(args.show, markdown=True))
    else:
        show(comparison.text(args.show))
    if args.fail_on_regression is None:
        return 0
    failures = regressions(comparison.comparisons[0], args.fail_on_regression, args.max_unscored)
    for failure in failures if args.markdown and not args.json else ():
        print(f"\n**{as_text(failure, markdown=True)}**")
    return verdict(failures)
