import argparse
import sys
from functools import partial
from pathlib import Path

from structbench.errors import InputError
from structbench.files.display import table
from structbench_builders.plan import BENCHMARKS, OwnData, Plan

from ..options import at_least
from ..terminal import say

_OWN = {
    "logs": ("NAME=FILE", "a syslog or Apache access log"),
    "schemas": ("NAME=PATH", "a JSON Schema file, or a folder of them"),
    "tasks": ("NAME=FILE", "prompts with a schema or tools, gold or both"),
}


def _pair(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name or not value:
        raise argparse.ArgumentTypeError(f"{text!r} must have the form NAME=VALUE")
    return name, value


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR")
    add("--offline", action="store_true", help="read only what --source names")
    add("--source", type=_pair, action="append", default=[], metavar="NAME=PATH", help="a local copy of a benchmark")
    add(
        "--column",
        type=_pair,
        action="append",
        default=[],
        metavar="NAME.COLUMN=THEIRS",
        help="a source's name for a column",
    )
    add("--only", action="append", default=[], metavar="NAME", help=f"{', '.join(BENCHMARKS)}, or a name of your own")
    add(
        "--generated",
        type=at_least(0),
        default=Plan.generated,
        metavar="N",
        help="rows for each config (default: %(default)s)",
    )
    add("--challenge", type=at_least(0), metavar="N", help="harder rows for each config (default: half of --generated)")
    add("--seed", type=int, default=Plan.seed, metavar="S")
    add(
        "--complex-json-train",
        type=at_least(0),
        default=Plan.complex_json_train,
        metavar="N",
        help="default: %(default)s",
    )
    add(
        "--complex-json-test",
        type=at_least(0),
        default=Plan.complex_json_test,
        metavar="N",
        help="default: %(default)s",
    )
    add("--structeval-instruction", type=Path, metavar="FILE", help="other wording for what follows each query")
    own = parser.add_argument_group("your own data", "Each makes a config NAME with a test split.")
    own.add_argument("--schema", metavar="FILE|MODULE:CLASS", help="one schema for all --tasks that have none")
    own.add_argument("--card-example", action="store_true", help="let the card quote one of your rows")
    for kind, (metavar, meaning) in _OWN.items():
        own.add_argument(f"--{kind}", type=_pair, action="append", default=[], metavar=metavar, help=meaning)


def main(args: argparse.Namespace) -> int:
    from structbench.data.schemas import named_schema
    from structbench.files.text import read_text
    from structbench_builders.build import build
    from structbench_cards.cards import dataset_card

    if not sys.stderr.isatty():
        import datasets

        datasets.disable_progress_bars()
    sources = {name: Path(path).expanduser() for name, path in args.source}
    if len(sources) < len(args.source):
        raise InputError("--source names one benchmark twice; put its files in one folder")
    columns: dict[str, dict[str, str]] = {}
    for target, theirs in args.column:
        name, _, ours = target.partition(".")
        columns.setdefault(name, {})[ours] = theirs
    plan = Plan(
        offline=args.offline,
        sources=sources,
        columns=columns,
        only=tuple(args.only),
        own=tuple(OwnData(kind, name, Path(path).expanduser()) for kind in _OWN for name, path in getattr(args, kind)),
        generated=args.generated,
        seed=args.seed,
        challenge=args.challenge,
        schema=named_schema(args.schema),
        complex_json_train=args.complex_json_train,
        complex_json_test=args.complex_json_test,
        structeval_instruction=read_text(args.structeval_instruction).strip() if args.structeval_instruction else None,
    )
    manifest = build(plan, args.out, partial(dataset_card, quote_own=args.card_example))
    lines = [
        (config, ", ".join(f"{split} {content['rows']:,}" for split, content in splits.items()))
        for config, splits in manifest["configs"].items()
    ]
    print(table(["config", "rows"], lines))
    for name, source in manifest["sources"].items():
        for note in source["notes"]:
            say(f"{name}: {note}")
    say(f"Built {args.out}")
    return 0
