import argparse
from pathlib import Path

from structbench.errors import InputError
from structbench.files.display import table
from structbench.scoring.core.version import RULE_SETS

from .. import options
from ..terminal import say, show


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, nargs="?", metavar="FILE", help="replies, in any known format")
    add("--img_output_path", "--out", type=Path, required=True, metavar="DIR", help="for the pictures")
    add("--rules", choices=RULE_SETS, default="published", help="default: %(default)s")
    options.add_file_options(parser, scores=False)
    add = options.add_structeval(parser).add_argument
    add("--input_path", type=Path, metavar="FILE", help="the same as FILE")
    add("--output_path", type=Path, metavar="FILE", help="its JSON with render_score (default: the input)")
    add("--non_renderable_output_dir", type=Path, metavar="DIR", help="for text tasks' code")


def main(args: argparse.Namespace) -> int:
    from structbench.api.rendering import render_file

    file = args.file or args.input_path
    if file is None:
        raise InputError("name a file of replies: structbench render FILE --img_output_path DIR")
    rendered = render_file(file, progress=True, **options.keywords(args, "file", "input_path"))
    show(table(["visual rows", "count"], rendered.outcomes.most_common()))
    for detail in rendered.absent:
        say(f"no_renderer: {detail}")
    say(f"Saved {rendered.saved:,} pictures in {args.img_output_path}")
    return 0
