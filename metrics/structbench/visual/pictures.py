"""Check a picture that came out of the sandbox, and cap its size."""

import io
from dataclasses import replace

from ..scoring.core.vision import Rendering

MAX_WIDTH, MAX_HEIGHT = 4096, 8192
_MAX_DECODED = 64_000_000


def finished(rendering: Rendering) -> Rendering:
    """On white, no larger than the cap, and marked if it is all one colour."""
    from PIL import Image

    if rendering.png is None:
        return rendering
    too_large = Rendering(limit=f"the picture has more than {_MAX_DECODED:,} pixels")
    try:
        opened = Image.open(io.BytesIO(rendering.png), formats=["PNG"])
        if opened.width * opened.height > _MAX_DECODED:
            return too_large
        image, png = opened.convert("RGB"), rendering.png
        if opened.mode != "RGB" or opened.width > MAX_WIDTH or opened.height > MAX_HEIGHT:
            image = Image.alpha_composite(Image.new("RGBA", opened.size, "white"), opened.convert("RGBA")).convert(
                "RGB"
            )
            image.thumbnail((MAX_WIDTH, MAX_HEIGHT))
            image.save(buffer := io.BytesIO(), "PNG")
            png = buffer.getvalue()
    except Image.DecompressionBombError:
        return too_large
    except (OSError, ValueError, SyntaxError):
        return Rendering(error="the code made a picture that cannot be read")
    return replace(rendering, png=png, blank=image.getcolors(1) is not None)
