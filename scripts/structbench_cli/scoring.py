"""Score files of replies as a stream, under one or both rule sets, and summarise them."""

import argparse
import glob
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from structbench import Score
from structbench.scoring.baselines import Baselines
from structbench.scoring.engine import prepare, score_lists
from structbench.scoring.frame import record
from structbench.scoring.result import clip
from structbench.scoring.summary import Outcome, Tally, group_of, outcome
from structbench.scoring.task_types import TASK_TYPES
from structbench.scoring.version import signature
from structbench.scoring.vision import Vision
from structbench_builders.errors import InputError

from .dataset import Dataset, Row
from .matching import Matched, Selection
from .predictions import ColumnChoice, Prediction, first_record, read_predictions

MISSING = Score(None, {}, "missing", "the file has no reply for this row")
_CHUNK_ROWS, _CHUNK_CHARACTERS = 4_000, 30_000_000
_VISUAL_ROW_WEIGHT = 100


class Result(NamedTuple):
    row: Row
    sample: int
    prediction: Prediction | None
    scores: dict[str, Score]

    @property
    def reply(self) -> str | None:
        return None if self.prediction is None or self.prediction.error else self.prediction.text


class Summaries:
    """Gathers rows, each with the outcomes of its replies, into what `compute` would return for each rule set."""

    def __init__(self, rules: Sequence[str], judge: str | None = None) -> None:
        self.signatures = {name: signature(name, judge) for name in rules}
        self._tallies = {name: Tally() for name in rules}
        self._baselines = Baselines()
        self._missing: list[str] = []
        # Anything else that belongs in every summary.
        self.extras: dict[str, Any] = {}

    def add(self, row: Row, outcomes: dict[str, Counter[Outcome]]) -> None:
        group = group_of(row)
        for rules, counts in outcomes.items():
            self._tallies[rules].add_samples(group, counts)
        if outcome(MISSING) not in counts:
            self._baselines.add({name: value for name, value in row.items() if name not in ("prompt", "meta")})
        elif len(self._missing) < 5:
            self._missing.append(row["id"])

    def note_unknown(self, count: int, examples: list[str]) -> None:
        if count:
            self.extras |= {"unknown": count, "unknown_ids": examples}

    def finish(self, baselines: bool) -> dict[str, dict[str, Any]]:
        extras = self.extras | ({"missing_ids": self._missing} if self._missing else {})
        summaries = {rules: tally.summary(self.signatures[rules]) | extras for rules, tally in self._tallies.items()}
        for rules, summary in summaries.items() if baselines else ():
            self._baselines.annotate(summary, rules)
        return summaries


def _coverage(counts: Counter[str]) -> dict[str, Any]:
    """JSONSchemaBench's three figures for constrained decoding."""
    asked = counts["accepted"] + counts["refused"]
    return {
        "requests": asked,
        "declared_coverage": counts["accepted"] / asked,
        "empirical_coverage": counts["valid"] / asked,
        "compliance_rate": counts["valid"] / counts["accepted"] if counts["accepted"] else None,
    }


class Scoring:
    """Iterate over `results()` once; `summaries` is then complete."""

    def __init__(
        self, files: Sequence[Path], selection: Selection, rules: Sequence[str], vision: Vision,
        choice: ColumnChoice = ColumnChoice(), workers: int = 1,  # noqa: B008
    ) -> None:  # fmt: skip
        self._files, self._selection, self._choice = files, selection, choice
        self._rules, self.vision, self._workers = rules, vision, workers
        self.summaries = Summaries(rules, vision.judge_name)

    def _chunks(self, matched: Matched) -> Iterator[list[Result]]:
        chunk: list[Result] = []
        rows = characters = 0
        for row, sample, prediction in matched:
            chunk.append(Result(row, sample, prediction, {}))
            kind = TASK_TYPES.get(str(row["task_type"]))
            rows += _VISUAL_ROW_WEIGHT if kind and kind.visual and self.vision.renderer else 1
            characters += len(prediction.text if prediction else "") + (0 if sample else len(row.get("schema") or ""))
            if rows >= _CHUNK_ROWS * self._workers**2 or characters >= _CHUNK_CHARACTERS:
                yield chunk
                chunk, rows, characters = [], 0, 0
        yield chunk

    def _score(self, chunk: list[Result]) -> None:
        answered = [result for result in chunk if result.reply is not None]
        texts, rows = [result.reply or "" for result in answered], [result.row for result in answered]
        try:
            for rules in self._rules:
                scores = score_lists(texts, list(rows), rules, self._workers, self.vision)
                for result, score in zip(answered, scores, strict=True):
                    result.scores[rules] = score
            for result in chunk:
                if result.prediction and result.prediction.error:
                    prepare(result.row, self._rules[0])
                if not result.scores:
                    absent = api_error(result.prediction.error or "") if result.prediction else MISSING
                    result.scores.update(dict.fromkeys(self._rules, absent))
        except ValueError as error:
            source = self._selection.dataset.name if self._selection.dataset else self._files[0]
            raise InputError(f"{source}: {error}; fix the row, or build the dataset again") from None

    def results(self) -> Iterator[Result]:
        predictions = (prediction for path in self._files for prediction in read_predictions(path, self._choice))
        row: Row | None = None
        outcomes: dict[str, Counter[Outcome]] = {}
        constrained: Counter[str] = Counter()
        with (
            closing(Matched(self._files, predictions, self._selection)) as matched,
            tqdm(total=matched.count, desc="Scoring", unit=" replies", delay=2, leave=False, disable=None) as progress,
        ):
            self.summaries.note_unknown(matched.unknown, matched.unknown_examples)
            for chunk in self._chunks(matched):
                self._score(chunk)
                for result in chunk:
                    if result.sample == 0:
                        if row is not None:
                            self.summaries.add(row, outcomes)
                        row, outcomes = result.row, {rules: Counter() for rules in self._rules}
                    for rules, score in result.scores.items():
                        outcomes[rules][outcome(score)] += 1
                    if result.prediction and result.prediction.constraint:
                        constrained[result.prediction.constraint] += 1
                        constrained["valid"] += result.prediction.constraint == "accepted" and _validates(result)
                    yield result
                progress.update(sum(result.prediction is not None for result in chunk))
        if row is not None:
            self.summaries.add(row, outcomes)
        if constrained["accepted"] + constrained["refused"]:
            self.summaries.extras["constrained"] = _coverage(constrained)

    def records(self, result: Result) -> Iterator[dict[str, Any]]:
        finish = result.prediction.finish_reason if result.prediction else None
        for rules, score in result.scores.items():
            run = {"sample": result.sample, "rules": rules, "signature": self.summaries.signatures[rules]}
            yield record(score, result.row) | run | {"finish_reason": finish, "prediction": result.reply}

    def summarise(self, baselines: bool) -> dict[str, dict[str, Any]]:
        """Score everything, and keep only the summaries."""
        for _ in self.results():
            pass
        return self.summaries.finish(baselines)


def api_error(message: str) -> Score:
    return Score(None, {}, "api_error", clip(message))


def _validates(result: Result) -> bool:
    as_schema_task = {"schema": result.row["schema"], "task_type": "jsonschema"}
    (score,) = score_lists([result.reply or ""], [as_schema_task], "strict", 1, Vision())
    return bool(score.metrics.get("schema_compliance") and score.metrics.get("no_wrapper"))


@contextmanager
def input_files(names: Sequence[Path]) -> Iterator[list[Path]]:
    """A folder or a pattern stands for its files. A pipe, or `-`, is copied first, since files are read twice."""
    with ExitStack() as stack:
        files: list[Path] = []
        for path in names:
            if path.is_dir() or (not path.exists() and glob.has_magic(str(path))):
                found = path.iterdir() if path.is_dir() else map(Path, glob.glob(str(path)))
                shards = sorted(file for file in found if file.is_file() and file.name[0] not in "._")
                if not shards:
                    raise InputError(f"{path} holds no files; give a file of replies")
                files += shards
            elif str(path) == "-" or (path.exists() and not path.is_file()):
                files.append(Path(stack.enter_context(tempfile.TemporaryDirectory())) / "input")
                with files[-1].open("wb") as copy:
                    shutil.copyfileobj(
                        sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb")), copy
                    )
            else:
                files.append(path)
        yield files


def column_choice(args: argparse.Namespace) -> ColumnChoice:
    return ColumnChoice(args.id_column, args.prediction_column)


def selection_for(args: argparse.Namespace, file: Path) -> Selection:
    """What the options say. Without `--dataset`, a file written by `structbench run` names its own rows."""
    if args.dataset:
        return Selection(Dataset(args.dataset), args.config, args.split)
    run = first_record(file, column_choice(args)).get("run")
    if not isinstance(run, dict) or not isinstance(run.get("dataset"), str):
        return Selection()
    dataset = Dataset(run["dataset"])
    if args.config or args.split:
        return Selection(dataset, args.config, args.split)
    return Selection(dataset, rows=dataset.sample(run.get("configs") or [], run.get("split"), run.get("limit")))
