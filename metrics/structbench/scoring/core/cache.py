"""A cache bounded by size as well as by count: schemas range from 20 bytes to over a megabyte."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class BoundedCache(Generic[K, V]):
    """`cache[key]` is `make(key)`, kept until newer entries push it out. Safe in threads; hits take no lock."""

    def __init__(
        self,
        make: Callable[[K], V],
        weigh: Callable[[K], int],
        max_entries: int = 8_192,
        max_weight: int = 12_000_000,
    ) -> None:
        self._make, self._weigh = make, weigh
        self._max_entries, self._max_weight = max_entries, max_weight
        self._entries: OrderedDict[K, V] = OrderedDict()
        self._weight = 0
        self._new_lock()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._new_lock)

    def _new_lock(self) -> None:
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, key: K) -> V:
        if (value := self._entries.get(key)) is not None:
            return value
        value = self._make(key)
        with self._lock:
            if key not in self._entries:
                self._entries[key] = value
                self._weight += self._weigh(key)
            while len(self) > self._max_entries or (self._weight > self._max_weight and len(self) > 1):
                self._weight -= self._weigh(self._entries.popitem(last=False)[0])
        return value
