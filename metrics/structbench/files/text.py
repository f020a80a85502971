"""Open a text file whatever its compression, encoding and line ends."""

import gzip
import io
import itertools
import logging
import math
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import charset_normalizer

from ..errors import InputError

log = logging.getLogger("structbench")

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# Almost any bytes pass for UTF-16 without a byte-order mark, but a real file of that kind has NULs.
_UNMARKED = ["utf_16_le", "utf_16_be"]
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive, or a workbook such as .ods; unpack it, or save the sheet as .xlsx or CSV",
    b"\xd0\xcf\x11\xe0": "an old Excel workbook (.xls), or one with a password; save the sheet as .xlsx or CSV",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it, or use gzip",
    b"\xfd7zXZ": "compressed with xz; unpack it, or use gzip",
    b"BZh91AY": "compressed with bzip2; unpack it, or use gzip",
    b"\xff\xfe\0\0": "UTF-32 text; save it as UTF-8",
    b"\0\0\xfe\xff": "UTF-32 text; save it as UTF-8",
}
_PIECE = 1 << 16
# Text up to the end of its first characters outside ASCII. It takes bytes in pairs, so it cuts no character in two.
_SAMPLE = re.compile(rb"(?:[\0-\x7f]{2})*+(?:..)+?[\0-\x7f]{2}", re.DOTALL)

Bytes = io.BufferedReader | gzip.GzipFile


@contextmanager
def open_bytes(path: Path) -> Iterator[Bytes]:
    try:
        with path.open("rb") as raw:
            zipped = raw.peek(2)[:2] == b"\x1f\x8b"
            yield gzip.GzipFile(fileobj=raw) if zipped else raw
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: the gzip data is damaged or cut off ({error}); copy the file again") from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: {str(error.strerror).lower()}; give the path of a readable file") from None


def _sample(data: Bytes) -> bytes:
    """The first piece that is not ASCII, however far into the file it lies, or else the file's start."""
    head = piece = data.read(_PIECE)
    while piece and piece.isascii():
        piece = data.read(_PIECE)
    sample = piece or head[:1024]
    while not (whole := _SAMPLE.match(sample)) and (more := data.read(_PIECE)):
        sample += more
    return whole[0] if whole else sample


def _encoding(sample: bytes) -> str:
    """On little text the library may rank valid UTF-8 second, so take the reading with most ASCII, then the shortest."""
    allowed = _ENCODINGS + _UNMARKED if 0 in sample else _ENCODINGS
    found = charset_normalizer.from_bytes(sample, cp_isolation=allowed, threshold=math.inf, preemptive_behaviour=False)
    readings = [reading for match in found for reading in (match, *match.submatch)]
    best = min(readings, key=lambda text: (-len(re.findall("[ -~]{2}", str(text))), len(str(text))), default=None)
    return best.encoding if best else "utf_8"


@contextmanager
def open_text(path: Path, stray_bytes: bool = False) -> Iterator[TextIO]:
    """Line ends are left as they are. With `stray_bytes`, bytes that are not UTF-8 or UTF-16 become U+FFFD."""
    with open_bytes(path) as data:
        for magic, problem in _NOT_TEXT.items():
            if data.peek(len(magic)).startswith(magic):
                raise InputError(f"{path} is {problem}")
        encoding = _encoding(_sample(data))
        if encoding == "utf_8" or (stray_bytes and encoding == "cp1252"):
            encoding = "utf_8_sig"
        elif encoding == "cp1252":
            log.warning("%s is not UTF-8, so it is read as Windows-1252", path)
        data.seek(0)
        text = io.TextIOWrapper(data, encoding, "replace" if stray_bytes else "strict", newline="")
        try:
            yield text
        except UnicodeDecodeError as error:
            place = data.tell() - len(error.object) + error.start
            data.seek(0)
            line = 1 + sum(1 for _ in itertools.takewhile(lambda _: data.tell() <= place, data))
            raise InputError(f"{path}, line {line}: the text is damaged or mixes encodings; save it as UTF-8") from None


def read_text(path: Path) -> str:
    with open_text(path) as text:
        return text.read().replace("\r\n", "\n")
