"""What `push` would send: a built dataset, the metric, and perhaps a leaderboard. Nothing here contacts the Hub."""

import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from structbench.api import open_models
from structbench.data import manifest as manifests
from structbench.decisions.leaderboard import Leaderboard, leaderboard
from structbench.errors import InputError
from structbench.files import atomic
from structbench.files.text import read_text
from structbench.reports.pages import report
from structbench.results.prices import Price
from structbench_builders.build import CARD

from .bundle import metric_files
from .cards import PLACEHOLDER, space_file


@dataclass(frozen=True, kw_only=True)
class Upload:
    repo: str
    kind: str
    files: Mapping[str, bytes | Path]
    # False for the metric, which holds only our code.
    holds_rows: bool = True
    # Of the build, in the upload of the dataset.
    manifest: manifests.Manifest | None = None

    def __str__(self) -> str:
        return f"{self.kind} {self.repo}"


def _objections(manifest: manifests.Manifest, private: bool | None, allow_unknown_licence: bool) -> Iterator[str]:
    for name in manifest["missing"]:
        yield (
            f"this build lacks the rows of {name}, whose source failed; build again, "
            f"with --source {name}=PATH if it fails again, or leave it out with --only"
        )
    for name, source in manifest["sources"].items():
        if source["origin"] == "own" and private is None:
            yield f"{name} is your own data; choose --private or --public"
        if source["origin"] in ("hub", "local") and not source["licence"] and not allow_unknown_licence:
            yield f"{name} has no known licence; build without it, or pass --allow-unknown-licence if you may share it"


def _dataset_files(
    folder: Path, manifest: manifests.Manifest, repo: str, board: Leaderboard | None
) -> dict[str, bytes | Path]:
    """Only what the manifest lists: whatever else lies in the folder stays here."""
    files: dict[str, bytes | Path] = {}
    for name, file in manifests.data_files(manifest).items():
        if not (folder / name).is_file() or manifests.file_hash(folder / name) != file["sha256"]:
            raise InputError(f"{folder / name} is missing or has changed since the build; build again")
        files[name] = folder / name
    card = read_text(folder / CARD).replace(PLACEHOLDER, repo)
    if board:
        # Above the first section, where a visitor sees it at once. An edited card may have none.
        opening, heading, rest = card.partition("\n## ")
        link = f"[Charts and answers](https://huggingface.co/spaces/{repo}-leaderboard)"
        card = f"{opening}\n## Leaderboard\n\n{board.text(markdown=True)}\n\n{link}\n{heading}{rest}"
    return {CARD: card.encode(), manifests.NAME: folder / manifests.NAME, **files}


def plan_uploads(
    folder: Path,
    namespace: str,
    *,
    private: bool | None = None,
    allow_unknown_licence: bool = False,
    results: Sequence[Path] = (),
    price: Price | None = None,
) -> list[Upload]:
    """The dataset comes first. `private` must be chosen for a build with your own data."""
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", namespace, re.ASCII):
        raise InputError(f"--namespace {namespace}: give just your Hub user or organisation, such as my-team")
    repo, manifest = f"{namespace}/structbench", manifests.read_manifest(folder)
    if objections := list(_objections(manifest, private, allow_unknown_licence)):
        raise InputError(*objections)
    board = leaderboard(*open_models(results, dataset=folder, no_render=True), price=price) if results else None
    uploads = [
        Upload(repo=repo, kind="dataset", files=_dataset_files(folder, manifest, repo, board), manifest=manifest),
        Upload(repo=repo, kind="space", files=metric_files(repo), holds_rows=False),
    ]
    if board:
        page = report(board, title=f"Leaderboard of {repo}").encode("utf-8", "backslashreplace")
        files = {CARD: space_file("leaderboard.md.jinja", repo).encode(), "index.html": page}
        uploads.append(Upload(repo=f"{repo}-leaderboard", kind="space", files=files))
    return uploads


def write_uploads(uploads: list[Upload], out: Path) -> None:
    """A folder for each repository, such as `dataset-structbench`, with what would go there."""
    for upload in uploads:
        for name, content in upload.files.items():
            with atomic.replacing(out / f"{upload.kind}-{upload.repo.partition('/')[2]}" / name) as temporary:
                temporary.write_bytes(content) if isinstance(content, bytes) else shutil.copyfile(content, temporary)
