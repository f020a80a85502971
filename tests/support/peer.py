"""lm-eval's JSONSchemaBench scorer, called where it is installed, with its fetching of remote references blocked."""

import importlib.util
import json
import logging
from functools import cache, partial
from pathlib import Path

import pytest
import referencing


def lm_eval_scorer(check_schemas_once=False):
    """It checks the schema anew for each reply, which takes most of its time. A test that does not time it can spare that."""
    package = importlib.util.find_spec("lm_eval")
    if package is None:
        pytest.skip("needs lm-eval, from the dev extra")
    path = Path(package.origin).parent / "tasks/jsonschema_bench/metrics.py"
    spec = importlib.util.spec_from_file_location("lm_eval_jsonschema_metrics", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.Draft202012Validator = partial(module.Draft202012Validator, registry=referencing.Registry())
    if check_schemas_once:
        is_valid = module.is_json_schema_valid
        remembered = cache(lambda text: is_valid(json.loads(text)))
        module.is_json_schema_valid = lambda schema: remembered(json.dumps(schema))
    module.eval_logger.setLevel(logging.CRITICAL)

    def verdicts(reply, row):
        return {
            "json_validity": float(module.json_validity([row["schema"]], [reply])),
            "schema_compliance": float(module.schema_compliance([row["schema"]], [reply])),
        }

    return verdicts
