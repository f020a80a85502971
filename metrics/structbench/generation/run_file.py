"""The file of a run: JSON Lines, appended to as replies arrive, and picked up again after any interruption."""

import contextlib
import json
import os
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock

from ..errors import InputError
from ..files import atomic

# The dataset may have moved. `requests_sha256` tells whether it is the same.
_MAY_DIFFER = ("dataset",)
_LINE_START = b'{"id":'


class RunFile:
    def __init__(self, path: Path, settings: dict[str, Any]) -> None:
        self._path, self._settings = path, settings
        self._lock = threading.Lock()
        self._descriptor: int | None = None
        self.done: set[tuple[str, int]] = set()
        self.prompt_tokens = self.completion_tokens = self.cut_off = 0

    def _count(self, record: dict[str, Any]) -> None:
        self.done.add((record["id"], record["sample"]))
        usage = record.get("usage") or {}
        self.prompt_tokens += usage.get("prompt_tokens") or 0
        self.completion_tokens += usage.get("completion_tokens") or 0
        self.cut_off += record.get("finish_reason") == "length"

    def _check(self, number: int, line: bytes) -> dict[str, Any]:
        try:
            record = dict(json.loads(line))
            theirs = dict(record["run"])
            hash((record["id"], record["sample"]))
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{self._path}, line {number}: not written by `structbench run`; choose another --out"
            ) from None
        for name, value in self._settings.items():
            if name not in _MAY_DIFFER and theirs.get(name) != value:
                what = (
                    "other rows or prompts"
                    if name == "requests_sha256"
                    else f"{name} {theirs.get(name)!r}, not {value!r}"
                )
                raise InputError(
                    f"{self._path} holds a run with {what}; use the same settings to resume it, or another --out"
                )
        return record

    def _resume(self) -> None:
        """Keep every reply. Drop a last line that a kill cut short, and API errors, which are tried again."""
        with atomic.replacing(self._path) as temporary, self._path.open("rb") as old, temporary.open("wb") as new:
            for number, line in enumerate(old, 1):
                if not line.strip() or _is_cut_short(line):
                    continue
                record = self._check(number, line)
                retry = record.get("error") and record.get("constraint") != "refused"
                if not retry and (record["id"], record["sample"]) not in self.done:
                    self._count(record)
                    new.write(line.rstrip() + b"\n")

    def append(self, record: dict[str, Any]) -> None:
        line = memoryview(json.dumps(record | {"run": self._settings}).encode() + b"\n")
        with self._lock:
            if self._descriptor is not None:
                while line:
                    line = line[os.write(self._descriptor, line) :]
                self._count(record)

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        guard = filelock.FileLock(self._path.with_name(f".{self._path.name}.lock"))
        try:
            guard.acquire(timeout=0)
        except filelock.Timeout:
            raise InputError(f"another run is writing {self._path}; wait for it, or choose another --out") from None
        try:
            if self._path.exists():
                self._resume()
            with self._path.open("ab", buffering=0) as file:
                self._descriptor = file.fileno()
                try:
                    yield
                finally:
                    with self._lock:
                        self._descriptor = None
                    os.fsync(file.fileno())

        finally:
            if self._path.is_file() and not self._path.stat().st_size:
                self._path.unlink()
            Path(guard.lock_file).unlink(missing_ok=True)
            guard.release()


def _is_cut_short(line: bytes) -> bool:
    if line.endswith(b"\n") or not _LINE_START.startswith(line[: len(_LINE_START)]):
        return False
    try:
        json.loads(line)
    except ValueError:
        return True
    return False
