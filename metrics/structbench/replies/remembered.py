"""What a run's file remembers beside its settings: the schema, the gold, the prompt and the matching rules.

Each line holds them in its `run`. Only the first holds those that are large, and the others name what they leave out.
"""

import json
from collections.abc import Collection, Iterable

from ..data.dataset import Dataset
from ..data.inputs import TaskInputs, TaskOptions
from ..errors import InputError
from ..files.records import Readable, Record, read_records

# The key of a run's rows, where its tasks were in memory and no file holds them.
ROWS = "rows"
_LEFT_OUT, _LARGE = "on_first_line", 1_000


def abridged(remembered: Record) -> Record:
    """As every line but the first holds it."""
    large = [name for name, value in remembered.items() if name == ROWS or len(json.dumps(value)) > _LARGE]
    kept = {name: value for name, value in remembered.items() if name not in large}
    return kept | {_LEFT_OUT: large} if large else kept


def whole_run(path: Readable, records: Iterable[Record], given: Collection[str] = ()) -> Record:
    """The first `run` that leaves out nothing but what is `given` anew, since the lines may have been sorted.

    It is empty if the records are no run's.
    """
    left_out: list[str] = []
    for record in records:
        run = record.get("run")
        if not isinstance(run, dict):
            break
        if not (left_out := [name for name in run.get(_LEFT_OUT, ()) if name not in given]):
            return run
    if left_out:
        raise InputError(
            f"{path} lacks the line that was its first, which held the run's {' and '.join(left_out)}; "
            "put that line back, or repeat the run with all its options"
        )
    return {}


def remembered_run(path: Readable, given: Collection[str] = ()) -> Record:
    return whole_run(path, (record for _, record in read_records(path, lambda names: "run" in names)), given)


def dataset_of_run(run: Record, given: TaskInputs) -> Dataset:
    """The tasks that a run was made with, under what it remembers and `given` does not replace."""
    if ROWS not in run:
        return Dataset(run["dataset"], given.over(run))
    said = given.stored()
    if others := [name for name in TaskOptions.__annotations__ if name in said and said[name] != run.get(name)]:
        raise InputError(
            f"this run holds its tasks as they were in memory; for another --{others[0].replace('_', '-')}, "
            "pass the tasks again as --dataset"
        )
    return Dataset(run[ROWS])
