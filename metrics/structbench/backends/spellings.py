"""Asks a backend about one value in each of its spellings, since key order and spacing are no findings."""

import json
from bisect import bisect
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import accumulate
from typing import NamedTuple

from ..scoring.core.values import Json, Path
from .engines import Ask


class Verdict(NamedTuple):
    text: str
    writable: bool | None
    # Where the backend stops in a valid value, if that is known, and whether it is at that member's key.
    path: Path | None = None
    at_key: bool = False
    error: str | None = None


class _Piece(NamedTuple):
    text: bytes
    path: Path
    is_key: bool = False


def _written(value: Json) -> bytes:
    plain = format(Decimal(repr(value)).normalize(), "f") if isinstance(value, float) else None
    return (plain or json.dumps(value, ensure_ascii=False)).encode(errors="backslashreplace")


def _pieces(value: Json, path: Path = ()) -> Iterator[_Piece]:
    """A value's text without spaces or exponents."""
    if isinstance(value, dict):
        yield _Piece(b"{", path)
        for index, (key, member) in enumerate(value.items()):
            yield _Piece(b"," * bool(index) + _written(key) + b":", (*path, key), is_key=True)
            yield from _pieces(member, (*path, key))
        yield _Piece(b"}", path)
    elif isinstance(value, list):
        yield _Piece(b"[", path)
        for index, item in enumerate(value):
            yield _Piece(b"," * bool(index), path)
            yield from _pieces(item, (*path, index))
        yield _Piece(b"]", path)
    else:
        yield _Piece(_written(value), path)


def _is_unfinished(ask: Ask, pieces: list[_Piece]) -> bool:
    """A number has no mark at its end, so a backend that wants more digits stops at whatever follows."""
    if not pieces[-1].text[-1:].isdigit():
        return False
    text = b"".join(piece.text for piece in pieces)
    return all(ask(text.decode() + mark, True).stop == len(text) for mark in ",}]")


def _tightly(ask: Ask, text: str) -> tuple[int, Verdict]:
    """How far the backend gets in the value, and its verdict."""
    pieces = list(_pieces(json.loads(text)))
    writable, stop, error = ask(b"".join(piece.text for piece in pieces).decode(), True)
    if not isinstance(stop, int):
        # An adapter may stop at a member that only the schema which it sends has.
        above = (piece.path for piece in pieces if stop is not None and piece.path == stop[: len(piece.path)])
        return 0, Verdict(text, writable, max(above, key=len, default=None), error=error)
    ends = list(accumulate(len(piece.text) for piece in pieces))
    piece = pieces[min(bisect(ends, stop), len(pieces) - 1)]
    if stop in ends[:-1] and _is_unfinished(ask, before := pieces[: ends.index(stop) + 1]):
        piece = before[-1]
    return stop, Verdict(text, writable, piece.path, piece.is_key, error)


def verdict(ask: Ask, texts: Sequence[str], valid: bool) -> Verdict:
    """`texts` hold one value, with its keys in the orders that the schema suggests."""
    for text in texts:
        if (writable := ask(text, False).writable) is not False:
            return Verdict(text, writable)
    if not valid:
        return Verdict(texts[0], False)
    return max((_tightly(ask, text) for text in texts), key=lambda tried: (tried[1].writable is not False, tried[0]))[1]
