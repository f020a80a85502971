"""Measure and train a language model's structured output. Each name is loaded when it is first used."""

import importlib
from typing import TYPE_CHECKING, Any

from .scoring.core.version import VERSION

if TYPE_CHECKING:
    from .api import score_files as score_files
    from .backends.checking import check as check
    from .backends.survey import check_dataset as check_dataset
    from .data.dataset import open_dataset as open_dataset
    from .data.tasks import task as task
    from .decisions.comparison import compare as compare
    from .decisions.leaderboard import leaderboard as leaderboard
    from .errors import InputError as InputError
    from .integrations.trl import make_reward as make_reward
    from .integrations.trl import reward as reward
    from .integrations.trl import to_chat as to_chat
    from .reports.pages import report as report
    from .results.results import Results as Results
    from .results.results import load_results as load_results
    from .runner.loop import run as run
    from .scoring.core.findings import Finding as Finding
    from .scoring.core.result import Score as Score
    from .scoring.engine import score as score
    from .scoring.engine import score_many as score_many
    from .scoring.stats.frame import to_dataframe as to_dataframe
    from .scoring.stats.summary import summarize as summarize

__version__ = VERSION

_MODULES = {
    "api": "score_files",
    "backends.checking": "check",
    "backends.survey": "check_dataset",
    "data.dataset": "open_dataset",
    "data.tasks": "task",
    "errors": "InputError",
    "runner.loop": "run",
    "integrations.trl": "make_reward reward to_chat",
    "reports.pages": "report",
    "decisions.comparison": "compare",
    "decisions.leaderboard": "leaderboard",
    "results.results": "Results load_results",
    "scoring.core.findings": "Finding",
    "scoring.core.result": "Score",
    "scoring.engine": "score score_many",
    "scoring.stats.frame": "to_dataframe",
    "scoring.stats.summary": "summarize",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = ["__version__", *sorted(_HOMES)]

    def __getattr__(name: str) -> Any:
        if name == "visual":
            return importlib.import_module(".visual", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module 'structbench' has no attribute {name!r}")
        value = globals()[name] = getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
        return value

    def __dir__() -> list[str]:
        return list(__all__)
