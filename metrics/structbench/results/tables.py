"""Summaries as tables, and the remarks that go with them."""

from collections.abc import Iterator, Mapping

from ..files.display import number, span, table
from ..scoring.core.reasons import UNSCORED_REASONS
from ..scoring.core.wording import clip, counted, some
from ..scoring.stats.baselines import BASELINES
from ..scoring.stats.summary import Summary
from .prices import dollars

# By rule set.
Summaries = dict[str, Summary]

_UNSCORED = {
    "bad_task": "no reply can be judged against them",
    "bad_rule": "a matching function raised an exception",
    "no_renderer": "`structbench doctor` says what is missing",
    "no_judge": "they need a verdict from the model that --judge names",
    "api_error": "the same `structbench run` retries them, unless the server refused their schema",
    "missing": "the file has no reply for them",
}


def interval(summary: Summary) -> str:
    return "-" if summary["ci95"] is None else span(*summary["ci95"])


def shown_baselines(summaries: Summaries) -> list[str]:
    """Those that apply to any row."""
    figures = [summary.get("baselines", {}) for summary in summaries.values()]
    return [name for name in BASELINES if any(found.get(name) is not None for found in figures)]


def share(value: float | None) -> str:
    """Only none and all are rounded to 0% and 100%."""
    if value is None:
        return "-"
    return "<1%" if 0 < value < 0.01 else ">99%" if 0.99 < value < 1 else f"{value:.0%}"


def headline(summaries: Summaries) -> str:
    """The score, the share of wholly right answers, and how many rows these are of."""
    *others, (rules, last) = summaries.items()
    unscored, rows = sum(last["unscored_rows"].values()), counted(last["rows"], "row", "rows")
    if last["score"] is None:
        return f"No score, from {rows}."
    extent = f"{last['rows'] - unscored:,} of {rows}" if unscored else rows
    # A benchmark's only config is named nowhere else.
    extent += f" of {', '.join(last['subsets'])}" if others and len(last["subsets"]) == 1 else ""
    score = f"{rules.capitalize()} score {number(last['score'])} (95% CI {interval(last)}) on {extent}."
    lines = [f"{score} {share(last['wholly_right'])} of the answers are wholly right."]
    lines += [f"{name.capitalize()} score {number(one['score'])} (95% CI {interval(one)})." for name, one in others]
    return "\n".join(lines)


def _parts(summaries: Summaries, *, overall: bool) -> Iterator[tuple[str, list[Summary]]]:
    """Each subset with its summary under each rule set."""
    subsets = list(summaries.values())[-1]["subsets"]
    yield from ((name, [summary["subsets"][name] for summary in summaries.values()]) for name in subsets)
    if overall and len(subsets) > 1:
        yield "overall", list(summaries.values())


def _baseline(name: str, parts: list[Summary]) -> str:
    values = [part.get("baselines", {}).get(name) for part in parts]
    return " / ".join(map(number, values)) if any(value is not None for value in values) else "-"


def _scores(parts: list[Summary]) -> list[str]:
    return [cell for part in parts for cell in (number(part["score"]), interval(part))]


def _score_headers(summaries: Summaries) -> list[str]:
    return [name for rules in summaries for name in (rules, "95% CI")]


def score_lines(summaries: Summaries) -> tuple[list[str], list[list[str]]]:
    """A line for each subset and, if there are several, one for all. Baselines are given for each rule set in turn."""
    baselines = shown_baselines(summaries)
    headers = ["subset", "n", "unscored", *_score_headers(summaries), *(name.replace("_", " ") for name in baselines)]
    lines = []
    for subset, parts in _parts(summaries, overall=True):
        counts = [f"{parts[-1][name]:,}" for name in ("n", "unscored")]
        lines.append([subset, *counts, *_scores(parts), *(_baseline(name, parts) for name in baselines)])
    return headers, lines


def by_subset(summaries: Summaries) -> Iterator[str]:
    """For a terminal, what the headline does not say: the subsets' scores, and the baselines."""
    subsets, baselines = dict(_parts(summaries, overall=False)), shown_baselines(summaries)
    rule_sets = f" ({' / '.join(summaries)})" if len(summaries) > 1 else ""
    title = f"Baselines{rule_sets}, which never did the task:"
    if len(subsets) == 1 and baselines:
        (parts,) = subsets.values()
        earning = [
            name for name in baselines if any(part.get("baselines", {}).get(name) for part in parts)
        ] or baselines[:1]
        lines = (f"  {_baseline(name, parts)}  {name.replace('_', ' ')}: {BASELINES[name]}" for name in earning)
        yield "\n".join([title, *lines])
    if len(subsets) > 1:
        scores = (
            [
                name,
                *(f"{parts[-1][key]:,}" for key in ("n", "unscored")),
                *_scores(parts),
                share(parts[-1]["wholly_right"]),
            ]
            for name, parts in subsets.items()
        )
        yield table(["subset", "n", "unscored", *_score_headers(summaries), "wholly right"], scores)
    if len(subsets) > 1 and baselines:
        cells = (
            [subset, *(_baseline(name, parts) for name in baselines)]
            for subset, parts in _parts(summaries, overall=True)
        )
        yield f"{title}\n{table(['subset', *(name.replace('_', ' ') for name in baselines)], cells)}"


def amount(name: str, value: float | None) -> str:
    """One figure of a summary's `usage`."""
    if value is None or isinstance(value, int):
        return "-" if value is None else f"{value:,}"
    if name.startswith("cost"):
        return dollars(value)
    return f"{value:.2f} s" if name.startswith("latency") else f"{value:.3g}" if value < 100 else f"{value:,.0f}"


def _figures(figures: dict[str, float | None]) -> str:
    texts = {name: f"{value:,}" if isinstance(value, int) else number(value) for name, value in figures.items()}
    return ", ".join(map(" ".join, texts.items()))


def _usage(usage: dict[str, float | None]) -> str:
    known = (f"{name} {amount(name, value)}" for name, value in usage.items() if value is not None)
    return ", ".join(known).replace("_", " ")


def _unscored(summary: Summary, examples: Mapping[str, str]) -> Iterator[str]:
    for reason in UNSCORED_REASONS:
        if count := summary["reasons"].get(reason):
            said = f"{count:,} unscored as {reason}: {_UNSCORED[reason]}"
            if reason == "missing":
                yield f"{said}, such as {some(summary['missing_ids'])}."
            else:
                yield f"{said}. The first is {clip(examples[reason], 250)}" if reason in examples else f"{said}."
    if "unknown" in summary:
        yield f"{summary['unknown']:,} unknown ids are not among the chosen rows, such as {some(summary['unknown_ids'])}."


def remarks(
    summaries: Summaries, *, with_reasons: bool = True, examples: Mapping[str, str] | None = None, cut_off: int = 0
) -> Iterator[str]:
    """`examples` gives the first reply that each reason left unscored."""
    last = list(summaries.values())[-1]
    yield from _unscored(last, examples or {})
    if cut_off:
        advice = "The same `structbench run` with a larger --max-tokens asks again for only those."
        yield f"{counted(cut_off, 'reply was', 'replies were')} cut off at the token limit. {advice}"
    if invalid := last.get("invalid_gold"):
        causes = some([f"{cause} ({rows:,})" for cause, rows in invalid["causes"].items()], 3)
        rows = counted(invalid["rows"], "row", "rows")
        yield f"The gold of {rows} breaks its schema, and replies are not charged for the same: {causes}."
    unchecked = [name for name, part in last["subsets"].items() if part["values_checked"] not in (None, 1)]
    if unchecked and "strict" in summaries:
        rest = f"In the rest, within {some(unchecked)}, any well-formed answer scores 1."
        yield f"Values checked: {last['values_checked']:.0%} of rows. {rest}"
    titles = ({"reasons": "Reasons"} if with_reasons else {}) | {"samples": "Samples", "structeval": "StructEval"}
    for key, title in titles.items():
        said = {rules: _figures(summary[key]) for rules, summary in summaries.items() if key in summary}
        if len(set(said.values())) > 1:
            yield from (f"{title}, {rules}: {figures}" for rules, figures in said.items())
        elif said and not (key == "reasons" and last[key].keys() == {"ok"}):
            yield f"{title}: {said.popitem()[1]}"
    for rules, summary in summaries.items():
        if "render_rate" in summary:
            yield f"Render rate of visual rows, {rules}: {number(summary['render_rate'])}"
        if "by_turn" in summary:
            yield f"If stopped after each repair turn, {rules}: {', '.join(map(number, summary['by_turn']))}"
    if usage := _usage(last.get("usage", {})):
        yield f"Usage: {usage}"
    if "constrained" in last:
        yield f"Constrained decoding: {_figures(last['constrained']).replace('_', ' ')}"
    yield "Signature: " + ", ".join(summary["signature"] for summary in summaries.values())
