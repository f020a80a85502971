"""Tell which fields of two documents stand for each other, when one was converted from the other."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import groupby

from ..core.values import Path

# A path less its positions.
Field = tuple[str, ...]
_Words = tuple[str, ...]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")


@lru_cache(maxsize=20_000)
def field_of(path: Path) -> Field:
    """A header such as `crew[0].name` is a path too."""
    steps = (part for step in path if isinstance(step, str) for part in re.sub(r"\[\d*\]", "", step).split("."))
    return tuple(step.removeprefix("@") for step in steps if step and step != "#text" and not step.isdecimal())


@lru_cache(maxsize=20_000)
def words(name: str) -> _Words:
    """In lower case and, roughly, in the singular."""
    return tuple(re.sub(r"(?<=..)(?:ies|es|s|e|y)$", "", word.lower()) for word in _WORD.findall(name)) or (name,)


def _known(field: Field, vocabulary: set[str]) -> _Words:
    """The words of the steps that the other side knows. The rest are wrappers."""
    kept = (word for step in field if not vocabulary.isdisjoint(words(step)) for word in words(step))
    return tuple(word for word, _ in groupby(kept))


def _vocabulary(fields: Iterable[Field]) -> set[str]:
    return {word for field in fields for step in field for word in words(step)}


def counterparts(ours: Collection[Field], theirs: Collection[Field]) -> set[tuple[Field, Field]]:
    """Pairs in which one field is the nearest in name to the other. `ours` are the source's.

    The other side may add wrappers anywhere. It may leave out a source's last name only if that has no siblings, as
    with the items of a list in XML.
    """
    our_words, their_words = _vocabulary(ours), _vocabulary(theirs)
    by_last: dict[_Words, list[tuple[Field, _Words]]] = {}
    for field in theirs:
        # `artifact` may have become `artifact.name`, though the source has names elsewhere.
        for known in {_known(field, our_words), _known(field[:-1], our_words) or _known(field, our_words)}:
            by_last.setdefault(known[-1:], []).append((field, known))
    nearness: dict[tuple[Field, Field], tuple[int, int, bool, int]] = {}
    for field in ours:
        alone = not any(other[: len(field) - 1] == field[:-1] and other != field for other in ours)
        if field and not alone and their_words.isdisjoint(words(field[-1])):
            continue
        mine = _known(field, their_words)
        # `crew.member` may have become `crew`, though the other side has members elsewhere.
        for variant in {mine, _known(field[:-1], their_words)} if alone else {mine}:
            for other, known in by_last.get(variant[-1:], ()):
                shared = next(
                    (n for n, (a, b) in enumerate(zip(variant[::-1], known[::-1], strict=False)) if a != b),
                    min(len(variant), len(known)),
                )
                near = (
                    shared,
                    len(set(variant) & set(known)),
                    field[-1:] == other[-1:],
                    -len(set(variant) ^ set(known)),
                )
                nearness[field, other] = max(near, nearness.get((field, other), near))
    best: list[dict[Field, tuple[int, int, bool, int]]] = [{}, {}]
    for pair, near in nearness.items():
        for side, field in zip(best, pair, strict=True):
            side[field] = max(near, side.get(field, near))
    return {(a, b) for (a, b), near in nearness.items() if near in (best[0][a], best[1][b])}
