"""What both pages are made with. Users' and models' text reaches them only escaped, or as JSON."""

import base64
import hashlib
import io
import json
from collections.abc import Mapping
from importlib import resources
from urllib.parse import urlencode

import jinja2

from ..files.display import number
from ..results.record import Result
from ..scoring.core.reasons import REASONS
from ..scoring.stats.baselines import BASELINES

RULES = {
    "published": "each benchmark's own number, faults included, for comparing with its leaderboard",
    "strict": "whether the answer is right, however it was delivered",
}
MAX_TEXT = 20_000
_PICTURE_SIZE = (900, 1800)
_SHARED_SCRIPTS = ("shared/common", "shared/diff", "shared/messages")
_SCRIPTS = {"run": ("run/summary", "run/rows", "run/main"), "board": ("board/plot", "board/answers", "board/main")}


def _link(**filters: str) -> str:
    """The address of the rows that these filters choose."""
    return "#" + urlencode(filters, errors="replace")


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "web"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.globals.update(number=number, link=_link, RULES=RULES, REASONS=REASONS, TICKS=(0, 0.25, 0.5, 0.75, 1))
_TEMPLATES.filters.update(percent="{:.2%}".format, counted="{:,}".format)


def embedded(data: object) -> str:
    """JSON with no "<" in it, so that no text can end the element that holds it."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def shortened(text: str | None, most: int = MAX_TEXT) -> str:
    text = text or ""
    return text if len(text) <= most else f"{text[:most]}\n[... {len(text) - most:,} more characters]"


def reply_text(result: Result, most: int = MAX_TEXT) -> str:
    calls = [f"{call.name}({call.arguments})" for call in result.tool_calls]
    return shortened("\n".join(filter(None, [result.prediction, *calls])), most)


def thumbnail(png: bytes) -> str:
    """As a data URL."""
    from PIL import Image

    image, buffer = Image.open(io.BytesIO(png)).convert("RGB"), io.BytesIO()
    image.thumbnail(_PICTURE_SIZE)
    image.save(buffer, "WEBP", quality=70)
    return "data:image/webp;base64," + base64.b64encode(buffer.getvalue()).decode()


def best_baseline(baselines: Mapping[str, float | None]) -> dict[str, object] | None:
    """The one that a chart's shading reaches."""
    known = {key: value for key in BASELINES if (value := baselines.get(key))}
    best = max(known, key=known.__getitem__, default=None)
    return {"name": best.replace("_", " "), "meaning": BASELINES[best], "score": known[best]} if best else None


def render(name: str, data: dict[str, object], **values: object) -> str:
    files = resources.files(__package__) / "web"
    script = "".join((files / f"{part}.js").read_text("utf-8") for part in (*_SHARED_SCRIPTS, *_SCRIPTS[name]))
    styles = ("shared/page", "shared/answer", f"{name}/page")
    return _TEMPLATES.get_template(f"{name}/page.html.jinja").render(
        values,
        style="".join((files / f"{part}.css").read_text("utf-8") for part in styles),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        shown=data,
        data=embedded(data | {"meanings": REASONS | RULES}),
    )
