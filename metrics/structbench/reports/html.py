"""What both pages are made with. Users' and models' text reaches them only escaped, or as JSON."""

import base64
import hashlib
import json
from collections.abc import Mapping
from importlib import resources

import jinja2

from ..files.display import number
from ..results.record import Result
from ..scoring.core.findings import Finding
from ..scoring.core.reasons import REASONS
from ..scoring.core.values import path_text
from ..scoring.core.wording import clip
from ..scoring.stats.baselines import BASELINES
from ..scoring.stats.summary import Summary

RULES = {
    "published": "each benchmark's own number, faults included, for comparing with its leaderboard",
    "strict": "whether the answer is right, however it was delivered",
}
_MAX_TEXT = 20_000

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "web"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.globals.update(number=number, RULES=RULES, REASONS=REASONS)
_TEMPLATES.filters["percent"] = lambda share: f"{100 * share:.2f}%"


def embedded(data: object) -> str:
    """JSON with no "<" in it, so that no text can end the element that holds it."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def shortened(text: str | None) -> str:
    text = text or ""
    return text if len(text) <= _MAX_TEXT else f"{text[:_MAX_TEXT]}\n[... {len(text) - _MAX_TEXT:,} more characters]"


def reply_text(result: Result) -> str:
    calls = [f"{call.name}({call.arguments})" for call in result.tool_calls]
    return shortened("\n".join(filter(None, [result.prediction, *calls])))


def _difference(finding: Finding) -> list[str | None]:
    """A field, what was expected and what is there. None stands for nothing."""
    expected, actual = (
        clip(json.dumps(side, ensure_ascii=False, default=str), 300) for side in (finding.expected, finding.actual)
    )
    sides: dict[str, list[str | None]] = {
        "missing": ["any value" if finding.expected is None else expected, None],
        "unexpected": [None, actual],
        "schema": ["what the schema allows", str(finding.expected)],
    }
    return [clip(path_text(finding.path), 120), *sides.get(finding.kind, [expected, actual])]


def differences(result: Result, most: int) -> list[list[str | None]]:
    lines, more = list(map(_difference, result.findings[:most])), len(result.findings) - most
    return [*lines, [f"and {more:,} more", "", ""]] if more > 0 else lines


def chart_line(name: str, marks: dict[str, Summary], baselines: Mapping[str, float | None]) -> dict[str, object]:
    """A line of the chart of scores: a mark for each rule set, and the highest baseline."""
    known = {BASELINES[key]: value for key in BASELINES if (value := baselines.get(key)) is not None}
    return {
        "name": name,
        "marks": list(marks.items()),
        "baseline": max(known.items(), key=lambda one: one[1], default=None),
    }


def render(name: str, data: dict[str, object], **values: object) -> str:
    files = resources.files(__package__) / "web"
    script = "".join(files.joinpath(part).read_text("utf-8") for part in ("common.js", f"{name}.js"))
    return _TEMPLATES.get_template(f"{name}.html.jinja").render(
        values,
        style=files.joinpath("page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        shown=data,
        data=embedded(data | {"meanings": REASONS | RULES}),
    )
