import argparse
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from random import Random

from structbench.scoring.vision import VISUAL_FORMATS
from structbench.visual import libraries
from structbench.visual.renderer import Renderers
from structbench.visual.sandbox import why_no_sandbox
from structbench.visual.store import cache_home
from structbench_builders.errors import InputError
from structbench_builders.generators.pictures import picture_task

from ..terminal import say, table


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--install", action="store_true", help="put the pinned npm packages in your cache")
    parser.add_argument("--check", action="store_true", help="exit with 1 unless every format works")
    parser.add_argument("--allow-unsandboxed", action="store_true", help="check as if rendering with this option")


def _problem(renderers: Renderers, number: int) -> str:
    """What stops a right answer in this format from being rendered."""
    gold = json.loads(picture_task(Random(number), number).gold or "")
    found = renderers.render_afresh(gold["format"], gold["example"])
    failed = found.error or found.limit or ("its picture is blank" if found.blank else "")
    return found.broken or (failed and f"a right answer failed ({failed}); reinstall this format's tools")


def main(args: argparse.Namespace) -> int:
    if args.install:
        try:
            say(f"The browser libraries are in {libraries.install()}")
        except libraries.InstallError as error:
            raise InputError(str(error)) from None
    with closing(Renderers(args.allow_unsandboxed)) as renderers, ThreadPoolExecutor(2) as threads:
        problems = list(threads.map(lambda number: _problem(renderers, number), range(len(VISUAL_FORMATS))))
    lines = [
        (name, "missing" if problem else "works", problem)
        for name, problem in zip(VISUAL_FORMATS, problems, strict=True)
    ]
    print(table(["format", "state", "what to do"], lines))
    print(f"\nSandbox: {why_no_sandbox() or 'bubblewrap works'}\nCache: {cache_home()}")
    return 1 if args.check and any(problems) else 0
