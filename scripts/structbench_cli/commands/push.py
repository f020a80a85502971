import argparse
import re
from pathlib import Path
from typing import NamedTuple

import huggingface_hub
from huggingface_hub.errors import HfHubHTTPError

from structbench import __version__
from structbench_builders import manifest as manifests
from structbench_builders.build import CARD
from structbench_builders.errors import InputError
from structbench_builders.locations import first_line
from structbench_cards.cards import PLACEHOLDER

from ..bundle import metric_files
from ..terminal import say, table

_TAG = f"v{__version__}"


class _Upload(NamedTuple):
    kind: str
    files: dict[str, bytes | Path]
    # Files on the Hub that match this and are not in the upload are ours from an earlier push.
    ours: str


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="made by `structbench build`")
    parser.add_argument("--namespace", required=True, metavar="NS", help="your Hub user or organisation")
    parser.add_argument("--dry-run", action="store_true", help="list what would go, and contact nothing")
    visibility = parser.add_mutually_exclusive_group()
    visibility.add_argument("--private", action="store_true")
    visibility.add_argument("--public", action="store_true", help="the default, unless the build holds your own data")
    parser.add_argument(
        "--allow-unknown-licence",
        "--allow-unknown-license",
        action="store_true",
        help="upload rows whose licence is unknown",
    )


def _objections(manifest: manifests.Manifest, args: argparse.Namespace) -> list[str]:
    objections = []
    for name, source in manifest["sources"].items():
        if source["origin"] == "own" and not (args.private or args.public):
            objections.append(f"{name} is your own data; choose --private or --public")
        if source["origin"] in ("hub", "local") and not source["licence"] and not args.allow_unknown_licence:
            objections.append(
                f"{name} has no known licence; build without it, or pass --allow-unknown-licence if you may share it"
            )
    return objections


def _dataset_files(folder: Path, manifest: manifests.Manifest, repo: str) -> dict[str, bytes | Path]:
    """Only what the manifest lists: whatever else lies in the folder stays here."""
    files: dict[str, bytes | Path] = {}
    for name, file in manifests.data_files(manifest).items():
        if not (folder / name).is_file() or manifests.file_hash(folder / name) != file["sha256"]:
            raise InputError(f"{folder / name} is missing or has changed since the build; build again")
        files[name] = folder / name
    card = (folder / CARD).read_bytes().replace(PLACEHOLDER.encode(), repo.encode())
    return {CARD: card, manifests.NAME: folder / manifests.NAME, **files}


def _create(api: huggingface_hub.HfApi, repo: str, kind: str, private: bool) -> list[str]:
    """Make the repository if it is not there, and list its files."""
    try:
        api.create_repo(repo, repo_type=kind, private=private, space_sdk="static" if kind == "space" else None)
    except HfHubHTTPError as error:
        if error.response.status_code != 409:
            raise
        # Creating does not change an existing repository, so its privacy has to be checked.
        if private and not api.repo_info(repo, repo_type=kind, revision="main").private:
            raise InputError(
                f"the {kind} {repo} exists and is public; make it private on the Hub, or use another namespace"
            ) from None
        return api.list_repo_files(repo, repo_type=kind)
    return []


def _commit(api: huggingface_hub.HfApi, repo: str, upload: _Upload, existing: list[str]) -> None:
    stale = [name for name in existing if re.fullmatch(upload.ours, name) and name not in upload.files]
    operations: list[huggingface_hub.CommitOperation] = [huggingface_hub.CommitOperationDelete(name) for name in stale]
    operations += [huggingface_hub.CommitOperationAdd(name, content) for name, content in upload.files.items()]
    commit = api.create_commit(repo, operations, commit_message=f"structbench {__version__}", repo_type=upload.kind)
    try:
        api.create_tag(repo, tag=_TAG, revision=commit.oid, repo_type=upload.kind)
    except HfHubHTTPError as error:
        if error.response.status_code != 409:
            raise
        api.delete_tag(repo, tag=_TAG, repo_type=upload.kind)
        api.create_tag(repo, tag=_TAG, revision=commit.oid, repo_type=upload.kind)
    print(f"Pushed the {upload.kind} {api.endpoint}/{upload.kind}s/{repo} at {commit.oid[:12]}, tagged {_TAG}")


def main(args: argparse.Namespace) -> int:
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", args.namespace, re.ASCII):
        raise InputError(f"--namespace {args.namespace}: give just your Hub user or organisation, such as my-team")
    repo, manifest = f"{args.namespace}/structbench", manifests.read_manifest(args.folder)
    uploads = [
        _Upload("dataset", _dataset_files(args.folder, manifest, repo), r"data/[^/]+/[^/]+-[0-9a-f]{16}\.parquet"),
        _Upload("space", dict(metric_files(repo)), r"\w+\.py"),
    ]
    if objections := _objections(manifest, args):
        raise InputError("\n".join(objections))
    if args.dry_run:
        lines = [
            (
                f"{upload.kind} {repo}",
                name,
                f"{len(content) if isinstance(content, bytes) else content.stat().st_size:,}",
            )
            for upload in uploads
            for name, content in upload.files.items()
        ]
        print(table(["to", "file", "bytes"], lines))
        say(
            f"Dry run: nothing was uploaded. Both would be {'private' if args.private else 'public'} and tagged {_TAG}."
        )
        return 0
    if not huggingface_hub.get_token():
        raise InputError("no Hugging Face token was found; run `hf auth login`, or set HF_TOKEN to one that can write")
    api = huggingface_hub.HfApi()
    try:
        existing = [_create(api, repo, upload.kind, args.private) for upload in uploads]
        for upload, files in zip(uploads, existing, strict=True):
            _commit(api, repo, upload, files)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"the push to {api.endpoint} failed: {first_line(error)}\n"
            f"Check the network, and that the token may write to {args.namespace}. Pushing again is safe."
        ) from None
    return 0
