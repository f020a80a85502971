"""Commands that ask a mock."""

import pytest

from structbench.scoring.tasks.table import right_answer
from tests.support.command import rows_of, run


@pytest.fixture
def asking(api, built, tmp_path):
    api.answer_rows(rows_of(built, "all"), right_answer)

    def ask(*more, config="ifparse-syslog"):
        where = ["--base-url", api.base_url, "--dataset", built, "--config", config, "--out", tmp_path / "run.jsonl"]
        return run(
            "run",
            "--model",
            "m",
            *where,
            "--limit",
            3,
            "--concurrency",
            1,
            "--retries",
            0,
            "--rules",
            "strict",
            "--json",
            *more,
        )

    return ask
