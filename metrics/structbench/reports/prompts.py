"""What models were given, as a page holds it: messages with their roles, and previews of their documents."""

import json
import math
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Generic, TypeVar

from ..data.asked import own_messages
from ..data.attachments import Attachment, AttachmentError
from ..files.records import Record
from ..results.record import Result
from ..scoring.core.wording import clip
from .html import MAX_TEXT, embedded, shortened, thumbnail

_PREVIEW_SIDE, _MOST_PREVIEWS = 900, 400

Item = TypeVar("Item")


class Numbered(Generic[Item]):
    """Things that rows share. A page holds each once, and rows hold its number."""

    def __init__(self) -> None:
        self.items: list[Item] = []
        # The bytes that they take on the page.
        self.size = 0
        self._numbers: dict[str, int] = {}

    def number(self, item: Item) -> int:
        if (key := embedded(item)) not in self._numbers:
            self._numbers[key] = len(self.items)
            self.items.append(item)
            self.size += len(key)
        return self._numbers[key]


def _parts(message: Record) -> Iterator[object]:
    """Text where a part is text, and the tool calls of a turn after its content."""
    content = message.get("content")
    for part in [*(content if isinstance(content, list) else [content]), *(message.get("tool_calls") or ())]:
        yield part.get("text") if isinstance(part, dict) and part.get("type") == "text" else part


def _caption(part: object) -> str:
    """Of a part that is neither text nor a file of the user's. A page fetches nothing."""
    match part:
        case {"image_url": {"url": str(url)}}:
            return f"[A picture on the web, which this page does not load: {clip(url)}]"
        case {"function": {"name": name, "arguments": arguments}}:
            return f"{name}({arguments})"
    return clip(json.dumps(part, ensure_ascii=False), 1_000)


def _preview(attachment: Attachment) -> dict[str, str]:
    try:
        picture = thumbnail(attachment.preview(_PREVIEW_SIDE))
    except AttachmentError as error:
        is_gone = attachment.path and not attachment.file.exists()
        return {"note": "is no longer where it was, so there is no preview." if is_gone else f"{error.cause}."}
    return {"picture": picture, "note": f"(the first of {attachment.pages:,} pages)" if attachment.pages > 1 else ""}


class Prompts:
    def __init__(self) -> None:
        self.texts, self._prompts = Numbered[str](), Numbered[object]()
        self._attachments = Numbered[object]()
        # For each attachment, how soon it is due for a preview.
        self._due: dict[int, tuple[float, Attachment]] = {}

    @property
    def size(self) -> int:
        return self.texts.size + self._prompts.size + self._attachments.size

    def _part(self, part: object, most: int, turn: float) -> dict[str, int]:
        if not (attachment := Attachment.of(part)):
            return {"text": self.texts.number(shortened(part if isinstance(part, str) else _caption(part), most))}
        number = self._attachments.number(part)
        self._due[number] = min(turn, self._due.get(number, (turn,))[0]), attachment
        return {"attachment": number}

    def number(self, result: Result, turn: float, room: int = 3 * MAX_TEXT) -> int:
        """The prompt's texts share `room` characters. Previews go first to the rows with the lowest `turn`."""
        messages = own_messages(result.row) or ([{"content": result.prompt}] if result.prompt else [])
        parts = [[part for part in _parts(message) if part is not None] for message in messages]
        most = min(MAX_TEXT, room // max(sum(map(len, parts)), 1))
        return self._prompts.number(
            [
                {"role": str(message.get("role", "user")), "parts": [self._part(part, most, turn) for part in listed]}
                for message, listed in zip(messages, parts, strict=True)
            ]
        )

    def data(self, room: float) -> dict[str, object]:
        """Previews take at most `room` bytes, and each counts as a share of it, so that making them takes little time."""
        shown, least = {}, room / _MOST_PREVIEWS if room < math.inf else 0
        for number, (_, attachment) in sorted(self._due.items(), key=lambda item: item[1][0]):
            preview = _preview(attachment) if room > 0 else {"note": "has no preview, since the page is full."}
            # Without its folders, in either spelling, since the page is for other people.
            shown[number] = {"name": clip(PureWindowsPath(attachment.name).name, 200), **preview}
            room -= max(len(preview["picture"]), least) if "picture" in preview else 0
        return {"texts": self.texts.items, "prompts": self._prompts.items, "attachments": shown}
