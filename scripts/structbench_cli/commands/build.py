import argparse
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from structbench.data.manifest import Manifest, sizes
from structbench.errors import InputError
from structbench.files.display import table
from structbench_builders.plan import BENCHMARKS, OwnData, Plan

from ..options import add_own_tasks, at_least, keywords
from ..terminal import say

if TYPE_CHECKING:
    from structbench_builders.build import Built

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
    add, count = parser.add_argument, at_least(0)
    add("--out", type=Path, required=True, metavar="DIR", help="a new folder, or an earlier build")
    add("--offline", action="store_true", help="download nothing, and read only what --source names")
    add("--only", action="append", default=[], metavar="NAME", help=f"{', '.join(BENCHMARKS)}, or a name of your own")

    add = parser.add_argument_group("your own data", "Each NAME makes a config with a test split.").add_argument
    for kind, (metavar, meaning) in _OWN.items():
        add(f"--{kind}", type=_pair, action="append", default=[], metavar=metavar, help=meaning)
    add("--schema", metavar="FILE|MODULE:CLASS", help="one schema for all --tasks that have none")
    add("--card-example", action="store_true", help="let the card quote one of your rows")
    add_own_tasks(parser)

    add = parser.add_argument_group("generated rows").add_argument
    add("--generated", type=count, default=Plan.generated, metavar="N", help="for each config (default: %(default)s)")
    add("--challenge", type=count, metavar="N", help="harder rows for each config (default: half of --generated)")
    add("--seed", type=int, default=Plan.seed, metavar="S", help="default: %(default)s")

    add = parser.add_argument_group("upstream rows").add_argument
    add("--source", type=_pair, action="append", default=[], metavar="NAME=PATH", help="a local copy of a benchmark")
    add("--column", type=_pair, action="append", default=[], metavar="NAME.COLUMN=THEIRS", help="its name for a column")
    for split, rows in (("train", Plan.complex_json_train), ("test", Plan.complex_json_test)):
        add(f"--complex-json-{split}", type=count, default=rows, metavar="N", help="rows (default: %(default)s)")
    add("--structeval-instruction", type=Path, metavar="FILE", help="other wording for what follows each query")


def _print_contents(manifest: Manifest) -> None:
    lines = [(config, sizes(splits)) for config, splits in manifest["configs"].items()]
    print(table(["config", "rows"], lines), flush=True)
    for name, source in manifest["sources"].items():
        for note in source["notes"]:
            say(f"{name}: {note}")


def _register() -> None:
    from structbench.integrations.evaluate_cache import register

    try:
        register()
    except OSError as error:
        say(f'Could not register evaluate.load("structbench") ({error}). Mend that, then run `structbench register`.')
    else:
        say('Registered the metric: evaluate.load("structbench") now works from any folder.')


def _conclude(built: "Built", out: Path) -> int:
    """The last lines, which end with whatever is missing."""
    missing = [name for name, failure in built.failures.items() if not failure.optional]
    for line in built.gone:
        say(f"No longer in this build: {line}")
    if built.protected:
        say(f"{out} is left as it was, because it has rows of {', '.join(built.protected)} that this build would lose.")
        say("To build the rest all the same, give another --out.")
    elif built.manifest is None:
        say("Nothing was built.")
    elif missing:
        say(f"Built {out} without upstream's rows of {', '.join(missing)}. It can be used, but not pushed.")
    else:
        say(f"Built {out}")
    for name, failure in sorted(built.failures.items(), key=lambda item: not item[1].optional):
        say(f"{name} is {'optional, and left out' if failure.optional else 'missing'}: {failure.lines[0]}")
        for line in failure.lines[1:]:
            say(f"  {line}")
    return 1 if missing or built.manifest is None else 0


def main(args: argparse.Namespace) -> int:
    from structbench.data.inputs import TaskInputs
    from structbench.files.text import read_text
    from structbench_builders.build import build
    from structbench_cards.cards import dataset_card

    sources = {name: Path(path).expanduser() for name, path in args.source}
    if len(sources) < len(args.source):
        raise InputError("--source names one benchmark twice; put its files in one folder")
    columns: dict[str, dict[str, str]] = {}
    for target, theirs in args.column:
        name, _, ours = target.partition(".")
        columns.setdefault(name, {})[ours] = theirs
    options: Any = keywords(args)
    given = TaskInputs.among(options)
    if given.attach:
        raise InputError("a build cannot hold pictures or PDFs; give the file and --attach to `structbench run`")
    if not args.tasks:
        given.refuse_unused("a build without --tasks")
    plan = Plan(
        offline=args.offline,
        sources=sources,
        columns=columns,
        only=tuple(args.only),
        own=tuple(OwnData(kind, name, Path(path).expanduser()) for kind in _OWN for name, path in getattr(args, kind)),
        generated=args.generated,
        seed=args.seed,
        challenge=args.challenge,
        given=given,
        complex_json_train=args.complex_json_train,
        complex_json_test=args.complex_json_test,
        structeval_instruction=read_text(args.structeval_instruction).strip() if args.structeval_instruction else None,
    )
    built = build(plan, args.out, partial(dataset_card, quote_own=args.card_example))
    if built.manifest:
        _print_contents(built.manifest)
        _register()
    return _conclude(built, args.out)
