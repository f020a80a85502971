"""Run the `structbench` command, in this process or in its own."""

import contextlib
import io
import json
import os
import re
import subprocess
import sys
from typing import NamedTuple

from structbench.data.dataset import Dataset
from structbench.scoring.tasks.table import right_answer
from structbench_cli.main import main

COMMAND = [sys.executable, "-m", "structbench_cli"]


class Done(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def refused(self, *phrases):
        """Whether it ended with a clear error that holds all the phrases."""
        assert self.status == 2 and "Traceback" not in self.err, self.err
        assert all(str(phrase) in self.err for phrase in phrases), self.err
        return True


def unwrapped(text):
    """Each message on one line again, since where it breaks depends on the length of the temporary folder's name."""
    return re.sub(r"(?m)^(.{30,}(?:\n {4,}.*)+)", lambda message: re.sub(r"\n +", " ", message[0]), text)


def run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
    return Done(status, out.getvalue(), unwrapped(err.getvalue()))


def spawn(*command, env=None, **options):
    done = subprocess.run(
        list(map(str, command)), env=os.environ | (env or {}), capture_output=True, text=True, **options
    )
    return Done(done.returncode, done.stdout, unwrapped(done.stderr))


def spawn_without_torch(program, *arguments, env=None, **options):
    """Runs Python code, and keeps `evaluate` and `datasets` from importing torch, which would take most of its time."""
    program = f"import sys; sys.modules['transformers.pipelines'] = None\n{program}"
    return spawn(sys.executable, "-c", program, *arguments, env={"USE_TORCH": "0"} | (env or {}), **options)


def rows_of(folder, config, split="generated"):
    return list(Dataset(str(folder)).rows(config, split))


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def mixed_reply(row):
    """Right, fenced, misread or empty, by the row's number."""
    right = right_answer(row)
    return [right, f"```json\n{right}\n```", right.replace("1", "2"), "{}", right][int(row["id"][-2:]) % 5]


def write_replies(path, rows, reply=mixed_reply):
    return write_lines(path, ({"id": row["id"], "prediction": reply(row)} for row in rows))
