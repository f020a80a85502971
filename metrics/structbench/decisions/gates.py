"""Pass or fail a run. Each function gives the reasons for failing, and so none for a pass."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from ..errors import InputError, check_range
from ..files.display import number
from ..results.results import Results
from ..scoring.core.wording import some
from ..scoring.stats.signs import TIE
from ..scoring.stats.summary import Summary
from .comparison import RunPair, place
from .drops import OVERALL, could_show_a_drop, significant_drops
from .wording import causes, listed, p_text, rows

MAX_UNSCORED = 0.01
# How many drops get a sentence each.
_TOLD = 8

# By config and title.
_Figures = dict[tuple[str, str], float | None]


def _allowed(max_unscored: float | None) -> float:
    check_range("max_unscored", max_unscored, 0, 1)
    return MAX_UNSCORED if max_unscored is None else max_unscored


def _too_many(share: float, most: float, whole: str, lost: Counter[str], partly: int) -> Iterator[str]:
    """A mean over part of the rows says nothing of the rest. `whole` says what befell the `lost` rows."""
    if share > most + TIE:
        parts = [f"{whole} ({causes(lost)})"] if lost else []
        parts += [f"some samples are unscored in {rows(partly)}"] if partly else []
        text = ", and ".join(parts)
        yield f"{text[0].upper()}{text[1:]}. That is a share of {share:.3g}, more than --max-unscored {most:g} allows."


def _too_many_unscored(summary: Summary, most: float, what: str) -> Iterator[str]:
    """Rows that no reply could be judged on do not count."""
    lost, partly = Counter[str](summary["unscored_rows"]), summary.get("partly_unscored", {"rows": 0, "share": 0})
    total = summary["rows"] - lost.pop("bad_task", 0)
    share = (lost.total() + partly["rows"] * partly["share"]) / max(total, 1)
    return _too_many(share, most, f"{lost.total():,} of the {rows(total)} of {what} are unscored", lost, partly["rows"])


def _figures(results: Results, name: str) -> _Figures:
    """What a threshold names: a config's score, or a metric or a field in each config that has it."""
    subsets = results.summary()["subsets"]
    if name in subsets:
        return {(name, f"score of {name}"): subsets[name]["score"]}
    config, _, rest = name.partition(":")
    given, (name, subsets) = name, (rest, {config: subsets[config]}) if config in subsets else (name, subsets)
    lines = [line for line in (results.field_lines() if "strict" in results.rules else ()) if line["subset"] in subsets]
    fields: _Figures = {
        (line["subset"], f"F1 of {line['field']} in {line['subset']}"): line["f1"]
        for line in lines
        if line["field"] in (name, name.removeprefix("field:"))
    }
    metrics: _Figures = {
        (config, f"{name} of {config}"): part[name]
        for config, part in subsets.items()
        if isinstance(part.get(name), float)
    }
    # A field that is called `score` is not hidden by the summary's own figure of that name.
    if found := (metrics or fields if name in results.totals.metric_names else fields or metrics):
        return found
    named = {key: None for part in subsets.values() for key, value in part.items() if isinstance(value, float)}
    known = some([*subsets, *named, *(line["field"] for line in lines)], 25)
    raise InputError(
        f"--fail-under {given}: no config, metric or field that was scored has this name; there are {known}"
    )


def below_thresholds(
    results: Results, fail_under: Iterable[float | str], max_unscored: float | None = None
) -> list[str]:
    """Each threshold is a score, or `NAME=SCORE` for a config, a metric, a field, or `CONFIG:NAME`."""
    summary, rules, most = results.summary(), results.rules[-1], _allowed(max_unscored)
    if summary["score"] is None:
        return [
            f"No row is scored ({causes(Counter(summary['reasons']))}), so the gate fails whatever --max-unscored allows."
        ]
    failures = list(_too_many_unscored(summary, most, "the run"))
    for threshold in map(str, fail_under):
        name, _, least = threshold.rpartition("=")
        try:
            check_range("--fail-under", float(least), 0, 1)
        except ValueError:
            raise InputError(f"--fail-under {threshold}: give a score from 0 to 1, or NAME=SCORE") from None
        for (config, title), figure in (_figures(results, name) if name else {("", "score"): summary["score"]}).items():
            if config and len(summary["subsets"]) > 1:
                failures += _too_many_unscored(summary["subsets"][config], most, config)
            if figure is None:
                failures.append(f"No row of {config} is scored, so it does not reach --fail-under {threshold}.")
            elif figure < float(least) - TIE:
                shown = number(figure) if round(figure, 3) < float(least) else f"{figure:.9g}"
                failures.append(f"The {rules} {title}, {shown}, does not reach --fail-under {threshold}.")
    return list(dict.fromkeys(failures))


def _cannot_fail(pair: RunPair, margin: float) -> InputError:
    base, score, least = pair["models"][0], pair["scores"][0], math.ceil(-math.log2(OVERALL))
    needs = []
    if pair["p_worst"] > OVERALL:
        usable = max(0, round(-math.log2(pair["p_worst"])))
        more = max(1, least - usable)
        needs.append(
            f"at least {max(least, pair['n'] + more):,} rows, which is {more} more on which {base} scores above 0"
        )
    if margin and score <= margin + TIE:
        needs.append(f"a margin below {number(score)}, the score of {base}, where it is {margin:g}")
    return InputError(
        f"no drop could fail this gate on the {rows(pair['n'])} compared. It needs {', and '.join(needs)}"
    )


def regressions(pair: RunPair, margin: float = 0.0, max_unscored: float | None = None) -> list[str]:
    """Significant drops by more than the margin, and too many rows that could not be compared.

    Raises InputError in place of a pass if no drop could have failed.
    """
    (base, new), most, alike = pair["models"], _allowed(max_unscored), defaultdict[str, list[str]](list)
    for test in significant_drops(pair, margin):
        (before, after), evidence = map(number, test.change["scores"]), p_text(test.change["p_drop"], "one-sided p")
        figures = f"{new} scores {after} where {base} scores {before}, on {rows(test.change['n'])} ({evidence})"
        alike[figures].append(place(test))
    failures = [f"Regression {listed(places, _TOLD)}: {figures}." for figures, places in alike.items()][:_TOLD]
    if others := [where for places in list(alike.values())[_TOLD:] for where in places]:
        failures.append(f"There are also regressions {listed(others, 20)}.")
    lost = Counter(pair["left_out"])
    whole = f"{lost.total():,} of the {rows(pair['rows'])} are unscored or cannot be paired"
    if too_many := list(_too_many(pair["unscored_share"], most, whole, lost, max(pair["partly_unscored"]))):
        failures += too_many
    elif pair["subsets_left_out"] and max_unscored is None:
        failures.append(
            f"No row of {listed(pair['subsets_left_out'])} could be compared; give --max-unscored {most:g} to allow that."
        )
    if not failures and not could_show_a_drop(pair, margin):
        raise _cannot_fail(pair, margin)
    return failures
