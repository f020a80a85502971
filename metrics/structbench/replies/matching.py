"""Pair replies with their rows, in the dataset's order and in bounded memory.

Replies wait in a temporary SQLite file. That brings a row's samples together wherever they stood in the input, so that
errors can be clustered by row and each schema is compiled once.
"""

import itertools
import pickle
import re
import sqlite3
import weakref
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..data.checks import check_task
from ..data.dataset import file_rows, is_of_level
from ..data.problems import Problems
from ..data.rows import Task
from ..errors import InputError
from ..scoring.core.rows import Row
from ..scoring.core.wording import some
from .models import of_one_model
from .prediction import NoReplies, Prediction, resolved
from .selection import Selection

# About this many bytes of replies stay in memory, since a pickle takes as long to make and read as a reply to parse.
_MOST_HELD, _BYTES_BESIDE_TEXTS = 10_000_000, 1_000
_UNKNOWN = "FROM replies WHERE id NOT IN (SELECT id FROM known UNION SELECT id FROM replies WHERE has_row)"
_SELF_CONTAINED = "FROM replies WHERE has_row AND id NOT IN (SELECT id FROM known) GROUP BY id ORDER BY min(rowid)"


class Joined(NamedTuple):
    """A row with one of its replies, and that reply's number. A row that has no reply comes once, with None."""

    row: Row
    sample: int
    prediction: Prediction | None


def _key(name: str) -> str:
    return name if name.isascii() else ascii(name)


class Matched:
    """The replies of one model, joined to their rows. It can be gone through any number of times."""

    def __init__(self, predictions: Iterable[Prediction], selection: Selection) -> None:
        self.selection, self._files = selection, selection.files()
        self._held: list[Prediction] = []
        self._room = _MOST_HELD
        self._db = db = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, db.close)
        db.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -20000;"
            "CREATE TABLE replies (id TEXT, has_row INTEGER, reply BLOB);"
            "CREATE TABLE known (id TEXT PRIMARY KEY, subset TEXT, split TEXT, file INTEGER) WITHOUT ROWID;"
        )
        try:
            packed = ((_key(one.id), one.row is not None, self._stored(one)) for one in of_one_model(predictions))
            db.executemany("INSERT INTO replies VALUES (?, ?, ?)", packed)
            db.execute("CREATE INDEX by_id ON replies (id)")
            self._own_ids = selection.own_ids(self._has_reply)
            db.executemany("INSERT OR IGNORE INTO known VALUES (?, ?, ?, ?)", self._known())
        except sqlite3.OperationalError as error:
            raise InputError(
                f"cannot keep the replies in a temporary file ({error}); free some space in TMPDIR"
            ) from None
        # How many ids have no row, a few of them, and how many replies have one.
        self.unknown: int = db.execute(f"SELECT count(DISTINCT id) {_UNKNOWN}").fetchone()[0]
        self.unknown_ids = [name for (name,) in db.execute(f"SELECT DISTINCT id {_UNKNOWN} ORDER BY id LIMIT 5")]
        self.count: int = db.execute(f"SELECT (SELECT count(*) FROM replies) - count(*) {_UNKNOWN}").fetchone()[0]

    def _stored(self, prediction: Prediction) -> int | bytes:
        """Its place among the first replies, which stay in memory as they are, or else its pickle."""
        if self._room <= 0:
            return pickle.dumps(prediction)
        parts = *prediction.reply, *(prediction.row or {}).values(), prediction.turns, prediction.record
        self._room -= _BYTES_BESIDE_TEXTS + sum(map(len, map(str, parts)))
        self._held.append(prediction)
        return len(self._held) - 1

    def check(self, files: Sequence[Path]) -> None:
        """Raises InputError, which names the files, if there is nothing to score."""
        names, dataset = ", ".join(map(str, files)), self.selection.dataset
        if self.count and self.unknown and dataset is None and self.selection.rows is None:
            place = next(self._replies(self.unknown_ids[0])).place
            raise InputError(
                f"{place}: this record holds no task, though others do; give it gold or a schema, or remove it"
            )
        if dataset:
            dataset.problems.log_notices()
        if self.count:
            if self.selection.levels and next(self.rows(), None) is None:
                raise NoReplies(f"{names} has no reply to a row of that --level; only the split challenge has levels")
        elif not self.unknown:
            raise NoReplies(f"{names}: there are no replies in it; each record needs an id and a prediction")
        elif dataset is None:
            raise InputError(
                f"{names} does not hold its rows; name their dataset with --dataset or their gold with --gold, or add the columns schema and gold"
            )
        elif all(re.fullmatch(r"0\d{5}", name) for name in self.unknown_ids):
            raise NoReplies(
                f"{names}: its replies are numbered, as an earlier release numbered tasks without ids; if the tasks in "
                f"{dataset.name} are still in that order, give them an `id` column of those numbers, from 000001"
            )
        else:
            raise NoReplies(
                f"{names}: none of its ids ({some(self.unknown_ids, 3)}) is in the chosen part of {dataset.name}; "
                "check --dataset, --config and --split, and the seed that it was built with"
            )

    def _has_reply(self, name: str) -> bool:
        return self._db.execute("SELECT 1 FROM replies WHERE id = ?", (_key(name),)).fetchone() is not None

    def _known(self) -> Iterator[tuple[str, str, str, int]]:
        for row in self.selection.rows or ():
            yield _key(row["id"]), row["subset"], "", -1
        for number, (path, split) in enumerate(self._files.items()):
            for row in file_rows(path, ["id", "subset"]):
                yield _key(self._own_ids.get(row["id"]) or row["id"]), row["subset"], split, number

    def dataset_rows(self) -> Iterator[Row]:
        """The dataset's rows that should have a reply, of any level, under the ids that the replies use."""
        yield from self.selection.rows or ()
        touched = set(self._db.execute("SELECT DISTINCT subset, split FROM known WHERE id IN (SELECT id FROM replies)"))
        parts = self._db.execute("SELECT DISTINCT file, subset, split FROM known").fetchall()
        wanted = {(file, subset) for file, subset, split in parts if self.selection.expected(touched, subset, split)}
        for number, path in enumerate(self._files):
            for row in file_rows(path) if any(file == number for file, _ in wanted) else ():
                if (number, row["subset"]) in wanted:
                    yield {**row, "id": self._own_ids[row["id"]]} if row["id"] in self._own_ids else row

    def _replies(self, key: str) -> Iterator[Prediction]:
        for (stored,) in self._db.execute("SELECT reply FROM replies WHERE id = ? ORDER BY rowid", (key,)):
            yield self._held[stored] if isinstance(stored, int) else pickle.loads(stored)

    def _self_contained(self, problems: Problems | None) -> Iterator[tuple[Row, Iterator[Prediction]]]:
        """The rows that came in the replies' own records. With `problems` they are checked, and only the sound are given."""
        for (key,) in self._db.execute(f"SELECT id {_SELF_CONTAINED}"):
            ahead, replies = itertools.tee(self._replies(key))
            first, row = next((found, found.row) for found in ahead if found.row)
            del ahead
            task = Task(row["task_type"], row["prompt"], row.get("schema"), row.get("gold"))
            if problems is None or not first.is_unchecked or check_task(task, first.place, problems):
                yield row, (_of_task(row, found) for found in replies)

    def _with_replies(self, problems: Problems | None = None) -> Iterator[tuple[Row, Iterator[Prediction]]]:
        known = ((row, self._replies(_key(row["id"]))) for row in self.dataset_rows())
        every = itertools.chain(known, self._self_contained(problems))
        return ((row, replies) for row, replies in every if is_of_level(row, self.selection.levels))

    def rows(self) -> Iterator[Row]:
        return (row for row, _ in self._with_replies())

    def __iter__(self) -> Iterator[Joined]:
        for row, replies in self._with_replies(problems := Problems()):
            sample = -1
            for sample, prediction in enumerate(resolved(row, replies)):
                yield Joined(row, sample, prediction)
            if sample < 0:
                yield Joined(row, 0, None)
        problems.raise_refusals()
        problems.log_notices()


def _of_task(row: Row, prediction: Prediction) -> Prediction:
    if prediction.row and any(prediction.row.get(name) != row.get(name) for name in ("schema", "gold")):
        raise InputError(
            f"{prediction.place}: two records have the id {prediction.id!r} and different tasks; give each task its own id"
        )
    return prediction
