"""A reply, with what it took to get it."""

from typing import NamedTuple

from ..scoring.core.reply import Reply


class Usage(NamedTuple):
    """None is not known."""

    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    # In seconds.
    latency: float | None = None
    cost: float | None = None


NO_USAGE = Usage()


class Completion(NamedTuple):
    reply: Reply
    usage: Usage = NO_USAGE
    # The name that the server gave its model.
    model: str | None = None
