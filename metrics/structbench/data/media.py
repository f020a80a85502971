"""Check pictures and PDFs, and turn their pages into pictures that any vision model takes."""

import io
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

PDF = "application/pdf"
MAX_BYTES, MAX_PAGES, MAX_PIXELS = 50_000_000, 300, 80_000_000
# The longer side of a PDF's page as a picture, in pixels. On A4 or letter paper that is about 140 to the inch.
PAGE_SIDE = 1568
# Chat APIs take these as they are. Other pictures are converted.
SENT_AS_THEY_ARE = ("image/png", "image/jpeg", "image/webp", "image/gif")
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "JPEG2000")
TOO_LARGE = f"is larger than {MAX_BYTES // 10**6} MB; shrink or split it"
_TOO_MANY_PIXELS = f"has more than {MAX_PIXELS // 10**6} million pixels; shrink it"
_DAMAGED = "is damaged or cut off; copy it again"
# No two threads may be in pdfium at once, even for different documents.
_PDFIUM = threading.Lock()


class MediaError(ValueError):
    """Its message is the cause and the remedy, worded to follow a file's name."""


class Media(NamedTuple):
    media_type: str
    pages: int


def _is_pdf(data: bytes) -> bool:
    return b"%PDF-" in data[:1024]


@contextmanager
def _pdf(data: bytes) -> Iterator[Any]:
    with _PDFIUM:
        import pypdfium2

        try:
            with closing(pypdfium2.PdfDocument(data)) as document:
                yield document
        except pypdfium2.PdfiumError as error:
            is_locked = error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
            raise MediaError("is encrypted; save it without a password" if is_locked else _DAMAGED) from None


@contextmanager
def _picture(data: bytes) -> Iterator["Picture"]:
    from PIL import Image, UnidentifiedImageError

    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            yield image
    except MediaError:
        raise
    except UnidentifiedImageError:
        raise MediaError("is no PDF, and no picture that can be read; save it as PDF, PNG or JPEG") from None
    except Image.DecompressionBombError:
        raise MediaError(_TOO_MANY_PIXELS) from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, IndexError):
        raise MediaError(_DAMAGED) from None


def _frames(image: "Picture") -> Iterator["Picture"]:
    """A TIFF's frames are pages. Those of other formats are an animation, or a camera's thumbnails."""
    from PIL import ImageSequence

    for number, frame in enumerate(ImageSequence.Iterator(image) if image.format == "TIFF" else [image]):
        _check_pages(number + 1)
        if frame.width * frame.height > MAX_PIXELS:
            raise MediaError(_TOO_MANY_PIXELS)
        yield frame


def _check_pages(count: int) -> int:
    if count > MAX_PAGES:
        raise MediaError(f"has more than {MAX_PAGES} pages; split it")
    return count


def examined(data: bytes) -> Media:
    """What the bytes are, whatever their file is called. Raises MediaError unless a model could be given them."""
    if not 0 < len(data) <= MAX_BYTES:
        raise MediaError(TOO_LARGE if data else "is empty; copy it again")
    if _is_pdf(data):
        with _pdf(data) as document:
            return Media(PDF, _check_pages(len(document)))
    with _picture(data) as image:
        pages = 0
        for frame in _frames(image):
            pages += 1
            # A PNG has checksums, which are far quicker to test than it is to decode. A JPEG decodes quickest when small.
            frame.draft(None, (1, 1))
            (frame.verify if image.format == "PNG" else frame.load)()
        return Media(f"image/{image.format}".lower().replace("mpo", "jpeg").replace("jpeg2000", "jp2"), pages)


def longer_side(data: bytes) -> int:
    """Of a picture that has been examined, in pixels."""
    with _picture(data) as image:
        return max(image.size)


def file_of(image: object) -> bytes:
    """A PIL image as a PNG file, or as a TIFF if it has pages."""
    from PIL import Image

    if not isinstance(image, Image.Image):
        raise MediaError("is no path, bytes or picture; give one of these")
    try:
        if image.format == "TIFF":
            image.save(buffer := io.BytesIO(), "TIFF", save_all=True)
            return buffer.getvalue()
        return _encoded(_upright(image), None, "PNG")
    except (OSError, ValueError):
        raise MediaError("is damaged, or its file is closed; open it again") from None


def _upright(frame: "Picture") -> "Picture":
    """As a viewer shows it: turned as its EXIF data says, with 8 bits to a colour, and on white."""
    from PIL import Image, ImageOps

    image = ImageOps.exif_transpose(frame)
    if image.mode.startswith("I;16"):
        image = image.convert("I").point(lambda value: value / 256)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("L" if image.mode in ("1", "L", "I") else "RGB")


def _encoded(image: "Picture", side: int | None, form: str) -> bytes:
    if side:
        image.thumbnail((side, side))
    image.save(buffer := io.BytesIO(), form, quality=90)
    return buffer.getvalue()


def page_pictures(data: bytes, form: str, side: int | None = None, first: int = MAX_PAGES) -> list[bytes]:
    """The `first` pages of a PDF or a picture as PNG or JPEG files, at most `side` pixels across."""
    if not _is_pdf(data):
        with _picture(data) as image:
            return [
                _encoded(_upright(frame), side, form) for _, frame in zip(range(first), _frames(image), strict=False)
            ]
    pictures = []
    with _pdf(data) as document:
        # Or else what was typed into a form's fields is not drawn.
        document.init_forms()
        for number in range(min(first, len(document))):
            with closing(document[number]) as page:
                scale = (side or PAGE_SIDE) / max(page.get_size())
                with closing(page.render(scale=scale)) as bitmap:
                    pictures.append(_encoded(bitmap.to_pil(), side, form))
    return pictures
