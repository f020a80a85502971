"""The file of a run: JSON Lines, appended to as replies arrive, and picked up again after any interruption."""

import contextlib
import glob
import json
import logging
import os
import re
import threading
from collections.abc import Callable, Collection, Iterator
from dataclasses import fields as fields_of
from functools import partial
from itertools import compress
from pathlib import Path

import filelock

from ..data.dataset import Dataset
from ..errors import InputError
from ..files import atomic
from ..files.records import Record
from ..providers.completion import SEND_BACK, Completion
from ..providers.faults import ApiError, names_schema
from ..replies.remembered import abridged
from ..scoring.core.reply import Reply, Usage
from ..scoring.parse.messages import read_call
from ..scoring.parse.responses import as_message
from .adapted_request import AdaptedRequest
from .calls import requests_for
from .changed_rows import Asked, Pairing, gold_hash, pair
from .requests import Request
from .settings import Settings

log = logging.getLogger("structbench")

_LINE_START = b'{"id":'
_OF_A_LINE = {"base_url", "requests_sha256", *(one.name for one in fields_of(Settings))}


def is_reply(record: Record) -> bool:
    return not record.get("error")


def is_accepted(record: Record) -> bool:
    """Whether the server took the schema of its request."""
    return record.get("constraint") == "accepted"


def reply_of(record: Record) -> Reply:
    calls = tuple(map(read_call, record.get("tool_calls") or ()))
    return Reply(record.get("prediction") or "", calls, record.get("finish_reason"), record.get("reasoning") or "")


def _is_settled(record: Record, has_taken_schemas: bool) -> bool:
    """Whether asking again would bring nothing new. Earlier releases took other faults for a refused schema."""
    error = str(record.get("error"))
    is_refused = record.get("constraint") == "refused" and not re.search("credit balance|json_validate_failed", error)
    return is_reply(record) or (is_refused and (has_taken_schemas or names_schema(error)))


def _known(usage: Usage) -> Record:
    return {name: figure for name, figure in usage._asdict().items() if figure is not None}


def _outcome_fields(request: Request, outcome: Completion | ApiError) -> Record:
    if isinstance(outcome, ApiError):
        constraint = "refused" if request.constrained and outcome.blame == "schema" else None
        return {
            "prediction": None,
            "error": str(outcome),
            "usage": _known(outcome.usage) or None,
            "constraint": constraint,
        }
    sent = AdaptedRequest(request)
    reply, is_hint = sent.for_scoring(outcome.reply), sent.answer and sent.answer.enforced == "none"
    return {
        "prediction": reply.text,
        "finish_reason": reply.finish,
        "tool_calls": as_message(reply).get("tool_calls"),
        "reasoning": reply.reasoning or None,
        "as_sent": None if reply == outcome.reply else as_message(outcome.reply),
        SEND_BACK: outcome.send_back,
        "usage": _known(outcome.reply.usage),
        "served_model": outcome.model,
        "constraint": ("hint" if is_hint else "accepted") if request.constrained else None,
    }


def _read_line(line: bytes, place: str) -> Record | None:
    """None for what a crash leaves: a line that is cut short, or NULs."""
    line = line.strip(b"\0 \t\r\n")
    try:
        record = dict(json.loads(line))
        Settings.among(record["run"])
        hash((record["id"], record["sample"], record.get("turn", 0) + 1))
    except (ValueError, KeyError, TypeError, AttributeError, InputError) as error:
        if isinstance(error, ValueError) and _LINE_START.startswith(line[: len(_LINE_START)]):
            return None
        raise InputError(f"{place}: not written by `structbench run`; choose another --out") from None
    return record


def read_run(path: Path, *, warn: bool = True) -> list[Record]:
    if not path.exists():
        return []
    records = []
    for number, line in enumerate(path.read_bytes().splitlines(keepends=True), 1):
        place, is_whole = f"{path}, line {number}", line.strip() and line[-1] in b"\r\n" and b"\0" not in line
        if record := _read_line(line, place):
            records.append(record)
        elif is_whole and not records:
            raise InputError(f"{place}: not JSON; mend or remove the line, or choose another --out")
        elif is_whole and warn:
            log.warning("%s is not JSON, so the run drops it and asks again.", place)
    return records


def last_reply(records: list[Record]) -> Record | None:
    return next(filter(is_reply, reversed(records)), None)


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps other runs from the file, and removes it if it is left empty."""
    real = path.resolve()
    real.parent.mkdir(parents=True, exist_ok=True)
    guard = filelock.FileLock(real.with_name(f".{real.name}.lock"))
    try:
        guard.acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(f"another run is writing {path}; wait for it, or choose another --out") from None
    try:
        for left in real.parent.glob(f".{glob.escape(real.name)}.{'[0-9a-f]' * 8}.tmp"):
            left.unlink()
        yield
    finally:
        if real.is_file() and not real.stat().st_size:
            real.unlink()
        # In this order, since Windows cannot delete a file that is open.
        guard.release()
        with contextlib.suppress(OSError):
            Path(guard.lock_file).unlink()


def _of_this_line(run: Record) -> Record:
    """A line's `run`, less what the file as a whole remembers."""
    return {name: value for name, value in run.items() if name in _OF_A_LINE}


class RunFile:
    """The file is changed only within `appending`."""

    def __init__(self, path: Path, settings: Settings, base_url: str | None) -> None:
        self.path, self.stored = path, read_run(path)
        self._settings, self._about = settings, settings.stored() | {"base_url": base_url}
        self._remembered: Record = {}
        self._abridged: Record = {}
        self._lock = threading.Lock()
        self._descriptor: int | None = None
        # Its lines from now on.
        self.records: list[Record] = []
        # For each row and sample, its turns so far.
        self.turns: dict[tuple[str, int], list[Record]] = {}
        # The turns that were cut off and are asked again. They return to the file unless a reply takes their place.
        self.cut_off: dict[tuple[str, int], list[Record]] = {}
        # How many replies are to tasks that are gone or have changed.
        self.set_aside = 0
        self.pairing = Pairing()

    def _refuse(self, difference: str) -> InputError:
        return InputError(
            f"{self.path} holds a run with {difference}; use the same settings to resume it, or another --out"
        )

    def resume(self, asked: Collection[str], dataset: Dataset) -> None:
        """Keep every reply, and drop the API errors of the `asked` rows. A file with no reply takes any settings."""
        replies = list(filter(is_reply, self.stored))
        is_settled = partial(_is_settled, has_taken_schemas=any(map(is_accepted, replies)))
        differences = [self._settings.differs_from(Settings.among(record["run"])) for record in self.stored]
        if replies and (difference := next(filter(None, compress(differences, map(is_settled, self.stored))), None)):
            raise self._refuse(difference)
        records = [record for record, difference in zip(self.stored, differences, strict=True) if not difference]
        pairing = self.pairing = pair(records, dataset)
        # Format 1 cannot tell which of its prompts have changed.
        is_in_doubt = any(not question.fingerprint for question in pairing.changed)
        if replies and (is_in_doubt or not any(Asked.of(record) in pairing.rows for record in replies)):
            raise self._refuse("other rows or prompts")
        moved = [row for question, row in pairing.rows.items() if row["id"] != question.id]
        hashes = (
            {one.row["id"]: one.fingerprint for one in requests_for(self._settings, dataset, moved)} if moved else {}
        )
        for record in records:
            if (row := pairing.rows.get(Asked.of(record))) is None:
                self.records += [record] if is_reply(record) else []
                self.set_aside += is_reply(record) and not record.get("turn")
                continue
            if row["id"] != record["id"]:
                run = {name: value for name, value in record["run"].items() if name != "requests_sha256"}
                record = record | {"id": row["id"], "request_sha256": hashes[row["id"]], "run": run}
            record = record | gold_hash(row, dataset)
            if is_settled(record):
                if record.get("turn", 0) == len(turns := self.turns.setdefault((row["id"], record["sample"]), [])):
                    turns.append(record)
                    self.records.append(record)
            # An error that this run will not try again stays, so that its row is not taken for one that was never asked.
            elif replies and (row["id"] not in asked or record["sample"] >= self._settings.samples):
                self.records.append(record)

    def ask_again(self, asked: Collection[str], had_less_room: Callable[[Record], bool]) -> None:
        """Takes back the replies that were cut off by a lower limit than this run has."""
        for (name, sample), turns in self.turns.items():
            cut = [turn.get("finish_reason") == "length" and had_less_room(turn) for turn in turns]
            if cut and cut[-1] and name in asked and sample < self._settings.samples:
                self.cut_off[name, sample] = turns[cut.index(True) :]
                del turns[cut.index(True) :]
        gone = {id(turn) for turns in self.cut_off.values() for turn in turns}
        self.records = [record for record in self.records if id(record) not in gone]

    def _line(self, record: Record, is_first: bool) -> str:
        run = _of_this_line(record["run"]) | (self._remembered if is_first else self._abridged)
        # The same tasks may be named by a relative path.
        if str(Path(str(record["run"].get("dataset"))).resolve()) == run["dataset"]:
            run["dataset"] = record["run"]["dataset"]
        return json.dumps(record | {"run": record["run"] if run == record["run"] else run}) + "\n"

    def append(self, request: Request, sample: int, outcome: Completion | ApiError, how: Record) -> None:
        """`how` holds more fields, such as what was sent otherwise than the settings have it."""
        turns = self.turns.setdefault(key := (request.row["id"], sample), [])
        given = {"turn": len(turns) or None, **_outcome_fields(request, outcome), **how}
        fields = {name: value for name, value in given.items() if value is not None or name == "prediction"}
        record = {"id": key[0], "sample": sample, **fields, "request_sha256": request.fingerprint, "run": self._about}
        with self._lock:
            if self._descriptor is None:
                return
            if key in self.cut_off and not is_reply(record):
                turns.append(record)
                return
            line = memoryview(self._line(record, is_first=not self.records).encode())
            turns.append(record)
            self.records.append(record)
            self.cut_off.pop(key, None)
            while line:
                line = line[os.write(self._descriptor, line) :]

    def _write(self) -> None:
        atomic.write(self.path, "".join(self._line(record, not number) for number, record in enumerate(self.records)))

    @contextlib.contextmanager
    def appending(self, remembered: Record) -> Iterator[None]:
        """`remembered` names the tasks, and says how they are scored. It replaces what the file remembered before."""
        self._remembered, self._abridged = remembered, abridged(remembered)
        if self.path.exists():
            self._write()
        try:
            with self.path.open("ab", buffering=0) as file:
                self._descriptor = file.fileno()
                try:
                    yield
                finally:
                    with self._lock:
                        self._descriptor = None
                    os.fsync(file.fileno())
        finally:
            if self.cut_off:
                self.records += [turn for turns in self.cut_off.values() for turn in turns]
                self._write()
