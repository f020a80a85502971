import argparse
from pathlib import Path

import structbench
from structbench.errors import InputError

from .. import options
from ..terminal import print_results, verdict


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=Path, nargs="*", metavar="FILE", help="replies, answers or results; several count as one")
    reading = options.add_file_options(parser)
    options.add_model(reading)
    options.add_rules(parser)
    add("--fields", action="store_true", help="add a line for each field of gold, under strict rules")
    add("--out", type=Path, metavar="FILE", help="store the results: .jsonl, .csv, .xlsx or .parquet")
    add("--json", action="store_true", help="print the summary as JSON, and nothing else")
    add("--baselines", action=argparse.BooleanOptionalAction, help="default: in the table, but not with --json")
    gates = parser.add_argument_group("gates")
    meaning = "exit with 1 below this, overall or for a config, a metric or a field; may be repeated"
    gates.add_argument("--fail-under", action="append", default=[], metavar="[NAME=]SCORE", help=meaning)
    options.add_max_unscored(gates)
    add = parser.add_argument_group("large files").add_argument
    add("--workers", type=options.at_least(1), default=1, metavar="N", help="processes for the local engine")
    add("--engine", choices=["local", "ray"], default="local", help="with ray, --out is a folder for Parquet files")
    add("--ray-address", metavar="ADDRESS", help="a running cluster, such as auto (default: start Ray on loopback)")
    add = options.add_structeval(parser).add_argument
    add("--input_path", type=Path, metavar="FILE", help="the same as FILE")
    add("--output_path", type=Path, metavar="FILE", help="write its evaluation JSON")
    add("--img_path", "--img_output_path", type=Path, metavar="DIR", help="save the pictures here")
    add("--non_renderable_output_dir", type=Path, metavar="DIR", help="save text tasks' code here")


def main(args: argparse.Namespace) -> int:
    names = [*args.files, *filter(None, [args.input_path])]
    if not names:
        raise InputError("name a file of replies: structbench score FILE --gold GOLD, or --dataset DIR_OR_HUB_ID")
    own = ("files", "input_path", "json", "baselines", "fields", "fail_under", "max_unscored")
    if args.fields and args.rules and set(args.rules) == {"published"}:
        raise InputError("--fields counts under strict rules; drop --rules published")
    results = structbench.score_files(names, progress=True, **options.keywords(args, *own))
    print_results(results, args.json, args.baselines, args.fields)
    if not args.fail_under and args.max_unscored is None:
        return 0
    from structbench.decisions.gates import below_thresholds

    return verdict(below_thresholds(results, args.fail_under, args.max_unscored))
