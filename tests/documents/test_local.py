"""A vision model in this process is given a task's roles, pictures and pages."""

import json

import pytest

from structbench.providers import local
from tests.support.command import read_lines, run, write_lines
from tests.support.documents import BLUE, GREEN, RED, data_url, pdf, picture
from tests.support.models import tiny_model, tiny_vision_model


@pytest.fixture(scope="module")
def vision_model(tmp_path_factory):
    return tiny_vision_model(tmp_path_factory.mktemp("vision"))


def ask(model, tmp_path, *contents):
    system = {"role": "developer", "content": "Be exact."}
    tasks = ({"messages": [system, {"role": "user", "content": one}], "gold": {"n": 1}} for one in contents)
    where = ["--dataset", write_lines(tmp_path / "tasks.jsonl", tasks), "--out", tmp_path / "run.jsonl"]
    return run("run", "--model", model, "--local", *where, "--max-tokens", 4)


def image(url):
    return {"type": "image_url", "image_url": {"url": url}}


def file(data):
    return {"type": "file", "file": {"file_data": data_url(data, "application/pdf")}}


def test_the_processor_gets_the_roles_and_every_page_in_order(vision_model, tmp_path, monkeypatch):
    seen, processed = {}, local.processed

    def noting(processor, prompt, images):
        seen[prompt] = [tuple(255 * (value > 127) for value in one.getpixel((1, 1))) for one in images]
        return processed(processor, prompt, images)

    monkeypatch.setattr(local, "processed", noting)
    mixed = [image(data_url(picture(RED))), {"type": "text", "text": "and"}, file(pdf(GREEN, BLUE))]
    done = ask(vision_model, tmp_path, mixed, "Just text.")
    assert done.status == 0, done.err
    assert seen["system: Be exact.;user: <image>and<image><image>;"] == [RED, GREEN, BLUE]
    assert seen["system: Be exact.;user: Just text.;"] == []
    with_pictures, without = (line["usage"]["prompt_tokens"] for line in read_lines(tmp_path / "run.jsonl"))
    # The tokenizer has a token for each byte, and puts a space first.
    assert with_pictures > without == 1 + len("system: Be exact.;user: Just text.;")


def test_a_document_that_does_not_fit_fails_only_its_row(tmp_path):
    config = json.loads((path := tiny_vision_model(tmp_path / "model") / "config.json").read_text())
    config["text_config"]["max_position_embeddings"] = 100
    path.write_text(json.dumps(config))
    ask(path.parent, tmp_path, [file(pdf(*[RED] * 8))], "Just text.")
    long, short = read_lines(tmp_path / "run.jsonl")
    assert "the model takes 100" in long["error"] and "error" not in short


def test_what_a_local_model_cannot_be_given_is_refused(vision_model, tmp_path):
    text_only = tiny_model(tmp_path / "text-only")
    assert ask(text_only, tmp_path, [image(data_url(picture()))]).refused("text-only reads only text")
    assert ask(vision_model, tmp_path, [image("https://example.com/a.png")]).refused("nothing is fetched")
    assert ask(text_only, tmp_path, [{"type": "text", "text": "In parts."}]).status == 0
