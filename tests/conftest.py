import gc
import os
import tempfile

import pytest

# The libraries under test leave millions of objects, and by default the collector spends a tenth of the run walking them.
gc.set_threshold(100_000, 20, 20)

# Before the Hugging Face libraries are imported: no test may reach the real Hub, or touch the user's caches.
_HOME = tempfile.TemporaryDirectory(prefix="structbench-tests-", ignore_cleanup_errors=True)
os.environ.update(
    HF_HOME=_HOME.name,
    HF_HUB_OFFLINE="1",
    PIP_NO_INDEX="1",
    HF_EVALUATE_OFFLINE="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_UPDATE_DOWNLOAD_COUNTS="0",
    HF_DATASETS_DISABLE_PROGRESS_BARS="1",
)
for _name in (
    "HF_TOKEN", "HF_ENDPOINT", "OPENAI_API_KEY", "OPENAI_BASE_URL", "STRUCTBENCH_JUDGE_API_KEY",
    "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS",
    "GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_GENAI_API_VERSION",
):  # fmt: skip
    os.environ.pop(_name, None)

from hypothesis import HealthCheck, settings  # noqa: E402

from structbench.visual import libraries  # noqa: E402
from tests.support.api import Api  # noqa: E402
from tests.support.command import run  # noqa: E402

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
_INSTALLED_LIBRARIES = libraries.folder()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    return _fail_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _fail_skips_in_ci((yield))


def _fail_skips_in_ci(report):
    if report.skipped and os.environ.get("STRUCTBENCH_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"nothing may be skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """An empty cache for each test, but for the browser libraries."""
    folder = tmp_path_factory.mktemp("cache")
    if _INSTALLED_LIBRARIES.is_dir():
        (folder / _INSTALLED_LIBRARIES.name).symlink_to(_INSTALLED_LIBRARIES)
    monkeypatch.setenv("STRUCTBENCH_CACHE", str(folder))
    return folder


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """An offline build with 26 generated rows for each config."""
    folder = tmp_path_factory.mktemp("built") / "data"
    assert run("build", "--out", folder, "--offline", "--generated", 26).status == 0
    return folder


@pytest.fixture
def api():
    with Api() as server:
        yield server
