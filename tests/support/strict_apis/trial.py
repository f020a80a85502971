"""Point structbench at a strict mock, through the command or the library."""

import json
from dataclasses import dataclass
from pathlib import Path

import structbench
from tests.support.command import read_lines, run, write_lines

from .chat import ChatApi
from .face import MODEL, Call, Said, StrictApi
from .gemini import GeminiApi
from .messages import MessagesApi
from .responses import ResponsesApi

APIS = (ChatApi, ResponsesApi, MessagesApi, GeminiApi)
PET = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "legs": {"type": "integer"}},
    "required": ["name", "legs"],
    "additionalProperties": False,
}
REX = {"name": "Rex", "legs": 4}
RIGHT, RIGHT_CALL = Said(json.dumps(REX)), Said(calls=(Call("answer", REX),))


def pets(count=1, **columns):
    prompts = (f'Give the "name" and "legs" of pet {number}.' for number in range(count))
    return [{"id": f"p{n}", "prompt": prompt, "schema": PET, "gold": REX} | columns for n, prompt in enumerate(prompts)]


@dataclass
class Trial:
    """One request at a time, with no retries unless they are asked for. All its runs share a file."""

    api: StrictApi
    folder: Path

    @property
    def out(self):
        return self.folder / "run.jsonl"

    @property
    def constrained(self):
        """The flags for it. On chat completions the dialect goes by the host, and a mock's is not OpenAI's."""
        return ["--constrained-mode", "openai-strict"] if type(self.api) is ChatApi else ["--constrained"]

    def command(self, *flags, tasks=None, base_url=True):
        """`tasks` are records, or the path of a dataset."""
        dataset = tasks if isinstance(tasks, Path) else write_lines(self.folder / "tasks.jsonl", tasks or pets())
        where = ["--provider", self.api.provider, *(["--base-url", self.api.base_url] if base_url else [])]
        how = ["--concurrency", 1, "--retries", 0, "--rules", "strict", "--out", self.out, "--json"]
        return run("run", "--model", MODEL, *where, "--dataset", dataset, *how, *flags)

    def reasons(self, *flags, tasks=None):
        done = self.command(*flags, tasks=tasks)
        assert done.out, done.err
        return json.loads(done.out)["reasons"]

    def scores(self, tasks=None, **options):
        """(value, reason) for each reply, from the library."""
        where = {"provider": self.api.provider, "base_url": self.api.base_url, "out": self.out}
        results = structbench.run(MODEL, tasks or pets(), **where | {"concurrency": 1, "retries": 0} | options)
        return [(one.value, one.reason) for one in results.records()]

    def lines(self):
        return read_lines(self.out)
