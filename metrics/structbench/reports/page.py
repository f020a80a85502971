"""Gather scored rows into one self-contained HTML page."""

import base64
import hashlib
import io
import json
from collections import Counter, defaultdict
from importlib import resources
from typing import Any

import jinja2

from ..errors import InputError
from ..files import atomic
from ..files.display import number, table
from ..files.paths import PathLike, optional_path, refuse_overwriting
from ..runs.lines import Line
from ..runs.results import Results
from ..runs.tables import Summaries, remarks, score_lines
from ..scoring.core.findings import Finding
from ..scoring.core.reasons import REASONS, UNSCORED_REASONS
from ..scoring.core.rows import Row
from ..scoring.core.values import field_name, path_text
from ..scoring.core.version import RULE_SETS
from ..scoring.core.vision import Vision
from ..scoring.core.wording import clip
from ..scoring.stats.intervals import estimate
from ..visual.options import picture, vision_for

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


def _diff_line(finding: Finding) -> list[str | None]:
    expected, actual = (clip(json.dumps(side, ensure_ascii=False), 300) for side in finding[2:])
    sides: dict[str, list[str | None]] = {
        "missing": [expected, None], "unexpected": [None, actual], "schema": ["what the schema allows", finding.expected],
    }  # fmt: skip
    return [clip(path_text(finding.path), 120), *sides.get(finding.kind, [expected, actual])]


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

    def add(self, row: Row, lines: list[Line]) -> None:
        last = lines[-1]
        findings = last.read_findings()
        self.wrong_fields.update({(last.subset, field_name(finding.path)) for finding in findings})
        self._facts[last.id] = last.task_type, _facts(row.get("meta"))
        for line in lines:
            if line.value is not None:
                self._values[last.id, line.rules].append(line.value)
        png = picture(row, last.answer or last.prediction, self._vision)
        verdicts = [[line.value, line.reason, self._text(line.detail)] for line in lines]
        texts = [self._text(text) for text in (row.get("prompt"), last.prediction)]
        diff = list(map(_diff_line, findings[:_MAX_DIFF]))
        self.rows.append(
            [last.id, last.sample, last.subset, *verdicts, *texts, diff, last.finish_reason, png and _thumbnail(png)]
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


def _html(title: str, results: Results) -> str:
    if results.rules != RULE_SETS:
        raise InputError("a report shows both rule sets; score the replies under both")
    with vision_for({**(results.visual or {"no_render": True}), "judge": None}) as vision:
        contents = _Contents(vision)
        for row, lines in results.by_row():
            for start in range(0, len(lines), 2):
                contents.add(row or {}, lines[start : start + 2])
    summaries = results.summaries(baselines=True)
    files = resources.files(__package__)
    script, style, template = (
        files.joinpath(name).read_text("utf-8") for name in ("page.js", "page.css", "page.html.jinja")
    )
    data = json.dumps({"rows": contents.rows, "texts": list(contents.texts)}, separators=(",", ":"))
    page: str = jinja2.Template(template, autoescape=True, trim_blocks=True, lstrip_blocks=True).render(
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
    return page


def _markdown(summaries: Summaries) -> str:
    signatures = ", ".join(f"`{summary['signature']}`" for summary in summaries.values())
    note = f"Scored by {signatures}. Baselines are given as {' / '.join(summaries)}."
    return f"{table(*score_lines(summaries), markdown=True)}\n\n{note}\n"


def report(results: Results, out: PathLike | None = None, *, markdown: bool = False, title: str | None = None) -> str:
    """One HTML page that loads nothing, or with `markdown` or a name ending in .md, a table for a model card.

    Returns the text, and writes it to `out` if that is given.
    """
    path = optional_path(out)
    refuse_overwriting(results.files, path)
    if markdown or (path and path.suffix.lower() == ".md"):
        text = _markdown(results.summaries(baselines=True))
    else:
        text = _html(title or results.model, results)
    if path:
        atomic.write(path, text)
    return text
