"""From replies to results, on either engine."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Unpack

from ..data.dataset import Source
from ..errors import InputError, check_choice, require_extra
from ..files.memory import Held
from ..files.paths import PathLike, Replies, as_readables, input_files, optional_path, shown_paths
from ..files.records import Readable
from ..replies.answers import Answers
from ..replies.apart import with_gold, with_schema
from ..replies.matching import Matched
from ..replies.models import check_files, file_model, shard_group
from ..replies.prediction import NoReplies
from ..replies.readers import is_run, read_predictions
from ..results.reading import read_results
from ..results.results import Results
from ..results.scoring import score_matched
from ..results.structeval_files import StructEvalFiles
from ..results.totals import Totals
from ..results.writing import check_path
from ..visual.options import vision_for
from .beside import tasks_for
from .settings import FileOptions, FileSettings
from .stored import are_scored_again, are_stored, open_stored

log = logging.getLogger("structbench")


@contextmanager
def _opened(names: Sequence[Readable], settings: FileSettings) -> Iterator[tuple[list[Readable], Answers | None]]:
    """The files that the names stand for, and their reader if they may be bare answers. A run has its own tasks."""
    given = settings.given
    is_alone = given.no_gold and given.schema and settings.dataset is None
    answers = Answers(settings.columns) if is_alone or given.gold is not None else None
    with input_files(names, answers.is_folder if answers else None) as files:
        is_other = answers and (is_run(files[0]) or (is_alone and not answers.are_bare(files[0])))
        yield files, None if is_other else answers


def _check_price(results: Results, settings: FileSettings) -> None:
    first = results.files[0]
    settings.scoring.price.check([results.model], [str(first), first.name, file_model(first)])


def score_files(
    files: Replies,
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
    """Score one model's replies: files in any known format, a list of records, a DataFrame or a Dataset.

    `dataset` is a built folder, a Hub id or your own tasks. None is needed with `gold`, nor for files that `run` wrote
    or that hold their tasks. Stored results are scored again only if it, gold, a schema or a matching rule is given.
    Unless `rules` names some, benchmarks are scored under both rule sets and your own tasks under strict. The keywords
    are the flags of `structbench score`. Raises InputError, which names the file, the place and the remedy.
    """
    check_choice("engine", engine, ("local", "ray"))
    names, target, settings = as_readables(files), optional_path(out), FileSettings(dataset, options)
    evaluation, pictures, code = map(optional_path, (output_path, img_path, non_renderable_output_dir))
    as_structeval = evaluation or pictures or code
    if target and engine == "local":
        check_path(target)
    with _opened(names, settings) as (found, answers):
        if dataset is None and not as_structeval and are_stored(found):
            inputs = settings.inputs(found, settings.wanted, target)
            results = open_stored(names, found, settings, alone=True)
        else:
            selection, choice, scoring = settings.select([] if answers and not are_stored(found) else found)
            inputs = settings.inputs(found, selection, target, evaluation)
            check_files(names, choice, answers)
            if engine == "ray":
                if answers or isinstance(found[0], Held):
                    what = "--gold or bare answers" if answers else "replies in memory"
                    raise InputError(f"--engine ray does not take {what}; use the local engine, with --workers")
                require_extra("ray", "ray")
                if options.get("judge") or as_structeval:
                    raise InputError("--engine ray does not render or judge; score visual rows with the local engine")
                from ..integrations.ray import RayJob, score_on_ray

                results = score_on_ray(RayJob(shown_paths(found), choice, selection, scoring), target, ray_address)
                target = None
            else:
                if answers and settings.given.no_gold:
                    matched = with_schema(answers.read(found), answers, selection)
                elif answers:
                    matched = with_gold(answers.read(found), names, answers, selection)
                else:
                    matched = Matched(read_predictions(found, choice), selection)
                with vision_for(scoring.visual) as vision:
                    theirs = StructEvalFiles(vision, pictures, code)
                    watch = theirs.add if as_structeval else None
                    results = score_matched(matched, shown_paths(names), scoring, vision, watch)
    results.inputs = inputs
    _check_price(results, settings)
    if target:
        results.save(target)
    if evaluation:
        theirs.write_evaluation(evaluation)
    return results


def open_results(files: Replies, dataset: Source | None = None, **options: Unpack[FileOptions]) -> Results:
    """Replies scored with these options, or stored results, which only gold, a schema or a matching rule changes."""
    names, settings = as_readables(files), FileSettings(dataset, options)
    with _opened(names, settings) as (found, _):
        if are_stored(found) and (dataset is None or not are_scored_again(settings)):
            results = open_stored(names, found, settings, alone=False)
            results.inputs = settings.inputs(found, settings.wanted)
            _check_price(results, settings)
        else:
            is_folder = isinstance(names[0], Path) and names[0].is_dir()
            results = score_files(names if is_folder else found, dataset, **options)
    results.files = shown_paths(names)
    return results


def open_each(files: Replies, dataset: Source | None = None, **options: Unpack[FileOptions]) -> list[Results]:
    """`open_results` of each file. With no dataset, answers that stand beside a run take its tasks."""
    names = as_readables(files)
    chosen = ((name, *tasks_for(name, names, dataset, options)) for name in names)
    return [open_results([name], source, **own) for name, source, own in chosen]


@dataclass
class _Run:
    """Files of one model that share no row."""

    model: str | None
    files: list[Readable]
    ids: set[str] = field(default_factory=set)
    takes_more: bool = False


def _one_model_each(name: Readable, settings: FileSettings) -> list[list[Readable]]:
    """A folder's files are of different models if they answer the same row, unless they are named as shards."""
    if isinstance(name, Held) or not name.is_dir():
        return [[name]]
    groups: dict[str, list[Readable]] = defaultdict(list)
    with _opened([name], settings) as (found, _):
        for file in found:
            groups[shard_group(Path(str(file)))].append(file)
    if len(groups) < 2:
        return [[name]]
    ids = [{one.id for one in _entries(files, settings) if not one.has_failed} for files in groups.values()]
    return [[name]] if sum(map(len, ids)) == len(set().union(*ids)) else list(groups.values())


class _Entry(NamedTuple):
    id: str
    model: str | None
    is_reply: bool
    has_failed: bool


def _entries(names: list[Readable], settings: FileSettings) -> Iterator[_Entry]:
    with _opened(names, settings) as (found, answers), suppress(NoReplies):
        if are_stored(found):
            stored = (result for path in found for result in read_results(path))
            yield from (_Entry(one.id, one.model, False, one.value is None) for one in stored)
        else:
            choice = replace(settings.columns, with_tasks=settings.dataset is None)
            replies = answers.read(found) if answers else read_predictions(found, choice)
            yield from (_Entry(one.id, one.model, True, bool(one.reply.error)) for one in replies)


def _runs(names: Iterable[tuple[Readable, FileSettings]]) -> list[_Run]:
    runs: list[_Run] = []
    for files, settings in ((files, own) for name, own in names for files in _one_model_each(name, own)):
        answered: dict[str | None, set[str]] = defaultdict(set)
        are_replies = False
        # A pipe can be read only once, so it stands for one model.
        if isinstance(name := files[0], Held) or name.is_file() or name.is_dir():
            for entry in _entries(files, settings):
                answered[entry.model].add(entry.id)
                are_replies = entry.is_reply
        named: list[str | None] = [model for model in answered if model]
        for model in named or [None]:
            same = (run for run in runs if are_replies and run.takes_more and run.model == model)
            if (run := next((run for run in same if run.ids.isdisjoint(answered[model])), None)) is None:
                runs.append(run := _Run(model, [], takes_more=are_replies and model is not None))
            run.files += files
            run.ids |= answered[model]
    return runs


def open_models(files: Replies, dataset: Source | None = None, **options: Unpack[FileOptions]) -> list[Results]:
    """A `Results` for each model in these replies or results. One model's files that share no row are merged.

    A model with no reply to score gets empty results, unless that is so of all.
    """
    opened, failures, names = [], [], as_readables(files)
    for run in _runs((name, FileSettings(*tasks_for(name, names, dataset, options))) for name in names):
        options["model"] = run.model
        source, own = tasks_for(run.files[0], names, dataset, options)
        try:
            opened.append(open_results(run.files, source, **own))
        except NoReplies as error:
            failures.append(error)
            totals = Totals()
            totals.models = {run.model: None} if run.model else {}
            opened.append(Results.collected((), totals, shown_paths(run.files)))
    if failures and len(failures) == len(opened):
        raise failures[0]
    for line in (line for failure in failures for line in failure.args):
        log.warning("%s", line)
    return opened
