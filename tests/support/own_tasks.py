"""Read a user's tasks as the commands do."""

import json

import pytest

from structbench.data.dataset import Dataset
from structbench.data.inputs import TaskInputs
from structbench.errors import InputError

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer", "x-weight": 2}}, "required": ["n"]}
SHOWN = '{"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}'


def opened(source, **options):
    return Dataset(source, TaskInputs.among(options))


def rows(source, **options):
    return opened(source, **options).sample([], None, None)


def ids(source, **options):
    return [row["id"] for row in rows(source, **options)]


def golds(source, **options):
    return [json.loads(row["gold"] or "null") for row in rows(source, **options)]


def refusal(source, **options):
    with pytest.raises(InputError) as caught:
        rows(source, **options)
    return str(caught.value)
