"""Versions, and the signature that says which numbers are comparable."""

VERSION = "0.5.0"

# Raise this whenever any reply's score changes.
SCORER_VERSION = 6

RULE_SETS = ("published", "strict")


def check_rules(rules: str) -> None:
    if rules not in RULE_SETS:
        raise ValueError(f"unknown rules {rules!r}; use 'published' or 'strict'")


def signature(rules: str, judge: str | None = None, matching: str = "") -> str:
    """Name everything that a score depends on, besides the reply and the row. Published rules have no `matching`."""
    base = f"structbench|scorer:{SCORER_VERSION}|rules:{rules}"
    return "|".join(filter(None, (base, matching if rules == "strict" else "", judge and f"judge:{judge}")))
