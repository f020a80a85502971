import argparse
from collections import Counter
from pathlib import Path

from structbench.scoring.task_types import RULE_SETS
from structbench_builders.errors import InputError
from structbench_builders.files.records import read_records

from .. import options
from ..predictions import first_record
from ..scoring import Scoring, column_choice, selection_for
from ..structeval_files import StructEvalFiles
from ..terminal import say, table


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, nargs="?", metavar="FILE", help="replies, in any known format")
    add("--input_path", "--input-path", type=Path, metavar="FILE", help="the same as FILE")
    add(
        "--img_output_path",
        "--img-output-path",
        "--out",
        type=Path,
        required=True,
        metavar="DIR",
        help="for the pictures",
    )
    add(
        "--non_renderable_output_dir",
        "--non-renderable-output-dir",
        type=Path,
        metavar="DIR",
        help="for text tasks' code",
    )
    add(
        "--output_path",
        "--output-path",
        type=Path,
        metavar="FILE",
        help="StructEval's JSON with render_score (default: the input)",
    )
    add("--rules", choices=RULE_SETS, default="published")
    options.add_file_options(parser)


def main(args: argparse.Namespace) -> int:
    file = args.file or args.input_path
    if file is None:
        raise InputError("name a file of replies: structbench render FILE --img_output_path DIR")
    outcomes: Counter[str] = Counter()
    absent: dict[str, None] = {}
    with options.vision(args) as vision:
        files = StructEvalFiles(args.rules, vision, args.img_output_path, args.non_renderable_output_dir)
        for result in Scoring([file], selection_for(args, file), [args.rules], vision, column_choice(args)).results():
            files.add(result)
            score = result.scores[args.rules]
            if result.row["task_type"] == "structeval_visual":
                outcomes["rendered" if score.metrics.get("render_score") else score.reason] += 1
                absent |= {score.detail: None} if score.reason == "no_renderer" else {}
    # As upstream does, its inference JSON gains `render_score` in place. No other kind of file is rewritten.
    is_theirs = "raw_output_metric" in first_record(file, column_choice(args)) and file.suffix == ".json"
    if args.output_path or is_theirs:
        records = [record for _, record in read_records(file, lambda names: "generation" in names)]
        files.write_render_scores(args.output_path or file, records)
    print(table(["visual rows", "count"], outcomes.most_common()))
    for detail in absent:
        say(f"no_renderer: {detail}")
    say(f"Saved {files.saved:,} pictures in {args.img_output_path}")
    return 0
