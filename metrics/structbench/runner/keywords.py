"""The keywords of `structbench.run`, which are the command's flags, and the settings and rows that they stand for."""

import logging
from collections.abc import Mapping, Sequence

from ..data.built_in import QUICK, built_in
from ..data.dataset import Dataset, Source, config_names, level_numbers
from ..data.inputs import TaskInputs, TaskOptions
from ..files.paths import PathLike
from ..providers.function import Function
from ..results.prices import Price
from ..scoring.core.values import Json
from ..scoring.fields.field_rules import MatchOptions
from ..visual.options import VisualOptions
from .settings import Settings

log = logging.getLogger("structbench")


class RequestOptions(TaskOptions, total=False):
    """Those that `export openai-batch` takes too."""

    config: str | Sequence[str] | None
    split: str | None
    limit: int | None
    level: int | Sequence[int] | None
    temperature: float
    max_tokens: int | None
    samples: int
    few_shot: int
    system: str | None
    constrained: bool
    constrained_mode: str | None
    tools: str
    extra_body: Mapping[str, Json] | None


class RunOptions(RequestOptions, MatchOptions, VisualOptions, total=False):
    function: Function | str | None
    out: PathLike | None
    repair: int
    provider: str | None
    base_url: str | None
    local: bool
    api_key_env: str | None
    header: Mapping[str, str] | Sequence[str] | None
    concurrency: int
    retries: int
    timeout: float
    price: Price | None
    rules: str | Sequence[str] | None
    progress: bool


def settings_for(model: str, options: RequestOptions, usual_mode: str) -> Settings:
    """`usual_mode` is how a schema is passed where `constrained` is set and no mode is named."""
    mode = options.get("constrained_mode") or (usual_mode if options.get("constrained") else None)
    rows = {"configs": config_names(options.get("config")), "levels": level_numbers(options.get("level"))}
    constraint = {"constrained": mode is not None, "constrained_mode": mode}
    extra_body = dict(options.get("extra_body") or {})
    return Settings.among({**options, **rows, **constraint, "model": str(model), "extra_body": extra_body})


def dataset_for(dataset: Source | None, configs: Sequence[str], given: TaskInputs) -> Dataset:
    """With no dataset, the named configs come from upstream, and with no config either, the quick suite is taken."""
    source = Dataset(built_in(configs) if dataset is None else dataset, given)
    if source.name == QUICK:
        log.warning(
            "This is the quick suite. Its rows are generated, so its scores compare with no leaderboard. "
            "For a benchmark's own rows, add --config NAME."
        )
    return source
