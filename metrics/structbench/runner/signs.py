"""Signs in a server's replies that it did something else than it was asked, and did not say so."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable

from ..providers.completion import Body
from ..scoring.core.reply import Reply
from ..scoring.parse.lookup import pick
from .notices import texts_of

log = logging.getLogger("structbench")

# No tokenizer gets this many characters into a token on the whole. A prompt that seems to was cut.
_MOST_PER_TOKEN, _LONG_PROMPT = 8, 1_000
# How a reply that follows a schema begins, even if it is cut off. A server may leave reasoning ahead of it.
_JSON_OR_REASONING = re.compile(r'\s*(?:[-\d{\["<]|true|false|null|$)')


def _was_cut(body: Body, reply: Reply) -> bool:
    if not (tokens := reply.usage.prompt_tokens):
        return False
    length = sum(len(" ".join(text.split())) for text in texts_of(body))
    at_a_usual_limit = any(0 <= limit - tokens <= 4 for limit in (2048, 4096))
    return length > max(_LONG_PROMPT, tokens * (4.5 if at_a_usual_limit else _MOST_PER_TOKEN))


def _was_not_forced(body: Body, reply: Reply) -> bool:
    return body.get("tool_choice") == "required" and reply.finish == "stop" and not reply.calls


def _was_not_enforced(body: Body, reply: Reply) -> bool:
    is_strict = pick(body, "response_format.json_schema.strict")
    return bool(is_strict) and not _JSON_OR_REASONING.match(reply.text)


# Each warning gets the number of replies, and the first one's row.
_SIGNS: dict[Callable[[Body, Reply], bool], str] = {
    _was_cut: "The server seems to have cut %s prompts, such as that of %s: it counts too few prompt tokens for them. "
    "Raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH), and run again into another file.",
    _was_not_forced: "The server did not force the call: %s replies have none, such as that to %s. Their text is scored. "
    "Check that the model's chat template has a place for tools.",
    _was_not_enforced: "The server did not enforce the schema: %s replies do not even begin as JSON, such as that to %s. "
    "llama.cpp enforces one only with --provider openai-chat.",
}


class Signs:
    def __init__(self) -> None:
        self._rows: dict[str, list[str]] = defaultdict(list)

    def look_at(self, name: str, body: Body, reply: Reply) -> None:
        for shows, warning in _SIGNS.items():
            if shows(body, reply):
                self._rows[warning].append(name)

    def log(self) -> None:
        for warning, names in self._rows.items():
            log.warning(warning, f"{len(names):,}", names[0])
