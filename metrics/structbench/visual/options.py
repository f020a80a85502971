"""The keywords that say how visual rows and judged fields are scored, wherever files are."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypedDict

from ..errors import check_range
from ..files.paths import PathLike, optional_path
from ..files.text import read_text
from ..scoring.core.rows import Row
from ..scoring.core.vision import Vision
from ..scoring.tasks.table import is_visual, language_of
from . import open_vision
from .judges import AnyJudge


class VisualOptions(TypedDict, total=False):
    judge: AnyJudge | None
    judge_provider: str | None
    judge_base_url: str | None
    # A file.
    judge_prompt: PathLike | None
    judge_local: bool
    blind_judge: bool
    judge_concurrency: int
    render_timeout: float | None
    no_render: bool
    allow_unsandboxed: bool


def vision_for(options: VisualOptions) -> AbstractContextManager[Vision]:
    if unknown := sorted(options.keys() - VisualOptions.__optional_keys__):
        raise TypeError(f"got an unexpected keyword argument {unknown[0]!r}")
    check_range("judge_concurrency", options.get("judge_concurrency"), 1)
    if options.get("no_render") and not options.get("judge"):
        return nullcontext(Vision())
    prompt = optional_path(options.get("judge_prompt"))
    return open_vision(
        options.get("judge"),
        judge_provider=options.get("judge_provider"),
        judge_base_url=options.get("judge_base_url"),
        judge_prompt=read_text(prompt) if prompt else None,
        judge_local=options.get("judge_local", False),
        blind_judge=options.get("blind_judge", False),
        allow_unsandboxed=options.get("allow_unsandboxed", False),
        concurrency=options.get("judge_concurrency", 8),
        render_timeout=options.get("render_timeout"),
        render=not options.get("no_render"),
    )


def picture(row: Row, code: str | None, vision: Vision) -> bytes | None:
    """The picture that a visual row's answer was scored on, from the renderer's cache."""
    if not code or vision.renderer is None or not is_visual(row):
        return None
    return vision.renderer.render(language_of(row), code).png


def visual_among(options: VisualOptions) -> VisualOptions:
    """Just these options, out of a function's keywords."""
    chosen: Any = {name: value for name, value in options.items() if name in VisualOptions.__optional_keys__}
    visual: VisualOptions = chosen
    return visual
