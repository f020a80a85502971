"""One confined Chromium that renders one reply at a time, each in a fresh context."""

import contextlib
import os
import shlex
import tempfile
from pathlib import Path
from typing import Any

from playwright.sync_api import Error, Playwright, sync_playwright

from ..scoring.core.limits import Limit
from ..scoring.core.vision import Rendering
from . import libraries
from .needs import chromium
from .pages import LIBRARY_FORMATS, Page, page_for
from .pictures import MAX_HEIGHT, MAX_WIDTH
from .sandbox import Supervisor, confined, kill, why_no_sandbox

SECONDS = 15.0

# No such host can exist. Requests for it are answered from memory, and every other request is refused.
_ORIGIN = "http://structbench.invalid"
_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-gpu",
    # Each new window would otherwise load the browser's own interface pages, which doubles the cost of a row.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton,PreloadTopChromeWebUI,"
    "SpareRendererForSitePerProcess,PaintHolding,HttpsUpgrades,MediaRouter,Translate,OptimizationHints,RenderDocument",
    "--js-flags=--max-old-space-size=1024",
]
_OUR_NOISE = ("Failed to load resource", "net::ERR_")
# Long-lived browsers grow, so each is replaced after this many pages.
_PAGES_PER_BROWSER = 200


def _script_path(name: str) -> Path:
    own = libraries.WEB / name
    return own if own.exists() else libraries.folder() / name


def _first_line(error: object) -> str:
    return (str(error).strip().splitlines() or [""])[0]


class Browser:
    """Playwright ties it to the thread that first uses it."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="structbench-", ignore_cleanup_errors=True)
        self._playwright: Playwright | None = None
        self._browser: Any = None
        self._compiler: Any = None
        self._pid = self._pages = 0

    def _launch(self) -> None:
        self._playwright = self._playwright or sync_playwright().start()
        folder, program = Path(self._folder.name), Path(chromium() or "chromium").resolve()
        # A browser from outside the system's folders needs its own folder, which holds its resources.
        visible = [program.parent if (program.parent / "icudtl.dat").exists() else program]
        wrapper, pid_file = folder / "chromium", folder / "pid"
        wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(confined([str(program)], visible, folder, pid_file))} "$@"\n')
        wrapper.chmod(0o700)
        # Without bubblewrap, Chromium's own sandbox is all there is. It does not work for root.
        own_sandbox = why_no_sandbox() is not None and os.geteuid() != 0
        self._browser = self._playwright.chromium.launch(
            executable_path=wrapper, args=_FLAGS, chromium_sandbox=own_sandbox, timeout=60_000
        )
        self._pid, self._pages = int(pid_file.read_text()), 0

    def _discard(self) -> None:
        if self._browser is not None:
            kill(self._pid)
            with contextlib.suppress(Error):
                self._browser.close()
        self._browser = self._compiler = None

    def close(self) -> None:
        self._discard()
        if self._playwright:
            self._playwright.stop()
        self._folder.cleanup()

    def _open(self, html: str) -> Any:
        """A page that will be given this HTML, and our scripts, and nothing else."""

        def answer(route: Any) -> None:
            path = route.request.url.removeprefix(_ORIGIN)
            with contextlib.suppress(Error):
                if path == "/":
                    route.fulfill(body=html.encode("utf-8", "replace"), content_type="text/html; charset=utf-8")
                elif path in (
                    f"/structbench/{name}.js" for name in (*LIBRARY_FORMATS, "mount", "compilers", "compile")
                ):
                    route.fulfill(path=_script_path(Path(path).name), content_type="text/javascript; charset=utf-8")
                else:
                    route.abort("aborted")

        context = self._browser.new_context(
            viewport={"width": 1280, "height": 720}, offline=True, accept_downloads=False, service_workers="block"
        )
        context.set_default_timeout(0)
        context.route("**/*", answer)
        context.add_init_script(path=libraries.WEB / "prelude.js")
        return context.new_page()

    def _compile(self, language: str, code: str) -> dict[str, Any]:
        """The compilers are large, so they stay loaded in a page of their own, where no reply is ever run."""
        if self._compiler is None:
            self._compiler = self._open(
                "".join(f'<script src="/structbench/{name}.js"></script>' for name in ("compilers", "compile"))
            )
            self._compiler.goto(_ORIGIN)
        text = code.encode("utf-8", "replace").decode()
        return dict(self._compiler.evaluate("([language, code]) => compile(language, code)", [language, text]))

    def _photograph(self, language: str, content: Page) -> Rendering:
        errors: list[str] = []
        warnings: list[str] = []

        def note(message: Any) -> None:
            if message.type == "error" and not warnings and not any(noise in message.text for noise in _OUR_NOISE):
                warnings.append(message.text)

        def fail(error: Error) -> None:
            if not errors:
                errors.append(f"{error.name or 'Error'}: {error.message}")

        page = self._open(content.html)
        page.on("pageerror", fail)
        page.on("console", note)
        page.goto(_ORIGIN)
        state = page.evaluate("seconds => structbench.settle(seconds)", content.patience)
        height = state["bottom"] if language == "mermaid" else state["height"]
        clip = {"x": 0, "y": 0, "width": min(state["width"], MAX_WIDTH), "height": max(1, min(height, MAX_HEIGHT))}
        png = page.screenshot(full_page=True, clip=clip, animations="disabled", caret="initial")
        page.context.close()
        if language == "angular":
            warnings = [f"the page shows {text!r}" for text in state["error_texts"]]
        mounted = state["mounted"] or language not in LIBRARY_FORMATS
        return Rendering(
            png,
            _first_line(errors[0]) if errors else "",
            _first_line(warnings[0]) if warnings else "",
            mounted=mounted,
            text=str(state["text"]),
        )

    def _attempt(self, language: str, code: str, seconds: float) -> Rendering:
        if self._pages >= _PAGES_PER_BROWSER:
            self._discard()
        try:
            if self._browser is None:
                self._launch()
            if language in ("react", "vue", "angular") and self._compiler is None:
                with Supervisor(self._pid, 60):
                    self._compile(language, "")
        except (Error, OSError) as error:
            self._discard()
            return Rendering(
                broken=f"Chromium did not start: {' '.join(str(error).split())[:300]}; run structbench doctor"
            )
        self._pages += 1
        with Supervisor(self._pid, seconds) as supervisor:
            try:
                content = page_for(language, code, self._compile)
                return Rendering(error=content.error) if content.error else self._photograph(language, content)
            except Limit as limit:
                return Rendering(limit=limit.failure.detail)
            except (Error, LookupError, TypeError) as error:
                problem, died = _first_line(error), not self._browser.is_connected()
        self._discard()
        if supervisor.limit or died or "crash" in problem.lower():
            return Rendering(limit=supervisor.limit or _CRASHED)
        return Rendering(error=f"the page could not be photographed: {problem}")

    def render(self, language: str, code: str, seconds: float | None) -> Rendering:
        used = self._browser is not None
        result = self._attempt(language, code, seconds or SECONDS)
        # A crash may be the doing of an earlier row, or of nobody. Only one in a fresh browser counts.
        return self._attempt(language, code, seconds or SECONDS) if used and result.limit == _CRASHED else result


_CRASHED = "the page crashed the browser, most likely by running out of memory"
