"""The user's cache: installed browser libraries, and pictures and verdicts by content."""

import contextlib
import hashlib
import json
import os
import threading
import weakref
from pathlib import Path
from typing import Any

from ..files import atomic


def cache_home() -> Path:
    if chosen := os.environ.get("STRUCTBENCH_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "structbench"


def digest(*parts: str | bytes) -> str:
    hashes = (hashlib.sha256(p.encode("utf-8", "surrogatepass") if isinstance(p, str) else p).digest() for p in parts)
    return hashlib.sha256(b"".join(hashes)).hexdigest()


class Store:
    """JSON values under content hashes. A cache that cannot be read or written only costs time."""

    def __init__(self, name: str) -> None:
        self._folder = cache_home() / name
        self._locks: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
        self._guard = threading.Lock()

    def _path(self, key: str) -> Path:
        return self._folder / key[:2] / f"{key}.json"

    def lock(self, key: str) -> Any:
        """Held while a value is made, so that two threads never pay for the same one."""
        with self._guard:
            return self._locks.setdefault(key, threading.RLock())

    def get(self, key: str) -> Any:
        try:
            return json.loads(self._path(key).read_bytes())
        except (OSError, ValueError):
            return None

    def put(self, key: str, value: Any) -> None:
        with contextlib.suppress(OSError):
            atomic.write(self._path(key), json.dumps(value, default=str))
