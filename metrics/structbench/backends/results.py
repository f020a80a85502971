"""What was found about one schema on one backend."""

from dataclasses import dataclass, field
from typing import Literal

from ..scoring.core.values import Path


@dataclass(frozen=True, kw_only=True)
class Counterexample:
    """`path` holds keys and positions, as a `Finding`'s does."""

    text: str
    path: Path
    keyword: str
    # The backend's own message, if it failed on this text.
    error: str | None = None


@dataclass(frozen=True, kw_only=True)
class Breakdown:
    kind: Literal["hang", "crash"]
    message: str
    # What the backend was asked about. None if it was compiling the schema.
    text: str | None = None


@dataclass(kw_only=True)
class Checked:
    # Of the file, class or tool.
    name: str
    backend: str
    version: str
    # The backend's own message.
    refused: str | None = None
    # Invalid texts that it lets through.
    leaks: list[Counterexample] = field(default_factory=list)
    # Valid texts that it can never write.
    blocks: list[Counterexample] = field(default_factory=list)
    # The same, where it stops at a key that the schema allows and does not declare. These are no findings.
    undeclared: list[Counterexample] = field(default_factory=list)
    breakdown: Breakdown | None = None
    # How many probes it answered, and how many of those are valid.
    probes: int = 0
    valid_probes: int = 0
    # How many more there are: after a hang or a crash, or where our way of asking gave out.
    unanswered: int = 0

    @property
    def has_findings(self) -> bool:
        return bool(self.refused or self.leaks or self.blocks or self.breakdown)

    @property
    def clean(self) -> bool:
        """Whether nothing was found in its probes. Without a valid one, the schema was not tested."""
        return self.valid_probes > 0 and not self.has_findings
