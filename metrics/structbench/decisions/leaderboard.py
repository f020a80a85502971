"""Rank models on one set of rows, and show the result."""

import html
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple

from ..errors import InputError
from ..files.display import html_table, number, table
from ..results.prices import Price, dollars
from ..results.results import Results
from ..results.tables import amount, interval
from ..results.totals import Totals
from ..scoring.core.rows import is_own
from ..scoring.core.version import RULE_SETS
from ..scoring.stats.baselines import BASELINES
from ..scoring.stats.paired import RowScore, average
from ..scoring.stats.summary import Summary
from .coverage import board_rows, lacking, why_unranked
from .decision import Basis, Decision, decide
from .ranking import is_shown_worse, standings
from .runs import COST_UNIT, RunRows, names_of, priced, read_rows, shared_signature
from .wording import causes, listed, notes, rows

_USAGE = {"tokens_per_reply": "tokens per reply", "latency_median": "median latency"}

Lines = tuple[list[str], list[list[str]]]


class Baseline(NamedTuple):
    name: str
    meaning: str
    score: float


def _lines(columns: Mapping[str, Sequence[str]]) -> Lines:
    return list(columns), list(map(list, zip(*columns.values(), strict=True)))


@dataclass(frozen=True, repr=False, kw_only=True)
class Leaderboard:
    """`models` has an entry for each, best first and the unranked last. `runs` and `row_scores` are in the same order."""

    decision: Decision
    rules: str
    signature: str
    models: list[Summary]
    # Of the rule set that ranks. Empty if earlier releases stored all the results, since those hold no tasks.
    baselines: dict[str, float]
    # How many rows the models are ranked on.
    shared_rows: int
    # By reason, the further rows that no ranked model has a score for.
    unscored_rows: dict[str, int]
    runs: list[Results]
    # Those of these rows that each model has a score for.
    row_scores: list[dict[str, RowScore]]

    def to_dict(self) -> dict[str, object]:
        """What `structbench leaderboard --json` prints."""
        names = ("models", "rules", "signature", "baselines", "shared_rows", "unscored_rows")
        return {"decision": asdict(self.decision), "cost_unit": f"$ {COST_UNIT}"} | {
            name: getattr(self, name) for name in names
        }

    @property
    def subsets(self) -> list[str]:
        ranked = [entry for entry in self.models if entry["rank"]]
        return sorted({subset for entry in ranked or self.models for subset in entry["subsets"]})

    @property
    def baseline(self) -> Baseline | None:
        """The highest."""
        found = (Baseline(name, BASELINES[name], score) for name, score in self.baselines.items())
        return max(found, key=lambda baseline: baseline.score, default=None)

    def grid(self, with_subsets: bool = True) -> Lines:
        entries = self.models
        columns = {
            "rank": [str(entry["rank"] or "-") for entry in entries],
            "model": [entry["model"] for entry in entries],
            self.rules: [number(entry["score"]) for entry in entries],
            "95% CI": list(map(interval, entries)),
        }
        if any(entry["cost"] is not None for entry in entries):
            columns[f"cost {COST_UNIT}"] = [dollars(entry["cost"]) for entry in entries]
        for rules in RULE_SETS:
            if rules != self.rules and any(rules in entry for entry in entries):
                columns[rules] = [number(entry.get(rules, {}).get("score")) for entry in entries]
        if any(entry["rows"] < self.shared_rows for entry in entries):
            columns["rows"] = [f"{entry['rows']:,}" for entry in entries]
        for name, title in _USAGE.items():
            if any(name in entry["usage"] for entry in entries):
                columns[title] = [amount(name, entry["usage"].get(name)) for entry in entries]
        for name in self.subsets if with_subsets and len(self.subsets) > 1 else ():
            title = f"config {name}" if name in columns else name
            columns[title] = [number(entry["subsets"].get(name, {}).get("score")) for entry in entries]
        return _lines(columns)

    def remarks(self) -> Iterator[str]:
        ranked = [entry for entry in self.models if entry["rank"]]
        for entry in self.models[len(ranked) :]:
            yield f"{entry['model']} is not ranked, since {entry['unranked']}."
        if short := [f"{entry['model']} ({causes(Counter(entry['lacks']))})" for entry in ranked if entry["lacks"]]:
            yield f"A row without a score counts as 0, for {listed(short)}."
        if partly := [
            f"{entry['model']} ({rows(entry['partly_unscored'])})" for entry in ranked if entry["partly_unscored"]
        ]:
            yield f"Where some of a row's samples failed, the others give its score, for {listed(partly)}."
        if extra := [f"{entry['extra_rows']:,} of {entry['model']}" for entry in ranked if entry["extra_rows"]]:
            yield f"Rows that other models lack, or have other gold for, are left out: {listed(extra)}."
        if lost := Counter(self.unscored_rows):
            yield f"Left out, since no ranked model has a score there: {rows(lost.total())} ({causes(lost)})."
        if len(ranked) > 1:
            yield f"Models share a rank down to the first that the {rows(self.shared_rows)} show to be worse than its leader."
        if baseline := self.baseline:
            yield f"The highest baseline is {baseline.meaning}, at {number(baseline.score)}."
        yield f"Signature: {self.signature}"

    def text(self, markdown: bool = False) -> str:
        grid = table(*self.grid(), markdown, keys=2)
        return "\n\n".join([notes([self.decision.sentence], markdown), grid, notes(list(self.remarks()), markdown)])

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        remarks = "".join(f"<p>{html.escape(remark)}</p>" for remark in self.remarks())
        return f"<p>{html.escape(self.decision.sentence)}</p>{html_table(*self.grid())}{remarks}"


def _figures(scores: Collection[RowScore], counted: Summary) -> Summary:
    """The score of these rows, and how many replies the run's own summary counts."""
    found = average(scores).estimate() if scores else None
    figures = {"score": found.mean if found else None, "ci95": [found.low, found.high] if found else None}
    return figures | {name: counted.get(name, 0) for name in ("n", "unscored")}


class _Model:
    """One run, set against the board's rows."""

    def __init__(self, name: str, run: Results, own: RunRows, board: Mapping[str, RowScore]) -> None:
        self.name, self.run, self.own, self._board = name, run, own, board
        self.lacks = lacking(own, board)
        self.unranked = why_unranked(own, self.lacks, board)
        self.scores = {row: own.scores[row] for row in board if row not in self.lacks}
        self.with_zeros = [self.scores.get(row, zero) for row, zero in board.items()]

    def is_behind_by_failures(self, leader: "_Model") -> bool:
        """For a model below the leader's rank: whether the rows that it answered fail to show it worse."""
        leaders = [score for row, score in zip(self._board, leader.with_zeros, strict=True) if row in self.scores]
        return bool(self.lacks) and not is_shown_worse(list(self.scores.values()), leaders)

    def counted(self, scores: Mapping[str, RowScore]) -> list[RowScore]:
        """A ranked model gets 0 for the rows that it lacks, so that failing on hard rows never helps it."""
        if self.unranked:
            return list(scores.values())
        return [
            zero if row in self.lacks else scores[row]
            for row, zero in self._board.items()
            if row in self.lacks or row in scores
        ]

    def entry(self, rules: str, others: Collection[str]) -> Summary:
        summary = self.run.summary(rules)
        usage = summary.get("usage", {})
        if usage.get("replies"):
            usage["tokens_per_reply"] = round((usage["prompt_tokens"] + usage["completion_tokens"]) / usage["replies"])
        figures: dict[str, Summary] = {}
        subsets: dict[str, Summary] = {}
        for name in (rules, *(other for other in others if other in self.run.rules)):
            counted = self.counted((self.own if name == rules else read_rows(self.run, name)).scores)
            figures[name], parts = _figures(counted, self.run.summary(name)), defaultdict(list)
            for row in counted:
                parts[row.subset].append(row)
            for subset in sorted(parts):
                part = _figures(parts[subset], summary["subsets"].get(subset, {}))
                if name == rules or subset in subsets:
                    subsets.setdefault(subset, part)[name] = part["score"]
        return {
            "model": self.name,
            "rank": None,
            "unranked": self.unranked,
            **figures[rules],
            "cost": self.own.cost(self.own.scores if self.unranked else self.scores),
            "rows": len(self.scores),
            "lacks": dict(Counter(self.lacks.values())),
            "partly_unscored": len(self.own.partly.keys() & self.scores.keys()),
            "score_with_zeros": average(self.with_zeros).mean if self.with_zeros else 0.0,
            "behind_by_failures": False,
            "extra_rows": len(self.own.scores.keys() - self._board.keys()),
            **figures,
            "subsets": subsets,
            "usage": usage,
            "beaten_by": [],
        }


def _without_replies(run: Results, rules: str, signature: str) -> Results:
    totals = Totals()
    totals.signatures, totals.models = {rules: signature}, run.totals.models
    return Results(tuple, totals, run.files)


def _other_rules(models: Sequence[_Model], rules: str) -> list[str]:
    """A user's own tasks have no published number, unless it was asked for."""
    first = next(models[0].run.records(rules), None)
    is_hidden = first and is_own(first.row) and not models[0].run.rules_named
    return [other for other in RULE_SETS if other != rules and not (is_hidden and other == "published")]


def _unscored_rows(ranked: Sequence[_Model], board: Collection[str]) -> dict[str, int]:
    lost = {row: reason for model in ranked for row, reason in model.own.unscored.items() if row not in board}
    return dict(Counter(lost[row] for row in lost if not any(row in model.own.scores for model in ranked)))


def _baselines(ranked: Sequence[_Model], rules: str) -> dict[str, float]:
    """From the run whose rows are nearest to the board's."""
    nearest = sorted(ranked, key=lambda model: len(model.lacks) + len(model.own.scores) - len(model.scores))
    found = (model.run.summary(rules, baselines=True).get("baselines") for model in nearest)
    return {name: value for name, value in next(filter(None, found), {}).items() if value is not None}


def leaderboard(*runs: Results, rules: str | None = None, price: Price | None = None) -> Leaderboard:
    """Rank the runs, by default under strict rules. `structbench.report` makes a page of the result."""
    if not (answered := [run for run in runs if run.rules]):
        raise InputError("name at least one run that has replies: structbench leaderboard FILE FILE")
    signature, rules = shared_signature(answered, rules), answered[0].under(rules)[1]
    names = names_of(runs, "{model} ({file})")
    results = [run if run.rules else _without_replies(run, rules, signature) for run in priced(runs, names, price)]
    own = [read_rows(run, rules) for run in results]
    board = board_rows(own)
    models = [_Model(name, run, found, board) for name, run, found in zip(names, results, own, strict=True)]
    ranked = [model for model in models if not model.unranked]
    others = _other_rules(ranked or models, rules)
    entries = {model: model.entry(rules, others) for model in models}
    ranked.sort(key=lambda model: (-round(entries[model]["score"], 9), len(model.lacks), model.name))
    for model, standing in zip(ranked, standings([model.with_zeros for model in ranked]), strict=True):
        entries[model] |= {
            "rank": standing.rank,
            "beaten_by": [ranked[at].name for at in standing.beaten_by],
            "behind_by_failures": 0 in standing.beaten_by and model.is_behind_by_failures(ranked[0]),
        }
    models = ranked + sorted((model for model in models if model.unranked), key=lambda model: -len(model.scores))
    baselines, judged = _baselines(ranked, rules), set(board).union(*(model.own.judged for model in ranked))
    basis = Basis(rows=len(board), of_rows=len(judged), baseline=max(baselines.values(), default=None))
    return Leaderboard(
        decision=decide([entries[model] for model in models], basis),
        rules=rules,
        signature=signature,
        models=[entries[model] for model in models],
        baselines=baselines,
        shared_rows=len(board),
        unscored_rows=_unscored_rows(ranked, board),
        runs=[model.run for model in models],
        row_scores=[model.scores for model in models],
    )
