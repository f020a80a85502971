"""Telling a file's encoding, wherever the pieces that it is read in happen to end."""

import pytest

from structbench.errors import InputError
from structbench.files import text


@pytest.fixture(params=[1, 2, 3, 7], autouse=True)
def small_pieces(request, monkeypatch):
    monkeypatch.setattr(text, "_PIECE", request.param)


@pytest.mark.parametrize(("content", "encoding"), [("a\n日本é🙂", "utf-8"), ("a\n“né” à\ncafé", "cp1252")])
def test_an_unmarked_file(tmp_path, content, encoding):
    (tmp_path / "a").write_bytes(content.encode(encoding))
    assert text.read_text(tmp_path / "a") == content


def test_mixed_encodings_are_refused_with_the_line(tmp_path):
    (tmp_path / "a").write_bytes("🙂\n\n".encode() + "café\n".encode("cp1252"))
    with pytest.raises(InputError, match="line 3"):
        text.read_text(tmp_path / "a")
