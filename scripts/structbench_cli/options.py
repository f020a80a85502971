"""Options that several subcommands take.

A command's most used options go straight on its parser, which `--help` lists first. The rest go in titled groups.
"""

import argparse
import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from structbench.providers.table import PROVIDERS, USUAL
from structbench.runner.settings import CONSTRAINED_MODES, TOOL_MODES, Settings
from structbench.scoring.core.version import RULE_SETS

# A parser, or one of its groups.
Group = argparse._ActionsContainer


class _Once(argparse.Action):
    """For an option that users may take to be repeatable, where argparse would keep only its last value."""

    def __call__(self, parser: object, args: argparse.Namespace, value: object, flag: str | None = None) -> None:
        if getattr(args, self.dest) not in (None, value):
            raise argparse.ArgumentError(self, "takes one value and was given two; use a command for each")
        setattr(args, self.dest, value)


def keywords(args: argparse.Namespace, *others: str) -> dict[str, Any]:
    """The flags as the library's keywords, less those that the command deals with itself."""
    return {name: value for name, value in vars(args).items() if name not in ("main", "vlm_engine", *others)}


def at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return int(text)

    return whole_number


def between(low: float, high: float = math.inf) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= float(text) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low:g} to {high:g}")
        return float(text)

    return number


def _json_object(text: str) -> dict[str, object]:
    try:
        return dict(json.loads(text).items())
    except (ValueError, AttributeError):
        raise argparse.ArgumentTypeError("must be a JSON object, such as '{\"top_p\": 0.9}'") from None


def add_request(parser: argparse.ArgumentParser) -> Group:
    """What `run` and `export openai-batch` ask of a model. Returns the group of the options that shape a request."""
    rows = add_dataset(parser)
    add_own_tasks(parser)
    add_level(rows)
    meaning = "rows of each --config, or of each config of the quick suite; of a --dataset alone, rows in all"
    parser.add_argument("--limit", type=at_least(1), metavar="N", help=meaning)
    asking = parser.add_argument_group("what is asked")
    add = asking.add_argument
    add("--temperature", type=between(0), default=Settings.temperature, metavar="T", help="default: %(default)s")
    add(
        "--max-tokens",
        type=at_least(1),
        metavar="N",
        help="default: 2,048, or more for long gold; a larger one continues a run",
    )
    add("--samples", type=at_least(1), default=Settings.samples, metavar="N", help="replies for each row")
    add("--system", metavar="TEXT", help="a system message for every request")
    add("--few-shot", type=at_least(0), default=0, metavar="N", help="worked examples, as earlier turns")
    add("--constrained", action="store_true", help="have the server enforce each row's schema")
    add("--constrained-mode", choices=CONSTRAINED_MODES, help="how to pass it (default: as the provider needs)")
    meaning = "send a row's tools through the API (default) or in its prompt; or force a call that holds a row's answer"
    add("--tools", choices=TOOL_MODES, default=Settings.tools, help=meaning)
    add("--extra-body", type=_json_object, default={}, metavar="JSON", help="more request fields; null removes one")
    return asking


def add_dataset(
    parser: argparse.ArgumentParser,
    without_dataset: str = "upstream, or the quick suite without --config",
    usual_split: str = "test, if there is one",
) -> Group:
    """The two texts say what applies without --dataset and --split. Returns the group of the options that choose rows."""
    add, rows = parser.add_argument, parser.add_argument_group("which rows")
    meaning = f"a built folder, a Hub id or a file of tasks (default: {without_dataset})"
    add("--dataset", action=_Once, metavar="SOURCE", help=meaning)
    add("--config", action="append", default=[], help="a part of the dataset, such as complex-json; may be repeated")
    add("--schema", action=_Once, metavar="FILE|MODULE:CLASS", help="one schema for all tasks that have none")
    rows.add_argument("--split", action=_Once, help=f"default: {usual_split}")
    return rows


def add_own_tasks(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("your own tasks").add_argument
    add("--gold", action=_Once, metavar="PATH", help="the right answers, kept apart: a file, a table or a folder")
    add("--gold-column", action=_Once, metavar="NAME", help="the column that holds the right answers")
    add("--no-gold", action="store_true", help="the tasks have no right answers, so only the schema is checked")
    add("--id-column", action=_Once, metavar="NAME", help="the column that names each task, and joins it to its gold")
    add("--prompt", action=_Once, metavar="TEXT", help="a template, in which {column} and {schema} are filled in")
    add("--prompt-file", action=_Once, type=Path, metavar="FILE", help="the same, from a file")
    add("--attach", action="append", default=[], metavar="COLUMN", help="a column of images or PDFs; may be repeated")


def add_matching(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("matching fields").add_argument
    meaning = "how a field is compared, such as 'vendor=text'; * is every other field; may be repeated"
    add("--match", action="append", default=[], metavar="FIELD=RULE", help=meaning)
    add("--weight", action="append", default=[], metavar="FIELD=N", help="how much a field counts; may be repeated")


def add_level(group: Group) -> None:
    meaning = "of the split challenge; may be repeated"
    group.add_argument("--level", type=int, choices=range(1, 6), action="append", default=[], help=meaning)


def add_price(group: Group) -> None:
    group.add_argument(
        "--price",
        action="append",
        default=[],
        metavar="[MODEL=]IN,OUT",
        help="dollars for a million tokens in and out; may be repeated",
    )


def add_file_options(parser: argparse.ArgumentParser, scores: bool = True) -> Group:
    """For commands that take files of replies. Returns the group of the options that say how those are read."""
    rows = add_dataset(parser, "the rows that the file holds or names", "those that the file's ids are in")
    add_own_tasks(parser)
    reading = parser.add_argument_group("reading the replies")
    reading.add_argument("--prediction-column", metavar="NAME", help="where the file's column names leave doubt")
    if scores:
        add_level(rows)
        add_price(reading)
        add_matching(parser)
    add_visual(parser)
    return reading


def add_model(group: Group) -> None:
    group.add_argument("--model", metavar="NAME", help="take only this model's replies, and call unnamed ones so")


def add_max_unscored(group: Group) -> None:
    meaning = "a gate fails above this (default: 0.01)"
    group.add_argument("--max-unscored", type=between(0, 1), metavar="SHARE", help=meaning)


def add_rules(group: Group) -> None:
    meaning = "default: both, or strict for your own tasks"
    group.add_argument("--rules", action="append", choices=[*RULE_SETS, "both"], help=meaning)


def add_visual(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the judge, and visual rows").add_argument
    add("--judge", metavar="MODEL", help="the model that judges pictures, and fields with a judge rule")
    add("--judge-provider", choices=PROVIDERS, help=f"its API (default: {USUAL})")
    add("--judge-base-url", metavar="URL", help="its server (default: the provider's own)")
    add("--judge-prompt", type=Path, metavar="FILE", help="other wording for pictures, with {questions} in it")
    add("--judge-local", action="store_true", help="load the judge with transformers")
    add("--blind-judge", action="store_true", help="under strict rules, ask without the expected answers")
    add("--judge-concurrency", type=at_least(1), default=8, metavar="N", help="default: %(default)s")
    add("--render-timeout", type=between(0.1), metavar="SECONDS", help="for each row")
    add("--no-render", action="store_true", help="leave visual rows unscored")
    add("--allow-unsandboxed", action="store_true", help="without bubblewrap, run generated code as you")


def add_structeval(parser: argparse.ArgumentParser) -> Group:
    """The group of StructEval's own flags, for `render` and `score`, with those that name its judge."""
    theirs = parser.add_argument_group("StructEval's own flags")
    theirs.add_argument("--vlm_model_name", dest="judge", metavar="MODEL", help="the same as --judge")
    theirs.add_argument("--vlm_engine", metavar="NAME", help="has no effect: --judge-provider names the judge's API")
    return theirs
