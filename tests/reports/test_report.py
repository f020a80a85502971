"""The report, in headless Chromium."""

import json
from functools import partial

import pytest

import structbench
from structbench.reports import run_page, sampling
from structbench.scoring.tasks.table import right_answer
from structbench.visual.needs import chromium
from tests.support.command import mixed_reply, rows_of, run, write_lines, write_replies
from tests.support.tools import require_renderer

HOSTILE = '</script><script>window.ran = 1</script><img src=x onerror="window.ran = 1"><!--'


@pytest.fixture
def opened(built, tmp_path):
    require_renderer("html")
    from playwright.sync_api import sync_playwright

    started = []

    def open_report(replies, *options, command="report", width=1280):
        assert run(command, replies, "--dataset", built, "--out", tmp_path / "r.html", *options).status == 0
        started.append(sync_playwright().start())
        browser = started[0].chromium.launch(executable_path=chromium(), args=["--host-resolver-rules=MAP * ~NOTFOUND"])
        page = browser.new_page(viewport={"width": width, "height": 800})
        page.on("pageerror", lambda error: pytest.fail(str(error)))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or pytest.fail(request.url))
        page.goto((tmp_path / "r.html").as_uri())
        return page

    yield open_report
    for playwright in started:
        playwright.stop()


def test_filter_open_a_row_and_show_markup_as_text(opened, built, tmp_path):
    rows = rows_of(built, "ifparse-all")
    replies = {rows[0]["id"]: HOSTILE, rows[1]["id"]: json.dumps(json.loads(rows[1]["gold"]) | {HOSTILE: 1})}
    page = opened(
        write_replies(tmp_path / "a.jsonl", rows, lambda row: replies.get(row["id"]) or mixed_reply(row)),
        "--title",
        HOSTILE,
    )
    listed = page.locator("#list tbody tr")
    assert (listed.count(), page.inner_text("h1")) == (50, HOSTILE)
    assert "ifparse by layout" in page.inner_text("#slices") and "onerror" not in page.inner_text("#reasons")
    page.click("#next")
    assert listed.count() == 2
    page.click('[data-reason="values"][data-rules="strict"]')
    assert {line.split("\t")[3] for line in listed.all_inner_texts()} == {"values"}
    listed.first.click()
    assert "Fields that differ" in page.inner_text("#row") and "Parse this" in page.inner_text("#row")
    page.click("#close")
    page.select_option("#reason", "")
    page.fill("#search", "WINDOW.RAN")
    assert listed.count() == 2
    listed.first.click()
    assert page.locator("#row pre").first.inner_text() == HOSTILE
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]


def test_twenty_thousand_rows_and_a_picture(opened, built, tmp_path):
    rows, visual = rows_of(built, "complex-json"), rows_of(built, "structeval-visual")[0]
    records = [{"id": rows[n % 26]["id"], "prediction": f"reply number {n}."} for n in range(20_000)]
    page = opened(
        write_lines(tmp_path / "a.jsonl", [*records, {"id": visual["id"], "prediction": right_answer(visual)}])
    )
    assert page.evaluate("document.querySelectorAll('*').length") < 2000
    page.fill("#search", "number 19999.")
    assert page.inner_text("#count") == "1 to 1 of 1"
    page.fill("#search", visual["id"])
    page.click("#list tbody tr")
    assert page.evaluate("document.images[0].decode().then(() => document.images[0].naturalWidth)") > 100


def test_a_markdown_table(built, tmp_path):
    replies = write_replies(tmp_path / "a.jsonl", rows_of(built, "complex-json"), right_answer)
    header, _, line = run("report", replies, "--dataset", built, "--markdown").out.splitlines()[:3]
    cells = dict(zip(*([cell.strip() for cell in text.split("|")] for text in (header, line)), strict=True))
    assert (cells["subset"], cells["published"], cells["strict"]) == ("complex-json", "1.000", "1.000")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth && !window.ran && !document.images.length")


@pytest.fixture
def hostile(tmp_path):
    """Two models' replies, with markup wherever a user's text can stand. The last ten rows have no reply."""
    gold = {HOSTILE: 1, "b": 2} | {f"k{n}": n for n in range(60)}
    tasks = [
        structbench.task(
            HOSTILE,
            gold=gold,
            id=f"{HOSTILE}{n}",
            subset=HOSTILE if n % 2 else "plain",
            meta={HOSTILE[:50]: HOSTILE[n % 3 : 50]},
        )
        for n in range(30)
    ]
    replies = [
        json.dumps(gold),
        json.dumps(gold | {HOSTILE: HOSTILE}),
        json.dumps({"b": 2}),
        f"<think>{{}}</think>{json.dumps(gold)}",
        HOSTILE,
    ]

    def scored(model, shift):
        records = [
            {"id": task["id"], "model": model, "prediction": replies[(n + shift) % 5], "cost": 1 + shift}
            for n, task in enumerate(tasks[:20])
        ]
        return structbench.score_files(write_lines(tmp_path / f"{shift}.jsonl", records), tasks, rules="both")

    return scored(HOSTILE, 0), scored("__proto__", 1)


@pytest.fixture(params=[1280, 390])
def shown(request, tmp_path):
    require_renderer("html")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium(), args=["--host-resolver-rules=MAP * ~NOTFOUND"])
        page, errors = browser.new_page(viewport={"width": request.param, "height": 800}), []
        page.on("pageerror", errors.append)

        def show(results):
            structbench.report(results, tmp_path / "page.html")
            page.goto((tmp_path / "page.html").as_uri())
            return page

        yield show
        assert errors == []


def test_working_in_the_report(shown, hostile):
    page = shown(hostile[0])
    listed = page.locator("#list tbody tr")
    assert (
        listed.count() == 20
        and "10 of 30" in page.inner_text("header")
        and page.locator(".worst").count() <= 1
        and fits(page)
    )
    page.click('[data-reason="syntax"][data-rules="published"]')
    assert (listed.count(), page.input_value("#rules")) == (8, "published")
    page.select_option("#subset", "plain")
    assert listed.count() == 4 and "4 published" in page.inner_text("#bars") and "15 rows" in page.inner_text("#totals")
    page.go_back()
    assert (listed.count(), page.input_value("#subset")) == (8, "")
    page.click("#clear")
    page.locator("#field-table tbody button").first.click()
    assert HOSTILE in page.inner_text("#field") and listed.count() == 6
    page.fill("#search", "missing")
    listed.first.focus()
    page.keyboard.press("Enter")
    assert page.locator("#row tbody tr").count() == 61 and fits(page)
    address, scrolled = page.url, page.evaluate("scrollY")
    page.keyboard.press("Escape")
    assert page.evaluate("[document.activeElement.tagName, scrollY]") == ["TR", scrolled]
    page.goto("about:blank")
    page.goto(address)
    assert page.is_visible("#row") and (page.input_value("#search"), listed.count()) == ("missing", 2)


def test_the_leaderboards_page(shown, hostile):
    page = shown(structbench.leaderboard(*hostile))
    assert (
        HOSTILE in page.inner_text("#ranking")
        and page.locator("#scatter circle").count() == 2
        and page.locator(".heat").count() == 4
    )
    before = page.inner_text("#left-answer"), page.inner_text("#right-answer")
    page.select_option("#left", page.input_value("#right"))
    assert before[0] != before[1] == page.inner_text("#left-answer") and fits(page)
    page.go_back()
    assert page.inner_text("#left-answer") == before[0]


def test_a_large_report_embeds_a_stated_sample(built, tmp_path, monkeypatch):
    monkeypatch.setattr(run_page, "Sample", partial(sampling.Sample, budget=50_000))
    rows = rows_of(built, "complex-json")
    records = [
        {"id": rows[n % 26]["id"], "prediction": f"Try {n}: {rows[n % 26]['gold'] if n % 10 else ''}"}
        for n in range(2000)
    ]
    results = structbench.score_files(write_lines(tmp_path / "a.jsonl", records), built)
    sample, whole = structbench.report(results), structbench.report(results, all_rows=True)
    assert (
        "All 2,000 replies are counted" in sample and "are counted" not in whole and len(sample) < 120_000 < len(whole)
    )
    assert sample.count('[0.0,"syntax"') > sample.count('[1.0,"ok"') > 0
