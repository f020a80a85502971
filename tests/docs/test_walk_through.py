"""The commands of the README and of the extraction page print what those pages show.

The invoices are generated, and a stand-in server answers for the two models.
"""

import doctest
import json
import random
import re
import shlex
from datetime import date, timedelta

import openpyxl
import pytest

from tests.support.api import ok
from tests.support.command import run
from tests.support.shared import ROOT

SCHEMA = """from pydantic import BaseModel


class Invoice(BaseModel):
    vendor: str
    issued: str
    currency: str
    total: float
    iban: str | None = None
"""
REVIEW = """from pydantic import BaseModel, Field


class Review(BaseModel):
    stars: int = Field(ge=1, le=5)
"""


def write_project(folder):
    """Gives each invoice's gold, by its number."""
    rng, book, invoices = random.Random(1), openpyxl.Workbook(), {}
    (folder / "invoices").mkdir()
    (folder / "schema.py").write_text(SCHEMA)
    (folder / "review.py").write_text(REVIEW)
    book.active.append(["file", "vendor", "issued", "currency", "total", "iban"])
    for number in range(100):
        invoices[number] = gold = {
            "vendor": rng.choice(["Acme", "Birch", "Cobalt", "Delta"]),
            "issued": str(date(2025, 1, 1) + timedelta(rng.randrange(365))),
            "currency": rng.choice(["USD", "EUR"]),
            "total": rng.randrange(1_000, 90_000) / 100,
            "iban": None if number % 8 else f"XX{rng.randrange(10**11, 10**12)}",
        }
        lines = [f"Invoice {number}", *(f"{name}: {value}" for name, value in gold.items() if value)]
        (folder / f"invoices/{number:03}.txt").write_text("\n".join(lines))
        book.active.append([f"{number:03}.txt", *gold.values()])
    book.save(folder / "labels.xlsx")
    return invoices


def answer(model, number, gold):
    rng, said = random.Random(number), dict(gold)
    if (luck := rng.random()) < 0.4:
        said["currency"] = "GBP" if luck < 0.03 else gold["currency"].lower()
    if rng.random() < 0.2:
        day = date.fromisoformat(gold["issued"])
        said["issued"] = f"{day.day} {day:%B %Y}"
    if model == "my-model" and rng.random() < 0.08:
        said["total"] = round(gold["total"] * 100)
    return json.dumps(said | {"iban": None} if model == "new-model" else said)


@pytest.mark.parametrize("page", ["README.md", "docs/extraction.md"])
def test_commands(page, api, tmp_path, monkeypatch):
    pytest.importorskip("pydantic")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", api.base_url)
    invoices = write_project(tmp_path)

    def reply(body):
        number = int(re.search(r"Invoice (\d+)", str(body["messages"]))[1])
        return ok(answer(body["model"], number, invoices[number]))

    api.reply = reply
    text = "".join(re.findall(r"^```console\n(.*?)^```$", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE))
    sessions = text.replace("\\\n", "").replace("http://localhost:8000/v1", api.base_url).split("$ structbench ")[1:]
    assert sessions
    for command, _, shown in (session.partition("\n") for session in sessions):
        if is_check := command.startswith("check"):
            pytest.importorskip("outlines_core")
        done = run(*shlex.split(command))
        assert done.status == (is_check or "--fail-on-regression" in command), done.err
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert doctest.OutputChecker().check_output(shown, done.out + done.err, flags), done.out + done.err
