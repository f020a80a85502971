"""What is wrong with an answer, as data. A score's `detail` is made from it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from .values import Path, path_text
from .wording import clip, contrast, some

Kind = Literal["missing", "unexpected", "wrong", "schema"]


class Finding(NamedTuple):
    """One place at which an answer fails. `path` holds its keys and positions.

    `expected` is None for an `unexpected` field, and `actual` for a `missing` one. For the kind `schema`, `expected`
    says in words which rule is broken.
    """

    path: Path
    kind: Kind
    expected: object = None
    actual: object = None


def breach(path: Path, rule: str, value: object = None) -> Finding:
    """A finding of the kind `schema`. It keeps no object or list, which may be the whole answer."""
    return Finding(path, "schema", rule, None if isinstance(value, (dict, list)) else value)


@lru_cache(maxsize=20_000)
def _place(path: Path) -> str:
    return clip(path_text(path), 100)


def describe(findings: Sequence[Finding]) -> str:
    """The detail for these findings. A broken schema comes first and stands alone, since it decides the score."""
    if findings and findings[0].kind == "schema":
        return clip(f"{_place(findings[0].path)}: {findings[0].expected}")
    parts = [
        f"{kind} {some([path_text(path) for path in paths[:5]], total=len(paths))}"
        for kind in ("missing", "unexpected")
        if (paths := [finding.path for finding in findings if finding.kind == kind])
    ]
    wrong = [finding for finding in findings if finding.kind == "wrong"]
    parts += [f"{path_text(path)}: {contrast(ours, theirs)}" for path, _, ours, theirs in wrong[:3]]
    return clip("; ".join(parts + ([f"and {len(wrong) - 3} more"] if len(wrong) > 3 else [])))
