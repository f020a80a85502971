"""What scoring returns, and the ways in which it ends early."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

SCORED_REASONS = (
    "limit", "empty", "truncated", "syntax", "wrapper", "schema", "trivial", "keys", "values", "render", "visual", "ok",
)  # fmt: skip
UNSCORED_REASONS = ("bad_task", "no_renderer", "no_judge", "api_error", "missing")
REASONS = SCORED_REASONS + UNSCORED_REASONS


@dataclass(frozen=True, slots=True)
class Score:
    """The verdict on one reply.

    `value` runs from 0 to 1, or is None when the row could not be scored. `metrics` holds the benchmark's own named
    numbers. `reason` is one word for what went wrong first (or `ok`), and `detail` gives the place.
    """

    value: float | None
    metrics: Mapping[str, float]
    reason: str
    detail: str = ""


class Grader(NamedTuple):
    """One row's rules, ready for any number of replies."""

    grade: Callable[..., Score]
    # These metrics are reported as 0 when `grade` raises a Failure.
    names: tuple[str, ...]


class Failure(Exception):
    """The reply is wrong in a way that ends the checks."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def score(self, value: float, metrics: Mapping[str, float]) -> Score:
        return Score(value, metrics, self.reason, clip(self.detail))


class BadTask(Exception):
    """The row is well formed, but no reply can be judged against it."""


class BadColumn(ValueError):
    """A column of the row is missing or malformed. The engine adds the row's id."""

    def __init__(self, column: str, problem: str) -> None:
        super().__init__(f"column {column!r} {problem}")


def clip(text: str, width: int = 400) -> str:
    """Make text short, and safe to encode as UTF-8, by cutting out its middle."""
    if len(text) > width:
        text = f"{text[: width // 3]} ... {text[5 - 2 * width // 3 :]}"
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def show(value: Any) -> str:
    """Quote a value from a reply or from gold."""
    return clip(json.dumps(value, ensure_ascii=False, default=str), 70)


def some(items: list[str], most: int = 5) -> str:
    """List the first few items and count the rest."""
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(clip(item, 70) for item in items[:most]) + rest
