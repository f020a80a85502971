"""A validator's complaint as a finding."""

from collections.abc import Iterable

from ..core.findings import Finding, breach
from ..core.wording import clip


def violation(message: str, place: Iterable[str | int], rule: Iterable[str | int], value: object) -> Finding:
    return breach(tuple(place), f"{clip(message, 180)} (schema #/{clip('/'.join(map(str, rule)), 100)})", value)
