"""Pictures and PDFs in a task's messages. A row holds a small part that refers to each, and never its bytes."""

import base64
import hashlib
import re
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cache
from os import PathLike
from os.path import expanduser, isfile, splitext
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from ..errors import InputError
from ..files.text import read_text
from ..scoring.core.values import is_null
from ..scoring.core.wording import clip
from .folders import TEXT_SUFFIXES
from .literals import parsed
from .media import (
    MAX_BYTES,
    MAX_PAGES,
    PAGE_SIDE,
    PDF,
    SENT_AS_THEY_ARE,
    TOO_LARGE,
    MediaError,
    examined,
    file_of,
    longer_side,
    page_pictures,
)

# A chat message, and one part of its content.
Message = dict[str, Any]
Part = dict[str, Any]
# Whether an API takes a picture of this type, bytes and longer side. Others go as JPEG files, as large as a page.
TakesPicture = Callable[[str, int, int], bool]

_REFERENCE = "attachment"
_WEB = re.compile(r"https?://", re.IGNORECASE)
# A data URL, or bare base64 that begins as a PNG, JPEG, GIF, WebP, TIFF or PDF file does.
_BASE64 = re.compile(r"data:[^,]*;base64,|(?=(?:iVBOR|/9j/|R0lGO|UklGR|SUkqA|TU0AK|JVBER)[\w+/\s]{50})")
# The types of part that hold a document for OpenAI, Anthropic or transformers, and the keys that it may be under.
_HOLDERS = ("image_url", "file", "input_image", "input_file", "image", "document")
_PLACES = ("url", "file_data", "data", "image_url", "image", "path")


class AttachmentError(InputError, ValueError):
    """`cause` ends in the remedy, and is the same for all files with the same fault."""

    def __init__(self, name: str, cause: object) -> None:
        super().__init__(f"{name} {cause}")
        self.name, self.cause = name, str(cause)


@cache
def _waiting_room() -> "tempfile.TemporaryDirectory[str]":
    """For bytes that came in no file of their own. It goes when the process ends, so no copy of a document is left."""
    return tempfile.TemporaryDirectory(prefix="structbench-")


def _read(path: Path, name: str) -> bytes:
    try:
        if not path.is_file():
            raise AttachmentError(name, "is not found; give a file's path, absolute or from the folder of the tasks")
        if path.stat().st_size > MAX_BYTES:
            raise AttachmentError(name, TOO_LARGE)
        return path.read_bytes()
    except OSError as error:
        raise AttachmentError(name, f"cannot be read ({error.strerror}); give a readable file") from None


@dataclass(frozen=True, kw_only=True)
class Attachment:
    sha256: str
    media_type: str
    pages: int
    # What the user calls it. The model is not told, since a file's name may give the answer away.
    name: str
    # None for bytes that came inline.
    path: str | None = None
    # The other keys of a user's own part: those next to the bytes, such as `detail`, and those next to its `type`.
    inner: Part | None = None
    outer: Part | None = None

    @classmethod
    def of(cls, part: object) -> Self | None:
        """None for any other kind of part."""
        with suppress(KeyError, TypeError):
            return cls(**part[_REFERENCE]) if isinstance(part, dict) else None
        return None

    def part(self) -> Part:
        return {
            "type": _REFERENCE,
            _REFERENCE: {key: value for key, value in asdict(self).items() if value is not None},
        }

    @property
    def file(self) -> Path:
        waiting = f"{self.sha256}.{self.media_type.partition('/')[2]}"
        return Path(self.path) if self.path else Path(_waiting_room().name, Path(waiting).name)

    def read(self) -> bytes:
        """Raises AttachmentError unless the bytes are those that the task was made with."""
        if not self.path and not self.file.exists():
            raise AttachmentError(self.name, "came as bytes, which are not kept; give the tasks' own file as --dataset")
        data = _read(self.file, self.path or self.name)
        if hashlib.sha256(data).hexdigest() != self.sha256:
            raise AttachmentError(
                self.path or self.name, "has changed since the tasks were read; run the command again"
            )
        return data

    def pictures(self, form: str, side: int | None = None, count: int = MAX_PAGES) -> list[bytes]:
        """Its first pages, as PNG or JPEG files."""
        try:
            return page_pictures(self.read(), form, side, count)
        except MediaError as error:
            raise AttachmentError(self.name, error) from None

    def preview(self, side: int = 640) -> bytes:
        """A PNG of the picture, or of the first page. Raises AttachmentError if the file is gone or has changed."""
        return self.pictures("PNG", side, 1)[0]

    def for_api(self, pdf_as_pictures: bool = False, takes: TakesPicture | None = None) -> list[Part]:
        """As the parts of a chat-completions request, with the bytes in them."""
        side = None
        if self.media_type == PDF and not pdf_as_pictures:
            return [self.holding(_data_url(PDF, self.read()))]
        if self.media_type != PDF:
            data = self.read()
            if takes and not takes(self.media_type, len(data), longer_side(data)):
                side = PAGE_SIDE
            elif self.media_type in SENT_AS_THEY_ARE:
                return [self.holding(_data_url(self.media_type, data))]
        picture = replace(self, media_type="image/jpeg", inner=None if self.media_type == PDF else self.inner)
        return [picture.holding(_data_url("image/jpeg", page)) for page in self.pictures("JPEG", side)]

    def holding(self, url: str) -> Part:
        """The API's part, with this in the place of the bytes."""
        inner, outer = self.inner or {}, self.outer or {}
        if self.media_type == PDF:
            return {"type": "file", "file": {"filename": "document.pdf", **inner, "file_data": url}, **outer}
        return {"type": "image_url", "image_url": {"url": url, **inner}, **outer}


def _data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def _from_bytes(data: bytes, name: str, path: Path | None = None) -> Attachment:
    try:
        media = examined(data)
    except MediaError as error:
        raise AttachmentError(name, error) from None
    digest, place = hashlib.sha256(data).hexdigest(), str(path.absolute()) if path else None
    made = Attachment(sha256=digest, media_type=media.media_type, pages=media.pages, name=name, path=place)
    if not path and not (made.file.exists() and made.file.stat().st_size == len(data)):
        made.file.write_bytes(data)
    return made


def _path(given: object, folder: Path) -> Path:
    if (written := str(given).strip()).startswith("file:"):
        from urllib.request import url2pathname

        written = url2pathname(urlsplit(written).path)
    # It may have been written on Windows.
    return path if isfile(path := folder / expanduser(written)) else Path(str(path).replace("\\", "/"))


def _attachment(given: object, folder: Path, name: str = "") -> Attachment:
    if isinstance(given, Mapping) and given.keys() & {"bytes", "path"}:
        return _attachment(given.get("bytes") or given.get("path") or b"", folder, given.get("path") or "")
    if isinstance(given, str) and (start := _BASE64.match(given)):
        try:
            given = base64.b64decode(given[start.end() :] + "==")
        except ValueError:
            raise AttachmentError(name or "the data", "is not valid base64; encode it again") from None
    if isinstance(given, bytes | bytearray):
        return _from_bytes(bytes(given), name or "the attachment")
    if isinstance(given, str | PathLike):
        path, written = _path(given, folder), str(given).strip()
        return _from_bytes(_read(path, clip(written, 200)), written, path)
    try:
        return _from_bytes(file_of(given), "the attachment")
    except MediaError as error:
        raise AttachmentError(clip(repr(given), 60), error) from None


def _is_blank(item: object) -> bool:
    if isinstance(item, Mapping):
        return all(map(_is_blank, item.values()))
    return is_null(item) or (isinstance(item, str) and not item.strip())


def cell_items(cell: object) -> list[object]:
    """The documents that a cell holds: none, one, or a list, which a CSV file has as JSON or as Python prints it."""
    if isinstance(cell, str) and re.fullmatch(r"""\s*\[\s*(["'].*)?\]\s*""", cell, re.DOTALL):
        cell = listed if isinstance(listed := parsed(cell, python=True), list) else cell
    is_one = isinstance(cell, str | bytes | bytearray | Mapping)
    return [item for item in (cell if isinstance(cell, Iterable) and not is_one else [cell]) if not _is_blank(item)]


def attached(item: object, folder: Path) -> Part:
    """The part for a path from `folder`, bytes, a Hub dataset's cell, a PIL image or a URL. Raises InputError."""
    url = item.get("path") if isinstance(item, Mapping) and not item.get("bytes") else item
    if not (isinstance(url, str) and _WEB.match(url)):
        if isinstance(url, str | PathLike) and splitext(str(url).strip())[1].lower() in TEXT_SUFFIXES:
            path = _path(url, folder)
            return {"type": "text", "text": read_text(path) if _read(path, clip(str(url), 200)) else ""}
        return _attachment(item, folder.absolute()).part()
    if url.partition("?")[0].lower().endswith(".pdf"):
        raise AttachmentError(url, "is a PDF on the web, which chat APIs do not fetch; download it, and give its path")
    return {"type": "image_url", "image_url": {"url": url}}


def referring(part: object, folder: Path) -> object:
    """A part of a user's message, with a reference in the place of any document in it. Raises AttachmentError."""
    if not isinstance(part, dict) or (kind := part.get("type")) not in _HOLDERS:
        return part
    is_chat = kind in ("image_url", "file") and isinstance(part.get(kind), dict)
    nested = part[kind] if is_chat else part.get("source")
    holder = {key: value for key, value in (nested if isinstance(nested, dict) else part).items() if value is not None}
    given = next((holder[key] for key in _PLACES if key in holder), None)
    is_other_file = (
        kind == "file" and isinstance(given, str) and re.match("data:(?!image/|.*?/(pdf|octet))", given[:99])
    )
    if given is None or is_other_file or holder.get("type") == "text":
        return part
    if isinstance(given, str) and _WEB.match(given):
        return part if is_chat else attached(given, folder)
    made = _attachment(given, folder.absolute(), holder.get("filename") or "")
    inner = {key: value for key, value in holder.items() if key == ("filename" if made.media_type == PDF else "detail")}
    outer = {key: value for key, value in part.items() if is_chat and key not in ("type", kind) and value is not None}
    return replace(made, inner=inner or None, outer=outer or None).part()


def attachments_in(messages: Sequence[Message]) -> list[Attachment]:
    parts = (part for message in messages if isinstance(message.get("content"), list) for part in message["content"])
    return list(filter(None, map(Attachment.of, parts)))


def replaced(messages: Sequence[Message], parts_for: Callable[[Attachment], list[Part]]) -> list[Message]:
    """The messages with other parts in the place of each reference. All else stays as it is."""

    def content(parts: list[Part]) -> list[Part]:
        groups = (parts_for(found) if (found := Attachment.of(part)) else [part] for part in parts)
        return [part for group in groups for part in group]

    return [
        one | {"content": content(one["content"])} if isinstance(one.get("content"), list) else one for one in messages
    ]


def inlined(
    messages: Sequence[Message], pdf_as_pictures: bool = False, takes: TakesPicture | None = None
) -> list[Message]:
    """The messages as a chat API takes them. This reads the files, so do it for one request at a time."""
    return replaced(messages, lambda one: one.for_api(pdf_as_pictures, takes))


def by_content(messages: Sequence[Message]) -> list[Message]:
    """The messages for hashing. A document counts by its bytes, and not by its name or its place."""
    return replaced(messages, lambda one: [one.holding(one.sha256)])
