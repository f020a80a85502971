"""What each provider takes of JSON Schema."""

from urllib.parse import urlsplit

DIALECTS = dict.fromkeys(("as-is", "json-object", "openai-strict", "anthropic", "gemini"))
_MODES_BY_HOST = {
    "openai.com": "openai-strict", "azure.com": "openai-strict", "groq.com": "openai-strict", "cerebras.ai": "openai-strict",
    "deepseek.com": "json-object", "generativelanguage.googleapis.com": "gemini",
}  # fmt: skip


def mode_for(base_url: str) -> str:
    host = f".{urlsplit(base_url).hostname}"
    return next((mode for domain, mode in _MODES_BY_HOST.items() if host.endswith(f".{domain}")), "as-is")
