"""Keep Python objects in a temporary file, so that their number does not depend on memory."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterator
from typing import Generic, TypeVar

T = TypeVar("T")


class Spool(Generic[T]):
    """Takes items in batches, and gives them back in order any number of times. The file goes when this does."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._ends = [0]
        self._lock = threading.Lock()

    def extend(self, batch: list[T]) -> None:
        with self._lock:
            self._file.seek(self._ends[-1])
            pickle.dump(batch, self._file, pickle.HIGHEST_PROTOCOL)
            self._ends.append(self._file.tell())

    def __iter__(self) -> Iterator[T]:
        for start in self._ends[:-1]:
            with self._lock:
                self._file.seek(start)
                batch: list[T] = pickle.load(self._file)
            yield from batch
