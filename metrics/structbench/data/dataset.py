"""Stream the rows of a dataset: a built folder, a Hub id, a file of tasks, rows in memory, or a built-in one."""

import itertools
import logging
import os
import re
import shutil
import tempfile
import uuid
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from ..errors import InputError, check_range
from ..files.paths import PathLike, as_paths
from ..files.records import column_names
from ..scoring.core.rows import Row, meta_of
from ..scoring.core.wording import some
from ..scoring.tasks.table import is_visual
from . import manifest as manifests
from .built_in import EXAMPLE_ROWS, QUICK, QUICK_ROWS, UPSTREAM, builders, built_in
from .given import IN_MEMORY, Given, OwnTasks, from_location
from .gold import gold_files
from .inputs import NO_INPUTS, TaskInputs, TaskOptions
from .locations import Location, in_folder, on_hub
from .problems import Problems
from .rows import COLUMNS
from .splits import CHALLENGE, GENERATED, GENERATED_SPLITS, default_split
from .upstream.table import layout_of

if TYPE_CHECKING:
    import datasets
    import pyarrow

log = logging.getLogger("structbench")

# A folder, a Hub id or a file of tasks; or records in memory, such as a DataFrame or the rows of `structbench.task`.
Source = PathLike | Iterable[Row]

ALL = "all"


def _table(rows: list[Row]) -> "pyarrow.Table":
    import pyarrow

    try:
        return pyarrow.Table.from_pylist(rows, pyarrow.schema([(name, "string") for name in COLUMNS]))
    except UnicodeEncodeError as error:
        raise InputError(f"a task has half of a surrogate pair in {error.object[:80]!a}; mend that text") from None


def as_dataset(rows: list[Row]) -> "datasets.Dataset":
    import datasets

    return datasets.Dataset(_table(rows))


def _built_files(folder: Path) -> dict[str, dict[str, list[str]]]:
    return {
        config: {split: [str(folder / file["path"]) for file in content["files"]] for split, content in splits.items()}
        for config, splits in manifests.read_manifest(folder)["configs"].items()
    }


class Dataset:
    def __init__(self, source: Source, given: TaskInputs = NO_INPUTS) -> None:
        """`given` is for a user's own tasks."""
        self.given = given
        # What a user should know of their own tasks before any is scored, and what only before a model is asked.
        self.problems, self.unsent = Problems(), Problems()
        self._own_tasks = OwnTasks(given=given, problems=self.problems, unsent=self.unsent)
        # The user's tasks as they were read, unless the rows came ready.
        self.lists = self._own_tasks.lists
        name = str(source) if isinstance(source, str | os.PathLike) else ""
        path = Path(name).expanduser()
        self.name = str(path.resolve()) if name and path.exists() else name or IN_MEMORY
        # The configs whose rows have ids from a user's file, behind the config's name.
        self.own: list[str] = []
        self._location = Location(self.name)
        # By config and split. Those of UPSTREAM appear as its configs are asked for.
        self.files = self._location.files
        # Where those files are in a user's own columns, ours for each config and split that has been asked for.
        self._converted: dict[tuple[str, str], Path] | None = None
        # The configs that lack their upstream rows, because the source failed during the build.
        self._gaps: list[str] = []
        # The user's files that it is read from, which no output may replace.
        named = (os.path.expanduser(one) for one in (source, *given.files) if isinstance(one, str | os.PathLike))
        self.inputs = [Path(one) for one in named if os.path.isfile(one)] + gold_files(given)
        if not isinstance(source, str | os.PathLike):
            self._hold(self._own_tasks.from_memory(source))
        elif name == IN_MEMORY:
            raise InputError("this run was made on tasks in memory; pass them again as dataset=")
        elif name in (QUICK, UPSTREAM):
            given.refuse_unused(name)
            if name == QUICK:
                self._hold(
                    Given((GENERATED, row) for row in builders().generated_rows(QUICK_ROWS) if not is_visual(row))
                )
        elif path.is_file():
            self._hold(self._own_tasks.from_file(path))
        elif (path / manifests.NAME).exists() and not self._is_of_documents(path):
            given.refuse_unused(self.name)
            self._open_build(path)
        else:
            self._open_other(name, path)

    @cached_property
    def _folder(self) -> str:
        folder = tempfile.mkdtemp(prefix="structbench-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return folder

    def _written(self, given: Given) -> dict[tuple[str, str], Path]:
        """The rows in a temporary file for each config and split, as a build would keep them."""
        import pyarrow.parquet

        parts: dict[tuple[str, str], list[Row]] = defaultdict(list)
        for split, row in given.rows:
            parts[row["subset"], split].append(row)
        if not parts:
            raise InputError(f"{self.name} holds no tasks; each needs a prompt, and a schema, gold or both")
        paths = {part: Path(self._folder, f"{uuid.uuid4().hex}.parquet") for part in parts}
        for part, rows in parts.items():
            pyarrow.parquet.write_table(_table(rows), paths[part])
        return paths

    def _hold(self, given: Given) -> None:
        paths = self._written(given)
        unions = [ALL, given.layout.union] if given.layout and given.layout.union else [ALL]
        self.files.update({subset: {} for subset, _ in paths})
        for (subset, split), path in paths.items():
            for config in dict.fromkeys((subset, *unions)):
                self.files.setdefault(config, {}).setdefault(split, []).append(str(path))
        self.own = list(self.files) if given.layout else []

    def _is_of_documents(self, folder: Path) -> bool:
        """A folder of documents may have a manifest of its own."""
        return not any(folder.glob("*/**/*.parquet")) and self._own_tasks.documents_in(folder, self.inputs) is not None

    def _open_build(self, folder: Path) -> None:
        manifest = manifests.read_manifest(folder)
        self.files.update(_built_files(folder))
        self.own = [config for config, source in manifest["sources"].items() if source["origin"] == "own"]
        self._gaps = [config for gap in manifest["missing"].values() for config in gap["configs"]]

    def _open_other(self, name: str, path: Path) -> None:
        if not path.is_dir() and (path.exists() or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*(@\S+)?", name)):
            remedy = "check its spelling, or make one with `structbench build`"
            raise InputError(f"--dataset {name} is neither a folder, a file of tasks nor a Hub id; {remedy}")
        if path.is_dir() and (folder := self._own_tasks.documents_in(path, self.inputs)):
            self.inputs += [file for one in folder.documents for file in (one.path, one.gold) if file]
            self._hold(self._own_tasks.from_documents(path, folder))
            return
        repo, _, revision = name.partition("@")
        try:
            location = in_folder(path, self._own_tasks.holds_tasks) if path.is_dir() else on_hub(repo, revision or None)
        except InputError as error:
            remedy = (
                "--dataset takes a file of tasks, a folder of documents or tables, a `structbench build`, or a Hub id"
            )
            raise InputError(*error.args, remedy) from None
        self.inputs += map(Path, location.names())
        names = [] if location.pushed else column_names(location.local(location.names()[0]), self._own_tasks.is_header)
        if layout_of(names) and (given := from_location(location)):
            self.given.refuse_unused(self.name)
            self._hold(given)
            return
        self._location, self.files, self.own = location, location.files, list(location.files)
        if location.pushed or {"id", "prompt", "task_type", "subset"} <= {*names}:
            self.given.refuse_unused(self.name)
        else:
            self._converted, self.own = {}, self.own if len(self.own) > 1 else []

    def splits(self, config: str, wanted: str | None = None) -> list[str]:
        """The config's splits, or just the wanted one."""
        if self.name == UPSTREAM and wanted not in self.files.get(config, ()):
            self.files[config] = _built_files(builders().cached_build(config, wanted in GENERATED_SPLITS))[config]
        if config not in self.files:
            raise InputError(f"{self.name} has no config {config!r}; choose from {', '.join(self.files)}")
        if wanted is not None and wanted not in self.files[config]:
            raise InputError(f"{config} has no split {wanted!r} in {self.name}; it has {', '.join(self.files[config])}")
        if wanted is None and self._converted is not None:
            # A user's splits may repeat each other's ids, and one may be huge, so only the usual one is taken unasked.
            return [default_split(self.files[config])]
        return list(self.files[config]) if wanted is None else [wanted]

    def usual_split(
        self, config: str, wanted: str | None = None, levels: Sequence[int] = (), *, training: bool = False
    ) -> str:
        """The wanted split if the config has it. With none wanted, levels ask for `challenge`."""
        if levels and not wanted and (self.name == UPSTREAM or CHALLENGE in self.splits(config)):
            wanted = CHALLENGE
        if not wanted and config in self._gaps:
            raise InputError(
                f"{self.name} was built without upstream's rows of {config}; build it again, or pass --split {GENERATED}"
            )
        if not wanted and config == ALL and self._gaps:
            log.warning("%s was built without upstream's rows of %s.", self.name, some(self._gaps, 5))
        splits = self.splits(config, wanted)
        return default_split(splits if wanted else self.files[config], training=training)

    def paths(self, config: str, split: str) -> list[Path]:
        self.splits(config, split)
        if self._converted is None:
            return self._location.paths(config, split)
        if (config, split) not in self._converted:
            apart = [path.resolve() for path in (*as_paths(self.given.files), *gold_files(self.given))]
            self._converted |= self._written(self._own_tasks.from_split(self._location, config, split, apart))
        return [self._converted[config, split]]

    def generated_rows(self) -> Iterator[Row]:
        """Rows with right answers, for worked examples: the dataset's own, and built-in ones of other task types."""
        task_types = set()
        if self.name not in (QUICK, UPSTREAM) and GENERATED in self.files.get(ALL, ()):
            for row in self.rows(ALL, GENERATED):
                task_types.add(row["task_type"])
                yield row
        yield from (row for row in builders().generated_rows(EXAMPLE_ROWS) if row["task_type"] not in task_types)

    def rows(self, config: str, split: str) -> Iterator[Row]:
        """As a generator, this keeps the dataset and its temporary files alive."""
        for path in self.paths(config, split):
            yield from file_rows(path)

    def sample(
        self, configs: Sequence[str], split: str | None, limit: int | None, levels: Sequence[int] = ()
    ) -> list[Row]:
        """Up to `limit` rows of each config. A config that gathers others takes from each in turn."""
        chosen: dict[str, Row] = {}
        # The quick suite is its configs, and not their union, so that a limit leaves none of them out.
        as_one = self.name == UPSTREAM or (ALL in self.files and self.name != QUICK)
        for config in configs or ([ALL] if as_one else [name for name in self.files if name != ALL]):
            rows = self.rows(config, self.usual_split(config, split, levels))
            rows = (row for row in rows if is_of_level(row, levels))
            if limit is not None:
                subsets: dict[str, list[Row]] = defaultdict(list)
                for row in rows:
                    if len(subsets[row["subset"]]) < limit:
                        subsets[row["subset"]].append(row)
                turns = itertools.chain.from_iterable(itertools.zip_longest(*subsets.values()))
                rows = itertools.islice(filter(None, turns), limit)
            chosen.update((row["id"], row) for row in rows)
        if levels and not chosen:
            raise InputError(f"no chosen row of {self.name} is of that --level; only the split {CHALLENGE} has levels")
        return list(chosen.values())


def file_rows(path: Path, columns: list[str] | None = None) -> Iterator[Row]:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            if absent := {"id", "prompt", "task_type", "subset"}.difference(file.schema_arrow.names):
                raise InputError(f"{path} has no column {min(absent)!r}; give --dataset a `structbench build` folder")
            for batch in file.iter_batches(256, columns=columns, use_threads=False):
                yield from batch.to_pylist()
    except (pyarrow.ArrowException, OSError) as error:
        remedy = "build it again, or if it is a file of tasks, give it as --dataset by itself"
        raise InputError(f"{path}: cannot read this part of the dataset ({error}); {remedy}") from None


def is_of_level(row: Row, levels: Sequence[int]) -> bool:
    return not levels or meta_of(row).get("level") in levels


def level_numbers(level: int | Sequence[int] | None) -> list[int]:
    return [level] if isinstance(level, int) else list(level or ())


def config_names(config: str | Sequence[str] | None) -> list[str]:
    return [config] if isinstance(config, str) else list(config or ())


def open_dataset(
    dataset: Source | None = None,
    config: str | Sequence[str] | None = None,
    split: str | None = None,
    *,
    limit: int | None = None,
    level: int | Sequence[int] | None = None,
    **options: Unpack[TaskOptions],
) -> "datasets.Dataset":
    """The rows that `run` would ask for, as a `datasets.Dataset`.

    `dataset` is a built folder, a Hub id, your own tasks, or a benchmark's rows in its own columns. Without one,
    `config` is built from upstream into the cache, and without that too the rows are the quick suite. `config` is one
    name or several, and by default `all`. `split` is by default `test`, where there is one. `limit` applies to each
    config that is named, or to `all`, or to each config of the quick suite.
    """
    check_range("limit", limit, 1)
    configs = config_names(config)
    source = Dataset(built_in(configs) if dataset is None else dataset, TaskInputs.among(options))
    rows = source.sample(configs, split, limit, level_numbers(level))
    source.problems.log_notices()
    source.unsent.log_notices()
    return as_dataset(rows)
