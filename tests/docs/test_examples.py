"""The manual's Python sessions give the output that they show."""

import doctest
import re

import pytest

from tests.support.api import ok
from tests.support.command import rows_of
from tests.support.shared import ROOT

PAGES = [
    page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if "```pycon" in page.read_text("utf-8")
]


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_sessions(page, built, api, tmp_path, monkeypatch):
    pytest.importorskip("pydantic")
    for module in ("llguidance", "outlines_core") if page.name == "backends.md" else ():
        pytest.importorskip(module)
    text, gold = page.read_text("utf-8"), {row["prompt"]: row["gold"] for row in rows_of(built, "ifparse-syslog")}
    api.reply = lambda body: ok(
        gold[body["messages"][-1]["content"]].replace("1", "2" if body["model"] == "hasty" else "1")
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", api.base_url)
    (tmp_path / "structbench-demo").mkdir()
    (tmp_path / "structbench-demo/dataset").symlink_to(built)
    (tmp_path / "replies.jsonl").write_text("".join(blocks(text, "jsonl")))
    session = doctest.DocTestParser().get_doctest(
        "\n".join(blocks(text, "pycon")), {"__name__": "__main__"}, page.name, None, 0
    )
    result = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(session)
    assert result.attempted and not result.failed
