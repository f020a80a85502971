"""The table of backends. A new one adds a line here."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from importlib.util import find_spec

from ..errors import InputError, check_choice
from ..scoring.core.version import VERSION
from . import engines

log = logging.getLogger("structbench")

# Seconds of processor time for compiling a schema, and for each text.
TIMEOUT = 10.0


@dataclass(frozen=True, kw_only=True)
class Backend:
    # Called in the child process.
    load: Callable[[], engines.Compiler]
    # The package whose version is reported. A provider's adapter, which is ours, has none.
    package: str | None = None
    modules: tuple[str, ...] = ()
    install: str = 'pip install ".[backends]" in the structbench checkout'
    # Slow modules that it would import if it found them, and does not need.
    hidden: tuple[str, ...] = ()
    # Whether texts are matched by us against what it compiled, so that a hang or a crash on a text is not its own.
    is_matched_by_us: bool = False

    @property
    def is_installed(self) -> bool:
        return all(map(find_spec, self.modules))

    @property
    def version(self) -> str:
        return metadata.version(self.package) if self.package else VERSION


BACKENDS = {
    "llguidance": Backend(load=engines.llguidance, package="llguidance", modules=("llguidance",)),
    "outlines": Backend(
        load=engines.outlines,
        package="outlines-core",
        modules=("outlines_core", "pydantic_core"),
        is_matched_by_us=True,
    ),
    "lm-format-enforcer": Backend(
        load=engines.lm_format_enforcer,
        package="lm-format-enforcer",
        modules=("lmformatenforcer",),
        hidden=("torch", "numpy"),
    ),
    "xgrammar": Backend(
        load=engines.xgrammar, package="xgrammar", modules=("xgrammar",), install="pip install xgrammar"
    ),
    "openai": Backend(load=partial(engines.adapter, "openai-strict")),
    "anthropic": Backend(load=partial(engines.adapter, "anthropic")),
    "gemini": Backend(load=partial(engines.adapter, "gemini")),
}


def chosen(names: str | Sequence[str] | None) -> list[str]:
    """The named backends, or else every decoder that is installed."""
    named = list(dict.fromkeys([names] if isinstance(names, str) else names or ()))
    for name in named:
        check_choice("a backend", name, BACKENDS)
    wanted = named or [name for name, backend in BACKENDS.items() if backend.package]
    absent = [name for name in wanted if not BACKENDS[name].is_installed]
    steps = "; ".join(dict.fromkeys(BACKENDS[name].install for name in absent))
    if absent and (named or absent == wanted):
        raise InputError(f"not installed: {', '.join(absent)}; {steps}")
    if absent:
        log.info("Left out, since not installed: %s; %s.", ", ".join(absent), steps)
    return [name for name in wanted if name not in absent]
