"""Stored results, as they are or scored again from the tasks that they hold."""

import logging
from collections.abc import Iterator, Sequence

from ..errors import InputError
from ..files.paths import shown_paths
from ..files.records import Readable
from ..replies.answers import Answers
from ..replies.apart import with_gold
from ..replies.matching import Matched
from ..replies.prediction import Prediction
from ..replies.readers import first_record
from ..replies.selection import Selection
from ..results.pipeline import as_joined
from ..results.reading import is_results
from ..results.repricing import repriced
from ..results.results import Results, load_results
from ..results.scoring import score_matched
from ..scoring.core.rows import Row, is_own
from ..scoring.tasks.table import has_tools
from ..visual.options import vision_for
from .settings import FileSettings

log = logging.getLogger("structbench")

# Stored results are scored again under these options. The others below can apply only to replies.
_SCORE_AGAIN = ("gold", "schema", "match", "weight")
_FOR_REPLIES = "config split level judge gold_column no_gold id_column prompt prompt_file attach".split()


def are_stored(files: Sequence[Readable]) -> bool:
    return is_results(first_record(files[0], is_results))


def are_scored_again(settings: FileSettings) -> bool:
    return any(name in settings.named for name in _SCORE_AGAIN)


def _is_plain(row: Row) -> bool:
    return is_own(row) and not has_tools(row)


def _scored_again(stored: Results, settings: FileSettings) -> Results:
    given, rows, name = settings.given, dict[str, Row](), stored.files[0]

    def replies() -> Iterator[Prediction]:
        for result in stored.records(stored.rules[-1]):
            if not (result.has_task or (given.gold is not None and given.schema)):
                raise InputError(f"{name} holds results without their tasks; add --dataset to score them again")
            if (given.schema or given.gold is not None) and result.has_task and not _is_plain(result.row):
                raise InputError(
                    f"{name} holds the results of a benchmark or of tool calls; "
                    "drop --schema and --gold, or add --dataset to score them again"
                )
            row = rows.setdefault(result.id, {**result.row, "schema": given.schema or result.schema})
            if said := as_joined(result).prediction:
                yield said._replace(place=f"{name}, id {result.id}", row=row)

    if given.gold is None:
        said = list(replies())
        matched = Matched(said, Selection(rows=list(rows.values())))
    else:
        matched = with_gold(replies(), [name], Answers(settings.columns), Selection())
    with vision_for(settings.scoring.visual) as vision:
        scoring = settings.scoring_over(stored.field_rules.stored(), name)
        return score_matched(matched, stored.files, scoring, vision)


def open_stored(
    names: Sequence[Readable], files: Sequence[Readable], settings: FileSettings, *, alone: bool
) -> Results:
    """An option that cannot apply is refused if the results are `alone`, and may else be meant for other files."""
    applied = ["gold_column", "id_column"] * ("gold" in settings.named) + ["judge"] * are_scored_again(settings)
    for flag in (name.replace("_", "-") for name in _FOR_REPLIES if name in settings.named and name not in applied):
        if alone:
            raise InputError(
                f"{names[0]} holds results, which are taken as they are; drop --{flag}, or add --dataset to score them again"
            )
        log.warning("%s holds results, so --%s does not apply to it", names[0], flag)
    results = load_results(files, model=settings.columns.model)
    results.files = shown_paths(names)
    if are_scored_again(settings):
        return _scored_again(results, settings)
    if alone and (rules := settings.scoring.rules):
        results = results.with_rules(rules)
        results.rules_named = True
    return repriced(results, settings.scoring.price)
