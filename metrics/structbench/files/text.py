"""Open a text file whatever its compression, encoding and line ends."""

import codecs
import gzip
import io
import logging
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from ..errors import InputError

log = logging.getLogger("structbench")

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an Excel workbook; unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save the sheet as CSV",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it, or use gzip",
    b"\xfd7zXZ": "compressed with xz; unpack it, or use gzip",
    b"BZh91AY": "compressed with bzip2; unpack it, or use gzip",
}
_PIECE = 1 << 20
# What `surrogateescape` makes of a byte that is not UTF-8, and any other character outside ASCII.
_UNDECODED = re.compile(r"[\udc80-\udcff]")
_DECODED = re.compile(r"[^\x00-\x7f\udc80-\udcff]")


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as raw:
            zipped = raw.peek(2)[:2] == b"\x1f\x8b"
            yield cast(BinaryIO, gzip.GzipFile(fileobj=raw)) if zipped else raw
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: the gzip data is damaged or cut off ({error}); copy the file again") from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: {str(error.strerror).lower()}; give the path of a readable file") from None


def _marked_encoding(path: Path, head: bytes) -> str | None:
    for magic, problem in _NOT_TEXT.items():
        if head.startswith(magic):
            raise InputError(f"{path} is {problem}")
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    for encoding, zeros, others in (("utf-16-le", head[1::2], head[::2]), ("utf-16-be", head[::2], head[1::2])):
        if zeros.count(0) > len(zeros) / 2 > others.count(0):
            return encoding
    return None


def _unmarked_encoding(path: Path, data: BinaryIO) -> str:
    """UTF-8, or Windows-1252 for a file that has bytes outside ASCII and no UTF-8 among them."""
    first_bad, has_utf8, line = None, False, 1
    # Not line by line: a JSON array may be one line of any length.
    for text in codecs.iterdecode(iter(lambda: data.read(_PIECE), b""), "utf-8", "surrogateescape"):
        if not text.isascii():
            has_utf8 = has_utf8 or _DECODED.search(text) is not None
            if first_bad is None and (bad := _UNDECODED.search(text)):
                first_bad = line + text.count("\n", 0, bad.start())
        line += text.count("\n")
    if first_bad is None:
        return "utf-8"
    if has_utf8:
        raise InputError(f"{path}, line {first_bad}: not UTF-8, though other text in the file is; save it as UTF-8")
    log.warning("%s, line %d: not UTF-8, so the file is read as Windows-1252", path, first_bad)
    return "cp1252"


@contextmanager
def open_text(path: Path, stray_bytes: bool = False) -> Iterator[TextIO]:
    """Line ends are left as they are. With `stray_bytes`, what cannot be decoded becomes U+FFFD."""
    with open_bytes(path) as data:
        encoding = _marked_encoding(path, data.read(512))
        data.seek(0)
        if encoding is None:
            encoding = "utf-8" if stray_bytes else _unmarked_encoding(path, data)
            data.seek(0)
        try:
            yield io.TextIOWrapper(data, encoding, "replace" if stray_bytes else "strict", newline="")
        except UnicodeDecodeError as error:
            raise InputError(f"{path}: the text is not valid {encoding} ({error.reason}); save it as UTF-8") from None


def read_text(path: Path) -> str:
    with open_text(path) as text:
        return text.read().replace("\r\n", "\n")
