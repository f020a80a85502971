import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from structbench_builders.errors import InputError

from .. import options, results
from ..scoring import Scoring, Summaries, column_choice, input_files, selection_for
from ..structeval_files import StructEvalFiles
from ..tables import print_summaries
from ..terminal import number, say


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=Path, nargs="*", metavar="FILE", help="replies, in any known format; several are scored as one")
    options.add_file_options(parser)
    options.add_rules(parser)
    add("--json", action="store_true", help="print the summary as JSON, and nothing else")
    add("--baselines", action=argparse.BooleanOptionalAction, help="default: in the table, but not with --json")
    add("--out", "--per-row", type=Path, metavar="FILE", help="per-row results: .jsonl, .csv or .parquet")
    add(
        "--fail-under", type=options.between(0, 1), metavar="SCORE", help="exit with 1 below this (strict, if computed)"
    )
    add("--workers", type=options.at_least(1), default=1, metavar="N", help="processes for the local engine")
    add("--engine", choices=["local", "ray"], default="local", help="with ray, --out is a folder for Parquet files")
    add("--ray-address", metavar="ADDRESS", help="a running cluster, such as auto (default: start Ray on loopback)")
    theirs = parser.add_argument_group("StructEval's flags").add_argument
    theirs("--input_path", "--input-path", type=Path, metavar="FILE", help="the same as FILE")
    theirs("--output_path", "--output-path", type=Path, metavar="FILE", help="write its evaluation JSON")
    theirs("--img_path", "--img-path", "--img_output_path", type=Path, metavar="DIR", help="save the pictures here")
    theirs(
        "--non_renderable_output_dir",
        "--non-renderable-output-dir",
        type=Path,
        metavar="DIR",
        help="save text tasks' code here",
    )


def _locally(args: argparse.Namespace, files: list[Path]) -> Summaries:
    if args.out:
        results.check_path(args.out)
    rules, selection = options.chosen_rules(args), selection_for(args, files[0])
    with options.vision(args) as vision:
        scoring = Scoring(files, selection, rules, vision, column_choice(args), args.workers)
        theirs = StructEvalFiles(rules[0], vision, args.img_path, args.non_renderable_output_dir)

        def records() -> Iterator[dict[str, Any]]:
            for result in scoring.results():
                if args.output_path or args.img_path or args.non_renderable_output_dir:
                    theirs.add(result)
                if args.out:
                    yield from scoring.records(result)

        if args.out:
            results.write_results(args.out, records())
        else:
            list(records())
    if args.output_path:
        theirs.write_evaluation(args.output_path)
    return scoring.summaries


def _on_ray(args: argparse.Namespace, files: list[Path]) -> Summaries:
    options.require_extra("ray", "ray")
    if args.judge or args.output_path or args.img_path or args.non_renderable_output_dir:
        raise InputError("--engine ray does not render or judge; score visual rows with the local engine")
    from ..on_ray import summarise_on_ray

    selection = selection_for(args, files[0])
    return summarise_on_ray(
        files, selection, options.chosen_rules(args), column_choice(args), args.out, args.ray_address
    )


def main(args: argparse.Namespace) -> int:
    names = [*args.files, *filter(None, [args.input_path])]
    if not names:
        raise InputError("name a file of replies: structbench score FILE --dataset DIR_OR_HUB_ID")
    with input_files(names) as files:
        options.refuse_overwriting(files, args.out)
        gathered = (_on_ray if args.engine == "ray" else _locally)(args, files)
    summaries = gathered.finish(not args.json if args.baselines is None else args.baselines)
    print_summaries(summaries, args.json)
    rules, summary = list(summaries.items())[-1]
    if args.fail_under is not None and (summary["score"] is None or summary["score"] < args.fail_under):
        say(f"The {rules} score, {number(summary['score'])}, does not reach --fail-under {args.fail_under:g}.")
        return 1
    return 0
