"""A leaderboard as a page."""

from ..decisions.leaderboard import Leaderboard
from ..decisions.runs import COST_UNIT
from ..results.prices import dollars
from ..results.tables import interval
from .disagreements import side_by_side
from .html import render


def _plot(board: Leaderboard) -> dict[str, object] | None:
    """The ranked models' scores against their cost. Only where none has a price, it is against tokens."""
    ranked = {entry["model"]: entry for entry in board.models if not entry["unranked"]}
    if costs := {name: entry["cost"] for name, entry in ranked.items() if entry["cost"] is not None}:
        name, axis, lacking = "cost", f"dollars {COST_UNIT}", "for lack of a price"
    else:
        costs = {name: count for name, entry in ranked.items() if (count := entry["usage"].get("tokens_per_reply"))}
        name, axis, lacking = "tokens", "tokens per reply", "for lack of token counts"
    points = [
        {key: ranked[model][key] for key in ("model", "score", "ci95", "rank")} | {"cost": cost}
        for model, cost in costs.items()
    ]
    left_out = {
        lacking: [model for model in ranked if model not in costs],
        "as they are not ranked": [entry["model"] for entry in board.models if entry["unranked"]],
    }
    return {"name": name, "axis": axis, "points": points, "left_out": left_out} if points else None


def board_page(board: Leaderboard, title: str) -> str:
    data = {"models": [entry["model"] for entry in board.models], "plot": _plot(board), **side_by_side(board)}
    return render("board", data, title=title, board=board, cost_unit=COST_UNIT, dollars=dollars, interval=interval)
