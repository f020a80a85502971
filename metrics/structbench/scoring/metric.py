"""The `evaluate` module.

The stock class sends every input through Arrow, which mangles chat messages, refuses extra columns and is not safe in
threads. This one keeps its inputs as Python objects, and uses Arrow only to gather them from several processes.
"""

import importlib
import pickle
import threading
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from typing import Any

import datasets
import evaluate

from .core.reply import Reply
from .core.rows import COLUMNS, WITH_PROMPT, Row
from .core.version import RULE_SETS, check_rules
from .core.vision import Vision
from .engine import NO_VISION, chosen_rules, score_choices
from .graders import prepare
from .inputs import paired
from .stats.baselines import Baselines
from .stats.frame import record
from .stats.summary import summarize

_USAGE = """
Args:
    predictions: one reply per row: text, None, chat messages, a provider's response or a parsed answer.
    references: the rows: a Dataset, a DataFrame, a list of rows or a dict of columns.
    rules: "published" for each benchmark's own number, "strict" for whether the answer is right. The default is
        "strict" if a row is your own task, and otherwise "published".
    per_row: add `rows`, with each row's value, metrics, reason and detail.
    baselines: add what answers that ignore the task score: the best constant, a filler, a copy of the schema or source.
    match, weight: rules and weights by the names of fields, such as {"*": "text"} and {"total": 5}.
    workers: processes to spread a large batch over.
    render: render visual rows. Needs the structbench package with its `visual` extra.
    judge: a model's name, or a callable. Implies `render`.
    judge_provider, judge_base_url, judge_prompt, judge_local, blind_judge, allow_unsandboxed: see
        `structbench.visual.open_vision`.
    `evaluate.load` takes all but the first two as well, and keeps them for every `compute`.
Returns:
    score, stderr, ci95, n, unscored, reasons, signature, values_checked, subsets, and the mean of each named metric
    when all rows have one task type.
"""
_EVALUATE_SETTINGS = ("config_name", "keep_in_memory", "num_process", "process_id", "experiment_id", "timeout")
_EVALUATE_KEYWORDS = (*_EVALUATE_SETTINGS, "cache_dir", "seed", "max_concurrent_cache_files", "hash")
_VISUAL_OPTIONS = (
    "judge",
    "judge_provider",
    "judge_base_url",
    "judge_prompt",
    "judge_local",
    "blind_judge",
    "allow_unsandboxed",
)
_OPTIONS = ("rules", "per_row", "baselines", "match", "weight", "workers", "render", *_VISUAL_OPTIONS)

Options = dict[str, Any]


def _checked(options: Options) -> Options:
    if unknown := sorted(options.keys() - _OPTIONS):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}; structbench takes {', '.join(_OPTIONS)}")
    if options.get("rules") is not None:
        check_rules(options["rules"])
    return options


def _open_vision(render: bool, options: Options) -> AbstractContextManager[Vision]:
    if not render and options.get("judge") is None:
        return nullcontext(NO_VISION)
    try:
        # By name: on the Hub this module stands alone, and borrows the installed package only when asked to render.
        visual = importlib.import_module("structbench.visual")
    except ImportError:
        raise ImportError("rendering needs the structbench package with its `visual` extra installed") from None
    opened: AbstractContextManager[Vision] = visual.open_vision(**options)
    return opened


def _kept(row: Row) -> Row:
    """A copy of the columns that scoring reads. A malformed row is refused now, and not by a later `compute`."""
    prepare(row, "published")
    return {name: deepcopy(row[name]) for name in WITH_PROMPT if name in row}


class Structbench(evaluate.Metric):  # type: ignore[misc]
    """Scores structured output under the rules of several benchmarks, as published or strictly."""

    def __init__(self, config_name: str | None = None, **settings: object) -> None:
        own: Options = {name: value for name, value in settings.items() if name not in _EVALUATE_KEYWORDS}
        if config_name not in (None, "default"):
            if config_name not in RULE_SETS:
                raise ValueError(
                    f"structbench has no config {config_name!r}; use 'published' or 'strict'. "
                    "A benchmark is chosen by the rows, with load_dataset"
                )
            if own.setdefault("rules", config_name) != config_name:
                raise ValueError(f"the config {config_name!r} and rules={own['rules']!r} disagree; give one of them")
        self._options = _checked(own)
        super().__init__(config_name, **{name: value for name, value in settings.items() if name not in own})
        self._lock = threading.Lock()
        # Each added prediction and row, with the thread that added it.
        self._added: list[tuple[int, list[Reply], Row]] = []

    def _info(self) -> object:
        return evaluate.MetricInfo(
            description=Structbench.__doc__,
            citation="",
            inputs_description=_USAGE,
            features=datasets.Features({name: datasets.Value("binary") for name in ("predictions", "references")}),
        )

    def __len__(self) -> int:
        return len(self._added)

    def __getstate__(self) -> tuple[Options, list[tuple[int, list[Reply], Row]]]:
        settings = {name: getattr(self, name) for name in _EVALUATE_SETTINGS}
        return settings | self._options | {"cache_dir": self._data_dir_root}, list(self._added)

    def __setstate__(self, state: tuple[Options, list[tuple[int, list[Reply], Row]]]) -> None:
        Structbench.__init__(self, **state[0])
        self._added = [(threading.get_ident(), choices, row) for _, choices, row in state[1]]

    def add(
        self,
        *,
        prediction: object = None,
        reference: object = None,
        predictions: object = None,
        references: object = None,
    ) -> None:
        """Keep one reply and its row for the next `compute`. `evaluate.combine` passes them under the plural names."""
        self.add_batch(
            predictions=[prediction if predictions is None else predictions],
            references=[reference if references is None else references],
        )

    def add_batch(self, *, predictions: object = None, references: object = None) -> None:
        """Keep replies and their rows for the next `compute`."""
        texts, rows = paired(predictions, references, WITH_PROMPT)
        batch = [(threading.get_ident(), text, _kept(row)) for text, row in zip(texts, rows, strict=True)]
        with self._lock:
            self._added += batch

    def compute(self, *, predictions: object = None, references: object = None, **options: object) -> Options | None:
        """Score what is given, after what this thread has added. With nothing given, score all that was added."""
        chosen = _checked(self._options | {name: value for name, value in options.items() if value is not None})
        given = predictions is not None or references is not None
        columns = WITH_PROMPT if any(map(chosen.get, ("baselines", "render", "judge"))) else COLUMNS
        texts, rows = paired(predictions, references, columns) if given else ([], [])
        taken = []
        if self._added:
            with self._lock:
                thread = threading.get_ident()
                taken = [entry for entry in self._added if not given or entry[0] == thread]
                self._added = [entry for entry in self._added if given and entry[0] != thread]
            texts, rows = [entry[1] for entry in taken] + texts, [entry[2] for entry in taken] + rows
        try:
            if not rows:
                raise ValueError("there are no rows to score; pass predictions and references, or call add first")
            if self.num_process == 1:
                return self._summarise(texts, rows, **chosen)
            super().add_batch(
                predictions=list(map(pickle.dumps, texts)), references=[pickle.dumps(_kept(row)) for row in rows]
            )
            gathered: Options | None = super().compute(**chosen)
            return gathered
        except BaseException:
            with self._lock:
                self._added[:0] = taken
            raise

    def _compute(self, predictions: list[bytes], references: list[bytes], **options: Any) -> Options:
        return self._summarise(list(map(pickle.loads, predictions)), list(map(pickle.loads, references)), **options)

    def _summarise(
        self,
        choices: list[list[Reply]],
        rows: list[Row],
        rules: str | None = None,
        per_row: bool = False,
        baselines: bool = False,
        match: Any = None,
        weight: Any = None,
        workers: int = 1,
        render: bool = False,
        **visual_options: object,
    ) -> Options:
        rules, field_rules = chosen_rules(rules, rows, {"match": match, "weight": weight})
        with _open_vision(render, visual_options) as vision:
            scores = score_choices(choices, rows, rules, workers, vision, field_rules)
            summary = summarize(scores, rows, rules, judge=vision.under(rules).judge_name)
            if baselines:
                collected = Baselines()
                for row in rows:
                    collected.add(row)
                collected.annotate(summary, rules, vision.under(rules), field_rules)
        if per_row:
            summary["rows"] = [record(score, row) for score, row in zip(scores, rows, strict=True)]
        return summary
