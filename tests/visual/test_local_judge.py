"""A judge in this process, on a tiny model with random weights."""

from dataclasses import replace

import pytest

from structbench import score_many
from structbench.errors import InputError
from structbench.visual import open_vision
from structbench.visual.pictures import as_image
from structbench.visual.viewers import LocalViewer
from tests.support.models import tiny_vision_model
from tests.support.rows import marked
from tests.visual.test_blind import TASK, Dot


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return str(tiny_vision_model(tmp_path_factory.mktemp("eyes")))


@pytest.mark.parametrize("questions", [["What is it?"], ["What is it?", "What was there?", "How many?"], ["Who?"] * 2])
def test_sharing_a_picture_among_questions_changes_no_answer(model, questions):
    viewer, png = LocalViewer(model), Dot().render("svg", "").png

    def alone(question):
        inputs = viewer._inputs(as_image(png, square=True), question)
        tokens = viewer._model.generate(**inputs, max_new_tokens=16, do_sample=False)[0, inputs["input_ids"].shape[1] :]
        return viewer._tokenizer.decode(tokens, skip_special_tokens=True).strip()

    said = viewer.answers(png, questions)
    assert said == list(map(alone, questions)) and len(set(said)) == len(set(questions))


@pytest.mark.parametrize("rules", ["published", "strict"])
def test_even_a_model_that_talks_nonsense_gives_a_verdict(model, rules):
    with open_vision(model, judge_local=True, blind_judge=True) as opened:
        (found,) = score_many([marked("<svg/>")], [TASK], rules, vision=replace(opened, renderer=Dot()))
    assert found.value is not None and (rules == "published" or found.value == 0)


def test_a_model_that_cannot_be_loaded_is_named(model, tmp_path):
    with pytest.raises(InputError, match=f"cannot load {tmp_path}"):
        LocalViewer(str(tmp_path))
