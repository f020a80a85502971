"""Render StructEval's 13 visual formats in a sandbox, and judge the pictures."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from ..scoring.core.vision import Judge, Vision
from .judge import CachedJudge, EndpointJudge
from .renderer import Renderers

__all__ = ["open_vision"]


@contextmanager
def open_vision(
    judge: str | Judge | None = None,
    *,
    judge_base_url: str | None = None,
    judge_prompt: str | None = None,
    allow_unsandboxed: bool = False,
    concurrency: int = 8,
    render_timeout: float | None = None,
) -> Iterator[Vision]:
    """The tools that `score_many(..., vision=...)` needs for visual rows. Browsers start when first used.

    `judge` is a model's name at the OpenAI-compatible `judge_base_url`, asked with `judge_prompt` or our own wording.
    It may instead be a callable, `judge(png, questions)`, that gives True, False or None for each question.
    `allow_unsandboxed` lets Python, Typst and TeX code run as you where there is no bubblewrap. `concurrency` is the
    number of rows in progress at once, and `render_timeout` replaces each format's own cap, in seconds.
    """
    asked = EndpointJudge(judge, judge_base_url, judge_prompt) if isinstance(judge, str) else judge
    with closing(Renderers(allow_unsandboxed, render_timeout)) as renderers:
        yield Vision(renderers, None if asked is None else CachedJudge(asked), concurrency)
