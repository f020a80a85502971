"""The providers that `--provider` and `--judge-provider` name."""

from collections.abc import Mapping

from ..errors import InputError, check_choice
from .apis.anthropic_messages import ANTHROPIC
from .apis.api import Api
from .apis.gemini import GEMINI
from .apis.openai_chat import OPENAI_CHAT
from .apis.openai_responses import OPENAI_RESPONSES

USUAL, LOCAL = "openai-chat", "local"
# A model that transformers loads into this process has no API.
PROVIDERS: Mapping[str, Api | None] = {
    USUAL: OPENAI_CHAT,
    "openai-responses": OPENAI_RESPONSES,
    "anthropic": ANTHROPIC,
    "gemini": GEMINI,
    LOCAL: None,
}


def named_provider(provider: str | None, local: bool, flags: str = "--") -> str | None:
    """`--local` is short for `--provider local`. `flags` is how the two begin."""
    check_choice("provider", provider, PROVIDERS)
    if local and provider not in (None, LOCAL):
        raise InputError(f"{flags}local and {flags}provider {provider} are two places for one model; choose one")
    return LOCAL if local else provider
