"""What a model would score without doing the task: the best constant answer, and each task type's shortcuts.

Baselines are scored on a sample of the rows, which a hash of their ids chooses. Each takes rows from that sample
until its mean is known to within `MARGIN`, so its cost does not grow with the number of rows.
"""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from ..core.reply import Reply
from ..core.rows import WITH_PROMPT, Row, column_text
from ..core.values import is_null
from ..core.vision import Vision
from ..engine import NO_VISION, score_with
from ..fields.field_rules import NO_FIELD_RULES, FieldRules
from ..schema.hashes import hash_as_written
from ..tasks.shortcuts import Shortcut
from ..tasks.table import TASK_TYPES
from .intervals import Average
from .summary import Summary, benchmarks_of

BASELINES = {
    "constant": "the best fixed answer",
    "filler": "a dummy built from the schema or the listed paths alone",
    "schema_copy": "a copy of the schema",
    "source_copy": "the task's own source, handed back",
    "no_call": "never calling a tool",
    "printed_prompt": "the prompt, printed as a picture",
    "json_repair": "what the json-repair package makes of the broken text",
}
# Half the width of a baseline's 95% interval.
MARGIN = 0.03
# How many rows a baseline takes at a time, and how many golds suggest constant answers.
_STEP, _TAUGHT_BY = 25, 300


@dataclass
class _Trial:
    """One way to answer, and its values on the rows that it has taken so far."""

    answer: Shortcut
    taken: int = 0
    values: list[float] = field(default_factory=list)
    # Whether it had an answer to any of them. It gets 0 for the others.
    applies: bool = False

    @property
    def mean(self) -> float:
        return math.fsum(self.values) / max(len(self.values), 1)

    def needs_rows(self, to_beat: float) -> bool:
        if not (count := len(self.values)) or not self.applies:
            return True
        mean = self.mean
        # Values that all agree still leave room for 3 in `count` that don't.
        margin = max(2 * math.dist(self.values, [mean] * count), 3) / count
        return margin > MARGIN and mean + margin >= to_beat


class _Scorer(NamedTuple):
    rules: str
    vision: Vision = NO_VISION
    field_rules: FieldRules = NO_FIELD_RULES

    def value(self, answer: str, row: Row) -> float | None:
        kind = TASK_TYPES[row["task_type"]]
        score = score_with(Reply(kind.wrap(answer)), row, self.rules, self.vision, self.field_rules)
        # Only a field that failed the plain comparison goes to a judge or a function, so leaving it out would raise the mean.
        return 0.0 if score.reason in ("no_judge", "bad_rule") and not kind.visual else score.value


def _run(trials: Sequence[_Trial], rows: Sequence[Row], scorer: _Scorer) -> None:
    """Scores rival answers, until the best one's mean is known well enough or the rows run out."""
    best = 0.0
    while unsettled := [trial for trial in trials if trial.taken < len(rows) and trial.needs_rows(best)]:
        # Row by row, since only a few large schemas stay compiled.
        for _, trial in product(range(_STEP), unsettled):
            if trial.taken < len(rows):
                row = rows[trial.taken]
                trial.taken += 1
                answer = trial.answer(row)
                value = 0.0 if answer is None else scorer.value(answer, row)
                if value is not None:
                    trial.values.append(value)
                    trial.applies |= answer is not None
        best = max(trial.mean for trial in trials)


def _always(answer: str) -> Shortcut:
    return lambda row: answer


_NEVER = _Trial(lambda row: None, taken=1, values=[0.0])


class _Figures(NamedTuple):
    """Of one sample: the trial of each baseline, and how many rows the sample stands for."""

    benchmark: str
    trials: dict[str, _Trial]
    rows: float
    constant_answer: str | None


class _Sample:
    """Of the rows of one subset and task type, those whose ids have the lowest hashes."""

    def __init__(self, task_type: str) -> None:
        self.task_type = task_type
        self._rows: dict[tuple[float, str], Row] = {}
        self._seen = 0
        # Hashes lie from 0 to 1, and every row whose hash is below this is kept.
        self._share = 1.0

    def add(self, row: Row) -> None:
        self._seen += 1
        name = str(self._seen if is_null(row.get("id")) or row["id"] == "" else row["id"])
        digest = hashlib.blake2s(name.encode("utf-8", "surrogatepass"), digest_size=6).digest()
        if (rank := int.from_bytes(digest) / 2**48) < self._share:
            self._rows[rank, hash_as_written(row)] = {column: row.get(column) for column in WITH_PROMPT}
            if len(self._rows) >= 2 * TASK_TYPES[self.task_type].baseline_rows:
                self.rows()

    def rows(self) -> list[Row]:
        """In the order of their hashes. Any beyond the task type's limit are dropped."""
        ranks, most = sorted(self._rows), TASK_TYPES[self.task_type].baseline_rows
        if len(ranks) > most:
            self._share, _ = ranks[most]
        self._rows = {rank: self._rows[rank] for rank in ranks[:most]}
        return list(self._rows.values())

    def figures(self, benchmark: str, scorer: _Scorer) -> _Figures:
        rows, kind = self.rows(), TASK_TYPES[self.task_type]
        # The last rows are the least likely to be scored, so that a constant seldom meets the row that suggested it.
        learnt = kind.gold.constants([gold for row in rows[-_TAUGHT_BY:] if (gold := column_text(row, "gold"))])
        constants = {answer: _Trial(_always(answer)) for answer in (*kind.constants, *learnt)}
        trials = {name: _Trial(shortcut) for name, shortcut in kind.shortcuts.items()}
        for rivals in (list(constants.values()), *([trial] for trial in trials.values())):
            _run(rivals, rows, scorer)
        if best := max(constants, key=lambda answer: constants[answer].mean, default=None):
            trials["constant"] = constants[best]
        return _Figures(benchmark, trials, len(rows) / self._share, best and kind.wrap(best))


def _means(parts: Sequence[_Figures]) -> dict[str, float | None]:
    """Each is over all the rows, with 0 for those that it has no answer to, and None if it has an answer to none."""
    averages = {name: Average() for name in BASELINES}
    for name, average in averages.items():
        trials = [part.trials.get(name, _NEVER) for part in parts]
        for part, trial in zip(parts, trials, strict=True) if any(trial.applies for trial in trials) else ():
            if trial.values:
                average.add(part.benchmark, trial.mean, round(part.rows * len(trial.values) / trial.taken))
    return {name: average.mean if average.rows else None for name, average in averages.items()}


class Baselines:
    """Collects rows in any order, and gives their baselines. A row that is repeated under its id counts once."""

    def __init__(self) -> None:
        self._samples: dict[tuple[str, str], _Sample] = {}

    def add(self, row: Row) -> None:
        task_type, subset = row["task_type"], row.get("subset")
        key = subset if subset and isinstance(subset, str) else task_type, task_type
        if key not in self._samples:
            self._samples[key] = _Sample(task_type)
        self._samples[key].add(row)

    @property
    def has_pictures(self) -> bool:
        return any(TASK_TYPES[task_type].visual for _, task_type in self._samples)

    def means(self, rules: str) -> dict[str, float | None]:
        """Pictures are left out."""
        benchmarks = benchmarks_of(self._samples)
        samples = ((part, sample) for part, sample in self._samples.items() if not TASK_TYPES[part[1]].visual)
        return _means([sample.figures(benchmarks[part], _Scorer(rules)) for part, sample in samples])

    def annotate(
        self, summary: Summary, rules: str, vision: Vision = NO_VISION, field_rules: FieldRules = NO_FIELD_RULES
    ) -> None:
        """Adds `baselines` to a summary and to each of its subsets."""
        found: dict[str, list[_Figures]] = {}
        benchmarks, scorer = benchmarks_of(self._samples), _Scorer(rules, vision, field_rules)
        for (subset, task_type), sample in sorted(self._samples.items()):
            if not TASK_TYPES[task_type].visual or (vision.judge and summary["subsets"][subset]["score"] is not None):
                found.setdefault(subset, []).append(sample.figures(benchmarks[subset, task_type], scorer))
        for subset, parts in found.items():
            if any(trial.applies for part in parts for trial in part.trials.values()):
                summary["subsets"][subset]["baselines"] = _means(parts) | {"constant_answer": parts[0].constant_answer}
        if found:
            # Rows on which no reply can be judged are no part of the score either.
            judged = (
                parts for name, parts in found.items() if set(summary["subsets"][name]["reasons"]) != {"bad_task"}
            )
            summary["baselines"] = _means([part for parts in judged for part in parts])
