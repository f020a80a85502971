"""Choose the subcommand, and turn errors that the user can put right into messages."""

import argparse
import importlib
import io
import logging
import os
import sys

from structbench import __version__
from structbench.errors import InputError

from .terminal import say

_ABOUT = "Measure a language model's structured output."
COMMANDS = {
    "demo": "try everything on generated rows, with no network",
    "build": "write the dataset: Parquet, a manifest and a card",
    "push": "upload a built dataset and the metric to the Hub",
    "register": 'make evaluate.load("structbench") work from any folder',
    "run": "get a model's replies, then score them",
    "score": "score a file of replies",
    "report": "write an HTML report, or a Markdown table",
    "compare": "say whether one run beats another",
    "leaderboard": "rank several models, as a table or a page",
    "check": "find where constrained decoders break a schema, with no model",
    "render": "save the pictures of visual replies",
    "doctor": "check, or install, what the visual formats need",
    "export": "write OpenAI batch requests or lm-eval tasks",
}


class _Messages(logging.Handler):
    """Says each message once, though a file may be read several times. Indented lines belong to the one above."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[tuple[str, str]] = set()
        self._heading = ""

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        self._heading = self._heading if message.startswith(" ") else message
        if (self._heading, message) not in self._said:
            self._said.add((self._heading, message))
            say(message)


def _parse(argv: list[str]) -> argparse.Namespace:
    # Each flag has one spelling, so none may be abbreviated.
    parser = argparse.ArgumentParser("structbench", description=_ABOUT, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"structbench {__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        sentence = f"{summary[0].upper()}{summary[1:]}."
        subparser = subparsers.add_parser(name, help=summary, description=sentence, allow_abbrev=False)
        # Each command loads the library only when it runs, so that `--help` is quick.
        if argv[:1] == [name]:
            module = importlib.import_module(f"{__package__}.commands.{name}")
            module.configure(subparser)
            subparser.set_defaults(main=module.main)
    return parser.parse_args(argv or ["--help"])


def main(argv: list[str] | None = None) -> int:
    """0 on success, 1 if a threshold or check failed, 2 for bad input, 130 after Ctrl-C."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("structbench")
    before = log.handlers, log.propagate, log.level
    log.handlers, log.propagate = [_Messages()], False
    log.setLevel(logging.INFO)
    try:
        args = _parse(sys.argv[1:] if argv is None else argv)
        status: int = args.main(args)
        sys.stdout.flush()
    except InputError as error:
        for line in (f"structbench: error: {error.args[0]}", *error.args[1:]):
            say(line)
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        say(f"structbench: error: {place}{error.strerror or error}; check the path, its permissions and the free space")
        return 2
    except KeyboardInterrupt:
        say("structbench: interrupted")
        return 130
    finally:
        log.handlers, log.propagate = before[:2]
        log.setLevel(before[2])
    return status
