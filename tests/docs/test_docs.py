"""The manual's examples are true, and its links lead somewhere."""

import json
import re

import pytest

from structbench import score_many
from structbench.visual import open_vision
from tests.support.shared import ROOT
from tests.support.tools import require_renderer

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def differences():
    section = (ROOT / "docs/scoring.md").read_text("utf-8").split("\n## ")[1]
    lines = [line for line in section.splitlines() if line.startswith("| ")][1:]
    return [[cell.strip().replace("`", "") for cell in line.split("|")[1:-1]] for line in lines]


@pytest.mark.parametrize("cells", differences(), ids=lambda cells: cells[0])
def test_the_table_of_differences(cells):
    _, task_type, schema, gold, reply, *values = cells
    if task_type.startswith("structeval"):
        language, _, path = gold.partition(": ")
        questions = [{"question": "Is anything shown?", "answer": "Yes"}]
        gold = json.dumps({"format": language, "paths": [path], "keywords": [], "questions": questions})
    if task_type == "structeval_visual":
        require_renderer(language)
    rows, replies = [{"task_type": task_type, "schema": schema, "gold": gold}], [reply.replace("⏎", "\n")]
    with open_vision(lambda png, questions: [False]) as vision:
        found = [score_many(replies, rows, rules, vision=vision)[0].value for rules in ("published", "strict")]
    assert found == [None if value == "unscored" else float(value) for value in values]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], anchor
