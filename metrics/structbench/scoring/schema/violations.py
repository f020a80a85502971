"""A validator's complaint as a finding."""

from collections.abc import Iterable

from ..core.findings import Finding, breach
from ..core.wording import clip


def violation(message: str, place: Iterable[str | int], rule: Iterable[str | int], value: object) -> Finding:
    where = "/".join(map(str, rule))
    if len(message) > 180 or len(where) > 100 or not (message + where).isascii():
        message, where = clip(message, 180), clip(where, 100)
    return breach(tuple(place), f"{message} (schema #/{where})", value)
