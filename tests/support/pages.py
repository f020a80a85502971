"""Open reports and leaderboards in headless Chromium."""

import contextlib
import json
import re

import structbench
from structbench.visual.needs import chromium
from tests.support.command import rows_of, run, write_lines
from tests.support.shared import shared, shared_lines

DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 375, "height": 667}
HOSTILE = '</script><script>window.ran = 1</script><img src=x onerror="window.ran = 1"><!--'
# Made up, in dollars for a million tokens in and out.
SOB_PRICES = {
    "gemini-2.5-pro": (2, 10),
    "gpt-5.5": (3, 12),
    "claude-sonnet-4-6": (3, 15),
    "gemma-3-27b-it": (0.1, 0.2),
    "Qwen3.5-35B-A3B": (0.2, 0.8),
    "phi-4": (0.07, 0.14),
}


@contextlib.contextmanager
def started_browser():
    """It can resolve no host."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium(), args=["--host-resolver-rules=MAP * ~NOTFOUND"])


def scored(folder, tasks, replies, model="m", rules=None, **columns):
    """One reply for each task, in order. None stands for no reply."""
    records = [
        {
            "id": task["id"],
            "model": model,
            "prediction": reply if isinstance(reply, str) else json.dumps(reply),
            **columns,
        }
        for task, reply in zip(tasks, replies, strict=True)
        if reply is not None
    ]
    file = write_lines(folder / f"replies-{len(list(folder.iterdir()))}.jsonl", records)
    return structbench.score_files(file, tasks, rules=rules)


def sob_replies(folder):
    """The dataset of SOB's image rows, and its six recorded models' replies by model."""
    dataset = folder / "sob"
    assert run("build", "--out", dataset, "--only", "sob", "--source", f"sob={shared('sources/sob')}").status == 0
    ids = {json.loads(row["meta"])["upstream_id"]: row["id"] for row in rows_of(dataset, "sob-image", "test")}
    replies = {}
    for line in shared_lines("oracles/sob-scored.jsonl.gz"):
        replies.setdefault(line["model"], []).append(line | {"id": ids[line["record_id"]]})
    return dataset, replies


def data_in(html):
    """What a page's script reads."""
    return json.loads(re.search(r'id="data">(.*?)</script>', html)[1])


def fits(page):
    """Nothing scrolls sideways, and no text has run as a script."""
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth && !window.ran")


def is_in_sight(locator):
    """All of it is on the screen, and its middle is not covered."""
    return locator.evaluate(
        """node => {
            const box = node.getClientRects()[0];
            if (!box || box.left < 0 || box.top < 0 || box.right > innerWidth || box.bottom > innerHeight) return false;
            return node.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
        }"""
    )
