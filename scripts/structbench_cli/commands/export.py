import argparse
import shlex
from pathlib import Path

from structbench.files.display import printable

from .. import options
from ..options import at_least


def configure(parser: argparse.ArgumentParser) -> None:
    targets = parser.add_subparsers(dest="target", metavar="TARGET", required=True)
    batch = targets.add_parser("openai-batch", help="request files for OpenAI's Batch API", allow_abbrev=False)
    batch.add_argument("folder", type=Path, metavar="DIR", help="or a .jsonl name, which is numbered if need be")
    batch.add_argument("--model", required=True, help="the model's name")
    options.add_request(batch)
    tasks = targets.add_parser("lm-eval", help="tasks for lm_eval --include_path", allow_abbrev=False)
    tasks.add_argument("folder", type=Path, metavar="DIR")
    options.add_dataset(tasks)
    options.add_own_tasks(tasks)
    # Without it, the library's own default applies.
    tasks.add_argument("--max-tokens", type=at_least(1), default=argparse.SUPPRESS, metavar="N", help="default: 2047")


def main(args: argparse.Namespace) -> int:
    from structbench.integrations.lm_eval import GROUP, export_tasks
    from structbench.runner.batch import export_batch

    keywords = options.keywords(args, "target")
    if args.target == "openai-batch":
        for path, count in export_batch(**keywords).items():
            print(f"{path}: {count:,} requests")
        return 0
    command = printable(f"lm_eval --include_path {shlex.quote(str(args.folder))} --tasks {GROUP} --apply_chat_template")
    print(f"Wrote {len(export_tasks(**keywords))} tasks and the group {GROUP}. Run them on a local model or a server:")
    print(f"  {command} --model hf --model_args pretrained=MODEL")
    print(f"  {command} --model local-chat-completions --model_args model=MODEL,base_url=URL,max_length=1000000")
    return 0
