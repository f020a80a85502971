import argparse
import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import asdict

import structbench
from structbench.backends.results import Checked
from structbench.backends.shares import Shares
from structbench.backends.table import BACKENDS, TIMEOUT
from structbench.errors import InputError

from .. import options
from ..terminal import show


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("schemas", nargs="*", metavar="SCHEMA", help="a JSON, YAML or Python file, a folder, or MODULE:CLASS")
    meaning = f"{', '.join(BACKENDS)}; may be repeated (default: the decoders that are installed)"
    add("--backend", action="append", dest="backends", choices=BACKENDS, metavar="NAME", help=meaning)
    add("--example", action="append", default=[], metavar="FILE|JSON", help="answers to try too; may be repeated")
    add("--json", action="store_true", help="print every result as JSON, and nothing else")
    meaning = "after which one step of a backend is a hang (default: %(default)g)"
    add("--timeout", type=options.between(0.01, 1e6), default=TIMEOUT, metavar="SECONDS", help=meaning)
    rows = options.add_dataset(parser, "upstream, with --config")
    rows.add_argument("--limit", type=options.at_least(1), metavar="N", help="rows of each --config, or else in all")
    rows.add_argument("--jobs", type=options.at_least(1), metavar="N", help="schemas at once (default: cores, up to 8)")
    options.add_own_tasks(parser)


def _status(results: Sequence[Checked | Shares]) -> int:
    """A schema that could not be tested is not clean, and needs more input."""
    return 1 if any(one.has_findings for one in results) else 0 if all(one.clean for one in results) else 2


def _of_dataset(args: argparse.Namespace) -> int:
    from structbench.backends.text import shares_text

    if args.schemas or args.example:
        raise InputError("with --dataset or --config, gold is the examples, and a schema for the tasks is --schema")
    with redirect_stdout(sys.stderr):
        results = structbench.check_dataset(progress=True, **options.keywords(args, "schemas", "example", "json"))
    if args.json:
        print(json.dumps([shares.as_dict() for shares in results], indent=2))
    else:
        show(shares_text(results))
    return _status(results)


def main(args: argparse.Namespace) -> int:
    from structbench.backends.checking import PartlyChecked
    from structbench.backends.text import results_text

    if args.dataset or args.config:
        return _of_dataset(args)
    others = options.keywords(args, "schemas", "schema", "backends", "example", "json", "timeout")
    if unused := [name for name, value in others.items() if value]:
        raise InputError(f"--{unused[0].replace('_', '-')} needs --dataset")
    problem = None
    try:
        with redirect_stdout(sys.stderr):
            schemas = args.schemas + [args.schema] * bool(args.schema)
            results = structbench.check(schemas, args.backends, args.example, timeout=args.timeout)
    except PartlyChecked as error:
        problem, results = error, list(error.results)
    if args.json:
        print(json.dumps([asdict(found) | {"clean": found.clean} for found in results], indent=2))
    elif results:
        show(results_text(results))
    if problem:
        raise problem
    return _status(results)
