import argparse
import json
from dataclasses import asdict
from pathlib import Path

import structbench
from structbench.runner.settings import Connection

from .. import options
from ..options import at_least, between
from ..terminal import print_results


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, help="the model's name")
    asking = options.add_request(parser)
    add = parser.add_argument
    add("--base-url", metavar="URL", help="an OpenAI-compatible endpoint, such as http://localhost:8000/v1")
    add("--out", type=Path, metavar="FILE", help="for the replies (default: named after the model and settings)")
    add("--dry-run", action="store_true", help="show the first request and their number; send and save nothing")
    add("--json", action="store_true", help="print the summary as JSON, and nothing else")
    meaning = "send syntax and schema errors back, up to N times"
    asking.add_argument("--repair", type=at_least(0), default=0, metavar="N", help=meaning)
    add = parser.add_argument_group("reaching the model").add_argument
    add("--local", action="store_true", help="use transformers (default for ORG/NAME or a folder, without --base-url)")
    add("--api-key-env", default=Connection.api_key_env, metavar="NAME", help="default: %(default)s")
    add("--header", action="append", default=[], metavar="'NAME: VALUE'", help="may be repeated, and is not stored")
    add("--concurrency", type=at_least(1), default=Connection.concurrency, metavar="N", help="requests or rows at once")
    add("--retries", type=at_least(0), default=Connection.retries, metavar="N", help="default: %(default)s")
    add("--timeout", type=between(0.01), default=Connection.timeout, metavar="SECONDS", help="default: %(default)s")
    scoring = parser.add_argument_group("scoring")
    options.add_rules(scoring)
    options.add_price(scoring)
    options.add_matching(parser)
    options.add_visual(parser)


def main(args: argparse.Namespace) -> int:
    keywords = options.keywords(args, "json", "dry_run")
    if args.dry_run:
        dry = structbench.run(dry_run=True, **keywords)
        print(json.dumps(asdict(dry), indent=2, default=str) if args.json else dry)
        return 0
    results = structbench.run(progress=True, **keywords)
    print_results(results, args.json)
    nothing_came = results.summary()["reasons"].keys() == {"api_error"}
    return 1 if nothing_came else 0
