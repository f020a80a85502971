import argparse
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict
from pathlib import Path

import structbench
from structbench.errors import InputError
from structbench.providers.table import PROVIDERS, USUAL
from structbench.runner.settings import Connection
from structbench.scoring.core.rows import is_own

from .. import options
from ..options import at_least, between
from ..terminal import print_results


def configure(parser: argparse.ArgumentParser) -> None:
    asked = parser.add_mutually_exclusive_group(required=True)
    asked.add_argument("--model", help="the model's name")
    asked.add_argument("--function", metavar="MODULE:NAME", help="your own code, which gets a task and returns a reply")
    asking = options.add_request(parser)
    add = parser.add_argument
    add("--provider", choices=PROVIDERS, help=f"the model's API (default: {USUAL}, which most servers offer)")
    add("--base-url", metavar="URL", help="its server, such as http://localhost:8000/v1 (default: the provider's own)")
    add("--out", type=Path, metavar="FILE", help="for the replies (default: named after the model and settings)")
    add("--dry-run", action="store_true", help="show the first request and their number; send and save nothing")
    add("--json", action="store_true", help="print the summary as JSON, and nothing else")
    meaning = "a line for each field of gold (default: for your own tasks, but not with --json)"
    add("--fields", action=argparse.BooleanOptionalAction, help=meaning)
    meaning = "send syntax and schema errors back, up to N times"
    asking.add_argument("--repair", type=at_least(0), default=0, metavar="N", help=meaning)
    add = parser.add_argument_group("reaching the model").add_argument
    add("--local", action="store_true", help="use transformers (default for ORG/NAME or a folder, without --base-url)")
    add(
        "--api-key-env",
        metavar="NAME",
        help="the variable with the key (default: the provider's, such as OPENAI_API_KEY)",
    )
    add("--header", action="append", default=[], metavar="'NAME: VALUE'", help="may be repeated, and is not stored")
    add("--concurrency", type=at_least(1), default=Connection.concurrency, metavar="N", help="requests or rows at once")
    add("--retries", type=at_least(0), default=Connection.retries, metavar="N", help="default: %(default)s")
    add("--timeout", type=between(0.01), default=Connection.timeout, metavar="SECONDS", help="default: %(default)s")
    scoring = parser.add_argument_group("scoring")
    options.add_rules(scoring)
    options.add_price(scoring)
    options.add_matching(parser)
    options.add_visual(parser)


@contextmanager
def _prints_aside() -> Iterator[None]:
    """What a user's code prints, or a program that it starts, goes to standard error, so that it spoils no result."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)


def main(args: argparse.Namespace) -> int:
    keywords = options.keywords(args, "json", "dry_run", "fields")
    if args.fields and args.rules and set(args.rules) == {"published"}:
        raise InputError("--fields counts under strict rules; drop --rules published")
    with _prints_aside():
        done = structbench.run(dry_run=args.dry_run, progress=True, **keywords)
    if args.dry_run:
        print(json.dumps(asdict(done), indent=2, default=str) if args.json else done)
        return 0
    has_fields = (
        not args.json and "strict" in done.rules and is_own(next(done.records()).row) and bool(done.field_lines())
    )
    print_results(done, args.json, fields=has_fields if args.fields is None else args.fields)
    nothing_came = done.summary()["reasons"].keys() == {"api_error"}
    return 1 if nothing_came else 0
