"""The report, in headless Chromium."""

import json
from functools import partial
from urllib.parse import quote

import pytest

import structbench
from structbench.reports import run_page, sampling
from structbench.scoring.tasks.table import right_answer
from tests.support.command import mixed_reply, rows_of, run, write_lines, write_replies
from tests.support.decisions import answered, failed
from tests.support.documents import picture
from tests.support.pages import DESKTOP, HOSTILE, PHONE, data_in, fits, is_in_sight, scored

SIZES = pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
ODD_IDS = ["a+b & c=d", "100% #2", "é/日本?", "x y", "x+y"]


@pytest.fixture(scope="module")
def invoices(tmp_path_factory):
    """120 rows in two configs. The currency is in lower case in every third, and the total is wrong in every tenth."""
    ids = [*(f"inv-{n}" for n in range(115)), *ODD_IDS]
    gold = {"currency": "USD", "total": 10}
    tasks = [
        structbench.task(f"Invoice {n}", gold=gold, id=name, subset="ab"[n >= 100], meta={"vendor": f"v{n % 4}"})
        for n, name in enumerate(ids)
    ]
    replies = [{"currency": "USD" if n % 3 else "usd", "total": 10 if n % 10 else 11} for n in range(120)]
    return scored(tmp_path_factory.mktemp("invoices"), tasks, replies)


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """Markup wherever a user's text can stand. The last ten rows have no reply."""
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
    replies = [gold, gold | {HOSTILE: HOSTILE}, {"b": 2}, f"<think>{{}}</think>{json.dumps(gold)}", HOSTILE]
    return scored(tmp_path_factory.mktemp("hostile"), tasks, replies * 4 + [None] * 10, HOSTILE, rules="both")


def test_filter_open_a_row_and_show_markup_as_text(show, built, tmp_path):
    rows = rows_of(built, "ifparse-all")
    replies = {rows[0]["id"]: HOSTILE, rows[1]["id"]: json.dumps(json.loads(rows[1]["gold"]) | {HOSTILE: 1})}
    file = write_replies(tmp_path / "a.jsonl", rows, lambda row: replies.get(row["id"]) or mixed_reply(row))
    page = show(structbench.score_files(file, built), title=HOSTILE)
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


def test_twenty_thousand_rows_and_a_picture(show, built, tmp_path):
    rows, visual = rows_of(built, "complex-json"), rows_of(built, "structeval-visual")[0]
    records = [{"id": rows[n % 26]["id"], "prediction": f"reply number {n}."} for n in range(20_000)]
    file = write_lines(tmp_path / "a.jsonl", [*records, {"id": visual["id"], "prediction": right_answer(visual)}])
    page = show(structbench.score_files(file, built))
    assert page.evaluate("document.querySelectorAll('*').length") < 3000
    page.fill("#search", "number 19999.")
    assert page.inner_text("#count") == "1 to 1 of 1"
    page.fill("#search", visual["id"])
    page.click("#list tbody tr")
    assert page.evaluate("document.images[0].decode().then(() => document.images[0].naturalWidth)") > 100


@SIZES
def test_working_in_the_report(show, hostile, size):
    page = show(hostile, size)
    listed = page.locator("#list tbody tr")
    assert listed.count() == 20 and "10 of 30" in page.inner_text("#partial") and fits(page)
    page.click('[data-reason="syntax"][data-rules="published"]')
    assert (listed.count(), page.input_value("#rules")) == (8, "published")
    page.select_option("#subset", "plain")
    assert listed.count() == 4 and "4 published" in page.inner_text("#bars") and "15 rows" in page.inner_text("#totals")
    page.go_back()
    assert (listed.count(), page.input_value("#subset")) == (8, "")
    page.click("#clear")
    page.locator("#field-table tbody a").first.click()
    assert HOSTILE in page.inner_text("#field") and listed.count() == 6 and fits(page)
    page.fill("#search", "missing")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    assert page.locator("#row tbody tr").count() == 61 and fits(page)
    address, scrolled = page.url, page.evaluate("scrollY")
    page.keyboard.press("Escape")
    assert page.evaluate("[document.activeElement.tagName, scrollY, document.images.length]") == ["TR", scrolled, 0]
    page.goto("about:blank")
    page.goto(address)
    assert page.is_visible("#row") and (page.input_value("#search"), listed.count()) == ("missing", 2)


@SIZES
def test_the_first_screen_has_the_score_the_share_and_the_weakest_field(show, invoices, size):
    page = show(invoices, size)
    # 40 currencies and 12 totals are wrong, of 240 values. Four rows have both faults.
    assert page.locator(".headline strong").all_inner_texts() == ["0.783", "60%"]
    weakest = page.locator("#weak-fields article").first
    assert weakest.locator("a").inner_text() == "currency" and weakest.locator("mark").all_inner_texts() == [
        "USD",
        "usd",
    ]
    assert "34 of 34 wrong values match with --match currency=text" in weakest.inner_text()
    assert all(map(is_in_sight, [*page.locator(".headline").all(), weakest.locator(".suggestion")])) and fits(page)


def test_scores_slices_and_fields_lead_to_their_rows(show, invoices):
    page = show(invoices)
    links = {
        ".headline >> nth=0": 120,
        "#wholly-right": 72,
        "#chart a >> nth=1": 20,
        "#slices a:text('v1')": 30,
        "#bars a": 48,
        "#weak-fields a >> nth=0": 34,
    }
    for link, count in links.items():
        page.click(link)
        assert page.inner_text("#count").endswith(f" of {count}") and is_in_sight(page.locator("#list tbody tr:focus"))
    page.click(".headline >> nth=0")
    assert page.locator("#list td.strict").all_inner_texts()[:5] == ["0.000"] * 4 + ["0.500"]


def test_a_link_opens_its_row_or_says_why_not(show, invoices):
    page = show(invoices, at="#reason=ok&row=inv-90")
    assert page.inner_text("#row-title") == "inv-90" and "Invoice 90" in page.inner_text("#row")
    for address, name in [*((quote(name, safe=""), name) for name in ODD_IDS), (ODD_IDS[0], ODD_IDS[0])]:
        page.evaluate("address => location.hash = address", f"row={address}")
        page.wait_for_selector(f"#row-title:text-is({json.dumps(name, ensure_ascii=False)})")
    for name in ODD_IDS[1:]:
        page.click("#next-row")
        assert page.inner_text("#row-title") == name
    page.click("#close")
    focused = page.locator("#list tr:focus td").first
    assert (focused.inner_text(), page.inner_text("#count")) == (ODD_IDS[-1], "101 to 120 of 120") and is_in_sight(
        focused
    )
    for address, why in [("row=inv-999", "no row with the id inv-999"), ("row=inv-1&sample=3", "no reply number 3")]:
        page.evaluate("address => location.hash = address", address)
        page.wait_for_selector(f"#row .warning:has-text('{why}')")


@SIZES
def test_search_comes_first_and_nothing_covers_the_focus(show, invoices, size):
    page = show(invoices, size)
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.id") == "search"
    for key, end in [("Tab", "next"), ("Shift+Tab", "search")]:
        for _ in range(60):
            page.keyboard.press(key)
            top, bar, name = page.evaluate(
                "[document.activeElement.getBoundingClientRect().top, scope.getBoundingClientRect().bottom, document.activeElement.id]"
            )
            assert top >= bar or name in ("search", "subset")
            if name == end:
                break
        assert name == end


def test_the_diff_shows_what_differs(show, tmp_path):
    long = "lorem ipsum " * 2000
    pairs = {
        "spaces": ("a   b", "a b"),
        "tab": ("a b", "a\tb"),
        "end": ("a", "a\n"),
        "hidden": ("ab", "a\u200bb"),
        "turned": ("ab", "a\u202eb"),
        "alike": ("Data", "D\u0430ta"),
        "type": (1, "1"),
        "long": (f"{long}4,100 {long}", f"{long}9,100 {long}"),
        "any": ({"x-any": ["IBM", "Big Blue"]}, "Big Red"),
    }
    gold, reply = ({field: pair[side] for field, pair in pairs.items()} for side in (0, 1))
    schema = {"type": "object", "additionalProperties": {"x-match": "exact"}}
    page = show(scored(tmp_path, [structbench.task("p", schema, gold, id="a")], [reply]), at="#row=a")
    lines = {line.locator("td").first.inner_text(): line for line in page.locator("#row tbody tr").all()}
    assert {field: line.locator("mark").all_text_contents() for field, line in lines.items()} == {
        "spaces": ["  "],
        "tab": [" ", "\t"],
        "end": ["\n"],
        "hidden": ["U+200B"],
        "turned": ["U+202E"],
        "alike": ["a", "\u0430"],
        "type": ['"', '"'],
        "long": ["4", "9"],
        "any": ["Blue", "Red"],
    }
    assert all(mark.bounding_box()["width"] > 5 for mark in page.locator("#row mark").all())
    assert "cyrillic" in lines["alike"].inner_text() and len(lines["long"].inner_text()) < 800
    assert lines["any"].locator(".expected").inner_text() == 'any of\n"Big Blue"\nor "IBM"'


def test_a_row_shows_its_messages_and_pictures_and_fetches_nothing(show, tmp_path):
    name = "<b>&scan"
    (tmp_path / f"{name}.png").write_bytes(picture())
    urls = [f"{name}.png", "http://pictures.invalid/a.png"]
    content = [{"type": "text", "text": "Total?"}, *({"type": "image_url", "image_url": {"url": url}} for url in urls)]
    messages = [{"role": "system", "content": HOSTILE}, {"role": "user", "content": content}]
    tasks = write_lines(tmp_path / "tasks.jsonl", [{"id": "a", "messages": messages, "gold": {"n": 1}}])
    replies = write_lines(tmp_path / "replies.jsonl", [{"id": "a", "prediction": "{}"}])
    page = show(structbench.score_files(replies, tasks), at="#row=a")
    system, user = page.locator(".message").all_inner_texts()
    assert system == f"system\n{HOSTILE}" and user.startswith("user\nTotal?") and all(url in user for url in urls)
    assert page.evaluate("Promise.all([...document.images].map(one => one.decode().then(() => one.alt)))") == [
        f"A preview of {name}.png"
    ]


def test_gold_that_breaks_its_schema_leads_to_its_rows(show, tmp_path):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    golds = [{"n": "none" if n < 2 else n} for n in range(5)]
    lines = (
        {"id": f"r{n}", "schema": schema, "gold": gold, "prediction": json.dumps(gold)} for n, gold in enumerate(golds)
    )
    page = show(structbench.score_files(write_lines(tmp_path / "replies.jsonl", lines)))
    assert "2 of the 5 rows" in page.inner_text("#gold-faults")
    page.click("#gold-faults a")
    assert page.locator("#list td:first-child").all_inner_texts() == ["r0", "r1"]


def test_a_large_report_embeds_a_stated_sample(show, built, tmp_path, monkeypatch):
    monkeypatch.setattr(run_page, "Sample", partial(sampling.Sample, budget=50_000))
    rows = rows_of(built, "complex-json")
    records = [
        {"id": rows[n % 26]["id"], "prediction": f"Try {n}: {rows[n % 26]['gold'] if n % 10 else ''}"}
        for n in range(2000)
    ]
    results = structbench.score_files(write_lines(tmp_path / "a.jsonl", records), built)
    sample, whole = structbench.report(results), structbench.report(results, all_rows=True)
    assert "All 2,000 replies are counted" in sample and "are counted" not in whole
    held = [
        len(json.dumps([data[key] for key in ("rows", "texts", "prompts")])) for data in map(data_in, (sample, whole))
    ]
    assert held[0] < 100_000 < held[1] and sample.count('[0.0,"syntax"') > sample.count('[1.0,"ok"') > 0
    assert "--all-rows" in show(results, at=f"#row={rows[0]['id']}&sample=999").inner_text("#row")


def test_rows_that_fit_are_all_embedded(invoices, monkeypatch):
    whole = data_in(structbench.report(invoices))
    size = len(json.dumps([whole[key] for key in ("rows", "texts", "prompts")]))
    monkeypatch.setattr(run_page, "Sample", partial(sampling.Sample, budget=1.2 * size))
    assert len(data_in(structbench.report(invoices))["rows"]) == 120


def test_a_markdown_table(built, tmp_path):
    replies = write_replies(tmp_path / "a.jsonl", rows_of(built, "complex-json"), right_answer)
    lines = run("report", replies, "--dataset", built, "--markdown").out.splitlines()
    header, _, line = (text for text in lines if text.startswith("|"))
    cells = dict(zip(*([cell.strip() for cell in text.split("|")] for text in (header, line)), strict=True))
    assert (cells["subset"], cells["published"], cells["strict"]) == ("complex-json", "1.000", "1.000")


def test_markdown_leads_with_the_score_and_explains_weak_fields(invoices):
    text = structbench.report(invoices, markdown=True)
    assert text.startswith("Strict score 0.783") and "60% of the answers are wholly right" in text
    assert (
        '  - `expected "USD", got "usd" (34 times)`\n  - 34 of 34 wrong values match with `--match currency=text`'
        in text
    )


def test_markdown_keeps_text_as_text(tmp_path):
    parser = pytest.importorskip("markdown_it").MarkdownIt("commonmark").enable("table")
    name = "` <img src=x> ``\n# [a](b)"
    results = scored(tmp_path, [structbench.task("p", gold={name: f"{name}A"}, subset=name)], [{name: f"{name}a"}])
    html = parser.render(structbench.report(results, markdown=True))
    assert "--match" in html and not any(tag in html for tag in ("<img", "<h1", "<a "))


def test_samples_are_called_replies_and_a_slice_that_failed_is_listed(show):
    replies = [answered(row, True, lang="de") for row in (0, 0, 1)] + [failed(2, lang="fr")]
    page = show(structbench.score_files(replies))
    assert page.inner_text("#totals").startswith("4 replies")
    assert "none scored" in page.locator("tr", has_text="fr").first.text_content()
