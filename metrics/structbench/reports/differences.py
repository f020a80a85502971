"""An answer's differences from gold, as the pages' script draws them."""

import json
import unicodedata
from collections.abc import Sequence
from typing import NotRequired, TypedDict

from rapidfuzz.distance import Indel

from ..results.record import Result
from ..scoring.core.choices import alternatives
from ..scoring.core.findings import Finding
from ..scoring.core.values import json_type, path_text
from ..scoring.core.wording import clip
from .marking import Piece, abridged, marked

_MOST_NAMED, _MOST_ALTERNATIVES = 3, 10


class MarkedText(TypedDict):
    pieces: list[Piece]
    # What the characters alone don't show, such as a value's type.
    note: NotRequired[str]


class Marking(TypedDict):
    # One for each value that gold accepts.
    expected: list[MarkedText]
    actual: MarkedText
    field: NotRequired[str]


def _text(value: object) -> str:
    """A string keeps its characters as they are, since the script shows those that can't be seen."""
    return f'"{value}"' if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _words(note: str) -> MarkedText:
    return {"pieces": [], "note": note}


def _offered(expected: object) -> Sequence[object]:
    options: Sequence[object] | None = alternatives(expected)
    return options or [expected]


def _accepted(values: Sequence[object]) -> list[MarkedText]:
    sides: list[MarkedText] = [{"pieces": abridged(_text(value))} for value in values[:_MOST_ALTERNATIVES]]
    return [*sides, _words(f"{more:,} more")] if (more := len(values) - len(sides)) else sides


def _beyond_ascii(pieces: list[Piece]) -> list[str]:
    differing = "".join(piece[0] for piece in pieces if isinstance(piece, list))
    return [char for char in dict.fromkeys(differing) if not char.isascii()]


def _side(value: object, pieces: list[Piece], other: object, others_pieces: list[Piece]) -> MarkedText:
    """Names the type where the types differ, and characters that may look like the other side's."""
    notes = [json_type(value)] if json_type(value) != json_type(other) and value is not None else []
    odd = _beyond_ascii(pieces)
    # Where both sides have many, they are other words in another script.
    if len(odd) <= _MOST_NAMED or not _beyond_ascii(others_pieces):
        notes += [f"U+{ord(char):04X} {unicodedata.name(char, '').lower()}".strip() for char in odd[:_MOST_NAMED]]
    return {"pieces": pieces, "note": ", ".join(notes)} if notes else {"pieces": pieces}


def mismatch(expected: object, actual: object) -> Marking:
    """Where gold offers alternatives, the value is compared with the nearest, which then comes first."""
    theirs, offered = _text(actual), _offered(expected)
    nearest, *others = sorted(offered, key=lambda value: -Indel.normalized_similarity(_text(value)[:200], theirs[:200]))
    left, right = marked(_text(nearest), theirs)
    return {
        "expected": [_side(nearest, left, actual, right), *_accepted(others)],
        "actual": _side(actual, right, nearest, left),
    }


def _difference(finding: Finding) -> Marking:
    match finding.kind:
        case "missing":
            wanted = [_words("any value")] if finding.expected is None else _accepted(_offered(finding.expected))
            return {"expected": wanted, "actual": _words("absent")}
        case "unexpected":
            return {"expected": [_words("absent")], "actual": {"pieces": abridged(_text(finding.actual))}}
        case "schema":
            return {"expected": [_words("what the schema allows")], "actual": _words(clip(str(finding.expected)))}
    return mismatch(finding.expected, finding.actual)


def differences(result: Result, most: int) -> dict[str, object]:
    """The first few, and how many there are."""
    lines = [_difference(finding) | {"field": clip(path_text(finding.path), 120)} for finding in result.findings[:most]]
    return {"lines": lines, "count": len(result.findings)}
