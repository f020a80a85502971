"""From what `--judge` names to the judges of pictures and of fields."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..providers.table import PROVIDERS
from ..scoring.core.vision import Vision

# A model's name, or a function that judges pictures or fields.
AnyJudge = str | Callable[..., Any]
# It goes before the provider's own.
KEY_VARIABLE = "STRUCTBENCH_JUDGE_API_KEY"


def _takes(function: Callable[..., object], count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    return True


def with_judges(
    vision: Vision, judge: AnyJudge, *, provider: str, base_url: str | None, prompt: str | None, blind: bool
) -> Vision:
    """A function's number of parameters says what it judges."""
    from ..providers.endpoint import Endpoint
    from ..providers.local import takes_pictures
    from .field_judge import CachedFieldJudge, ModelJudge
    from .judge import CachedJudge, judges_for

    endpoint = None
    if isinstance(judge, str):
        if api := PROVIDERS[provider]:
            endpoint = Endpoint(api, base_url, (KEY_VARIABLE, api.key_variable), timeout=120, retries=4)
        vision = replace(vision, field_judge=CachedFieldJudge(ModelJudge(judge, endpoint)))
        if not endpoint and not takes_pictures(judge):
            return vision
    elif not _takes(judge, 2):
        if not _takes(judge, 3):
            raise InputError(
                "a judge is a model's name, or a function of (png, questions) or of (criterion, expected, actual)"
            )
        return replace(vision, field_judge=CachedFieldJudge(judge))
    informed, blindly = judges_for(judge, endpoint, prompt)
    return replace(
        vision,
        judge=None if blind and callable(judge) else CachedJudge(informed),
        blind_judge=CachedJudge(blindly) if blind else None,
    )
