"""Saves the pictures of visual replies."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Unpack

from ..data.dataset import Source
from ..errors import InputError
from ..files.paths import PathLike, as_paths, optional_path, refuse_overwriting
from ..files.records import read_records
from ..replies.matching import Joined, Matched
from ..replies.readers import first_record, read_predictions
from ..results.record import Result
from ..results.scoring import score_matched
from ..results.structeval_files import StructEvalFiles
from ..scoring.tasks.table import is_visual
from ..visual.options import vision_for
from .settings import FileOptions, FileSettings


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
    (path,), settings, rendered = as_paths(file), FileSettings(dataset, options), Rendered()

    if settings.given.gold is not None:
        raise InputError("--gold gives answers that are data, which have no pictures; drop it")

    def watch(joined: Joined, result: Result, answer: str) -> None:
        theirs.add(joined, result, answer)
        if is_visual(joined.row):
            rendered.outcomes["rendered" if result.metrics.get("render_score") else result.reason] += 1
            rendered.absent.update([result.detail] if result.reason == "no_renderer" else [])

    with vision_for(settings.scoring.visual) as vision:
        theirs = StructEvalFiles(vision, optional_path(img_output_path), optional_path(non_renderable_output_dir))
        selection, choice, scoring = settings.select([path])
        settings.inputs([], selection, optional_path(output_path))
        score_matched(Matched(read_predictions([path], choice), selection), [path], scoring, vision, watch)
    target, is_theirs = optional_path(output_path), "raw_output_metric" in first_record(path, choice.is_header)
    if is_theirs and (target or path.suffix == ".json"):
        records = [record for _, record in read_records(path, lambda names: "generation" in names)]
        theirs.write_render_scores(target or path, records)
    elif target:
        refuse_overwriting([path], target)
        theirs.write_evaluation(target)
    rendered.saved = theirs.saved
    return rendered
