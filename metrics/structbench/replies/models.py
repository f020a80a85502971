"""Keep different models apart. A model is named by its run, by a `model` column, or else by its file."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..errors import InputError
from ..files.paths import input_files
from ..files.records import Readable
from .answers import Answers
from .columns import ColumnChoice
from .prediction import Prediction
from .readers import read_predictions

_SHARD = re.compile(
    r"(?:^|(?<=[\W_]))(?:shard|part|chunk|sample|seed|batch|rollouts?)[\W_]*\d+|^\d+(?=\.)", re.IGNORECASE
)


def file_model(path: Path) -> str:
    return path.name.removesuffix(".gz").rsplit(".", 1)[0] or path.name


def shard_group(path: Path) -> str:
    """The same for files that are named as shards or samples of one run."""
    return str(path.parent / _SHARD.sub("", path.name))


def several_models(where: object, first: str, second: str) -> InputError:
    return InputError(
        f"{where}: the replies are of different models, {first} and {second}, which are never pooled. "
        "Rank them with `structbench leaderboard`, or choose one with --model NAME"
    )


def of_one_model(predictions: Iterable[Prediction]) -> Iterator[Prediction]:
    model = None
    for prediction in predictions:
        if prediction.model and prediction.model != model:
            if model:
                raise several_models(prediction.place, model, prediction.model)
            model = prediction.model
        yield prediction


def check_files(names: Sequence[Readable], choice: ColumnChoice, answers: Answers | None) -> None:
    """Files that name no model are of different ones if they answer the same row, unless they are named as shards."""
    groups: dict[Readable, str] = {
        name: shard_group(name) if isinstance(name, Path) else str(name)
        for name in names
        if not isinstance(name, Path) or name.is_file() or name.is_dir()
    }
    if choice.model or len(set(groups.values())) < 2:
        return
    answered: dict[str, tuple[str, Readable]] = {}
    for name, group in groups.items():
        with input_files([name], answers.is_folder if answers else None) as files:
            every = answers.read(files) if answers else read_predictions(files, choice)
            for found in (found for found in every if not found.reply.error):
                origin, other = answered.setdefault(found.id, (found.model or group, name))
                if origin != (found.model or group):
                    raise InputError(
                        f"{other} and {name} both answer {found.id}, so they are taken for different models, which are never "
                        "pooled. Rank them with `structbench leaderboard`, or name their one model with --model NAME"
                    )
