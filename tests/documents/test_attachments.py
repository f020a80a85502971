"""Pictures and PDFs become small references, whatever form they come in, and a bad one is refused by name."""

import base64
import hashlib
import io
import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy
import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from structbench.data import media
from structbench.data.attachments import (
    Attachment,
    AttachmentError,
    attached,
    by_content,
    cell_items,
    inlined,
    referring,
)
from structbench.data.folders import read_folder
from structbench.errors import InputError
from tests.support.documents import BLUE, GREEN, RED, bytes_of, colour_of, data_url, pdf, picture

PNG = picture()


def sent(item, folder, pdf_as_pictures=False):
    return Attachment.of(json.loads(json.dumps(attached(item, folder)))).for_api(pdf_as_pictures)


def turn(*parts):
    return [{"role": "user", "content": list(parts)}]


def test_every_form_of_a_picture_is_sent_as_its_bytes(tmp_path):
    (tmp_path / "in here").mkdir()
    (path := tmp_path / "in here" / "a.jpg").write_bytes(PNG)
    paths = [
        "in here/a.jpg",
        " in here\\a.jpg ",
        path,
        str(path),
        path.as_uri(),
        {"bytes": None, "path": "in here/a.jpg"},
    ]
    inline = [PNG, {"bytes": PNG, "path": "gone.png"}, data_url(PNG, "image/jpeg"), base64.encodebytes(PNG).decode()]
    for item in [*paths, *inline]:
        assert sent(item, tmp_path) == [{"type": "image_url", "image_url": {"url": data_url(PNG)}}], item
        assert Attachment.of(attached(item, tmp_path)).sha256 == hashlib.sha256(PNG).hexdigest()
    assert colour_of(bytes_of(*sent(Image.new("CMYK", (9, 9), (255, 255, 0, 0)), tmp_path))) == BLUE


def test_a_reference_is_small(tmp_path):
    noise = numpy.random.default_rng(0).integers(0, 255, (300, 300, 3), dtype="uint8")
    assert len(json.dumps(attached(Image.fromarray(noise), tmp_path))) < 300


@pytest.mark.parametrize(
    ("cell", "items"),
    [
        (None, []), (" ", []), (float("nan"), []), ([], []), ("[]", []), ("[1].png", ["[1].png"]), (b"x", [b"x"]),
        ({"bytes": None, "path": None}, []), ('["a.png", "b.pdf"]', ["a.png", "b.pdf"]),
        ("['a.png', 'b.pdf']", ["a.png", "b.pdf"]), (numpy.array(["a", None, "b"]), ["a", "b"]),
    ],
)  # fmt: skip
def test_what_a_cell_holds(cell, items):
    assert cell_items(cell) == items


def test_a_pdf_goes_as_a_file_without_its_name_or_as_its_pages(tmp_path):
    (tmp_path / "total-is-7.png").write_bytes(data := pdf(RED, GREEN, BLUE))
    file = {"filename": "document.pdf", "file_data": data_url(data, "application/pdf")}
    assert sent("total-is-7.png", tmp_path) == [{"type": "file", "file": file}]
    pages = list(map(bytes_of, sent("total-is-7.png", tmp_path, True)))
    assert list(map(colour_of, pages)) == [RED, GREEN, BLUE]
    assert Image.open(io.BytesIO(pages[0])).size == (1568, 784)
    preview = Image.open(io.BytesIO(Attachment.of(attached(data, tmp_path)).preview(100)))
    assert (preview.format, preview.size) == ("PNG", (100, 50))


def test_what_is_typed_into_a_form_is_drawn(tmp_path):
    form = b"""%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[4 0 R]/NeedAppearances true/DA(/Helv 30 Tf 0 g)>>>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 50]/Annots[4 0 R]>>endobj
4 0 obj<</Type/Annot/Subtype/Widget/FT/Tx/T(total)/V(1200.50)/Rect[0 0 200 50]/F 4/P 3 0 R>>endobj
trailer<</Root 1 0 R>>"""
    assert Image.open(io.BytesIO(bytes_of(*sent(form, tmp_path, True)))).convert("L").getextrema()[0] < 50


def test_formats_that_apis_refuse_are_converted_as_a_viewer_shows_them(tmp_path):
    pages = sent(picture(RED, "TIFF", more=[GREEN, BLUE]), tmp_path)
    assert [colour_of(bytes_of(page)) for page in pages] == [RED, GREEN, BLUE]
    pages = sent(Image.open(io.BytesIO(picture(RED, "TIFF", more=[BLUE]))), tmp_path)
    assert [colour_of(bytes_of(page)) for page in pages] == [RED, BLUE]
    assert sent(picture(GREEN, "BMP"), tmp_path)[0]["image_url"]["url"].startswith("data:image/jpeg;base64,/9j/")
    turned = Image.Exif()
    turned[0x0112] = 6
    for form in ("TIFF", "JPEG"):
        (page,) = Attachment.of(attached(picture(RED, form, exif=turned), tmp_path)).pictures("PNG")
        assert Image.open(io.BytesIO(page)).size == (20, 40)
    for mode, value, shown in (("RGBA", (0, 0, 0, 0), 255), ("I;16", 20_000, 0), ("I;16", 50_000, 255), ("1", 1, 255)):
        Image.new(mode, (8, 8), value).save(buffer := io.BytesIO(), "TIFF")
        assert colour_of(bytes_of(*sent(buffer.getvalue(), tmp_path))) == (shown,) * 3, mode


def many_pages(count):
    document = pypdfium2.PdfDocument.new()
    for _ in range(count):
        document.new_page(10, 10)
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


LOCK = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(%b)/U(%b)>>/Root" % (b"o" * 32, b"u" * 32)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        pytest.param(None, "is not found", id="missing"),
        pytest.param(b"", "is empty", id="empty"),
        pytest.param(b"password=hunter2", "is no PDF, and no picture", id="text"),
        pytest.param(PNG[:-30], "is damaged", id="cut PNG"),
        pytest.param(picture(form="JPEG", size=(400, 400))[:-500], "is damaged", id="cut JPEG"),
        pytest.param(pdf()[:200], "is damaged", id="cut PDF"),
        pytest.param(pdf().replace(b"/Root", LOCK), "is encrypted", id="encrypted"),
        pytest.param(many_pages(301), "has more than 300 pages", id="long"),
    ],
)
def test_a_bad_file_is_named(tmp_path, data, cause):
    if data is not None:
        (tmp_path / "a.pdf").write_bytes(data)
    with pytest.raises(AttachmentError, match=f"^a.pdf {cause}"):
        attached("a.pdf", tmp_path)


def test_other_things_that_cannot_be_sent(tmp_path, monkeypatch):
    with (tmp_path / "huge.png").open("wb") as huge:
        huge.truncate(50_000_001)
    monkeypatch.setattr(media, "MAX_PIXELS", 799)
    cases = {
        "huge.png": "larger than 50 MB",
        ".": "not found",
        "a\0b": "not found",
        "x" * 5000: "cannot be read",
        7: "no path",
    }
    for item, cause in (cases | {PNG: "million pixels", "https://example.com/a.PDF?x=1": "download it"}).items():
        with pytest.raises(AttachmentError, match=cause):
            attached(item, tmp_path)


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@settings(max_examples=120)
@given(
    st.sampled_from(["PNG", "JPEG", "GIF", "WEBP", "TIFF", "BMP", "PDF"]), st.integers(0, 2000), st.binary(max_size=4)
)
def test_a_damaged_file_is_refused_or_can_be_sent(tmp_path_factory, form, place, junk):
    data = picture(form=form, more=[BLUE] if form == "TIFF" else ())
    place %= len(data)
    try:
        parts = sent(data[:place] + junk + data[place + 4 :], tmp_path_factory.getbasetemp(), True)
    except AttachmentError as error:
        assert error.name == "the attachment"
    else:
        assert parts and all(map(bytes_of, parts))


def test_a_user_s_parts_come_back_as_they_were(tmp_path):
    parts = [
        {"type": "text", "text": "Total?"},
        {"type": "image_url", "image_url": {"url": data_url(PNG), "detail": "low"}, "cache_control": {"type": "x"}},
        {"type": "image_url", "image_url": {"url": "https://example.com/a.png", "detail": "high"}},
        {"type": "file", "file": {"filename": "q2.pdf", "file_data": data_url(pdf(), "application/pdf")}},
        {"type": "file", "file": {"file_id": "file-1"}},
        {"type": "file", "file": {"filename": "a.csv", "file_data": data_url(b"a,b", "text/csv")}},
        {"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}},
    ]
    held = [referring(part, tmp_path) for part in parts]
    assert [number for number, part in enumerate(held) if Attachment.of(part)] == [1, 3]
    assert inlined(turn(*held)) == turn(*parts)


def test_other_dialects_of_a_picture(tmp_path):
    (tmp_path / "a.png").write_bytes(PNG)
    for part in (
        {
            "type": "image",
            "source": {"type": "base64", "media_type": "image/png", "data": base64.b64encode(PNG).decode()},
        },
        {"type": "input_image", "image_url": data_url(PNG)},
        {"type": "image_url", "image_url": data_url(PNG)},
        {"type": "image_url", "image_url": {"url": "a.png", "detail": None}, "text": None},
        {"type": "image", "image": "a.png"},
    ):
        expected = {"type": "image_url", "image_url": {"url": data_url(PNG)}}
        assert inlined(turn(referring(part, tmp_path))) == turn(expected)


def test_a_document_counts_by_its_content(tmp_path):
    (tmp_path / "a.png").write_bytes(PNG)
    first = turn(attached("a.png", tmp_path))
    shutil.copy(tmp_path / "a.png", tmp_path / "b.png")
    assert (
        by_content(first) == by_content(turn(attached("b.png", tmp_path))) == by_content(turn(attached(PNG, tmp_path)))
    )
    (tmp_path / "a.png").write_bytes(picture(BLUE))
    assert by_content(first) != by_content(turn(attached("a.png", tmp_path)))
    with pytest.raises(AttachmentError, match=r"a\.png has changed"):
        inlined(first)


def test_threads_may_share_the_work(tmp_path):
    colours = [RED, GREEN, BLUE] * 8
    with ThreadPoolExecutor(8) as pool:
        assert (
            list(pool.map(lambda colour: colour_of(bytes_of(*sent(pdf(colour), tmp_path, True))), colours)) == colours
        )


def test_a_folder_s_documents_and_their_gold(tmp_path):
    names = """a.PDF a.gold.json a.json b.png b.txt b.json 2024/a.jpg 2024/A.JSON c.v2.md license.jpg notes.docx labels.csv
    README.md LICENSE .DS_Store .git/x.png __MACOSX/._a.PDF Thumbs.db prompt.txt gold/d.txt""".split()
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "2024" / "loop").symlink_to(tmp_path)
    folder = read_folder(tmp_path, [tmp_path / "prompt.txt", tmp_path / "gold", tmp_path])
    assert {one.id: (one.is_text, one.gold and one.gold.name) for one in folder.documents} == {
        "a": (False, "a.gold.json"),
        "b.png": (False, "b.json"),
        "b.txt": (True, "b.json"),
        "c.v2": (True, None),
        "license": (False, None),
        "2024/a": (False, "A.JSON"),
    }
    assert folder.others == ["a.json", "labels.csv", "notes.docx"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_in_another_encoding_is_refused(tmp_path):
    (tmp_path / os.fsdecode(b"caf\xe9.png")).touch()
    with pytest.raises(InputError, match=r"not UTF-8.*caf"):
        read_folder(tmp_path)
