"""Answers that are set beside a run take that run's tasks, so that both have the same rows."""

from collections.abc import Sequence
from pathlib import Path

from ..data.columns import COLUMNS
from ..data.dataset import Source
from ..data.gold import GoldSet
from ..files.records import Readable, match_columns
from ..replies.readers import first_record, is_run
from ..replies.remembered import ROWS, remembered_run
from .settings import FileOptions, FileSettings
from .stored import are_stored


def tasks_for(
    name: Readable, names: Sequence[Readable], dataset: Source | None, options: FileOptions
) -> tuple[Source | None, FileOptions]:
    """The dataset and the options that one of these files is opened with."""
    files = [one for one in names if isinstance(one, Path) and one.is_file()]
    is_file = isinstance(name, Path) and name.is_file()
    is_pipe = isinstance(name, Path) and not (is_file or name.is_dir())
    if dataset is not None or is_pipe or (is_file and (is_run(name) or are_stored([name]))):
        return dataset, options
    if (path := next(filter(is_run, files), None)) is None:
        return None, options
    settings, run = FileSettings(None, options), remembered_run(path)
    given = settings.given.over(run)
    if given.gold is None or ROWS in run or not isinstance(run.get("dataset"), str):
        return None, options
    if settings.given.gold is None:
        columns = first_record(name, settings.columns.is_header) if is_file else {}
        if match_columns(columns, COLUMNS).keys() & {"gold", "schema", "task_type"} or settings.given.gold_column:
            return None, options
    taken: FileOptions = {**options, "gold": given.gold, "gold_column": given.gold_column, "schema": given.schema}
    if first_record(path, lambda names: "run" in names).get("id") in GoldSet(given).names():
        # The run's rows have the gold's ids already.
        return None, taken
    taken.update(
        {"id_column": given.id_column, "attach": given.attach, "split": options.get("split") or run.get("split")}
    )
    return run["dataset"], taken
