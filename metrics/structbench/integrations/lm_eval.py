"""Tasks for lm-eval's `--include_path`, and the functions that they call."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from ..data.dataset import ALL, CHALLENGE, Dataset, config_names, open_dataset
from ..errors import InputError
from ..files import atomic
from ..files.paths import PathLike, as_paths
from ..scoring.core.version import RULE_SETS, SCORER_VERSION
from ..scoring.engine import score
from ..scoring.tasks.table import is_visual, right_answer

GROUP = "structbench"
_EXAMPLES = "examples"
_MODULE = "structbench_functions"


def load(dataset: str, config: str, schema: str | None = None, **metadata: Any) -> Any:
    import datasets

    if Path(dataset).is_file():
        return datasets.DatasetDict(test=open_dataset(dataset, config, schema=schema))

    repo, _, revision = (dataset, "", "") if dataset.startswith("/") else dataset.partition("@")
    splits = datasets.load_dataset(repo, config, revision=revision or None)
    if metadata.get("examples"):
        splits[_EXAMPLES] = datasets.load_dataset(
            repo, metadata["examples"], split="generated", revision=revision or None
        )
    return splits


def target(row: Mapping[str, Any]) -> str:
    return right_answer(row) or ""


def process_results(row: Mapping[str, Any], replies: Sequence[str]) -> dict[str, float]:
    """A row that cannot be scored under a rule set is left out of that mean."""
    values = {rules: score(replies[0], row, rules).value for rules in RULE_SETS}
    return {rules: value for rules, value in values.items() if value is not None}


def _examples(source: Dataset, config: str, split: str) -> str | None:
    """The config whose generated rows are the worked examples for `--num_fewshot`, unless the split has answers itself."""
    row = next(source.rows(config, split))
    if right_answer(row) and (split == "generated" or "generated" not in source.splits(config)):
        return None
    having = (name for name in (config, *source.files) if name != ALL and "generated" in source.splits(name))
    return next(
        (name for name in having if next(source.rows(name, "generated"))["task_type"] == row["task_type"]), None
    )


def task_files(source: Dataset, splits: Mapping[str, str], max_tokens: int) -> dict[str, str]:
    """The files for these configs, each evaluated on the given split."""
    plain = [config.replace("-", "_") for config in splits]
    # Configs such as `a-b` and `a_b` each keep their own spelling.
    names = {
        config: f"{GROUP}_{name if plain.count(name) == 1 else config}"
        for config, name in zip(splits, plain, strict=True)
    }
    functions = {"custom_dataset": "load", "doc_to_target": "target", "process_results": "process_results"}
    files = {
        f"{_MODULE}.py": f"from {__name__} import {', '.join(functions.values())}  # noqa: F401\n",
        f"{GROUP}.yaml": yaml.safe_dump(
            {
                "group": GROUP,
                "task": list(names.values()),
                "aggregate_metric_list": [
                    {"metric": rules, "aggregation": "mean", "weight_by_size": False} for rules in RULE_SETS
                ],
                "metadata": {"version": SCORER_VERSION},
            },
            sort_keys=False,
        ),
    }
    for config, split in splits.items():
        examples = _examples(source, config, split)
        arguments = {"dataset": source.name, "config": config, "schema": source.schema, "examples": examples}
        task = {
            "task": names[config],
            "dataset_kwargs": {name: value for name, value in arguments.items() if value},
            "fewshot_split": _EXAMPLES if examples else split,
            "test_split": split,
            "output_type": "generate_until",
            "doc_to_text": "prompt",
            # lm-eval's defaults would stop at the first blank line, or after 256 tokens.
            "generation_kwargs": {"until": [], "max_gen_toks": max_tokens, "do_sample": False, "temperature": 0.0},
            "metric_list": [{"metric": rules, "aggregation": "mean", "higher_is_better": True} for rules in RULE_SETS],
            "metadata": {"version": SCORER_VERSION},
        }
        calls = "".join(f"{key}: !function {_MODULE}.{name}\n" for key, name in functions.items())
        files[f"{names[config]}.yaml"] = yaml.safe_dump(task, sort_keys=False) + calls
    return files


def export_tasks(
    folder: PathLike,
    dataset: PathLike,
    *,
    config: str | Sequence[str] | None = None,
    split: str | None = None,
    max_tokens: int = 2048,
    schema: Any = None,
) -> list[str]:
    """Write a task for each text config, and their group. Returns the configs."""
    source, configs, splits = Dataset(dataset, schema), config_names(config), {}
    for name in configs or source.files:
        offered = source.splits(name, split if configs else None)
        if not (configs or split) and offered == [CHALLENGE]:
            continue
        chosen = split or ("test" if "test" in offered else offered[0])
        row = next(source.rows(name, chosen)) if chosen in offered else None
        # A config that only gathers others would count their rows twice in the group.
        if row and not is_visual(row) and (configs or row["subset"] == name):
            splits[name] = chosen
    if not splits:
        raise InputError(f"{source.name} has no text config with such a split; check --config and --split")
    for name, text in task_files(source, splits, max_tokens).items():
        atomic.write(as_paths(folder)[0] / name, text)
    return list(splits)
