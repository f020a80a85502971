"""What a page holds of a row's messages, pictures and PDFs."""

import base64
import io
import json
import random

import pytest
from PIL import Image

import structbench
from structbench.reports import run_page
from tests.support.command import write_lines
from tests.support.documents import BLUE, GREEN, RED, pdf, picture
from tests.support.pages import data_in


def data_of(results, **options):
    return data_in(structbench.report(results, **options))


def colour(attachment):
    image = Image.open(io.BytesIO(base64.b64decode(attachment["picture"].partition(",")[2]))).convert("RGB")
    return image.getpixel((image.width // 2, image.height // 2))


def with_documents(folder, documents, wrong=()):
    """Results of a task for each document."""
    for name, content in documents.items():
        (folder / name).write_bytes(content)
    tasks = write_lines(folder / "tasks.jsonl", ({"id": name, "scan": name, "gold": {"n": 1}} for name in documents))
    replies = ({"id": name, "prediction": json.dumps({"n": int(name not in wrong)})} for name in documents)
    return structbench.score_files(write_lines(folder / "replies.jsonl", replies), tasks, attach="scan")


def test_previews_are_of_the_picture_and_of_the_first_page(tmp_path):
    found = data_of(with_documents(tmp_path, {"a.png": picture(RED), "b.pdf": pdf(GREEN, BLUE)}))["attachments"]
    first, second = found.values()
    assert (colour(first), colour(second)) == (pytest.approx(RED, abs=8), pytest.approx(GREEN, abs=8))
    assert (second["name"], second["note"]) == ("b.pdf", "(the first of 2 pages)")


def test_a_file_that_is_gone_or_changed_is_said_and_not_embedded(tmp_path):
    with_documents(tmp_path, {"a.png": picture(RED), "b.png": picture(GREEN)}).save(tmp_path / "results.jsonl")
    (tmp_path / "a.png").unlink()
    (tmp_path / "b.png").write_bytes(picture(BLUE))
    results = structbench.load_results(tmp_path / "results.jsonl")
    gone, changed = data_of(results)["attachments"].values()
    assert "no longer" in gone["note"] and "has changed" in changed["note"]
    assert not any(text in structbench.report(results) for text in ("data:image/", str(tmp_path)))


def test_when_previews_do_not_all_fit_failed_rows_get_theirs(tmp_path, monkeypatch):
    def noise(seed):
        Image.frombytes("L", (200, 200), random.Random(seed).randbytes(40_000)).save(buffer := io.BytesIO(), "PNG")
        return buffer.getvalue()

    monkeypatch.setattr(run_page, "PAGE_SIZE", 20_000)
    results = with_documents(tmp_path, {f"{n}.png": noise(n) for n in range(5)}, wrong={"3.png"})
    found = {one["name"]: one for one in data_of(results)["attachments"].values()}
    assert [name for name in found if "picture" in found[name]] == ["3.png"] and "full" in found["0.png"]["note"]
    assert all("picture" in one for one in data_of(results, all_rows=True)["attachments"].values())
