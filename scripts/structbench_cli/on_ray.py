"""`structbench score --engine ray`: the same readers and summaries, with Ray Data doing the scoring."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from structbench.integrations import ray as engine
from structbench.scoring.summary import outcome
from structbench_builders.errors import InputError

from .dataset import file_rows
from .matching import Selection, nothing_matches
from .predictions import ColumnChoice, read_predictions
from .scoring import MISSING, Summaries


def _replies(choice: ColumnChoice, path: str) -> Iterator[engine.Reply]:
    try:
        for prediction in read_predictions(Path(path), choice):
            yield engine.Reply(prediction.id, prediction.text, prediction.error, prediction.finish_reason)
    except InputError as error:
        raise engine.BadInput(str(error)) from None


def summarise_on_ray(
    files: Sequence[Path],
    selection: Selection,
    rules: Sequence[str],
    choice: ColumnChoice,
    out: Path | None,
    address: str | None,
) -> Summaries:
    if selection.dataset is None:
        raise InputError("--engine ray needs --dataset")
    if out and out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} is in use; with --engine ray, --out names a new or empty folder for Parquet files")
    rows = [(row, "") for row in selection.rows or ()]
    rows += [
        (row, split) for path, split in selection.files().items() for row in file_rows(path, list(engine.ROW_COLUMNS))
    ]
    try:
        with engine.connected(address):
            shards = [str(path.resolve()) for path in files]
            counted = engine.score_shards(shards, partial(_replies, choice), [row for row, _ in rows], rules, out)
    except engine.BadInput as error:
        raise InputError(str(error)) from None

    summaries = Summaries(rules)
    touched = {(row["subset"], split) for row, split in rows if row["id"] in counted}
    unknown = sorted(counted.keys() - {row["id"] for row, _ in rows})
    if not touched:
        raise nothing_matches(files, selection, unknown)
    summaries.note_unknown(len(unknown), unknown[:5])
    for row, split in rows:
        if not split or selection.expected(touched, row["subset"], split):
            summaries.add(row, counted.get(row["id"]) or {name: Counter([outcome(MISSING)]) for name in rules})
    return summaries
