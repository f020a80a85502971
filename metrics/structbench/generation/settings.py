"""What a run asks of the model. `run` and `export openai-batch` take the same settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..errors import check_range


@dataclass(frozen=True)
class Settings:
    model: str
    configs: list[str] = field(default_factory=list)
    split: str | None = None
    limit: int | None = None
    temperature: float = 0.0
    max_tokens: int = 2048
    samples: int = 1
    few_shot: int = 0
    constrained: bool = False
    extra_body: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, least in {"limit": 1, "temperature": 0, "max_tokens": 1, "samples": 1, "few_shot": 0}.items():
            check_range(name, getattr(self, name), least)
