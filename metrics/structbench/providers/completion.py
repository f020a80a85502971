"""What a model is asked, and what comes back."""

from typing import Any, NamedTuple

from ..scoring.core.reply import Reply

# The JSON of a request or of a part of one. Requests are written for chat completions, and translated as they are sent.
Body = dict[str, Any]
# In an assistant's message, and on a line of a run's file, this key holds a completion's `send_back`.
SEND_BACK = "send_back"


class Completion(NamedTuple):
    reply: Reply
    # The name that the server gave its model.
    model: str | None = None
    # The model's turn in its API's own form, where a later turn must repeat it unchanged, as with signed reasoning.
    send_back: list[Body] | None = None
