import argparse
from pathlib import Path

from structbench import atomic
from structbench.scoring.task_types import RULE_SETS

from .. import options
from ..predictions import first_record
from ..report.page import html_report, markdown_table
from ..scoring import Scoring, column_choice, input_files, selection_for
from ..terminal import say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="replies, in any known format")
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="default: report.html, or standard output for --markdown"
    )
    parser.add_argument("--markdown", action="store_true", help="a table for a model card instead")
    parser.add_argument("--title", help="default: the run's model, or the file's name")
    options.add_file_options(parser)


def main(args: argparse.Namespace) -> int:
    markdown = args.markdown or (args.out is not None and args.out.suffix.lower() == ".md")
    out = args.out or (None if markdown else Path("report.html"))
    with input_files(args.files) as files, options.vision(args) as vision:
        options.refuse_overwriting(files, out)
        scoring = Scoring(files, selection_for(args, files[0]), RULE_SETS, vision, column_choice(args))
        run = first_record(files[0], column_choice(args)).get("run")
        title = args.title or (isinstance(run, dict) and run.get("model")) or args.files[0].name
        text = markdown_table(scoring.summarise(baselines=True)) if markdown else html_report(str(title), scoring)[0]
    if out is None:
        print(text, end="")
    else:
        atomic.write(out, text)
        say(f"Wrote {out}")
    return 0
