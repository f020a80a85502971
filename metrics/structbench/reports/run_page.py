"""One model's results as a page to work in."""

import itertools
import math
from collections import Counter
from collections.abc import Container, Iterator

from ..results.field_text import suggestion, weakest
from ..results.record import Result
from ..results.results import Results
from ..results.tables import Summaries, remarks, score_lines, share
from ..scoring.core.reasons import UNSCORED_REASONS
from ..scoring.core.vision import Vision
from ..scoring.stats.field_table import FieldLine
from ..visual.options import picture, vision_for
from .differences import differences, mismatch
from .html import best_baseline, embedded, render, reply_text, shortened, thumbnail
from .prompts import Prompts
from .sampling import PAGE_SIZE, Sample, Stratum, stratum
from .slices import facts, slice_name, slice_tables

_MOST_FIELDS, _MOST_EXPLAINED, _MOST_DIFFERENCES = 5_000, 100, 2_000
_FAULTY_GOLD = "Gold that breaks its schema"


def _replies(results: Results) -> Iterator[tuple[list[Result], int]]:
    """Each reply's results in the order of the rule sets, and about how many bytes they take on the page."""
    for _, of_reply in itertools.groupby(results.records(), lambda result: (result.id, result.sample)):
        if len(found := list(of_reply)) == len(results.rules):
            last = found[-1]
            texts = (last.id, reply_text(last), "" if last.sample else shortened(last.prompt), last.detail)
            yield found, 200 + sum(map(len, texts)) + 150 * len(last.findings)


class _Embedded:
    """The rows that the page lists, as its script reads them."""

    def __init__(self, vision: Vision, slices: Container[str]) -> None:
        self._vision, self._slices = vision, slices
        self.rows: list[dict[str, object]] = []
        self.prompts = Prompts()

    def add(self, results: list[Result]) -> int:
        """Returns the bytes that the reply adds to the page."""
        last, text, before = results[-1], self.prompts.texts.number, self.prompts.size
        png = picture(last.row, last.answer or last.prediction, self._vision) if last.has_task else None
        slices = [name for name in itertools.starmap(slice_name, facts(last)) if name in self._slices]
        slices += [slice_name(_FAULTY_GOLD, cause) for cause in last.gold_faults]
        row = {
            "id": last.id,
            "sample": last.sample,
            "subset": last.subset,
            "verdicts": [[result.value, result.reason, text(result.detail)] for result in results],
            "prompt": self.prompts.number(last, turn=1 if last.value is None else last.value),
            "reply": text(reply_text(last)),
            "diff": differences(last, _MOST_DIFFERENCES),
            "fields": [text(field) for field, (_, *faults) in (last.fields or {}).items() if any(faults)],
            "slices": list(map(text, slices)),
            "finish": last.finish_reason,
            "picture": png and thumbnail(png),
        }
        self.rows.append(row)
        return len(embedded(row)) + self.prompts.size - before


def _chart(summaries: Summaries) -> Iterator[dict[str, object]]:
    last = list(summaries.values())[-1]["subsets"]
    scored = {name: part["score"] for name, part in last.items() if part["score"] is not None}
    worst = min(scored, key=scored.__getitem__) if len(set(scored.values())) > 1 else None
    for name, part in last.items():
        marks = {rules: summary["subsets"][name] for rules, summary in summaries.items() if name in summary["subsets"]}
        baseline = best_baseline(part.get("baselines", {}))
        yield {"name": name, "marks": marks, "baseline": baseline, "worst": name == worst}


def _explained(line: FieldLine) -> dict[str, object]:
    marked = [{**mismatch(one["expected"], one["actual"]), "count": one["count"]} for one in line["mismatches"]]
    return {**line, "mismatches": marked, "suggestion": suggestion(line)}


def run_page(results: Results, title: str, all_rows: bool) -> str:
    sizes, total = Counter[Stratum](), 0
    for found, size in _replies(results):
        sizes[stratum(found[-1])] += size
        total += 1
    sample, slices = Sample(sizes), slice_tables(results)
    with vision_for({**results.visual, "judge": None, "judge_local": False, "blind_judge": False}) as vision:
        shown = _Embedded(vision, {name for table in slices.values() for name in table})
        for found, size in _replies(results):
            if sample.wants(key := stratum(found[-1]), size) or all_rows:
                sample.took(key, shown.add(found))
    summaries = results.summaries(baselines=True)
    fields = results.field_lines() if "strict" in summaries else []
    commonest = sorted(fields, key=lambda line: -line["n"])[:_MOST_FIELDS]
    parts = {rules: summary["subsets"] for rules, summary in summaries.items()}
    causes = summaries[results.rules[-1]].get("invalid_gold", {}).get("causes", {})
    data: dict[str, object] = {
        "rules": results.rules,
        "rows": shown.rows,
        "total": total,
        "has_samples": total > summaries[results.rules[-1]]["rows"],
        "counts": {rules: {name: part["reasons"] for name, part in parts[rules].items()} for rules in parts},
        "unscored": list(UNSCORED_REASONS),
        "fields": [{**line, "mismatches": []} for line in commonest],
        "weakest": list(map(_explained, weakest(fields, _MOST_EXPLAINED))),
        **shown.prompts.data(math.inf if all_rows else PAGE_SIZE - sample.used),
    }
    return render(
        "run",
        data,
        title=title,
        summaries=summaries,
        chart=list(_chart(summaries)),
        scores=score_lines(summaries),
        # Faulty gold has a section of its own.
        remarks=remarks({rules: one | {"invalid_gold": None} for rules, one in summaries.items()}, with_reasons=False),
        slices=slices,
        gold_faults={slice_name(_FAULTY_GOLD, cause): [cause, f"{rows:,}"] for cause, rows in causes.items()},
        share=share,
    )
