"""Choose among the pieces of a reply that could be its answer. Whether one would pass plays no part."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_CORRECTION = re.compile(r"\b(?:final|correct|fix|wrong|instead|actually|revis|updat|mistake|wait\b)", re.IGNORECASE)


class Candidate(NamedTuple):
    start: int
    end: int
    text: str
    # How surely it is meant as the answer, by its language tag and its looks. 0 is surest.
    rank: int
    # Whether the reply ends before it does.
    cut_off: bool = False


def choose(candidates: Sequence[Candidate], reply: str) -> Candidate:
    """The last of the best rank, less any that is under half the size of the one before it and so only an excerpt.

    A later one that is cut off, or that the prose calls a correction, wins at any size. Candidates come in order.
    """
    best = min(candidate.rank for candidate in candidates)
    chosen, *later = (candidate for candidate in candidates if candidate.rank == best or candidate.cut_off)
    for candidate in later:
        lead_in = reply[max(chosen.end, candidate.start - 200) : candidate.start]
        if candidate.cut_off or 2 * len(candidate.text) >= len(chosen.text) or _CORRECTION.search(lead_in):
            chosen = candidate
    return chosen
