import io


def share_of(png, colour):
    """The share of a picture's pixels that are close to a colour such as "FF0000"."""
    import numpy
    from PIL import Image

    pixels = numpy.asarray(Image.open(io.BytesIO(png)).convert("RGB"), dtype=int)
    return float((numpy.abs(pixels - list(bytes.fromhex(colour))).max(axis=2) < 24).mean())
