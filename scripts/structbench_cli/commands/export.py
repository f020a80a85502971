import argparse
import json
import re
from pathlib import Path

from structbench import atomic
from structbench.integrations.lm_eval import GROUP, task_files
from structbench.scoring.task_types import TASK_TYPES
from structbench_builders.errors import InputError

from .. import options
from ..dataset import Dataset
from ..generation import requests
from ..terminal import say

MAX_REQUESTS = 50_000
MAX_BYTES = 200_000_000


def configure(parser: argparse.ArgumentParser) -> None:
    targets = parser.add_subparsers(metavar="TARGET", required=True)
    batch = targets.add_parser("openai-batch", help="request files for OpenAI's Batch API")
    batch.add_argument("folder", type=Path, nargs="?", metavar="DIR", help="or --out")
    batch.add_argument(
        "--out", type=Path, metavar="PATH", help="a folder, or a .jsonl name that is numbered if need be"
    )
    requests.add_options(batch)
    batch.set_defaults(export=_openai_batch)
    tasks = targets.add_parser("lm-eval", help="tasks for lm_eval --include_path")
    tasks.add_argument("folder", type=Path, metavar="DIR")
    options.add_dataset(tasks, required=True)
    tasks.add_argument("--max-tokens", type=options.at_least(1), default=2048, metavar="N", help="default: 2048")
    tasks.set_defaults(export=_lm_eval)


def _openai_batch(args: argparse.Namespace) -> None:
    out: Path | None = args.out or args.folder
    if out is None:
        raise InputError("say where to write the requests: --out DIR")
    parts: list[list[bytes]] = [[]]
    size = 0
    for request in requests.build_requests(args, Dataset(args.dataset)):
        body = request.body | ({"n": args.samples} if args.samples > 1 else {})
        line = (
            json.dumps(
                {"custom_id": request.row["id"], "method": "POST", "url": "/v1/chat/completions", "body": body}
            ).encode()
            + b"\n"
        )
        if len(line) > MAX_BYTES:
            raise InputError(
                f"the request for {request.row['id']} is larger than a batch file may be; leave its config out"
            )
        if len(parts[-1]) == MAX_REQUESTS or size + len(line) > MAX_BYTES:
            parts.append([])
            size = 0
        parts[-1].append(line)
        size += len(line)
    folder, stem = (out.parent, out.stem) if out.suffix == ".jsonl" else (out, "requests")
    names = (
        [f"{stem}.jsonl"] if len(parts) == 1 else [f"{stem}-{number:03}.jsonl" for number in range(1, len(parts) + 1)]
    )
    for name, lines in zip(names, parts, strict=True):
        atomic.write(folder / name, b"".join(lines))
        print(f"{folder / name}: {len(lines):,} requests")
    for path in sorted(folder.iterdir()):
        if path.name not in names and re.fullmatch(rf"{re.escape(stem)}(-\d{{3}})?\.jsonl", path.name):
            say(f"{path} is left from an earlier export; do not submit it with these.")


def _lm_eval(args: argparse.Namespace) -> None:
    dataset, splits = Dataset(args.dataset), {}
    for config in args.config or dataset.files:
        offered = dataset.splits(config, args.split if args.config else None)
        split = args.split or ("test" if "test" in offered else offered[0])
        row = next(dataset.rows(config, split)) if split in offered else None
        # A config that only gathers others would count their rows twice in the group.
        if row and not TASK_TYPES[row["task_type"]].visual and (args.config or row["subset"] == config):
            splits[config] = split
    if not splits:
        raise InputError(f"{dataset.name} has no text config with such a split; check --config and --split")
    for name, text in task_files(dataset.name, splits, args.max_tokens).items():
        atomic.write(args.folder / name, text)
    print(f"Wrote {len(splits)} tasks and the group {GROUP}. Run them with:")
    print(
        f"  lm_eval --include_path {args.folder} --tasks {GROUP} --model hf --model_args pretrained=MODEL --apply_chat_template"
    )


def main(args: argparse.Namespace) -> int:
    args.export(args)
    return 0
