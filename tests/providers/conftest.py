import contextlib
import socket

import pytest

from structbench.scoring.tasks.table import right_answer
from tests.support.command import rows_of, run
from tests.support.strict_apis.face import KEY
from tests.support.strict_apis.trial import APIS, RIGHT, Trial


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """A client that fell back to its maker's host would fail here, before it sent anything."""
    look_up = socket.getaddrinfo

    def guarded(host, *more, **options):
        assert host in ("127.0.0.1", "localhost"), f"a test tried to reach {host}"
        return look_up(host, *more, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    monkeypatch.setenv("no_proxy", "*")
    for name in (name for api in APIS for name in (api.key_variable, api.url_variable)):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def trial_of(monkeypatch, tmp_path):
    """Starts a mock of the given class, whose model answers rightly, and sets its key."""
    with contextlib.ExitStack() as servers:

        def start(kind):
            api = servers.enter_context(kind())
            api.says(RIGHT)
            monkeypatch.setenv(api.key_variable, KEY)
            return Trial(api, tmp_path)

        yield start


@pytest.fixture(params=APIS, ids=lambda api: api.provider)
def trial(request, trial_of):
    return trial_of(request.param)


@pytest.fixture
def asking(api, built, tmp_path):
    """For the lenient mock of chat completions."""
    api.answer_rows(rows_of(built, "all"), right_answer)

    def ask(*more, config="ifparse-syslog"):
        where = ["--base-url", api.base_url, "--dataset", built, "--config", config, "--out", tmp_path / "run.jsonl"]
        how = ["--limit", 3, "--concurrency", 1, "--retries", 0, "--rules", "strict", "--json"]
        return run("run", "--model", "m", *where, *how, *more)

    return ask
