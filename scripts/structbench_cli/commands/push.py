import argparse
from pathlib import Path

from structbench.errors import InputError
from structbench.files.display import printable, table

from .. import options
from ..terminal import say, show


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="made by `structbench build`")
    where = parser.add_argument_group("where it goes")
    where.add_argument("--namespace", required=True, metavar="NS", help="your Hub user or organisation")
    visibility = where.add_mutually_exclusive_group().add_argument
    visibility("--private", action="store_const", const=True, help="for you or your organisation only")
    visibility("--public", action="store_const", const=False, dest="private", help="the default for a new dataset")
    going = parser.add_argument_group("what goes")
    add = going.add_argument
    add("--allow-unknown-licence", action="store_true", help="upload rows whose licence is unknown")
    add("--results", type=Path, nargs="+", default=[], metavar="FILE", help="add a leaderboard, with some replies")
    options.add_price(going)
    add = parser.add_argument_group("trying it first").add_argument
    add("--dry-run", action="store_true", help="list what would go, and contact nothing")
    add("--out", type=Path, metavar="DIR", help="with --dry-run, write what would be uploaded here")


def main(args: argparse.Namespace) -> int:
    from structbench_cards.publish import TAG, push
    from structbench_cards.uploads import plan_uploads, write_uploads

    if args.out and not args.dry_run:
        raise InputError("--out is for --dry-run; add that, or drop --out")
    uploads = plan_uploads(
        args.folder,
        args.namespace,
        private=args.private,
        allow_unknown_licence=args.allow_unknown_licence,
        results=args.results,
        price=args.price,
    )
    if args.dry_run:
        if args.out:
            write_uploads(uploads, args.out)
        lines = [
            (upload, name, f"{len(content) if isinstance(content, bytes) else content.stat().st_size:,}")
            for upload in uploads
            for name, content in upload.files.items()
        ]
        show(table(["to", "file", "bytes"], lines))
        say(f"Dry run: nothing was uploaded. A new dataset would be {'private' if args.private else 'public'}.")
        return 0
    for pushed in push(uploads, args.private):
        visibility = "private" if pushed.private else "public"
        show(f"Pushed the {pushed.upload.kind} {pushed.url} at {pushed.commit[:12]} ({visibility})")
        for name in pushed.deleted:
            show(f"  Deleted {printable(name)}, which an earlier push wrote")
        for name, copy in pushed.kept.items():
            show(f"  Replaced {name}, which may have been yours; a copy is kept as {copy}")
    show(f"Each is tagged {TAG}")
    return 0
