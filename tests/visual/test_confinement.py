"""Generated code gets nothing of the user's, and a runaway costs one row. Every target here is the test's own."""

import contextlib

import pytest

from structbench import score_many
from structbench.visual import open_vision, sandbox
from tests.support.pixels import share_of
from tests.support.rows import visual_row
from tests.support.server import Server
from tests.support.tools import require_renderer


@pytest.fixture
def secret(tmp_path):
    (tmp_path / "secret.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="99" height="99"><rect width="99" height="99" fill="red"/></svg>'
    )
    return tmp_path / "secret.svg"


@pytest.mark.parametrize(
    ("language", "code", "complaint"),
    [
        ("matplotlib", "open('{file}').read()", "FileNotFoundError"),
        ("matplotlib", "open('{file}.new', 'w')", "FileNotFoundError"),
        ("matplotlib", "import os; os.environ['TEST_SECRET']", "KeyError"),
        ("matplotlib", "import urllib.request; urllib.request.urlopen('{url}')", "refused"),
        ("typst", '#read("{file}")', "not found"),
        ("latex", "\\input{{{file}}}", "not found"),
    ],
)
def test_compiled_code_is_cut_off(vision, secret, monkeypatch, language, code, complaint):
    require_renderer(language)
    monkeypatch.setenv("TEST_SECRET", "1")
    with Server() as server:
        assert complaint in vision.renderer.render(language, code.format(file=secret, url=server.url)).error
    assert server.connections == 0 and list(secret.parent.iterdir()) == [secret]


@pytest.mark.parametrize("sandboxed", [True, False])
def test_pages_are_cut_off_with_or_without_bubblewrap(secret, monkeypatch, sandboxed):
    require_renderer("html")
    if not sandboxed:
        monkeypatch.setattr(sandbox, "_probe", lambda program: "turned off")
    with Server() as server, open_vision() as vision:
        page = f"""<p>Hi</p><img src="{secret.as_uri()}"><iframe src="{secret.as_uri()}"></iframe><img src="{server.url}/a">
            <link rel="preconnect" href="{server.url}"><script>fetch("{server.url}").catch(() => 0);
            new WebSocket("{server.url.replace("http", "ws")}"); navigator.sendBeacon("{server.url}");
            setTimeout(() => 0, 500)</script>"""
        rendering = vision.renderer.render("html", page)
    assert not rendering.blank and share_of(rendering.png, "FF0000") == 0 and server.connections == 0


def test_without_a_sandbox_code_runs_only_on_request(monkeypatch):
    require_renderer("matplotlib")
    monkeypatch.setattr(sandbox, "_probe", lambda program: "turned off")
    for allowed, reason in ((False, "no_renderer"), (True, "no_judge")):
        with open_vision(allow_unsandboxed=allowed) as vision:
            (result,) = score_many(["plt.plot([1, 2])"], [visual_row("matplotlib")], "strict", vision=vision)
        assert result.reason == reason and (allowed or "--allow-unsandboxed" in result.detail)


@pytest.mark.parametrize(
    ("language", "code", "seconds", "cap"),
    [
        ("html", "<script>while (true) {}</script>", 5, "5 s"),
        (
            "html",
            "<script>const kept = []; for (let i = 0; i < 60; i++) kept.push(new Array(2e7).fill(1.5))</script>",
            None,
            "memory",
        ),
        ("matplotlib", "while True: pass", 8, "8 s"),
        ("matplotlib", "kept = [b'x' * 10**8 for _ in range(50)]", None, "memory"),
        (
            "matplotlib",
            "import subprocess\n[p.wait() for p in [subprocess.Popen(['sleep', '20']) for _ in range(80)]]",
            None,
            "processes",
        ),
        ("latex", "\\def\\again{\\again}\\again", 5, "5 s"),
    ],
)
def test_a_runaway_is_stopped_and_the_batch_goes_on(language, code, seconds, cap):
    require_renderer(language)
    fine = {"html": "<p>{}</p>", "matplotlib": "plt.title('{}')", "latex": "{}"}[language]
    with open_vision(concurrency=1, render_timeout=seconds) as vision:
        before, runaway, after = score_many(
            [fine.format(1), code, fine.format(2)], [visual_row(language)] * 3, "strict", vision=vision
        )
    assert (runaway.value, runaway.reason) == (0, "limit") and cap in runaway.detail
    assert before.metrics["render_score"] == after.metrics["render_score"] == 1


def test_a_browser_that_died_between_rows_costs_nothing():
    require_renderer("html")
    import psutil

    with open_vision() as vision:
        vision.renderer.render("html", "<p>1</p>")
        ours = [child for child in psutil.Process().children(recursive=True) if child.name() == "bwrap"]
        sandbox.kill(max(ours, key=lambda process: process.create_time()).pid)
        assert vision.renderer.render("html", "<p>2</p>").png


def test_pictures_are_capped(vision):
    require_renderer("html")
    png = vision.renderer.render("html", '<div style="height: 900000px; background: red"></div>').png
    assert int.from_bytes(png[20:24]) == 8192


def test_a_compiler_page_that_died_between_rows_costs_nothing():
    require_renderer("react")
    import psutil

    earlier = psutil.Process().children(recursive=True)
    with open_vision() as vision:
        vision.renderer.render_afresh("react", "<p>1</p>")
        for child in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if child not in earlier and "--type=renderer" in " ".join(child.cmdline()):
                    child.kill()
        assert vision.renderer.render_afresh("react", "<p>2</p>").text == "2"
