"""Choose the rows that a leaderboard ranks on, and find the models that have too few of them."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from ..scoring.stats.paired import RowScore, Spread, row_weights
from ..scoring.stats.signs import TIE
from .runs import RunRows
from .wording import OTHER_GOLD, causes, rows

# A ranked model may lack this share of the score's weight, or else one row.
MAY_LACK = 0.05
# Runs that stop at the same rows outvote fuller ones if they hold this share as many rows together, and each that share.
_TOGETHER, _EACH = 0.8, 0.1

# A row's id, and the hash of its schema and gold.
_Key = tuple[str, str | None]


def _keys(runs: Sequence[RunRows]) -> list[set[_Key]]:
    """The rows that each run was asked. Results of format 1 hold no hashes, and are taken to agree with the others."""
    known = {name: found for run in runs for name, found in run.hashes.items() if found}
    return [
        {(name, found or known.get(name)) for name, found in run.hashes.items() if run.unscored.get(name) != "missing"}
        for run in runs
    ]


def _usual_rows(peers: Sequence[RunRows]) -> set[str]:
    """The rows that two runs, and a third of all, were asked, unless that sets aside too much of the fuller runs."""
    asked = [{name for name in run.hashes if run.unscored.get(name) != "missing"} for run in peers]
    votes = Counter(name for names in asked for name in names)
    # Of just two runs, one that is known to miss rows is cut short.
    is_cut = len(peers) < 3 and any("missing" in run.unscored.values() for run in peers)
    for needed in range(1 if is_cut else max(2, math.ceil(len(peers) / 3)), 1, -1):
        common = {name for name in votes if votes[name] >= needed}
        sizes = [len(names) for names in asked if len(common - names) <= MAY_LACK * len(common)]
        fuller = [size for size in sizes if size > (1 + MAY_LACK) * len(common)]
        if (
            common
            and sum(sizes) - sum(fuller) >= _TOGETHER * sum(fuller)
            and len(common) >= _EACH * max(fuller, default=0)
        ):
            return common
    return set(votes)


def board_rows(runs: Sequence[RunRows]) -> dict[str, RowScore]:
    """The usual rows that any run scored, with the gold that most runs have. Each stands at a score of 0."""
    runs = [run for run in runs if run.scores]
    asked = _keys(runs)
    votes = Counter(key for keys in asked for key in keys)
    usual = max(asked, key=lambda keys: sum(map(votes.__getitem__, keys)), default=set())
    # Runs of other rows, or of other gold, have no say.
    peers = {at: runs[at] for at, keys in enumerate(asked) if 2 * len(keys & usual) > len(keys)}
    golds = defaultdict[str, Counter[str | None]](Counter)
    for name, found in (key for at in peers for key in asked[at]):
        golds[name][found] += 1
    scored = {name: row for run in peers.values() for name, row in run.scores.items() if name not in run.unscored}
    board = {}
    for name in sorted(_usual_rows(list(peers.values())) & scored.keys()):
        (found, most), *others = golds[name].most_common(2)
        if not others or others[0][1] < most:
            board[name] = scored[name]._replace(spread=Spread(0.0), row_hash=found)
    return board


def lacking(run: RunRows, board: Mapping[str, RowScore]) -> dict[str, str]:
    """The board's rows that this run has no score for, each with the cause."""
    found = {}
    for name, row in board.items():
        if name not in run.scores or name in run.unscored:
            found[name] = run.unscored.get(name, "missing")
        elif None not in (row.row_hash, run.hashes[name]) and row.row_hash != run.hashes[name]:
            found[name] = OTHER_GOLD
    return found


def why_unranked(run: RunRows, lacks: Mapping[str, str], board: Mapping[str, RowScore]) -> str | None:
    if not run.hashes:
        return "its file has no replies to these rows"
    if not run.scores:
        return f"none of its rows is scored ({causes(Counter(run.unscored.values()))})"
    if len(lacks) <= 1 and len(lacks) < len(board):
        return None
    has = f"it has a score for {len(board) - len(lacks):,} of the {rows(len(board))}"
    has += f" ({causes(Counter(lacks.values()))})" if lacks else ""
    if len(lacks) == len(board) or len(lacks) > MAY_LACK * len(board):
        return has
    sizes, lost = Counter(row.subset for row in board.values()), Counter(board[name].subset for name in lacks)
    weight = row_weights(board.values()) @ [name in lacks for name in board]
    if weight > MAY_LACK + TIE or any(2 * count > max(2, sizes[subset]) for subset, count in lost.items()):
        worst = max(lost, key=lambda subset: lost[subset] / sizes[subset])
        return f"{has}, and lacks {lost[worst]:,} of the {sizes[worst]:,} of {worst}"
    return None
