"""Phrases that gates, comparisons and leaderboards share."""

from collections import Counter
from collections.abc import Sequence

from ..files.display import as_text, wrapped
from ..scoring.core.wording import counted

# Why a row cannot be compared, beside the reasons for which it is unscored.
OTHER_GOLD = "other gold or schema"


def rows(count: int) -> str:
    return counted(count, "row", "rows")


def causes(counts: Counter[str]) -> str:
    return ", ".join(f"{cause}: {count:,}" for cause, count in counts.most_common())


def listed(names: Sequence[str], most: int = 5) -> str:
    *first, last = names if len(names) <= most + 1 else [*names[:most], f"{len(names) - most:,} others"]
    return f"{', '.join(first)} and {last}" if first else last


def p_text(p_value: float, prefix: str = "") -> str:
    """With a prefix, such as `p = 0.0312` or `p < 0.0001`."""
    sign, figure = ("<", "0.0001") if p_value < 0.0001 else ("=", f"{p_value:.4f}")
    return f"{prefix} {sign} {figure}" if prefix else sign.strip("=") + figure


def notes(sentences: Sequence[str], markdown: bool) -> str:
    texts = [as_text(sentence, markdown) for sentence in sentences]
    return "\n\n".join(texts) if markdown else wrapped("\n".join(texts))
