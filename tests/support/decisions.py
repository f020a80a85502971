"""Files of replies that hold their own tasks, for the tests of gates and ranks."""

import json

from tests.support.command import write_lines


def record(row, answer, gold=None, **columns):
    return {"id": f"r{row}", "gold": gold or {"a": row}, "prediction": json.dumps(answer), **columns}


def answered(row, is_right, **columns):
    return record(row, {"a": row if is_right else -1}, **columns)


def failed(row, **columns):
    return {"id": f"r{row}", "gold": {"a": row}, "prediction": None, "error": "HTTP 500", **columns}


def write_run(name, rows, right=None, folder=None, **columns):
    """Of so many rows, the first `right` are right, or all."""
    records = (answered(row, right is None or row < right, **columns) for row in range(rows))
    return write_lines(folder / f"{name}.jsonl", records)
