"""How long a reply may be where the user does not say: long enough for the gold, as far as the server allows."""

import heapq
import json
import logging
import math
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from ..files.records import Record
from ..providers.completion import Completion
from ..providers.faults import ApiError
from ..scoring.core.rows import Row

log = logging.getLogger("structbench")

LEAST = 2_048
# For a fence, a few words and some reasoning. The default is a multiple of it.
_BESIDE = 1_024
# The output limit of GPT-4o, which is the lowest among OpenAI's models in common use.
_MOST_IN_A_BATCH = 16_384


def _tokens(gold: str) -> int:
    """More than tokenizers need for it, indented: half a token a character, and one for a digit or a byte beyond ASCII."""
    with suppress(ValueError, RecursionError):
        gold = json.dumps(json.loads(gold), indent=2, ensure_ascii=False)
    text = gold.encode(errors="replace")
    return (len(text) + len(re.findall(rb"[\d\x80-\xff]", text))) // 2


def default_max_tokens(rows: Iterable[Row]) -> int:
    longest = heapq.nlargest(100, (row.get("gold") or "" for row in rows), key=len)
    needed = max(map(_tokens, longest), default=0)
    return LEAST if needed <= LEAST else (math.ceil(needed / _BESIDE) + 1) * _BESIDE


def batch_max_tokens(rows: Iterable[Row]) -> int:
    """A batch cannot adapt to a refusal, as a run does."""
    if (wanted := default_max_tokens(rows)) > _MOST_IN_A_BATCH:
        log.warning(
            f"The longest gold may need {wanted:,} tokens, and the requests allow {_MOST_IN_A_BATCH:,}. "
            "Raise --max-tokens if the model takes more."
        )
    return min(wanted, _MOST_IN_A_BATCH)


def sent_max_tokens(record: Record) -> int:
    """That of a line of a run's file."""
    return int(record.get("max_tokens") or record["run"].get("max_tokens") or LEAST)


def most_sent(records: Iterable[Record]) -> int:
    return max((sent_max_tokens(record) for record in records if not record.get("error")), default=0)


def run_max_tokens(given: int | None, rows: Iterable[Row], stored: list[Record], out: Path) -> int:
    """A run's limit never falls, so that all its replies had room for what they say."""
    if given and given < most_sent(stored):
        raise InputError(
            f"{out} holds a run with max_tokens {most_sent(stored)}, not {given}; "
            "give as many or more to resume it, or another --out"
        )
    earlier = (int(record["run"]["max_tokens"]) for record in stored if not record.get("error"))
    return given or max([default_max_tokens(rows), *earlier])


class Lowering:
    """Asks again with a lower `max_tokens` while the server refuses it. It is only for our own default."""

    def __init__(self) -> None:
        # What the model writes at most, once a refusal has said so. The room in its context differs by prompt.
        self._limit = sys.maxsize

    def chat(self, send: Callable[[Record], Completion], body: Record) -> tuple[Completion, int]:
        """The reply, and the `max_tokens` that it was given."""
        cap, is_limit = min(body["max_tokens"], self._limit), False
        while True:
            try:
                completion = send(body | {"max_tokens": cap})
            except ApiError as error:
                said = str(error).lower()
                if cap <= LEAST or error.status not in (400, 413, 422) or not re.search("token|context|length", said):
                    raise
                named = [number for number in map(int, re.findall(r"\d+", said)) if LEAST <= number < cap]
                is_limit = not re.search("context|input|prompt", said)
                cap = max(named) if named and is_limit else max(LEAST, cap * 2 // 3, *named)
            else:
                if is_limit:
                    self._limit = cap
                return completion, cap
