"""Choose the rows that a leaderboard ranks on, and find the models that have too few of them."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from ..scoring.stats.paired import RowScore, Spread
from .runs import RunRows
from .wording import OTHER_GOLD, causes, rows

# A ranked model may lack this share of the rows, or else one row.
MAY_LACK = 0.05
# A run with fewer scored rows, and under half as many as the largest, has no say in which rows count.
_FEW = 30
# A run with less than this share of another's rows looks cut short.
_NEARLY_ALL = 0.75

# A row's id, and the hash of its schema and gold.
_Key = tuple[str, str | None]


def _keys(runs: Sequence[RunRows]) -> list[set[_Key]]:
    """The rows that each run was asked. Results of format 1 hold no hashes, and are taken to agree with the others."""
    known = {name: found for run in runs for name, found in run.hashes.items() if found}
    return [
        {(name, found or known.get(name)) for name, found in run.hashes.items() if run.unscored.get(name) != "missing"}
        for run in runs
    ]


def _votes_needed(peers: Sequence[tuple[RunRows, set[_Key]]], votes: Counter[_Key], usual: set[_Key]) -> int:
    """One run's further rows are extra if the others agree on theirs, or if the one other does not look cut short."""
    needed = max(min(2, len(peers)), math.ceil(len(peers) / 3))
    common = {key for key in votes if votes[key] >= needed}
    cut = [
        len(keys) < _NEARLY_ALL * len(usual) or "missing" in run.unscored.values()
        for run, keys in peers
        if keys is not usual and len(keys ^ common) <= max(1, MAY_LACK * len(common))
    ]
    return 1 if cut == [True] else needed


def board_rows(runs: Sequence[RunRows]) -> dict[str, RowScore]:
    """The rows that two runs, and a third of all, were asked, and that any scored. Each stands at a score of 0."""
    largest = max(len(run.scores) for run in runs)
    runs = [run for run in runs if run.scores and len(run.scores) >= min(_FEW, largest / 2)]
    asked = _keys(runs)
    votes = Counter(key for keys in asked for key in keys)
    usual = max(asked, key=lambda keys: sum(map(votes.__getitem__, keys)), default=set())
    # Runs of other rows, or of other gold, have no say either.
    peers = [(run, keys) for run, keys in zip(runs, asked, strict=True) if 2 * len(keys & usual) > len(keys)]
    votes = Counter(key for _, keys in peers for key in keys)
    needed = _votes_needed(peers, votes, usual)
    hashes: dict[str, str | None] = {}
    for name, found in sorted(votes, key=lambda key: (key[0], -votes[key], key not in usual, key[1] or "")):
        if votes[name, found] >= needed:
            hashes.setdefault(name, found)
    scored = {name: row for run, _ in peers for name, row in run.scores.items() if name not in run.unscored}
    return {
        name: scored[name]._replace(spread=Spread(0.0), row_hash=found)
        for name, found in hashes.items()
        if name in scored
    }


def lacking(run: RunRows, board: Mapping[str, RowScore]) -> dict[str, str]:
    """The board's rows that this run has no score for, each with the cause."""
    found = {}
    for name, row in board.items():
        if name not in run.scores or name in run.unscored:
            found[name] = run.unscored.get(name, "missing")
        elif None not in (row.row_hash, run.hashes[name]) and row.row_hash != run.hashes[name]:
            found[name] = OTHER_GOLD
    return found


def why_unranked(run: RunRows, lacks: Collection[str], total: int) -> str | None:
    """`lacks` has the cause for each of the board's rows that the run has no score for."""
    if not run.hashes:
        return "its file has no replies to these rows"
    if not run.scores:
        return f"none of its rows is scored ({causes(Counter(run.unscored.values()))})"
    if len(lacks) < total and len(lacks) <= max(1, MAY_LACK * total):
        return None
    return f"it has a score for {total - len(lacks):,} of the {rows(total)}" + f" ({causes(Counter(lacks))})" * bool(
        lacks
    )
