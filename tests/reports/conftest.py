import pytest

import structbench
from tests.support.pages import DESKTOP, started_browser
from tests.support.tools import require_renderer


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session, since Playwright keeps an event loop running, which other tests would meet."""
    require_renderer("html")
    with started_browser() as started:
        yield started


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page()


@pytest.fixture
def show(tab, tmp_path):
    """Opens the page of results or of a leaderboard. The page must raise no error and ask for nothing."""
    faults = []

    def on_request(request):
        faults.extend([] if request.url.startswith(("file:", "data:")) else [request.url])

    def on_error(error):
        faults.append(error)

    def opened(shown, size=DESKTOP, at="", **options):
        structbench.report(shown, tmp_path / "page.html", **options)
        tab.set_viewport_size(size)
        tab.goto("about:blank")
        tab.goto((tmp_path / "page.html").as_uri() + at)
        return tab

    tab.set_default_timeout(10_000)
    tab.on("request", on_request)
    tab.on("pageerror", on_error)
    yield opened
    tab.remove_listener("request", on_request)
    tab.remove_listener("pageerror", on_error)
    assert faults == []
