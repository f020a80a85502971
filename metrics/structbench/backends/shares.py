"""How one backend fares on the schemas of one config."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from ..scoring.core.wording import clip
from .results import Checked, Counterexample

FINDINGS = ("refused", "leaks", "blocks", "hangs", "crashes")
KINDS = (*FINDINGS, "undeclared", "untested")


@dataclass(kw_only=True)
class Cause:
    """`example` is its shortest counterexample, and `name` the id of a row that has that schema."""

    schemas: int = 0
    name: str
    example: Counterexample | None = None


@dataclass(kw_only=True)
class Shares:
    config: str
    backend: str
    version: str
    schemas: int = 0
    # For each of `KINDS`, the number of schemas. One schema may count under several.
    counts: Counter[str] = field(default_factory=Counter)
    # By kind, and then by the keyword to blame or by the backend's message.
    causes: dict[str, dict[str, Cause]] = field(default_factory=dict)

    def add(self, results: Sequence[Checked]) -> None:
        """The results of one schema. There are several if it has much gold."""
        seen: set[tuple[str, str]] = set()
        for found in results:
            for kind, blamed, example in _entries(found):
                cause = self.causes.setdefault(kind, {}).setdefault(blamed, Cause(name=found.name, example=example))
                cause.schemas += (kind, blamed) not in seen
                seen.add((kind, blamed))
                if example and cause.example and len(example.text) < len(cause.example.text):
                    cause.name, cause.example = found.name, example
        self.schemas += 1
        self.counts.update({kind for kind, _ in seen})

    def share(self, kind: str) -> float:
        return self.counts[kind] / self.schemas

    def commonest(self, kind: str) -> list[tuple[str, Cause]]:
        return sorted(self.causes.get(kind, {}).items(), key=lambda pair: (-pair[1].schemas, pair[0]))

    @property
    def has_findings(self) -> bool:
        return any(self.counts[kind] for kind in FINDINGS)

    @property
    def clean(self) -> bool:
        return not (self.has_findings or self.counts["untested"])

    def as_dict(self) -> dict[str, object]:
        causes = {kind: {name: asdict(cause) for name, cause in self.commonest(kind)} for kind in KINDS}
        about = {"config": self.config, "backend": self.backend, "version": self.version, "schemas": self.schemas}
        return {**about, **{kind: self.share(kind) for kind in KINDS}, "causes": causes}


def _entries(found: Checked) -> list[tuple[str, str, Counterexample | None]]:
    listed = {"leaks": found.leaks, "blocks": found.blocks, "undeclared": found.undeclared}
    entries: list[tuple[str, str, Counterexample | None]]
    entries = [(kind, one.keyword, one) for kind, examples in listed.items() for one in examples]
    if found.refused:
        entries.append(("refused", clip(found.refused.splitlines()[0], 100), None))
    elif found.breakdown:
        entries.append(("hangs" if found.breakdown.kind == "hang" else "crashes", found.breakdown.message, None))
    elif not found.valid_probes:
        entries.append(("untested", "too large for us to ask" if found.unanswered else "no valid probe", None))
    return entries
