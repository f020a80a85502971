"""Which rows a file of replies is scored against."""

import itertools
import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..data import manifest
from ..data.built_in import UPSTREAM
from ..data.dataset import Dataset, Source, file_rows
from ..data.rows import own_id
from ..errors import InputError
from ..files.records import Readable, Record, read_records
from ..scoring.core.rows import Row, meta_of
from .columns import ColumnChoice
from .readers import read_predictions
from .remembered import dataset_of_run

log = logging.getLogger("structbench")


@dataclass(frozen=True, kw_only=True)
class Selection:
    """What is left open is narrowed to the parts of the dataset that the file's ids are in."""

    dataset: Dataset | None = None
    configs: Sequence[str] = ()
    split: str | None = None
    # The exact rows, as for a run with a limit.
    rows: Sequence[Row] | None = None
    # Rows of other levels, and their replies, are passed over.
    levels: Sequence[int] = ()

    def files(self) -> dict[Path, str]:
        """Each data file that may hold selected rows, with its split."""
        dataset = self.dataset
        if dataset is None or self.rows is not None:
            return {}
        with_split = [name for name, splits in dataset.files.items() if self.split in (None, *splits)]
        configs = self.configs or with_split or list(dataset.files)
        parts = [(config, split) for config in configs for split in dataset.splits(config, self.split)]
        return {path: split for config, split in parts for path in dataset.paths(config, split)}

    def sources(self) -> list[Path]:
        """The dataset's own files, where it is on this machine."""
        if self.dataset is None:
            return []
        parts = [file for splits in self.dataset.files.values() for files in splits.values() for file in files]
        return [
            Path(self.dataset.name),
            Path(self.dataset.name, manifest.NAME),
            *self.dataset.inputs,
            *map(Path, parts),
        ]

    def own_ids(self, has_reply: Callable[[str], bool]) -> dict[str, str]:
        """From our ids to those of the file that a config came from, for each config that the replies name in that way."""
        own = self.dataset.own if self.dataset else ()
        names: dict[str, dict[str, str]] = {}
        for path in self.files() if own else ():
            for row in file_rows(path, ["id", "subset", "meta"]):
                if row["subset"] not in own:
                    break
                meta = meta_of(row)
                if (theirs := own_id(row) if meta.get("origin") == "own" else meta.get("upstream_id")) is not None:
                    names.setdefault(row["subset"], {}).setdefault(str(theirs), row["id"])
        meant = {
            name: ids
            for name, ids in names.items()
            if any(map(has_reply, ids)) and not any(map(has_reply, ids.values()))
        }
        merged = {ours: theirs for ids in meant.values() for theirs, ours in ids.items()}
        if len(set(merged.values())) < len(merged):
            raise InputError(f"the replies' ids could be those of {' or of '.join(meant)}; choose with --config")
        return merged

    def expected(self, touched: set[tuple[str, str]], subset: str, split: str) -> bool:
        """Whether a row without a reply counts as missing, given the (subset, split) pairs that have replies."""
        if not self.configs:
            return (subset, split) in touched
        return self.split is not None or any(split == touched_split for _, touched_split in touched)


def rows_of_runs(dataset: Dataset, runs: Iterable[Record]) -> list[Row]:
    """All that these runs asked for. A file holds several once it has been extended."""
    extents = {
        (tuple(run.get("configs") or ()), run.get("split"), run.get("limit"), tuple(run.get("levels") or ())): None
        for run in runs
    }
    return list({row["id"]: row for extent in extents for row in dataset.sample(*extent)}.values())


def _hold_rows(files: Sequence[Readable], choice: ColumnChoice) -> bool:
    """A record that makes no whole task, as with only the messages that were sent, may yet answer a benchmark's row."""
    with suppress(InputError):
        return any(found.row for found in itertools.islice(read_predictions(files, choice), 1))
    return False


def select(
    files: Sequence[Readable], dataset: Source | None, run: Record, wanted: Selection, choice: ColumnChoice
) -> tuple[Selection, ColumnChoice]:
    """The wanted selection with its dataset, and how the files are then read.

    `run` is what the files remember, if `run` wrote them. Where no dataset is named, such a file names its own, and
    another may hold its rows. Failing both, configs are those of the benchmarks.
    """
    given = choice.given.for_replies()
    if dataset is not None:
        return replace(wanted, dataset=Dataset(dataset, given.over(run))), choice
    if not isinstance(run.get("dataset"), str):
        holding = replace(choice, with_tasks=True)
        for flag in ["--prompt"] * bool(given.prompt) + ["--attach"] * bool(given.attach):
            log.warning("%s says what a model is sent, and so has no effect without --dataset", flag)
        if not (wanted.configs or wanted.split):
            return wanted, holding
        if not files or _hold_rows(files, holding):
            flag, source = "--config" if wanted.configs else "--split", files[0] if files else "--gold"
            raise InputError(
                f"{flag} chooses a part of a dataset, and the rows come from {source}; drop it, or add --dataset"
            )
        return (replace(wanted, dataset=Dataset(UPSTREAM)), choice) if wanted.configs else (wanted, holding)
    own = dataset_of_run(run, given)
    if wanted.configs or wanted.split:
        of_the_run = run.get("configs") or ["all"] if own.name == UPSTREAM else ()
        return replace(wanted, dataset=own, configs=wanted.configs or of_the_run), choice
    records = (record for path in files for _, record in read_records(path, choice.is_header))
    runs = (record["run"] for record in records if isinstance(record.get("run"), dict))
    return replace(wanted, dataset=own, rows=rows_of_runs(own, runs)), choice
