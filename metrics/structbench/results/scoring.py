"""Score the replies of files in this process, and the options that say how."""

import logging
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..data.field_options import refusing
from ..errors import check_choice, check_range
from ..replies.matching import Joined, Matched
from ..scoring.core.rows import Row, default_rules
from ..scoring.core.version import RULE_SETS
from ..scoring.core.vision import Vision
from ..scoring.fields.field_rules import FieldRules
from ..scoring.rule_check import check_field_rules
from ..visual.options import VisualOptions
from .pipeline import Pipeline, Watcher
from .prices import Prices
from .results import Results
from .totals import Totals


def rule_sets(rules: str | Iterable[str] | None) -> tuple[str, ...]:
    """Those that are named, in their usual order."""
    named = {rules} if isinstance(rules, str) else set(rules or ())
    for name in named:
        check_choice("rules", name, (*RULE_SETS, "both"))
    return tuple(name for name in RULE_SETS if {name, "both"} & named)


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """How replies are scored. With no `rules`, the rows decide."""

    rules: tuple[str, ...] = ()
    price: Prices = field(default_factory=Prices)
    field_rules: FieldRules = field(default_factory=FieldRules)
    workers: int = 1
    visual: VisualOptions = field(default_factory=VisualOptions)
    progress: bool = False

    def __post_init__(self) -> None:
        check_range("workers", self.workers, 1)

    def pipeline(self, rows: Iterable[Row]) -> Pipeline:
        """Where no rules are named, benchmarks get both. A user's own tasks and own matching have no published number."""
        self.check(rows)
        rules = self.rules or (("strict",) if self.field_rules or default_rules(rows) == "strict" else RULE_SETS)
        if self.field_rules and "strict" not in rules:
            logging.getLogger("structbench").warning("--match and --weight have no effect under published rules.")
        return Pipeline(rules=rules, price=self.price, field_rules=self.field_rules)

    def check(self, rows: Iterable[Row]) -> None:
        """Refuse a rule or a weight that fits no field of these rows. Where there are none, no row is read."""
        with refusing():
            check_field_rules(self.field_rules, rows)


def score_matched(
    matched: Matched, files: Sequence[Path], scoring: Scoring, vision: Vision, watch: Watcher | None = None
) -> Results:
    """Score in this process. `files` are the replies' files as the user named them."""
    matched.check(files)
    dataset, totals = matched.selection.dataset, Totals()
    pipeline = replace(scoring.pipeline(matched.rows()), vision=vision, workers=scoring.workers, watch=watch)
    replies: Iterable[Joined] = matched
    if scoring.progress and sys.stderr.isatty():
        from tqdm import tqdm

        replies = tqdm(matched, "Scoring", matched.count, unit=" replies", delay=2, leave=False)
    stream = pipeline.results(replies, dataset.name if dataset else files[0])
    results = Results.collected(stream, totals, files)
    totals.unknown, totals.unknown_ids = matched.unknown, matched.unknown_ids
    results.inputs += matched.selection.sources()
    results.visual, results.rules_named = scoring.visual, bool(scoring.rules)
    results.field_rules = scoring.field_rules
    return results
