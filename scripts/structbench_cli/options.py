"""Options that several subcommands take."""

import argparse
import importlib.util
import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from structbench.scoring.task_types import RULE_SETS
from structbench.scoring.vision import Vision
from structbench.visual import open_vision
from structbench_builders.errors import InputError
from structbench_builders.files.text import read_text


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


def require_extra(module: str, extra: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise InputError(f'this needs {module}: pip install ".[{extra}]" in the structbench checkout')


def refuse_overwriting(inputs: list[Path], *outputs: Path | None) -> None:
    for output in outputs:
        if output and output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
            raise InputError(f"{output} is also an input; write to another file")


def add_dataset(parser: argparse.ArgumentParser, required: bool) -> None:
    parser.add_argument(
        "--dataset", required=required, metavar="DIR_OR_HUB_ID", help="a built folder, or NS/structbench"
    )
    parser.add_argument("--config", action="append", default=[], help="may be repeated (default: all)")
    fallback = "test, or the only one" if required else "those that the file's ids are in"
    parser.add_argument("--split", help=f"default: {fallback}")


def add_file_options(parser: argparse.ArgumentParser) -> None:
    add_dataset(parser, required=False)
    parser.add_argument("--id-column", metavar="NAME", help="where the file's own column names leave doubt")
    parser.add_argument("--prediction-column", metavar="NAME")
    add_visual(parser)


def add_rules(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rules", action="append", choices=[*RULE_SETS, "both"], help="default: both")


def chosen_rules(args: argparse.Namespace) -> tuple[str, ...]:
    return tuple(rules for rules in RULE_SETS if not args.rules or {rules, "both"} & set(args.rules))


def add_visual(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("visual rows")
    group.add_argument("--judge", "--vlm_model_name", "--judge-model", metavar="MODEL", help="a vision model's name")
    group.add_argument("--judge-base-url", metavar="URL", help="its OpenAI-compatible endpoint (default: OpenAI's)")
    group.add_argument("--judge-prompt", type=Path, metavar="FILE", help="other wording, with {questions} in it")
    group.add_argument("--judge-concurrency", type=at_least(1), default=8, metavar="N")
    group.add_argument("--render-timeout", type=between(0.1), metavar="SECONDS", help="for each row")
    group.add_argument("--no-render", action="store_true", help="leave visual rows unscored")
    group.add_argument("--allow-unsandboxed", action="store_true", help="without bubblewrap, run generated code as you")
    # StructEval's own scripts pass it. Every judge is reached through the OpenAI protocol.
    group.add_argument("--vlm_engine", help=argparse.SUPPRESS)


def vision(args: argparse.Namespace) -> AbstractContextManager[Vision]:
    if args.no_render:
        if args.judge:
            raise InputError("a judge needs pictures; drop --no-render or --judge")
        return nullcontext(Vision())
    return open_vision(
        args.judge,
        judge_base_url=args.judge_base_url,
        judge_prompt=read_text(args.judge_prompt) if args.judge_prompt else None,
        allow_unsandboxed=args.allow_unsandboxed,
        concurrency=args.judge_concurrency,
        render_timeout=args.render_timeout,
    )
