"""Versions, and the signature that says which numbers are comparable."""

VERSION = "0.1.0"

# Raise this whenever any reply's score changes.
SCORER_VERSION = 1


def signature(rules: str, judge: str | None = None) -> str:
    """Name everything that a score depends on, besides the reply and the row."""
    base = f"structbench|scorer:{SCORER_VERSION}|rules:{rules}"
    return f"{base}|judge:{judge}" if judge else base
