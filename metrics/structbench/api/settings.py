"""The options of every function that takes replies, checked and sorted into the records that the pipeline takes."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..data.dataset import Source, config_names, level_numbers
from ..data.field_options import given_rules, remembered_rules
from ..data.gold import gold_files
from ..data.inputs import TaskInputs, TaskOptions
from ..files.paths import as_paths, refuse_overwriting
from ..files.records import Readable
from ..replies.columns import ColumnChoice
from ..replies.readers import first_record, is_run
from ..replies.remembered import ROWS, remembered_run
from ..replies.selection import Selection, select
from ..results.prices import Price, read_prices
from ..results.reading import is_results, read_results
from ..results.scoring import Scoring, rule_sets
from ..scoring.fields.field_rules import MatchOptions
from ..visual.options import VisualOptions, visual_among


class FileOptions(TaskOptions, MatchOptions, VisualOptions, total=False):
    """The keywords of every function that takes replies. Each is the command's flag of that name."""

    config: str | Sequence[str] | None
    split: str | None
    level: int | Sequence[int] | None
    model: str | None
    price: Price | None
    rules: str | Sequence[str] | None
    prediction_column: str | None
    workers: int
    progress: bool


class FileSettings:
    def __init__(self, dataset: Source | None, options: FileOptions) -> None:
        if unknown := options.keys() - FileOptions.__optional_keys__:
            raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
        self.dataset, self.given = dataset, TaskInputs.among(options)
        # The options that were given. Gold in memory has no truth value.
        self.named = [name for name, value in options.items() if (value is not None if name == "gold" else value)]
        self.columns = ColumnChoice(
            given=self.given, prediction=options.get("prediction_column", None), model=options.get("model", None)
        )
        self.wanted = Selection(
            configs=config_names(options.get("config", None)),
            split=options.get("split", None),
            levels=level_numbers(options.get("level", None)),
        )
        self.scoring = Scoring(
            rules=rule_sets(options.get("rules", None)),
            price=read_prices(options.get("price", None)),
            workers=options.get("workers", 1),
            progress=options.get("progress", False),
            field_rules=given_rules(options),
            visual=visual_among(options),
        )

    def select(self, files: Sequence[Readable]) -> tuple[Selection, ColumnChoice, Scoring]:
        """The rows, and how the files are read and scored. What they remember applies where the options are silent."""
        anew = [*self.given.stored(), *self.scoring.field_rules.stored(), *[ROWS] * (self.dataset is not None)]
        runs = [path for path in files if is_run(path)]
        run = remembered_run(runs[0], anew) if runs else {}
        selection, choice = select(files, self.dataset, run, self.wanted, self.columns)
        if selection.dataset and runs:
            from ..runner.changed_rows import paired

            selection, choice = paired(runs, selection, choice)
        if not runs and files and is_results(first_record(files[0], is_results)):
            run, runs = json.loads(next(read_results(files[0])).field_rules or "{}"), [files[0]]
        return selection, choice, self.scoring_over(run, runs[0]) if runs else self.scoring

    def scoring_over(self, remembered: Mapping[str, object], file: object) -> Scoring:
        return replace(self.scoring, field_rules=remembered_rules(self.scoring.field_rules, remembered, file))

    def inputs(self, files: Sequence[Readable], selection: Selection, *outputs: Path | None) -> list[Path]:
        """Every file that is read. Raises InputError if one of them is among the outputs."""
        named = (*files, self.dataset, *self.given.files, self.scoring.visual.get("judge_prompt"))
        # A schema may be given as text, which need not be a valid path.
        paths = filter(os.path.exists, as_paths(name for name in named if isinstance(name, str | os.PathLike)))
        inputs = [*paths, *gold_files(self.given), *selection.sources()]
        refuse_overwriting(inputs, *outputs)
        return inputs
