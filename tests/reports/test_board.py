"""The leaderboard's page, in headless Chromium."""

import itertools
import json
import random
import re

import pytest

import structbench
from structbench.api import open_models
from structbench.reports import disagreements
from tests.support.command import write_lines
from tests.support.pages import DESKTOP, HOSTILE, PHONE, SOB_PRICES, fits, is_in_sight, scored, sob_replies

SIZES = pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
TASKS = [structbench.task(f"Question {n}", gold={"n": n}, id=f"q{n}") for n in range(40)]


def answering(folder, model, wrong, **columns):
    return scored(folder, TASKS, [{"n": -1 if n in wrong else n} for n in range(40)], model, **columns)


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    """The top two differ on three rows. Those on which the models differ most are others."""
    folder = tmp_path_factory.mktemp("board")
    return structbench.leaderboard(
        answering(folder, "first", {38}, cost=0.002),
        answering(folder, "second", {37, 39}, cost=0.002),
        answering(folder, "twin", {37, 39}, cost=0.002),
        answering(folder, "free", {*range(20)}, prompt_tokens=5),
        answering(folder, HOSTILE, {*range(30)}, cost=0.0001),
    )


@pytest.fixture(scope="module")
def sob(tmp_path_factory):
    """gpt-5.5 has only five rows, all of them right, and most of Qwen's requests failed."""
    folder = tmp_path_factory.mktemp("sob")
    dataset, replies = sob_replies(folder)
    replies["gpt-5.5"] = [line for line in replies["gpt-5.5"] if line["scores"]["strict_json_em"]][:5]
    replies["Qwen3.5-35B-A3B"] = [
        line if n % 4 == 0 else {"id": line["id"], "model": line["model"], "reply": None, "error": "HTTP 500"}
        for n, line in enumerate(replies["Qwen3.5-35B-A3B"])
    ]
    file = write_lines(folder / "replies.jsonl", itertools.chain(*replies.values()))
    return structbench.leaderboard(*open_models([file], dataset, rules="strict"), price=SOB_PRICES)


def test_the_first_screen_gives_the_decision_on_real_models(show, sob):
    page = show(sob)
    decision = page.inner_text("#decision")
    assert re.findall("|".join(SOB_PRICES), decision) == ["gemini-2.5-pro", "phi-4", "gemma-3-27b-it", "phi-4"]
    lines = [" ".join(text.split()) for text in page.locator("#ranking > table tbody tr").all_inner_texts()]
    assert re.fullmatch(r"1 gemini-2.5-pro top score 0\.\d{3} \S+ \$[\d.]+", lines[0])
    assert re.fullmatch(r"1 phi-4 cheapest of rank 1 0\.\d{3} \S+ \$[\d.]+", lines[1])
    assert lines[3].startswith("4 claude-sonnet-4-6 0.4")
    unranked = {line.split()[1]: line for line in lines[4:]}
    assert "Not ranked" in unranked["gpt-5.5"] and "api_error" in unranked["Qwen3.5-35B-A3B"]
    assert "On its own rows it scores" in unranked["gpt-5.5"]
    assert "per 1,000 rows" in page.inner_text("#ranking .cost")
    cells = page.locator("#decision, #ranking > table :is(.cost, .model, td.figure)").all()
    for size in (DESKTOP, PHONE):
        page.set_viewport_size(size)
        assert all(map(is_in_sight, cells)) and fits(page)


@SIZES
def test_the_chosen_pair_s_disagreements_are_listed(show, board, size):
    page = show(board, size)

    def listed():
        return [" ".join(text.split()) for text in page.locator("#disagreements tbody tr").all_inner_texts()]

    assert sorted(listed()) == ["q37 1.000 ok 0.000 values", "q38 0.000 values 1.000 ok", "q39 1.000 ok 0.000 values"]
    assert page.inner_text("#pair") == "They disagree on 3 rows: first does better on 2, and second on 1."
    assert listed()[0].startswith(page.inner_text("#row-title")) and page.locator("#chosen mark").count() == 2
    page.click("#disagreements td:text-is('q38')")
    assert "0.000 values" in page.inner_text("#left-answer") and "Question 38" in page.inner_text("#prompt")
    page.select_option("#right", HOSTILE)
    assert len(listed()) == 31 and page.inner_text("#right-answer").startswith(HOSTILE) and fits(page)
    page.go_back()
    assert (page.input_value("#right"), page.inner_text("#row-title")) == ("second", "q38")
    page.select_option("#left", "twin")
    assert "disagree on no row" in page.inner_text("#pair") and not page.is_visible("#chosen")


def test_a_link_opens_its_row_or_says_why_not(show, board):
    page = show(board, at="#left=first&right=free&row=q7")
    assert page.inner_text("#row-title") == "q7" and is_in_sight(page.locator("#row-title"))
    page.evaluate("location.hash = 'row=q35'")
    page.wait_for_selector("#absent:has-text('q35 is not on this page')")


@SIZES
def test_the_plot_names_models_apart_and_leaves_out_one_without_a_price(show, board, size):
    page = show(board, size)
    labels = page.locator("#plot .label")
    labels.first.wait_for()
    assert labels.all_text_contents()[:3] == ["first", "second", "twin"]
    assert (labels.count(), page.locator("#plot circle").count()) == (4, 4)
    boxes = [label.bounding_box() for label in labels.all()]
    for one, other in itertools.permutations(boxes, 2):
        if one["x"] <= other["x"] < one["x"] + one["width"]:
            assert abs(one["y"] - other["y"]) >= 13
    text = page.inner_text("#scatter")
    assert "Score against cost" in text and "for lack of a price: free." in text and "tokens" not in text


def test_the_shading_names_its_baseline_and_configs_have_a_heat_map(show, tmp_path):
    tasks = [structbench.task("p", gold={"yes": n < 6}, id=f"q{n}", subset=HOSTILE[n % 2 :]) for n in range(8)]
    runs = [scored(tmp_path, tasks, [{"yes": reply}] * 8, f"{reply}") for reply in (True, False)]
    page = show(structbench.leaderboard(*runs))
    assert "constant is the highest baseline, at 0.750: the best fixed answer" in page.inner_text("#ranking .legend")
    assert page.locator("#ranking .baseline").first.get_attribute("width") == "75.00%"
    assert page.locator(".heat").all_inner_texts() == ["0.750"] * 2 + ["0.250"] * 2 and fits(page)


def test_a_full_page_has_some_rows_for_every_pair(show, tmp_path, monkeypatch):
    monkeypatch.setattr(disagreements, "_MOST_ANSWERS", 30)
    monkeypatch.setattr(disagreements, "BUDGET", 100_000)
    chance, wrong = random.Random(0), {}
    for model in range(12):
        # The last four differ from each other on just one or two rows.
        wrong[f"m{model}"] = set(chance.sample(range(40), 10)) if model < 8 else {*range(20), 20 + model}
    runs = [
        scored(tmp_path, TASKS, [{"n": f"{model} " * 5000 if n in rows else n} for n in range(40)], model)
        for model, rows in wrong.items()
    ]
    page = show(structbench.leaderboard(*runs))
    assert len(page.text_content("#data")) < 150_000
    listed = page.evaluate(
        """pairs => pairs.map(([left, right]) => {
            go({ left, right }, true);
            return [byId("pair").textContent, [...byId("disagreements").tBodies[0].rows].map((line) => line.cells[0].textContent)];
        })""",
        pairs := [list(pair) for pair in itertools.combinations(wrong, 2)],
    )
    for (left, right), (sentence, ids) in zip(pairs, listed, strict=True):
        differing = {f"q{n}" for n in wrong[left] ^ wrong[right]}
        assert ids and set(ids) <= differing and f"disagree on {len(differing)} rows" in sentence
        assert (f"shows {len(ids)} of those" in sentence) == (len(ids) < len(differing))


def test_a_row_with_samples_shows_the_reply_that_lost_it(show, tmp_path):
    steady = scored(tmp_path, TASKS[:1], [{"n": 0}], "steady")
    records = [{"id": "q0", "model": "shaky", "prediction": json.dumps({"n": n})} for n in (0, 7)]
    shaky = structbench.score_files(write_lines(tmp_path / "shaky.jsonl", records), TASKS[:1])
    text = show(structbench.leaderboard(steady, shaky)).inner_text("#right-answer")
    assert "0.500 values" in text and "mean of 2 replies" in text and '{"n": 7}' in text


def test_a_model_without_any_score_stops_nothing(show, tmp_path):
    failed = write_lines(
        tmp_path / "failed.jsonl", ({"id": task["id"], "prediction": None, "error": "HTTP 500"} for task in TASKS)
    )
    page = show(structbench.leaderboard(structbench.score_files(failed, TASKS), answering(tmp_path, "m", {1})))
    assert "none of its rows is scored" in page.inner_text("#unranked") and not page.is_visible("#chosen")


def test_one_model_alone(show, tmp_path):
    assert "only one model" in show(structbench.leaderboard(answering(tmp_path, "m", {1}))).inner_text("#answers")
