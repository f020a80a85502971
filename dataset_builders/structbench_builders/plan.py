"""What a build is asked to do."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from structbench.data.inputs import TaskInputs

# The names of the builders in `catalog`, for those who cannot wait for it to load.
BENCHMARKS = tuple(
    "jsonschemabench complex-json structeval schema-repair ifparse sob bfcl extraction tool-calls".split()
)


@dataclass(frozen=True)
class OwnData:
    # "logs", "schemas" or "tasks".
    kind: str
    name: str
    path: Path


@dataclass(frozen=True, kw_only=True)
class Plan:
    offline: bool = False
    sources: Mapping[str, Path] = field(default_factory=dict)
    # For each source, our name for a column and the source's.
    columns: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    only: tuple[str, ...] = ()
    # If there are any, just these configs are built, and a source that fails is an error.
    configs: tuple[str, ...] = ()
    own: tuple[OwnData, ...] = ()
    generated: int = 1000
    seed: int = 0
    complex_json_train: int = 7000
    complex_json_test: int = 1000
    structeval_instruction: str | None = None
    # For the user's tasks.
    given: "TaskInputs | None" = None
    # None stands for half of `generated`.
    challenge: int | None = None

    @property
    def challenge_rows(self) -> int:
        return self.generated // 2 if self.challenge is None else self.challenge

    def wants(self, config: str) -> bool:
        return not self.configs or config in self.configs
