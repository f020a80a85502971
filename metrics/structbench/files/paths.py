"""The files that a name stands for."""

import glob
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

from ..errors import InputError
from .memory import Held, held, is_frame, refuse_splits
from .records import Readable

T = TypeVar("T", bound=Readable)
PathLike = str | os.PathLike[str]
# Files, a DataFrame, a Dataset or a list of records, or a list of any of these.
Replies = PathLike | Iterable[object]


def as_paths(names: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(name).expanduser() for name in ([names] if isinstance(names, str | os.PathLike) else names)]


def as_readables(given: Replies) -> list[Readable]:
    """Each name as a path, and records in memory as they are held. A dict holds replies by their ids."""
    if isinstance(given, str | os.PathLike):
        return [*as_paths(given)]
    if isinstance(given, Mapping):
        refuse_splits(given)
        given = [{"id": name, "prediction": reply} for name, reply in given.items()]
    items: list[object] = (
        list(given) if isinstance(given, Iterable) and not (is_frame(given) or isinstance(given, Held)) else [given]
    )
    if not all(isinstance(item, str | os.PathLike | Held) or is_frame(item) or item is given for item in items):
        items = [items]
    names = ["the given replies"] if len(items) == 1 else [f"replies {n}" for n in range(1, len(items) + 1)]
    pairs = zip(items, names, strict=True)
    return [as_paths(item)[0] if isinstance(item, str | os.PathLike) else held(item, name) for item, name in pairs]


def shown_paths(names: Iterable[Readable]) -> list[Path]:
    return [Path(str(name)) for name in names]


def optional_path(name: PathLike | None) -> Path | None:
    return None if name is None else Path(name).expanduser()


@contextmanager
def input_files(names: Sequence[T], is_whole: Callable[[Path], bool] | None = None) -> Iterator[list[T | Path]]:
    """A pattern stands for its files, as does a folder unless `is_whole`. A pipe, or `-`, is copied, to be read twice."""
    if not names:
        raise InputError("name at least one file")
    with ExitStack() as stack:
        files: list[T | Path] = []
        for path in names:
            if not isinstance(path, Path) or (is_whole and path.is_dir() and is_whole(path)):
                files.append(path)
            elif path.is_dir() or (not path.exists() and glob.has_magic(str(path))):
                found: Iterator[Path] = path.iterdir() if path.is_dir() else map(Path, glob.glob(str(path)))
                if path.is_dir() and (samples := sorted(path.rglob("samples_*.jsonl"))):
                    # lm-eval's output folder. A task that was run again has a later time in its file's name.
                    found = iter(
                        {
                            (file.parent, re.sub(r"_\d{4}-\d\d-\d\dT.*", "", file.name)): file for file in samples
                        }.values()
                    )
                shards = sorted(file for file in found if file.is_file() and file.name[0] not in "._")
                if not shards:
                    raise InputError(f"{path} holds no files; give a file of replies")
                files += shards
            elif str(path) == "-" or (path.exists() and not path.is_file()):
                files.append(copied := Path(stack.enter_context(tempfile.TemporaryDirectory())) / "input")
                source = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
                with copied.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
            else:
                files.append(path)
        yield files


def refuse_overwriting(inputs: Sequence[Path], *outputs: Path | None) -> None:
    for output in outputs:
        if output and output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
            raise InputError(f"{output} is also an input; write to another file")
