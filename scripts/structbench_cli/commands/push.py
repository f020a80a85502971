import argparse
from pathlib import Path

from structbench.errors import InputError
from structbench.files.display import table

from ..terminal import say


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="made by `structbench build`")
    add("--namespace", required=True, metavar="NS", help="your Hub user or organisation")
    add("--dry-run", action="store_true", help="list what would go, and contact nothing")
    add("--out", type=Path, metavar="DIR", help="with --dry-run, write what would be uploaded here")
    add(
        "--results",
        type=Path,
        nargs="+",
        default=[],
        metavar="FILE",
        help="add a leaderboard of these, with some of their replies",
    )
    visibility = parser.add_mutually_exclusive_group()
    visibility.add_argument("--private", action="store_true")
    visibility.add_argument("--public", action="store_true", help="the default, unless the build holds your own data")
    add(
        "--allow-unknown-licence",
        "--allow-unknown-license",
        action="store_true",
        help="upload rows whose licence is unknown",
    )


def main(args: argparse.Namespace) -> int:
    from structbench_cards.publish import plan_uploads, push, write_uploads

    if args.out and not args.dry_run:
        raise InputError("--out is for --dry-run; add that, or drop --out")

    private = args.private if args.private or args.public else None
    uploads = plan_uploads(
        args.folder,
        args.namespace,
        private=private,
        allow_unknown_licence=args.allow_unknown_licence,
        results=args.results,
    )
    if not args.dry_run:
        for place in push(uploads, args.private):
            print(f"Pushed {place}")
        return 0
    if args.out:
        write_uploads(uploads, args.out)
    lines = [
        (
            f"{upload.kind} {upload.repo}",
            name,
            f"{len(content) if isinstance(content, bytes) else content.stat().st_size:,}",
        )
        for upload in uploads
        for name, content in upload.files.items()
    ]
    print(table(["to", "file", "bytes"], lines))
    say(f"Dry run: nothing was uploaded. All would be {'private' if args.private else 'public'}.")
    return 0
