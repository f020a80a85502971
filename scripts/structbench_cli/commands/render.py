import argparse
from pathlib import Path

from structbench.errors import InputError
from structbench.files.display import table
from structbench.scoring.core.version import RULE_SETS

from .. import options
from ..terminal import say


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
    options.add_file_options(parser, scores=False)


def main(args: argparse.Namespace) -> int:
    from structbench.api import render_file

    file = args.file or args.input_path
    if file is None:
        raise InputError("name a file of replies: structbench render FILE --img_output_path DIR")
    rendered = render_file(file, progress=True, **options.keywords(args, "file", "input_path"))
    print(table(["visual rows", "count"], rendered.outcomes.most_common()))
    for detail in rendered.absent:
        say(f"no_renderer: {detail}")
    say(f"Saved {rendered.saved:,} pictures in {args.img_output_path}")
    return 0
