"""The report, in headless Chromium."""

import json

import pytest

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

    def open_report(replies, *options):
        assert run("report", replies, "--dataset", built, "--out", tmp_path / "r.html", *options).status == 0
        started.append(sync_playwright().start())
        browser = started[0].chromium.launch(executable_path=chromium(), args=["--host-resolver-rules=MAP * ~NOTFOUND"])
        page = browser.new_page()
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
    page.click('[data-reason="values"]')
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
