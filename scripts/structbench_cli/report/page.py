"""Gather scored rows into one self-contained HTML page."""

import base64
import hashlib
import io
import json
import re
from collections import Counter, defaultdict
from importlib import resources
from typing import Any

import jinja2

from structbench.scoring.intervals import estimate
from structbench.scoring.result import REASONS, UNSCORED_REASONS
from structbench.scoring.task_types import RULE_SETS
from structbench.scoring.vision import Vision

from ..scoring import Result, Scoring
from ..structeval_files import picture
from ..tables import Summaries, remarks, score_lines
from ..terminal import number, table
from .diffs import field_diff

_MAX_TEXT = 20_000
_MAX_DIFF = 40
# A `meta` key with more values than this names rows rather than grouping them.
_MAX_SLICE_VALUES = 50
_PICTURE_SIZE = (900, 1800)


def _shortened(text: str) -> str:
    return text if len(text) <= _MAX_TEXT else f"{text[:_MAX_TEXT]}\n[... {len(text) - _MAX_TEXT:,} more characters]"


def _thumbnail(png: bytes) -> str:
    from PIL import Image

    image, buffer = Image.open(io.BytesIO(png)).convert("RGB"), io.BytesIO()
    image.thumbnail(_PICTURE_SIZE)
    image.save(buffer, "WEBP", quality=80)
    return "data:image/webp;base64," + base64.b64encode(buffer.getvalue()).decode()


def _facts(meta: Any) -> dict[str, str]:
    try:
        parsed = json.loads(meta or "{}")
    except ValueError:
        return {}
    items = parsed.items() if isinstance(parsed, dict) else ()
    return {key: str(value) for key, value in items if isinstance(value, str | int | float) and len(str(value)) <= 60}


class _Contents:
    def __init__(self, vision: Vision) -> None:
        self._vision = vision
        self.rows: list[list[Any]] = []
        # Each text once, since samples share a prompt. Rows hold its number.
        self.texts: dict[str, int] = {}
        self.wrong_fields: Counter[tuple[str, str]] = Counter()
        self._facts: dict[str, tuple[str, dict[str, str]]] = {}
        self._values: dict[tuple[str, str], list[float]] = defaultdict(list)

    def _text(self, text: str | None) -> int:
        return self.texts.setdefault(_shortened(text or ""), len(self.texts))

    def add(self, result: Result) -> None:
        row, subset = result.row, result.row.get("subset") or result.row["task_type"]
        diff = field_diff(row, result.reply or "", result.scores["strict"])
        self.wrong_fields.update({(subset, re.sub(r"\[\d+\]", "[]", field)) for field, _, _ in diff})
        self._facts[row["id"]] = row["task_type"], _facts(row.get("meta"))
        for rules, score in result.scores.items():
            if score.value is not None:
                self._values[row["id"], rules].append(score.value)
        png = picture(result, "strict", self._vision)
        verdicts = [[score.value, score.reason, self._text(score.detail)] for score in result.scores.values()]
        finish = result.prediction and result.prediction.finish_reason
        texts = [self._text(text) for text in (row.get("prompt"), result.reply)]
        self.rows.append(
            [row["id"], result.sample, subset, *verdicts, *texts, diff[:_MAX_DIFF], finish, png and _thumbnail(png)]
        )

    def slices(self) -> dict[str, list[list[str]]]:
        """For each task type and `meta` key: a line for each value, worst first."""
        groups: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for name, (task_type, facts) in self._facts.items():
            for key, value in facts.items() if self._values[name, "strict"] else ():
                groups[f"{task_type} by {key}"][value].append(name)
        return {
            title: sorted(
                (self._slice(value, names) for value, names in values.items()), key=lambda line: (line[3], line[0])
            )
            for title, values in sorted(groups.items())
            if 1 < len(values) <= _MAX_SLICE_VALUES and any(len(names) > 1 for names in values.values())
        }

    def _slice(self, value: str, names: list[str]) -> list[str]:
        means = [
            Counter(sum(values) / len(values) for name in names if (values := self._values[name, rules]))
            for rules in RULE_SETS
        ]
        published, strict = (estimate(counts) if counts else None for counts in means)
        spread = f"{strict.low:.3f}-{strict.high:.3f}" if strict else "-"
        return [value, f"{len(names):,}", number(published and published.mean), number(strict and strict.mean), spread]


def _reason_bars(summaries: Summaries) -> list[dict[str, Any]]:
    counts = [summaries[rules]["reasons"] for rules in RULE_SETS]
    failures = [reason for reason in REASONS if reason != "ok" and any(reason in found for found in counts)]
    longest = max((found.get(reason, 0) for found in counts for reason in failures), default=1)
    return [
        {
            "reason": reason,
            "unscored": reason in UNSCORED_REASONS,
            "bars": [
                (rules, found.get(reason, 0), 85 * found.get(reason, 0) / longest)
                for rules, found in zip(RULE_SETS, counts, strict=True)
            ],
        }
        for reason in sorted(failures, key=lambda reason: -counts[-1].get(reason, 0))
    ]


def html_report(title: str, scoring: Scoring) -> tuple[str, Summaries]:
    """`scoring` must be under both rule sets."""
    contents = _Contents(scoring.vision)
    for result in scoring.results():
        contents.add(result)
    summaries = scoring.summaries.finish(baselines=True)
    files = resources.files(__package__)
    script, style, template = (
        files.joinpath(name).read_text("utf-8") for name in ("page.js", "page.css", "page.html.jinja")
    )
    data = json.dumps({"rows": contents.rows, "texts": list(contents.texts)}, separators=(",", ":"))
    page = jinja2.Template(template, autoescape=True, trim_blocks=True, lstrip_blocks=True).render(
        title=title,
        summaries=summaries,
        scores=score_lines(summaries),
        remarks=[remark for remark in remarks(summaries) if not remark.startswith("Reasons")],
        reasons=_reason_bars(summaries),
        slices=contents.slices(),
        wrong_fields=[
            (*key, count)
            for key, count in sorted(contents.wrong_fields.items(), key=lambda item: (-item[1], item[0]))[:12]
        ],
        number=number,
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # With no "<" in it, no text can end the element that holds it.
        data=data.replace("<", "\\u003c"),
    )
    return page, summaries


def markdown_table(summaries: Summaries) -> str:
    signatures = ", ".join(f"`{summary['signature']}`" for summary in summaries.values())
    note = f"Scored by {signatures}. Baselines are given as {' / '.join(summaries)}."
    return f"{table(*score_lines(summaries), markdown=True)}\n\n{note}\n"
