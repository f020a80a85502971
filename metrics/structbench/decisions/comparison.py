"""Say whether one run beats another, overall, in each config and in each field."""

import html
import itertools
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from ..errors import InputError
from ..files.display import html_table, number, table
from ..results.prices import Price, dollars
from ..results.results import Results
from ..scoring.stats import paired
from ..scoring.stats.paired import Change, Paired, ScoreChange
from ..scoring.stats.signs import SIGNIFICANT, holm
from .drops import Tested, significant_drops
from .runs import COST_UNIT, RunRows, names_of, priced, read_rows, shared_signature
from .wording import OTHER_GOLD, causes, listed, notes, p_text, rows

_FIELDS_SHOWN = 20
# Longer names, both together, would push a table's last columns out of sight.
_HEADER_ROOM = 30

Grid = tuple[list[str], list[list[object]]]


class RunPair(Paired):
    # The files, and the names that the text gives them.
    runs: list[str]
    models: list[str]
    # The p-value, allowing for the number of pairs compared.
    p_holm: float
    # Dollars for 1,000 rows, where that is known.
    costs: list[float | None]
    # The rows of either run on which a reply can be judged, and by cause those of them that could not be compared.
    rows: int
    left_out: dict[str, int]
    # For each run, in how many of the compared rows some samples are unscored.
    partly_unscored: list[int]
    # Of `rows`. One that is left out counts whole, and any other by its share of unscored samples.
    unscored_share: float
    # The configs of which no row could be compared.
    subsets_left_out: list[str]


def place(test: Tested) -> str:
    if test.field is None:
        return f"in {test.subset}" if test.subset else "overall"
    return f"in the field {test.field}" + (f" of {test.subset}" if test.subset else "")


def _sides(pair: RunPair) -> list[str]:
    return pair["models"] if len("".join(pair["models"])) <= _HEADER_ROOM else ["before", "after"]


def _figures(change: Change) -> list[object]:
    return [f"{change['n']:,}", *map(number, change["scores"]), f"{change['difference']:+.3f}"]


def _scores(pair: RunPair) -> Grid:
    parts: list[tuple[str, ScoreChange]] = [("overall", pair)] if len(pair["subsets"]) > 1 else []
    lines = [
        [
            name,
            *_figures(part),
            "{:+.3f} to {:+.3f}".format(*part["ci95"]),
            p_text(part["p_value"]),
            part["better"],
            part["worse"],
        ]
        for name, part in (*parts, *pair["subsets"].items())
    ]
    return ["config", "rows", *_sides(pair), "change", "95% CI", "p", "better", "worse"], lines


def _fields(pair: RunPair) -> Grid:
    """Of many fields, the significant drops and then the clearest changes are shown."""
    fields = shown = pair["fields"]
    if len(fields) > _FIELDS_SHOWN:
        dropped, moved = (
            [test.change for test in significant_drops(pair)],
            [one for one in fields if one["tied"] < one["n"]],
        )
        # Where every row has a schema of its own, most fields are in just one.
        moved = [one for one in moved if one["n"] > 1 or len(moved) <= _FIELDS_SHOWN]
        shown = sorted(moved, key=lambda one: (one not in dropped, one["p_value"]))[:_FIELDS_SHOWN]
    lines = [
        [f"{one['subset']}: " * (len(pair["subsets"]) > 1) + one["field"], *_figures(one), p_text(one["p_value"])]
        for one in fields
        if one in shown
    ]
    title = "field" if len(lines) == len(fields) else f"field ({len(lines)} of {len(fields):,})"
    return [title, "rows", *_sides(pair), "change", "p"], lines


def _flipped(pair: RunPair, show: int) -> Grid:
    """The largest changes, or the largest drops where there is a regression to explain."""
    flipped = sorted(pair["flipped"], key=lambda row: row["difference"]) if significant_drops(pair) else pair["flipped"]
    lines: list[list[object]] = [
        [row["id"], *(f"{number(value)} {reason}" for value, reason in zip(row["values"], row["reasons"], strict=True))]
        for row in flipped[:show]
    ]
    return [f"changed row ({len(lines)} of {len(pair['flipped']):,})", *_sides(pair)], lines


def _verdicts(pair: RunPair, pairs: int) -> Iterator[str]:
    (first, second), size = pair["models"], abs(pair["difference"])
    evidence = p_text(pair["p_holm"], "p") + (f", allowing for {pairs} pairs" if pairs > 1 else "")
    if pair["p_holm"] < SIGNIFICANT:
        yield f"{second} is {'better' if pair['difference'] > 0 else 'worse'} than {first} by {size:.3f} ({evidence})."
    else:
        if pair["flipped"]:
            yield f"Neither {first} nor {second} is shown to be better overall ({evidence})."
        else:
            yield f"No difference: {first} and {second} score the same on the {rows(pair['n'])} compared."
        if drops := [place(test) for test in significant_drops(pair) if test.subset or test.field is not None]:
            yield f"But {second} is worse {listed(drops)}."
        if 2 * 0.5 ** pair["n"] >= SIGNIFICANT:
            yield "It takes at least 6 rows to show that either is better."
        else:
            yield f"These {rows(pair['n'])} could have shown a difference of about {pair['detectable']:.3f} or more."
    if lost := Counter(pair["left_out"]):
        yield f"{lost.total():,} of {rows(pair['rows'])} could not be compared ({causes(lost)})."
    for name, count in zip(pair["models"], pair["partly_unscored"], strict=True):
        if count:
            yield f"In {rows(count)}, some samples of {name} are unscored, and the others give the row's score."
    if any(cost is not None for cost in pair["costs"]):
        before, after = ("not known" if cost is None else dollars(cost) for cost in pair["costs"])
        yield f"The cost {COST_UNIT} is {before} for {first} and {after} for {second}."
    if _sides(pair) != pair["models"]:
        yield f"Before is {first}, and after is {second}."


@dataclass(frozen=True, repr=False)
class Comparison:
    """`comparisons` has an entry for each pair of runs. Differences are the later run's score less the earlier's."""

    signature: str
    seed: int
    resamples: int
    comparisons: list[RunPair]

    @property
    def difference(self) -> float:
        """Of the first two runs, as are `ci95` and `p_value`."""
        return self.comparisons[0]["difference"]

    @property
    def ci95(self) -> tuple[float, float]:
        low, high = self.comparisons[0]["ci95"]
        return low, high

    @property
    def p_value(self) -> float:
        return self.comparisons[0]["p_holm"]

    def to_dict(self) -> dict[str, object]:
        """What `structbench compare --json` prints."""
        return asdict(self)

    def _parts(self, show: int) -> Iterator[tuple[list[str], list[Grid]]]:
        for pair in self.comparisons:
            grids = [grid for grid in (_scores(pair), _fields(pair), _flipped(pair, show)) if grid[1]]
            yield list(_verdicts(pair, len(self.comparisons))), grids

    def text(self, show: int = 10, markdown: bool = False) -> str:
        """`show` is the number of changed rows to list."""
        blocks = []
        for verdicts, grids in self._parts(show):
            blocks += [notes(verdicts, markdown), *(table(*grid, markdown) for grid in grids)]
        return "\n\n".join([*blocks, notes([f"Signature: {self.signature}"], markdown)])

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return "".join(
            f"<p>{html.escape(' '.join(verdicts))}</p>" + "".join(itertools.starmap(html_table, grids))
            for verdicts, grids in self._parts(show=0)
        )


@dataclass(frozen=True, kw_only=True)
class Side:
    name: str
    file: str
    rows: RunRows
    # The configs that have rows on which a reply can be judged.
    subsets: frozenset[str] = frozenset()


def _cause(row: str, sides: tuple[Side, Side], is_paired: bool) -> str | None:
    for side in sides:
        if row not in side.rows.hashes or row in side.rows.unscored:
            return f"{side.rows.unscored.get(row, 'missing')} in {side.name}"
    return None if is_paired else OTHER_GOLD


def compare_sides(first: Side, second: Side) -> RunPair:
    before, after = first.rows, second.rows
    if before.scores.keys().isdisjoint(after.scores):
        raise InputError(f"{first.file} and {second.file} have no scored row in common; run both on the same rows")
    if not (pairs := paired.paired_rows(before.scores, after.scores)):
        raise InputError(
            f"{first.file} and {second.file} were scored against other gold or schemas on every row; "
            "score both against one dataset"
        )
    judged = before.judged | after.judged
    left_out = {row: cause for row in sorted(judged) if (cause := _cause(row, (first, second), row in pairs))}
    partly = [{row: share for row, share in side.partly.items() if row not in left_out} for side in (before, after)]
    shares = (max(side.get(row, 0) for side in partly) for row in partly[0] | partly[1])
    found = paired.compare(before.scores, after.scores)
    return {
        "runs": [first.file, second.file],
        "models": [first.name, second.name],
        **found,
        "p_holm": found["p_value"],
        "costs": [before.cost(pairs), after.cost(pairs)],
        "rows": len(judged),
        "left_out": dict(Counter(left_out.values())),
        "partly_unscored": list(map(len, partly)),
        "unscored_share": (len(left_out) + math.fsum(shares)) / len(judged),
        "subsets_left_out": sorted((first.subsets | second.subsets) - found["subsets"].keys()),
    }


def _side(name: str, run: Results, rules: str | None) -> Side:
    subsets = run.summary(rules)["subsets"]
    judged = frozenset(subset for subset, part in subsets.items() if set(part["reasons"]) != {"bad_task"})
    return Side(name=name, file=str(run.files[0]), rows=read_rows(run, rules, with_fields=True), subsets=judged)


def compare(*runs: Results, rules: str | None = None, price: Price | None = None) -> Comparison:
    """Test each pair of runs over the rows that both scored. The rules are by default strict."""
    if len(runs) < 2:
        raise InputError("name at least two runs: structbench compare BASE NEW")
    signature = shared_signature(runs, rules)
    names = names_of(runs, "{file}")
    sides = [_side(name, run, rules) for name, run in zip(names, priced(runs, names, price), strict=True)]
    pairs = list(itertools.starmap(compare_sides, itertools.combinations(sides, 2)))
    for pair, adjusted in zip(pairs, holm([pair["p_value"] for pair in pairs]).tolist(), strict=True):
        pair["p_holm"] = adjusted
    return Comparison(signature, paired.SEED, paired.RESAMPLES, pairs)
