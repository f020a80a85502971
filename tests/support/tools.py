"""Skip, with the reason, what needs a program that is not installed."""

import pytest

from structbench.visual import needs


def require_renderer(*languages):
    for language in languages:
        if problem := needs.missing(language, allow_unsandboxed=False):
            pytest.skip(f"{language}: {problem}")
