"""From files of replies to results, on either engine."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Unpack

from ..data.dataset import Source, config_names, level_numbers
from ..data.inputs import TaskInputs, TaskOptions
from ..errors import InputError, check_choice, require_extra
from ..files.paths import PathLike, as_paths, input_files, optional_path, refuse_overwriting
from ..files.records import read_records
from ..replies.columns import ColumnChoice
from ..replies.matching import Joined, Matched
from ..replies.models import check_files
from ..replies.readers import first_record, read_predictions
from ..replies.selection import Selection, select
from ..results.prices import Price, read_price
from ..results.reading import is_results, read_results
from ..results.record import Result
from ..results.results import Results, load_results
from ..results.scoring import Scoring, rule_sets, score_matched
from ..results.structeval_files import StructEvalFiles
from ..results.writing import check_path
from ..scoring.fields.field_rules import FieldRules, MatchOptions
from ..scoring.tasks.table import is_visual
from ..visual.options import VisualOptions, vision_for, visual_among


class FileOptions(TaskOptions, MatchOptions, VisualOptions, total=False):
    """The keywords of every function that takes files of replies. Each is the command's flag of that name."""

    config: str | Sequence[str] | None
    split: str | None
    level: int | Sequence[int] | None
    model: str | None
    price: Price | None
    rules: str | Sequence[str] | None
    prediction_column: str | None
    workers: int
    progress: bool


class _Settings:
    """The options, checked and sorted into the records that the pipeline takes."""

    def __init__(self, dataset: Source | None, options: FileOptions) -> None:
        if unknown := options.keys() - FileOptions.__optional_keys__:
            raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
        self.dataset, self.given = dataset, TaskInputs.among(options)
        self.columns = ColumnChoice(
            id=options.get("id_column", None),
            prediction=options.get("prediction_column", None),
            model=options.get("model", None),
        )
        self.wanted = Selection(
            configs=config_names(options.get("config", None)),
            split=options.get("split", None),
            levels=level_numbers(options.get("level", None)),
        )
        self.scoring = Scoring(
            rules=rule_sets(options.get("rules", None)),
            price=read_price(options.get("price", None)),
            workers=options.get("workers", 1),
            progress=options.get("progress", False),
            field_rules=FieldRules.among(options),
            visual=visual_among(options),
        )

    def select(self, files: Sequence[Path]) -> tuple[Selection, ColumnChoice]:
        selection, choice = select(files, self.dataset, self.given, self.wanted, self.columns)
        if selection.dataset and (runs := [path for path in files if "request_sha256" in first_record(path, choice)]):
            from ..runner.changed_rows import check_same_prompts

            check_same_prompts(runs, selection.dataset)
        return selection, choice

    def inputs(self, files: Sequence[Path], selection: Selection, *outputs: Path | None) -> list[Path]:
        """Every file that is read. Raises InputError if one of them is among the outputs."""
        named = (self.dataset, *self.given.files, self.scoring.visual.get("judge_prompt"))
        # A schema may be given as text, which need not be a valid path.
        paths = filter(os.path.exists, as_paths(name for name in named if isinstance(name, str | Path)))
        inputs = [*files, *paths, *selection.sources()]
        for output in outputs:
            refuse_overwriting(inputs, output)
        return inputs

    def are_stored(self, files: Sequence[Path]) -> bool:
        return is_results(first_record(files[0], self.columns))


def _as_stored(names: Sequence[Path], files: Sequence[Path], options: FileOptions) -> Results:
    if given := [name for name in ("schema", "config", "split", "level", "price", "judge") if options.get(name)]:
        raise InputError(
            f"{names[0]} holds results, which are taken as they are; drop --{given[0]}, or add --dataset to score them again"
        )
    results = load_results(files, model=options.get("model"))
    results.files = list(names)
    if rules := rule_sets(options.get("rules")):
        results = results.with_rules(rules)
        results.rules_named = True
    return results


def score_files(
    files: PathLike | Iterable[PathLike],
    dataset: Source | None = None,
    *,
    out: PathLike | None = None,
    engine: str = "local",
    ray_address: str | None = None,
    output_path: PathLike | None = None,
    img_path: PathLike | None = None,
    non_renderable_output_dir: PathLike | None = None,
    **options: Unpack[FileOptions],
) -> Results:
    """Score one model's saved replies, in any known format.

    `dataset` is a built folder, a Hub id, a file of tasks or a list of rows. Files that `run` wrote, or that hold
    their tasks, need none. Stored results are scored again only if it is given. Unless `rules` names some, benchmarks
    are scored under both rule sets and your own tasks under strict. The keywords are the flags of `structbench score`.
    Raises InputError, which names the file, the place and the remedy.
    """
    check_choice("engine", engine, ("local", "ray"))
    names, target, settings = as_paths(files), optional_path(out), _Settings(dataset, options)
    evaluation, pictures, code = map(optional_path, (output_path, img_path, non_renderable_output_dir))
    as_structeval = evaluation or pictures or code
    if target and engine == "local":
        check_path(target)
    with input_files(names) as found:
        if dataset is None and not as_structeval and settings.are_stored(found):
            results, inputs = _as_stored(names, found, options), found
        else:
            selection, choice = settings.select(found)
            inputs = settings.inputs(found, selection, target, evaluation)
            check_files(names, choice)
            if engine == "ray":
                require_extra("ray", "ray")
                if options.get("judge") or as_structeval:
                    raise InputError("--engine ray does not render or judge; score visual rows with the local engine")
                from ..integrations.ray import RayJob, score_on_ray

                return score_on_ray(RayJob(found, choice, selection, settings.scoring), target, ray_address)
            with vision_for(settings.scoring.visual) as vision:
                theirs = StructEvalFiles(vision, pictures, code)
                matched = Matched(read_predictions(found, choice), selection)
                results = score_matched(matched, names, settings.scoring, vision, theirs.add if as_structeval else None)
    results.inputs = inputs
    if target:
        results.save(target)
    if evaluation:
        theirs.write_evaluation(evaluation)
    return results


def open_results(names: list[Path], dataset: Source | None = None, **options: Unpack[FileOptions]) -> Results:
    """Stored results as they are, or else replies scored with these options."""
    with input_files(names) as files:
        if (settings := _Settings(dataset, options)).are_stored(files):
            results = load_results(files, model=options.get("model"))
            results.inputs = settings.inputs(files, Selection())
        else:
            results = score_files(names if names[0].is_dir() else files, dataset, **options)
    results.files = names
    return results


@dataclass
class _Run:
    """Files of one model that share no row."""

    model: str | None
    files: list[Path]
    ids: set[str] = field(default_factory=set)
    takes_more: bool = False


def open_models(
    files: Iterable[PathLike], dataset: Source | None = None, **options: Unpack[FileOptions]
) -> list[Results]:
    """A `Results` for each model in these files of replies or of results. One model's files that share no row are merged."""
    runs: list[_Run] = []
    settings = _Settings(dataset, options)
    choice = replace(settings.columns, with_tasks=dataset is None, schema=settings.given.schema)
    for name in as_paths(files):
        answered: dict[str | None, set[str]] = defaultdict(set)
        are_replies = False
        # A pipe can be read only once, so it stands for one model.
        if name.is_file() or name.is_dir():
            with input_files([name]) as found:
                are_replies = not settings.are_stored(found)
                stored = (result for path in found for result in read_results(path))
                for entry in read_predictions(found, choice) if are_replies else stored:
                    answered[entry.model].add(entry.id)
        named: list[str | None] = [model for model in answered if model]
        for model in named or [None]:
            same = (run for run in runs if are_replies and run.takes_more and run.model == model)
            if (run := next((run for run in same if run.ids.isdisjoint(answered[model])), None)) is None:
                runs.append(run := _Run(model, [], takes_more=are_replies and model is not None))
            run.files.append(name)
            run.ids |= answered[model]
    opened = []
    for run in runs:
        options["model"] = run.model
        opened.append(open_results(run.files, dataset, **options))
    return opened


@dataclass
class Rendered:
    # How many visual rows were "rendered", and how many had each other reason.
    outcomes: Counter[str] = field(default_factory=Counter)
    # Why renderers were absent.
    absent: Counter[str] = field(default_factory=Counter)
    saved: int = 0


def render_file(
    file: PathLike,
    img_output_path: PathLike,
    dataset: Source | None = None,
    *,
    output_path: PathLike | None = None,
    non_renderable_output_dir: PathLike | None = None,
    **options: Unpack[FileOptions],
) -> Rendered:
    """Save the pictures of visual replies. As upstream does, StructEval's inference JSON gains `render_score` in place."""
    options.setdefault("rules", "published")
    (path,), settings, rendered = as_paths(file), _Settings(dataset, options), Rendered()

    def watch(joined: Joined, result: Result, answer: str) -> None:
        theirs.add(joined, result, answer)
        if is_visual(joined.row):
            rendered.outcomes["rendered" if result.metrics.get("render_score") else result.reason] += 1
            rendered.absent.update([result.detail] if result.reason == "no_renderer" else [])

    with vision_for(settings.scoring.visual) as vision:
        theirs = StructEvalFiles(vision, optional_path(img_output_path), optional_path(non_renderable_output_dir))
        selection, choice = settings.select([path])
        settings.inputs([], selection, optional_path(output_path))
        score_matched(Matched(read_predictions([path], choice), selection), [path], settings.scoring, vision, watch)
    target, is_theirs = optional_path(output_path), "raw_output_metric" in first_record(path, choice)
    if is_theirs and (target or path.suffix == ".json"):
        records = [record for _, record in read_records(path, lambda names: "generation" in names)]
        theirs.write_render_scores(target or path, records)
    elif target:
        refuse_overwriting([path], target)
        theirs.write_evaluation(target)
    rendered.saved = theirs.saved
    return rendered
