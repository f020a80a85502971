"""What pages do to a browser, in the headless shell and in a full Chromium."""

import json
import shutil
import sys
from contextlib import closing
from random import Random

import pytest

from structbench.visual.devtools import BrowserError, Crashed, DevTools
from structbench.visual.renderer import Renderers
from tests.support.pixels import share_of
from tests.support.tools import require_renderer

BOX = '<p style="height: 200px; background: red">Hi</p>'
FADE = f"<style>p {{opacity: 0; animation: in 60s forwards}} @keyframes in {{to {{opacity: 1}}}}</style>{BOX}"


@pytest.fixture(scope="module", params=["chromium-headless-shell", "chromium"])
def render(request):
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    with pytest.MonkeyPatch.context() as patch, closing(Renderers(slots=1)) as renderers:
        patch.setenv("STRUCTBENCH_CHROMIUM", request.param)
        require_renderer("html")
        yield lambda page: renderers.render_afresh("html", page)


@pytest.mark.parametrize(
    "script",
    [
        "alert(1); confirm('Sure?'); prompt('Name?'); print()",
        "location.href = 'https://elsewhere.invalid'",
        "window.stop()",
        "window.open('/other')",
        "onbeforeunload = () => 'Stay?'; onpagehide = () => { while (true); }",
        "Promise = null; debugger",
        "Object.assign(document.createElement('a'), {href: 'data:,x', download: 'x'}).click()",
    ],
)
def test_a_page_is_photographed_whatever_it_does_to_the_browser(render, script):
    found = render(f"{BOX}<script>{script}</script>")
    assert (found.error, found.limit, found.text) == ("", "", "Hi") and share_of(found.png, "FF0000") > 0.2


@pytest.mark.parametrize(
    ("script", "error", "warning"),
    [
        ("nope()", "ReferenceError: nope is not defined", ""),
        ("throw 'boom'", "Error: boom", ""),
        ("throw null", "Error: null", ""),
        ("throw NaN", "Error: NaN", ""),
        ("Promise.reject(new TypeError('one\\ntwo'))", "TypeError: one", ""),
        (
            "const wait = setInterval(() => 0, 50); new Worker(URL.createObjectURL(new Blob(['nope()'])))",
            "ReferenceError: nope is not defined",
            "",
        ),
        ("console.warn('fine'); console.error('bad', 1, true, undefined)", "", "bad 1 true undefined"),
        ("new Image().src = 'https://elsewhere.invalid/a.png'", "", ""),
    ],
)
def test_errors_and_warnings(render, script, error, warning):
    found = render(f"{BOX}<script>{script}</script>")
    assert (found.error, found.warning) == (error, warning)


@pytest.mark.parametrize(
    "page",
    [
        FADE,
        f"<div id='host'></div><script>host.attachShadow({{mode: 'open'}}).innerHTML = `{FADE}`</script>",
        f"<iframe width='1200' height='300' srcdoc='{FADE}'></iframe>",
        f"<div style='height: 720px'></div>{BOX}",
    ],
)
def test_the_picture_is_of_the_whole_page_once_its_animations_end(render, page):
    assert share_of(render(page).png, "FF0000") > 0.15


def test_a_reply_finds_nothing_that_an_earlier_one_left(render):
    page = """<body><script>document.write(`[${localStorage.a ?? ""}${sessionStorage.a ?? ""}${document.cookie}${name}]`);
        localStorage.a = sessionStorage.a = document.cookie = name = "a=1"</script>"""
    assert [render(page).text for _ in range(2)] == ["[]", "[]"]


def test_a_sandboxed_frame_has_no_peer_connections(render):
    frame = "<script>parent.postMessage(typeof RTCPeerConnection, `*`)</script>"
    page = f"""<script>const wait = setInterval(() => 0, 20);
        onmessage = ({{data}}) => {{ document.body.append(data); clearInterval(wait); }}</script>
        <iframe sandbox="allow-scripts" srcdoc="{frame}"></iframe>"""
    assert render(page).text.strip() == "undefined"


def test_a_browser_that_will_not_start_is_not_the_replys_fault(monkeypatch):
    require_renderer("html")
    monkeypatch.setenv("STRUCTBENCH_CHROMIUM", "ls")
    with closing(Renderers()) as renderers:
        found = renderers.render_afresh("html", BOX)
    assert "Chromium did not start" in found.broken and "--headless" in found.broken


@pytest.mark.skipif(sys.platform == "win32", reason="rendering needs Linux or macOS")
@pytest.mark.parametrize("seed", range(5))
def test_messages_arrive_whole_however_the_pipe_cuts_them(tmp_path, seed):
    rng = Random(seed)
    events = [{"method": "said", "params": "é😀\0" * rng.choice((0, 3, 20_000))} for _ in range(20)]
    messages = [*events, {"id": 1, "result": {"a": 1}}, {"id": 2, "error": {"message": "no such command"}}]
    (tmp_path / "stream").write_bytes(
        b"".join(json.dumps(one, ensure_ascii=False).encode() + b"\0" for one in messages)
    )
    browser = f"""import os, random, sys
random.seed({seed})
with open(sys.argv[1], "rb") as stream, open(4, "wb") as out:
    while piece := stream.read(random.choice((1, 7, 50_000))):
        out.write(piece), out.flush()
with open(3, "rb") as commands:
    while b"third" not in commands.read1(): pass"""
    command, heard = [sys.executable, "-c", browser, str(tmp_path / "stream")], []
    with (tmp_path / "log").open("wb") as log, closing(DevTools(command, log)) as tools:
        tools.listener = heard.append
        assert tools.call("first") == {"a": 1} and heard == events
        with pytest.raises(BrowserError, match="no such command"):
            tools.call("second")
        with pytest.raises(Crashed):
            tools.call("third")
