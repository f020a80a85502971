"""BFCL's wheel, which is never committed: its rows, and its checker as an oracle."""

import os
import sys
import types
import zipfile
from collections import defaultdict

import pytest


def wheel():
    if not os.environ.get("STRUCTBENCH_BFCL"):
        pytest.skip("needs STRUCTBENCH_BFCL, the wheel from `pip download --no-deps bfcl-eval==2026.3.23`")
    return os.environ["STRUCTBENCH_BFCL"]


def upstream_checker(folder, monkeypatch):
    zipfile.ZipFile(wheel()).extractall(folder)
    monkeypatch.syspath_prepend(folder)
    models = defaultdict(lambda: types.SimpleNamespace(underscore_to_dot=True))
    monkeypatch.setitem(
        sys.modules, "bfcl_eval.constants.model_config", types.SimpleNamespace(MODEL_CONFIG_MAPPING=models)
    )
    from bfcl_eval.constants.enums import Language
    from bfcl_eval.eval_checker.ast_eval.ast_checker import ast_checker

    def valid(functions, calls, answers, part):
        try:
            return ast_checker(functions, calls, answers, Language.PYTHON, part, "m")["valid"]
        except (AttributeError, TypeError, KeyError):
            return None  # It crashes on some shapes.

    return valid
