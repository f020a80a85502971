"""Render StructEval's 13 visual formats in a sandbox, and judge the pictures."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from ..errors import InputError
from ..providers.table import LOCAL, USUAL, named_provider
from ..scoring.core.vision import Vision
from .judges import AnyJudge, with_judges
from .renderer import Renderers

__all__ = ["open_vision"]


@contextmanager
def open_vision(
    judge: AnyJudge | None = None,
    *,
    judge_provider: str | None = None,
    judge_base_url: str | None = None,
    judge_prompt: str | None = None,
    judge_local: bool = False,
    blind_judge: bool = False,
    allow_unsandboxed: bool = False,
    concurrency: int = 8,
    render_timeout: float | None = None,
    render: bool = True,
) -> Iterator[Vision]:
    """The tools that `score_many(..., vision=...)` needs for visual rows and judged fields. Browsers start when first used.

    `judge` is a model's name, asked with `judge_prompt` or our own wording. `judge_provider` and `judge_base_url` say
    where, as `provider` and `base_url` do for `run`.
    It may instead be a callable, `judge(png, questions)`, that gives True, False or None for each question,
    or `judge(criterion, expected, actual)`, that says whether two values of a field agree.
    `judge_local` loads the model with transformers. With `blind_judge`, strict rules ask each question without its
    answer; a callable then gives a short text for each, and published rules have no judge.
    `allow_unsandboxed` lets Python, Typst and TeX code run as you where there is no bubblewrap. `concurrency` is the
    number of rows in progress at once, and `render_timeout` replaces each format's own cap, in seconds.
    Without `render`, visual rows stay unscored.
    """
    provider = named_provider(judge_provider, judge_local, "--judge-") or USUAL
    if provider == LOCAL and judge_base_url:
        raise InputError("a local judge has no address; drop --judge-local or --judge-base-url")
    judges = Vision(concurrency=concurrency)
    if judge is not None:
        judges = with_judges(
            judges, judge, provider=provider, base_url=judge_base_url, prompt=judge_prompt, blind=blind_judge
        )
    elif provider != USUAL or blind_judge:
        raise InputError("--judge-provider, --judge-local and --blind-judge need a model; name one with --judge")
    with closing(Renderers(allow_unsandboxed, render_timeout)) as renderers:
        yield replace(judges, renderer=renderers if render else None)
