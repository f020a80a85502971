import argparse

from structbench.errors import InputError
from structbench.files.display import table

from ..terminal import say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--install", action="store_true", help="put the pinned npm packages in your cache")
    parser.add_argument("--check", action="store_true", help="exit with 1 unless every format works")
    parser.add_argument("--allow-unsandboxed", action="store_true", help="check as if rendering with this option")


def main(args: argparse.Namespace) -> int:
    from structbench.visual import libraries
    from structbench.visual.sandbox import why_no_sandbox
    from structbench.visual.store import cache_home
    from structbench_builders.doctor import check_renderers

    if args.install:
        try:
            say(f"The browser libraries are in {libraries.install()}")
        except libraries.InstallError as error:
            raise InputError(str(error)) from None
    problems = check_renderers(args.allow_unsandboxed)
    lines = [(name, "missing" if problem else "works", problem) for name, problem in problems.items()]
    print(table(["format", "state", "what to do"], lines))
    print(f"\nSandbox: {why_no_sandbox() or 'bubblewrap works'}\nCache: {cache_home()}")
    return 1 if args.check and any(problems.values()) else 0
