"""From a reply as the model delivered it to the reply that strict rules read."""

from collections.abc import Callable

from ..core.limits import Limit
from ..core.reply import Reply
from ..core.result import Failure
from .reasoning import without_reasoning


def delivered(reply: Reply, is_document: Callable[[str], bool] | None = None) -> Reply:
    """The reply less its reasoning. Raises Failure if nothing else is there."""
    text = without_reasoning(reply.text, is_document)
    return reply if text is reply.text else reply._replace(text=text)


def spoken(reply: Reply) -> str:
    """What the model said outside its reasoning, which is nothing if that never ended."""
    try:
        return delivered(reply).text
    except (Failure, Limit):
        return ""
