"""Tasks for lm-eval's `--include_path`, and the functions that they call."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import yaml

from ..data.asked import text_messages
from ..data.built_in import QUICK
from ..data.dataset import Dataset, as_dataset, config_names, open_dataset
from ..data.inputs import NO_INPUTS, TaskInputs, TaskOptions
from ..data.splits import CHALLENGE, GENERATED
from ..errors import InputError
from ..files import atomic
from ..files.paths import PathLike, as_paths, refuse_overwriting
from ..runner.keywords import dataset_for
from ..scoring.core.rows import Row, default_rules
from ..scoring.core.version import RULE_SETS, SCORER_VERSION
from ..scoring.engine import score
from ..scoring.tasks.table import is_visual, right_answer

log = logging.getLogger("structbench")

GROUP = "structbench"
# Unless it is given a `max_length`, an API model of lm-eval that sends tokens keeps only the last `2047 - max_gen_toks`
# of a prompt, by a slice that keeps all of them where that is 0. No other cap leaves every prompt whole.
UNCUT_MAX_TOKENS = 2047
_EXAMPLES, _INPUTS = "examples", "structbench_inputs"
_MODULE = "structbench_functions"
_FUNCTIONS = {"custom_dataset": "load", "doc_to_target": "target", "process_results": "process_results"}


def load(dataset: str, config: str, split: str | None = None, examples: str | None = None, **metadata: object) -> Any:
    """A task's splits, as a `DatasetDict`. lm-eval passes the model's arguments too."""
    import datasets

    # An export of an earlier release has just the schema. lm-eval's own keys stand beside ours.
    stored = metadata.get(_INPUTS, {"schema": metadata.get("schema")})
    source = Dataset(dataset, NO_INPUTS.over(stored if isinstance(stored, dict) else {}))
    splits = {name: as_dataset(source.sample([config], name, None)) for name in source.splits(config, split)}
    if examples:
        splits[_EXAMPLES] = open_dataset(str(metadata.get("examples_from", dataset)), examples, GENERATED)
    return datasets.DatasetDict(splits)


def target(row: Row) -> str:
    return right_answer(row) or ""


def process_results(row: Row, replies: Sequence[str]) -> dict[str, float]:
    """The value under each rule set, and the benchmark's named metrics. An unscored row is left out of the means."""
    scores = {rules: score(replies[0], row, rules) for rules in RULE_SETS}
    values = {rules: result.value for rules, result in scores.items() if result.value is not None}
    return {**values, **scores[default_rules([row])].metrics}


def _examples(source: Dataset, config: str, split: str) -> dict[str, str]:
    """Which generated rows are the worked examples for `--num_fewshot`. With none, the split's own rows serve."""
    if GENERATED in source.splits(config):
        return {} if split == GENERATED else {"examples": config}
    unanswered = {row["task_type"] for row in source.rows(config, split) if not right_answer(row)}
    for example in source.generated_rows() if unanswered else ():
        if example["task_type"] in unanswered:
            is_here = GENERATED in source.files.get(example["subset"], ())
            return {"examples": example["subset"], "examples_from": source.name if is_here else QUICK}
    return {}


def _task(name: str, source: Dataset, config: str, split: str, max_tokens: int) -> str:
    # A row of each task type, and one that can be scored if there is any, shows which metrics there are.
    shown: dict[str, list[str]] = {}
    for row in source.rows(config, split):
        if [turn["role"] for turn in text_messages(row, "lm-eval", tools_in_prompt=True)] != ["user"]:
            raise InputError(
                f"the task {row['id']} is a conversation, and lm-eval would send its turns as one text; "
                "use `structbench run` or `structbench export openai-batch` for such tasks"
            )
        if not shown.get(row["task_type"]):
            shown[row["task_type"]] = list(score("", row, default_rules([row])).metrics)
    metrics = dict.fromkeys([*RULE_SETS, *(metric for names in shown.values() for metric in names)])
    examples = _examples(source, config, split)
    given = {"dataset": source.name, "config": config, "split": split, _INPUTS: source.given.stored(), **examples}
    task = {
        "task": name,
        "dataset_kwargs": {key: value for key, value in given.items() if value},
        "fewshot_split": _EXAMPLES if examples else split,
        "test_split": split,
        "output_type": "generate_until",
        "doc_to_text": "prompt",
        # lm-eval's defaults would stop at the first blank line, or after 256 tokens.
        "generation_kwargs": {"until": [], "max_gen_toks": max_tokens, "do_sample": False, "temperature": 0.0},
        "metric_list": [{"metric": metric, "aggregation": "mean", "higher_is_better": True} for metric in metrics],
        "metadata": {"version": SCORER_VERSION},
    }
    calls = "".join(f"{key}: !function {_MODULE}.{function}\n" for key, function in _FUNCTIONS.items())
    return yaml.safe_dump(task, sort_keys=False) + calls


def _files(source: Dataset, splits: Mapping[str, str], max_tokens: int) -> dict[str, str]:
    """The files for these configs, each evaluated on the given split."""
    plain = [config.replace("-", "_") for config in splits]
    # Configs such as `a-b` and `a_b` each keep their own spelling.
    names = {
        config: f"{GROUP}_{name if plain.count(name) == 1 else config}"
        for config, name in zip(splits, plain, strict=True)
    }
    group = {
        "group": GROUP,
        "task": list(names.values()),
        "aggregate_metric_list": [{"metric": one, "aggregation": "mean", "weight_by_size": False} for one in RULE_SETS],
        "metadata": {"version": SCORER_VERSION},
    }
    return {
        f"{_MODULE}.py": f"from {__name__} import {', '.join(_FUNCTIONS.values())}  # noqa: F401\n",
        f"{GROUP}.yaml": yaml.safe_dump(group, sort_keys=False),
        **{f"{name}.yaml": _task(name, source, config, splits[config], max_tokens) for config, name in names.items()},
    }


def export_tasks(
    folder: PathLike,
    dataset: PathLike | None = None,
    *,
    config: str | Sequence[str] | None = None,
    split: str | None = None,
    max_tokens: int = UNCUT_MAX_TOKENS,
    **options: Unpack[TaskOptions],
) -> list[str]:
    """Write a task for each text config, and their group. Returns the configs."""
    configs, splits = config_names(config), {}
    source = dataset_for(dataset, configs, TaskInputs.among(options))
    for name in configs or [name for name in source.files if not split or split in source.splits(name)]:
        chosen = source.usual_split(name, split)
        row = next(source.rows(name, chosen))
        # A config that only gathers others would count their rows twice in the group.
        is_usual = row["subset"] == name and (split or chosen != CHALLENGE)
        if not is_visual(row) and (configs or is_usual):
            splits[name] = chosen
    if not splits:
        raise InputError(f"{source.name} has no text config with such a split; check --config and --split")
    files = {as_paths(folder)[0] / name: text for name, text in _files(source, splits, max_tokens).items()}
    source.problems.log_notices()
    source.unsent.log_notices()
    refuse_overwriting(source.inputs, *files)
    for path, text in files.items():
        atomic.write(path, text)
    if max_tokens != UNCUT_MAX_TOKENS:
        log.warning("With this --max-tokens, lm-eval's local-completions cuts prompts unless it is given a max_length.")
    return list(splits)
