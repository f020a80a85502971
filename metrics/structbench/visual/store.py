"""The user's cache: installed browser libraries, and pictures and verdicts by content."""

import contextlib
import hashlib
import json
import math
import os
import re
import threading
import weakref
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import atomic


def cache_home() -> Path:
    if chosen := os.environ.get("STRUCTBENCH_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "structbench"


def digest(*parts: str | bytes) -> str:
    hashes = (hashlib.sha256(p.encode("utf-8", "surrogatepass") if isinstance(p, str) else p).digest() for p in parts)
    return hashlib.sha256(b"".join(hashes)).hexdigest()


@cache
def code_version() -> str:
    """Pictures and blind verdicts are reused only by the code that made them."""
    here = Path(__file__).parent
    return digest(*(path.read_bytes() for path in sorted([*here.glob("*.py"), *here.glob("web/*.*")])))


def picture_cap() -> float:
    """In bytes."""
    given = os.environ.get("STRUCTBENCH_CACHE_MB") or "1000"
    if not re.fullmatch(r"\d+(\.\d+)?", given.strip()):
        raise InputError(f"STRUCTBENCH_CACHE_MB is {given!r}; give a number of megabytes, such as 1000")
    return float(given) * 1e6


class Store:
    """JSON values under content hashes. A cache that cannot be read or written only costs time.

    Past `cap` bytes, the values that were used least recently are dropped.
    """

    def __init__(self, name: str, cap: float = math.inf) -> None:
        self._folder, self._cap = cache_home() / name, cap
        # What may be written before the folder is measured again.
        self._room = 0.0 if cap < math.inf else cap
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
            value = json.loads(self._path(key).read_bytes())
        except (OSError, ValueError):
            return None
        with contextlib.suppress(OSError):
            os.utime(self._path(key))
        return value

    def put(self, key: str, value: Any) -> None:
        text = json.dumps(value, default=str)
        with contextlib.suppress(OSError):
            atomic.write(self._path(key), text)
            with self._guard:
                self._room -= len(text)
                if self._room < 0:
                    self._trim()

    def _trim(self) -> None:
        """Goes a tenth below the cap, so that it is seldom needed."""
        files = sorted(((path.stat(), path) for path in self._folder.glob("*/*.json")), key=lambda f: f[0].st_mtime_ns)
        size = sum(status.st_size for status, _ in files)
        for status, path in files if size > self._cap else ():
            if size > 0.9 * self._cap:
                path.unlink(missing_ok=True)
                size -= status.st_size
        self._room = self._cap - size
