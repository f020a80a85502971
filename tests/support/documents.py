"""Small pictures and PDFs for tests, and what a server was sent of them."""

import base64
import io

from PIL import Image

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)


def picture(colour=RED, form="PNG", size=(40, 20), more=(), **options):
    """`more` are the colours of further pages."""
    pages = {"save_all": True, "append_images": [Image.new("RGB", size, one) for one in more]} if more else {}
    Image.new("RGB", size, colour).save(buffer := io.BytesIO(), form, **pages, **options)
    return buffer.getvalue()


def pdf(colour=RED, *more):
    return picture(colour, "PDF", more=more, creationDate=None, modDate=None)


def data_url(data, media_type="image/png"):
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def bytes_of(part):
    url = part["file"]["file_data"] if part["type"] == "file" else part["image_url"]["url"]
    return base64.b64decode(url.partition(",")[2], validate=True)


def colour_of(data, at=(1, 1)):
    """Rounded to black or full, since JPEG shifts it a little."""
    return tuple(255 * (value > 127) for value in Image.open(io.BytesIO(data)).convert("RGB").getpixel(at))


def parts_of(body, kind):
    contents = (message["content"] for message in body["messages"] if isinstance(message["content"], list))
    return [part for content in contents for part in content if part["type"] == kind]
