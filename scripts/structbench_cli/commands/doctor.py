import argparse

from structbench.files.cache_home import cache_home
from structbench.files.display import table

from ..options import add_visual, at_least, keywords
from ..terminal import say, show


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--install", action="store_true", help="put the pinned npm packages in your cache")
    add("--check", action="store_true", help="exit with 1 unless every format works, and any judge can rank")
    add("--rows", type=at_least(1), default=13, metavar="N", help="tasks to test --judge on (default: 13)")
    add_visual(parser)


def main(args: argparse.Namespace) -> int:
    from structbench.visual import libraries
    from structbench.visual.sandbox import why_no_sandbox
    from structbench_builders.doctor import check_renderers
    from structbench_builders.judge_check import check_judge

    if args.install:
        say(f"The browser libraries are in {libraries.install()}")
    problems = check_renderers(args.allow_unsandboxed)
    lines = [(name, "missing" if problem else "works", problem) for name, problem in problems.items()]
    show(table(["format", "state", "what to do"], lines))
    show(f"\nSandbox: {why_no_sandbox() or 'bubblewrap works'}\nCache: {cache_home()}")
    works = not any(problems.values())
    if args.judge or args.judge_local or args.blind_judge:
        say(f"Judging five pictures for each of {args.rows} tasks. A local judge can take minutes.")
        judged = check_judge(**keywords(args, "install", "check"))
        show(f"\n{judged.text()}")
        works = works and judged.can_rank
    return 1 if args.check and not works else 0
