"""Stream the rows of a built dataset, from a folder or from the Hub."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from ..errors import InputError, check_range
from ..files.paths import PathLike
from ..scoring.core.rows import Row
from . import manifest as manifests
from .rows import COLUMNS


class Dataset:
    def __init__(self, name: PathLike) -> None:
        name = str(name)
        folder = Path(name).expanduser()
        self.name = str(folder.resolve()) if folder.exists() else name
        self._location = None
        if (folder / manifests.NAME).exists():
            self.files = {
                config: {
                    split: [str(folder / file["path"]) for file in content["files"]]
                    for split, content in splits.items()
                }
                for config, splits in manifests.read_manifest(folder)["configs"].items()
            }
            return
        if not folder.is_dir() and (folder.exists() or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*(@\S+)?", name)):
            raise InputError(f"--dataset {name} is neither a folder nor a Hub id; make one with `structbench build`")
        from .locations import in_folder, on_hub

        repo, _, revision = name.partition("@")
        try:
            self._location = in_folder(folder) if folder.is_dir() else on_hub(repo, revision or None)
        except InputError as error:
            raise InputError(f"{error}\n--dataset takes a folder made by `structbench build`, or a Hub id") from None
        self.files = self._location.files

    def splits(self, config: str, wanted: str | None = None) -> list[str]:
        """The config's splits, or just the wanted one."""
        if config not in self.files:
            raise InputError(f"{self.name} has no config {config!r}; choose from {', '.join(self.files)}")
        if wanted is not None and wanted not in self.files[config]:
            raise InputError(f"{config} has no split {wanted!r} in {self.name}; it has {', '.join(self.files[config])}")
        return list(self.files[config]) if wanted is None else [wanted]

    def usual_split(self, config: str, wanted: str | None) -> str:
        splits = self.splits(config, wanted)
        if len(splits) > 1 and "test" not in splits:
            raise InputError(f"{config} has no test split; choose with --split from {', '.join(splits)}")
        return "test" if "test" in splits else splits[0]

    def paths(self, config: str, split: str) -> list[Path]:
        return self._location.paths(config, split) if self._location else list(map(Path, self.files[config][split]))

    def rows(self, config: str, split: str) -> Iterator[Row]:
        for path in self.paths(config, split):
            yield from file_rows(path)

    def sample(self, configs: Sequence[str], split: str | None, limit: int | None) -> list[Row]:
        """Up to `limit` rows of each config. A config that gathers others takes from each in turn."""
        chosen: dict[str, Row] = {}
        for config in configs or ["all"]:
            rows: Iterator[Row] = self.rows(config, self.usual_split(config, split))
            if limit is not None:
                subsets: dict[str, list[Row]] = defaultdict(list)
                for row in rows:
                    if len(subsets[row["subset"]]) < limit:
                        subsets[row["subset"]].append(row)
                turns = itertools.chain.from_iterable(itertools.zip_longest(*subsets.values()))
                rows = itertools.islice(filter(None, turns), limit)
            chosen.update((row["id"], row) for row in rows)
        return list(chosen.values())


def file_rows(path: Path, columns: list[str] | None = None) -> Iterator[Row]:
    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            if absent := {"id", "prompt", "task_type", "subset"}.difference(file.schema_arrow.names):
                raise InputError(f"{path} has no column {min(absent)!r}; give --dataset a `structbench build` folder")
            for batch in file.iter_batches(256, columns=columns, use_threads=False):
                yield from batch.to_pylist()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path}: cannot read this part of the dataset ({error}); build it again") from None


def config_names(config: str | Sequence[str] | None) -> list[str]:
    return [config] if isinstance(config, str) else list(config or ())


def open_dataset(
    dataset: PathLike, config: str | Sequence[str] | None = None, split: str | None = None, *, limit: int | None = None
) -> Any:
    """The rows that `run` would ask for, as a `datasets.Dataset`.

    `dataset` is a built folder or a Hub id. `config` is one name or several, and by default `all`. `split` is by
    default `test`, or the only one. `limit` applies to each config.
    """
    import datasets

    check_range("limit", limit, 1)
    rows = Dataset(dataset).sample(config_names(config), split, limit)
    columns = pyarrow.schema([(name, "string") for name in COLUMNS])
    return datasets.Dataset(pyarrow.Table.from_pylist(rows, columns))
