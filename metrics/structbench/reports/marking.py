"""Mark the characters in which two texts differ, and leave out what lies far from them."""

import re
from collections.abc import Iterator

from rapidfuzz.distance import Indel, Postfix, Prefix

# Text that both sides have, text that differs (in a list), or the number of characters that are left out.
Piece = str | list[str] | int
# What the two texts have at one place. The two are equal where the texts agree.
_Step = tuple[str, str]

# How much of a long stretch is shown at each of its ends.
_CONTEXT = 60
# From the first difference on, only so many characters are compared, and only so many steps are shown.
_COMPARED, _MOST_STEPS = 2_000, 40
_WORDS = re.compile(r"\w+|\W")
_LONGEST_WORD = 20


def _aligned(first: list[str], second: list[str]) -> Iterator[_Step]:
    here = there = 0
    for block in Indel.editops(first, second).as_matching_blocks():
        shared = "".join(first[block.a : block.a + block.size])
        # A lone space between two words that differ is a coincidence.
        if shared == " " and block.a > here and block.b > there and block.a + 1 < len(first):
            continue
        yield "".join(first[here : block.a]), "".join(second[there : block.b])
        yield shared, shared
        here, there = block.a + block.size, block.b + block.size


def _steps(first: str, second: str) -> Iterator[_Step]:
    """Word by word, and then letter by letter within words that are much alike."""
    for ours, theirs in _aligned(_WORDS.findall(first), _WORDS.findall(second)):
        are_alike = ours != theirs and Indel.normalized_similarity(ours.lower(), theirs.lower()) >= 0.6
        yield from _aligned(list(ours), list(theirs)) if are_alike else [(ours, theirs)]


def abridged(text: str, *, differs: bool = False) -> list[Piece]:
    """A long text loses its middle."""
    kept = _CONTEXT * (2 if differs else 1)
    parts: list[str | int] = [text] if len(text) < 3 * kept else [text[:kept], len(text) - 2 * kept, text[-kept:]]
    return [[part] if differs and isinstance(part, str) else part for part in parts if part]


def _whole_words(shared: str) -> int:
    """The length of shared text, less a last word that the two texts go on with differently."""
    return len(shared) - len(re.split(r"\W", shared[-_LONGEST_WORD:])[-1])


def marked(first: str, second: str) -> tuple[list[Piece], list[Piece]]:
    """The pieces of each text. The first difference is always among them, however long the texts are."""
    start = _whole_words(first[: Prefix.similarity(first, second)])
    end = _whole_words(first[len(first) - Postfix.similarity(first[start:], second[start:]) :][::-1])
    middles = first[start : len(first) - end], second[start : len(second) - end]
    found = [step for step in _steps(middles[0][:_COMPARED], middles[1][:_COMPARED]) if any(step)]
    if max(map(len, middles)) <= _COMPARED:
        found.append((first[len(first) - end :],) * 2)
    elif any(ours != theirs for ours, theirs in found[:-1]):
        # The last step may differ only because the texts were cut there.
        found = found[:-1] if found[-1][0] != found[-1][1] else found
    steps: list[_Step] = [(first[:start],) * 2]
    for ours, theirs in found:
        is_more_shared = ours == theirs and steps[-1][0] == steps[-1][1]
        steps.append((steps.pop()[0] + ours,) * 2 if is_more_shared else (ours, theirs))

    def pieces(side: int, whole: str) -> list[Piece]:
        shown = steps[:_MOST_STEPS]
        rest = len(whole) - sum(len(step[side]) for step in shown)
        listed = [piece for step in shown for piece in abridged(step[side], differs=step[0] != step[1])]
        return [*listed, rest] if rest else listed

    return pieces(0, first), pieces(1, second)
