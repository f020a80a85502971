"""What the table of providers knows about an API."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass

from ...scoring.core.reply import Reply
from ...scoring.parse.lookup import listed
from ..completion import Body
from ..wire import Wire

# Sends a request once, and gives the response's text. Raises what `Wire.post` does, or ValueError.
Send = Callable[[Body], str]


def objects_in(value: object) -> list[Body]:
    """Those in a list of a response, as they were written. A server may put anything in the list's place."""
    return [item for item in listed(value) if isinstance(item, dict)]


@dataclass(frozen=True, kw_only=True)
class Api:
    maker: str
    key_variable: str
    url_variable: str
    url: str
    # How a base URL ends, in words, and the path that users may have added to it.
    url_ending: str
    route: str = ""
    # The package that it needs, and the extra that installs it.
    sdk: tuple[str, str] | None = None
    # A request in the API's own form. Raises InputError for what the API has no place for.
    translated: Callable[[Body], Body]
    # From a wire, the base URL and the key.
    connect: Callable[[Wire, str, str], Send]
    # From a response: see `Completion.send_back`.
    send_back: Callable[[Body], list[Body] | None]
    # From a request and its response: the next request, if the API has paused the reply.
    continued: Callable[[Body, Body], Body | None] = lambda request, response: None
    # From a request and its reply: whether that hit the token cap, though the server does not say so.
    is_cut_off: Callable[[Body, Reply], bool] = lambda request, reply: False
    # The form in which it takes schemas, and whether it takes PDFs. None is for an API that differs by server.
    dialect: str | None
    takes_pdfs: bool | None = True
    # The types of picture that it refuses, and the largest that it takes, in bytes and in pixels.
    refused_pictures: Collection[str] = ()
    most_picture_bytes: float = math.inf
    longest_picture_side: float = math.inf

    def takes_picture(self, media_type: str, size: int, side: int) -> bool:
        fits = size <= self.most_picture_bytes and side <= self.longest_picture_side
        return fits and media_type not in self.refused_pictures
