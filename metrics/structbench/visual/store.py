"""Pictures and verdicts, kept by content in the user's cache. One that cannot be read or written only costs time."""

import base64
import hashlib
import json
import os
import re
import threading
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..files import atomic
from ..files.cache_home import cache_home
from ..scoring.core.vision import Rendering

if TYPE_CHECKING:
    from diskcache import Cache


def digest(*parts: str | bytes) -> str:
    hashes = (hashlib.sha256(p.encode("utf-8", "surrogatepass") if isinstance(p, str) else p).digest() for p in parts)
    return hashlib.sha256(b"".join(hashes)).hexdigest()


@cache
def code_version() -> str:
    """Pictures and blind verdicts are reused only by the code that made them."""
    here = Path(__file__).parent
    return digest(*(path.read_bytes() for path in sorted([*here.glob("*.py"), *here.glob("web/*.*")])))


class Locks:
    """One for each key, held while its value is made, so that two threads never pay for the same one."""

    def __init__(self) -> None:
        self._held: weakref.WeakValueDictionary[str, AbstractContextManager[bool]] = weakref.WeakValueDictionary()
        self._guard = threading.Lock()

    def __getitem__(self, key: str) -> AbstractContextManager[bool]:
        with self._guard:
            return self._held.setdefault(key, threading.RLock())


class PictureStore:
    """Past `STRUCTBENCH_CACHE_MB`, the pictures that were used least recently are dropped."""

    def __init__(self) -> None:
        given = os.environ.get("STRUCTBENCH_CACHE_MB") or "1000"
        if not re.fullmatch(r"\d+(\.\d+)?", given.strip()):
            raise InputError(f"STRUCTBENCH_CACHE_MB is {given!r}; give a number of megabytes, such as 1000")
        self._folder, self._most = cache_home() / "pictures", int(float(given) * 1e6)

    @cached_property
    def _cache(self) -> "Cache":
        from diskcache import Cache

        return Cache(self._folder, size_limit=self._most, eviction_policy="least-recently-used")

    def get(self, key: str) -> Rendering | None:
        with suppress(Exception):
            if stored := json.loads(self._cache.get(key, "null")):
                return Rendering(**stored | {"png": stored["png"] and base64.b64decode(stored["png"])})
        return None

    def put(self, key: str, rendering: Rendering) -> None:
        png = rendering.png and base64.b64encode(rendering.png).decode()
        with suppress(Exception):
            self._cache.set(key, json.dumps(asdict(rendering) | {"png": png}))


def _verdicts_path(key: str) -> Path:
    """Verdicts are small and were paid for, so each is a plain file that is never dropped."""
    return cache_home() / "verdicts" / key[:2] / f"{key}.json"


def _stored_verdicts(key: str) -> list[object] | None:
    with suppress(OSError, ValueError, TypeError):
        return list(json.loads(_verdicts_path(key).read_bytes()))
    return None


class Verdicts:
    """One judge's verdicts.

    They are kept on disk if the judge has an `identity` that tells it from all others. Failures, and the verdicts of
    any other judge, are kept for this run only.
    """

    def __init__(self, identity: str | None) -> None:
        self._identity, self._locks = identity, Locks()
        self._this_run: dict[str, list[object] | str] = {}

    def get(self, ask: Callable[[], list[object]], *question: str | bytes) -> list[object]:
        """Calls `ask` only for a new question. Raises ValueError if that failed."""
        key = digest(self._identity or "", *question)
        with self._locks[key]:
            verdicts = self._this_run.get(key) or (_stored_verdicts(key) if self._identity else None)
            if verdicts is None:
                try:
                    verdicts = ask()
                except Exception as error:
                    verdicts = str(error) or type(error).__name__
                if self._identity and isinstance(verdicts, list):
                    with suppress(OSError):
                        atomic.write(_verdicts_path(key), json.dumps(verdicts, default=str))
                else:
                    self._this_run[key] = verdicts
        if isinstance(verdicts, str):
            raise ValueError(verdicts)
        return list(verdicts)
