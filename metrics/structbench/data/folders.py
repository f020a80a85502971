"""A folder of documents: one task for each text, picture or PDF in it."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..files.text import read_text
from ..scoring.core.wording import some

TEXT_SUFFIXES = frozenset(".txt .text .md .markdown .rst .tex .html .htm .xml .eml".split())
_ATTACHED = frozenset(".pdf .png .jpg .jpeg .jfif .webp .gif .tif .tiff .bmp .avif .jp2".split())
# What systems and editors leave in a folder, and what describes it. A scan may well be called license.jpg.
_NO_DOCUMENT = re.compile(
    r"(\.|~\$).*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini|(README|LICEN[CS]E|COPYING)(\.(txt|md|rst))?",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class Document:
    # Its path from the folder, less the suffix unless another document differs from it only in that.
    id: str
    path: Path
    # A text goes into the prompt. Any other document is attached.
    is_text: bool
    # The file of its gold, if one lies beside it.
    gold: Path | None


@dataclass(frozen=True, kw_only=True)
class Folder:
    documents: list[Document]
    # The files that are no document and no document's gold, as paths from the folder. The user must be told of them.
    others: list[str]


def _unreadable(error: OSError) -> None:
    raise InputError(f"{error.filename}: {str(error.strerror).lower()}; make it readable, or move it out of the folder")


def _files(folder: Path) -> Iterator[Path]:
    seen = {folder.resolve()}
    for parent, folders, names in os.walk(folder, onerror=_unreadable, followlinks=True):
        # A link may lead back to a folder that has been read.
        inner = {Path(parent, name).resolve(): name for name in sorted(folders) if not _NO_DOCUMENT.fullmatch(name)}
        folders[:] = [name for real, name in inner.items() if real not in seen]
        seen.update(inner)
        yield from (Path(parent, name) for name in sorted(names) if not _NO_DOCUMENT.fullmatch(name))


def _is_label(path: Path, scans: Collection[str]) -> bool:
    """Some sets keep each picture's gold in a text file of its name."""
    stem = path.stem.casefold()
    is_json = path.suffix.lower() == ".txt" and stem in scans and read_text(path).lstrip().startswith("{")
    return is_json or path.name.lower().endswith(".gold.txt")


def read_folder(folder: Path, besides: Collection[Path] = ()) -> Folder:
    """`besides` are files and folders that serve another end, such as the prompt, the schema or gold."""
    apart = {path.resolve() for path in besides} - {folder.resolve(), *folder.resolve().parents}
    paths = (path for path in _files(folder) if not apart or apart.isdisjoint((real := path.resolve(), *real.parents)))
    files = {path.relative_to(folder).as_posix(): path for path in paths}
    scans = {path.stem.casefold() for path in files.values() if path.suffix.lower() in _ATTACHED}
    stems = {
        name: name.removesuffix(path.suffix)
        for name, path in files.items()
        if path.suffix.lower() in TEXT_SUFFIXES | _ATTACHED and not _is_label(path, scans)
    }
    if garbled := [ascii(name) for name in stems if re.search("[\ud800-\udfff]", name)]:
        raise InputError(
            f"{folder}: these files' names are not UTF-8, so they cannot be ids: {some(garbled, 20)}; rename them"
        )
    spare = {name: path for name, path in files.items() if name not in stems}
    uses, by_fold, documents = Counter(stems.values()), {name.casefold(): files[name] for name in spare}, []
    for name, stem in stems.items():
        beside = (f"{start}{end}" for end in (".gold.json", ".json", ".gold.txt", ".txt") for start in (name, stem))
        gold = next(filter(None, (spare.get(one) or by_fold.get(one.casefold()) for one in beside)), None)
        is_alone, is_text = uses[stem] == 1 and stem not in stems, files[name].suffix.lower() in TEXT_SUFFIXES
        documents.append(Document(id=stem if is_alone else name, path=files[name], is_text=is_text, gold=gold))
    used = {path for document in documents for path in (document.path, document.gold)}
    return Folder(documents=documents, others=[name for name, path in files.items() if path not in used])
