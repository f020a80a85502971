"""Remakes docs/report.png from generated invoices, and docs/leaderboard.png from SOB's recorded replies.

python -m tests.docs.make_pictures
"""

import itertools
import tempfile
from pathlib import Path
from random import Random

import structbench
from structbench.api import open_models
from tests.support.command import write_lines
from tests.support.pages import SOB_PRICES, scored, sob_replies, started_browser
from tests.support.shared import ROOT

VENDORS = ("Harbor Freight Lines", "Müller Maschinenbau", "Oak & Ash Joinery", "Northwind Paper")


def invoice(chance):
    return {
        "number": f"INV-{chance.randrange(10_000):04}",
        "vendor": chance.choice(VENDORS),
        "date": f"2024-03-{chance.randrange(10, 29)}",
        "currency": chance.choice(["USD", "EUR"]),
        "total": chance.randrange(10_000, 500_000) / 100,
    }


def misread(gold, chance):
    """With the kinds of slip that models make, each at its own rate."""
    slips = {
        "currency": (0.22, gold["currency"].lower()),
        "vendor": (0.16, gold["vendor"].replace("ü", "u").replace(" Paper", "")),
        "date": (0.08, f"{gold['date'][-2:]} March 2024"),
        "number": (0.07, gold["number"].replace("0", "O", 1).replace("8", "3", 1)),
        "total": (0.01, round(gold["total"] / 10, 2)),
    }
    return gold | {field: value for field, (rate, value) in slips.items() if chance.random() < rate}


def report(folder):
    chance = Random(0)
    golds = [invoice(chance) for _ in range(200)]
    tasks = [structbench.task(f"Invoice {n}", gold=gold, id=f"{n}", subset="invoices") for n, gold in enumerate(golds)]
    return scored(folder, tasks, [misread(gold, chance) for gold in golds])


def leaderboard(folder):
    dataset, replies = sob_replies(folder)
    file = write_lines(folder / "replies.jsonl", itertools.chain(*replies.values()))
    return structbench.leaderboard(*open_models([file], dataset), price=SOB_PRICES)


# What each picture shows, its title, and the part of the page that it ends with.
PICTURES = {
    "report": (report, "200 generated invoices", "#weakest"),
    "leaderboard": (leaderboard, "Structured Output Benchmark, image rows, at made-up prices", "#scatter"),
}


def main():
    with tempfile.TemporaryDirectory() as scratch, started_browser() as browser:
        page = browser.new_page(viewport={"width": 1100, "height": 1400})
        for name, (make, title, last) in PICTURES.items():
            structbench.report(make(Path(scratch)), file := Path(scratch, f"{name}.html"), title=title)
            page.goto(file.as_uri())
            box = page.locator(last).bounding_box()
            clip = {"x": 0, "y": 0, "width": 1100, "height": box["y"] + box["height"] + 20}
            page.screenshot(path=ROOT / f"docs/{name}.png", clip=clip)


if __name__ == "__main__":
    main()
