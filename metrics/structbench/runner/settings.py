"""The options of a run, as two records: what is asked of the model, and how the model is reached."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from ..errors import check_choice, check_range
from ..providers.table import PROVIDERS, USUAL
from ..scoring.core.values import Json
from .dialects.table import DIALECTS

CONSTRAINED_MODES = tuple(DIALECTS)
TOOL_MODES = ("native", "prompt", "answer")
# These choose which replies are asked for, and how far. The others shape each reply, so a file holds one choice of them.
EXTENT = ("configs", "split", "limit", "levels", "samples", "repair", "max_tokens", "code")


@dataclass(frozen=True)
class _Options:
    @classmethod
    def among(cls, values: Mapping[str, Any]) -> Self:
        """From those of the values that are named as its fields: a caller's keywords, or what a run's file stored."""
        return cls(**{one.name: values[one.name] for one in fields(cls) if values.get(one.name) is not None})

    def _at_least(self, **least: float) -> None:
        for name, low in least.items():
            check_range(name, getattr(self, name), low)


@dataclass(frozen=True, kw_only=True)
class Settings(_Options):
    """What is asked. Each line of a run's file stores it."""

    model: str
    configs: list[str] = field(default_factory=list)
    split: str | None = None
    limit: int | None = None
    temperature: float = 0.0
    max_tokens: int = 2048
    samples: int = 1
    few_shot: int = 0
    constrained: bool = False
    extra_body: Mapping[str, Json] = field(default_factory=dict)
    # Format 1 has none of the rest, and its runs were made as these defaults say.
    constrained_mode: str = "as-is"
    levels: list[int] = field(default_factory=list)
    tools: str = "native"
    system: str | None = None
    repair: int = 0
    # The hash of a function's code. A model has none.
    code: str | None = None
    # A local model's runs have the usual one, and no base URL.
    provider: str = USUAL

    def __post_init__(self) -> None:
        self._at_least(limit=1, temperature=0, max_tokens=1, samples=1, few_shot=0, repair=0)
        check_choice("constrained_mode", self.constrained_mode, CONSTRAINED_MODES)
        check_choice("provider", self.provider, PROVIDERS)
        check_choice("tools", self.tools, TOOL_MODES)

    def stored(self) -> dict[str, Any]:
        """The default name of a run's file is a hash of this, so the later settings stand in it only where they are set."""
        unset = {"code": None, "provider": USUAL}
        return {name: value for name, value in asdict(self).items() if name not in unset or value != unset[name]}

    def differs_from(self, theirs: "Settings") -> str | None:
        """The first setting that keeps the replies of the two from sharing a file."""
        if bool(self.code) != bool(theirs.code):
            return f"the {'function' if theirs.code else 'model'} {theirs.model!r}"
        for name in (one.name for one in fields(self) if one.name not in EXTENT):
            if getattr(self, name) != getattr(theirs, name):
                return f"{name} {getattr(theirs, name)!r}, not {getattr(self, name)!r}"
        return f"repair {theirs.repair}, which is more than {self.repair}" if theirs.repair > self.repair else None


@dataclass(frozen=True, kw_only=True)
class Connection(_Options):
    """How the model is reached. It may hold keys, so it is never stored or shown."""

    base_url: str | None = None
    local: bool = False
    # By default the provider's own.
    api_key_env: str | None = None
    header: Mapping[str, str] | Sequence[str] = ()
    concurrency: int = 8
    retries: int = 6
    timeout: float = 600

    def __post_init__(self) -> None:
        self._at_least(concurrency=1, retries=0, timeout=0.01)
