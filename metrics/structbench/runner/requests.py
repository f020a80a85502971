"""What is asked of the model for each row. `run` and `export openai-batch` ask the same."""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass
from random import Random
from typing import Any

from ..data.asked import GIVEN, messages_of
from ..data.attachments import Message, by_content
from ..data.dataset import Dataset
from ..data.tools import as_function, offered_tools
from ..errors import InputError
from ..scoring.core.reply import Reply
from ..scoring.core.rows import Row, meta_of
from ..scoring.tasks.table import TASK_TYPES, has_tools, language_of, right_answer
from .constraints import boxed, needs_a_box, response_format, restored
from .settings import Settings

# The JSON of a request to a chat endpoint. Its pictures and PDFs are references until it is sent.
Body = dict[str, Any]


@dataclass(frozen=True)
class Request:
    row: Row
    body: Body
    # Whether the schema that is sent is not quite the row's, so that the reply must be brought back to that.
    altered: bool = False

    @property
    def constrained(self) -> bool:
        return "response_format" in self.body

    @property
    def fingerprint(self) -> str:
        """Tells whether a stored reply is to this very question."""
        asked = [(messages := self.body.get("messages")) and by_content(messages), self.body.get("tools")]
        return hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:16]

    def for_scoring(self, reply: Reply) -> Reply:
        if not self.altered:
            return reply
        schema = json.loads(self.row["schema"])
        if self.constrained:
            return reply._replace(text=restored(reply.text, schema))
        calls = (call._replace(arguments=restored(call.arguments, schema, False)) for call in reply.calls)
        return reply._replace(calls=tuple(calls))


def _kinds(row: Row) -> list[tuple[str, ...]]:
    """What makes an example suit a row, best first: the same config and format, the same format, the same task type."""
    language = language_of(row)
    return [(row["subset"], language), (row["task_type"], language), (row["task_type"],)]


class _Examples:
    def __init__(self, dataset: Dataset, count: int) -> None:
        self._count = count
        self._pools: dict[tuple[str, ...], list[Row]] = defaultdict(list)
        for row in dataset.generated_rows() if count else ():
            for kind in _kinds(row):
                if len(self._pools[kind]) < 100 + count:
                    self._pools[kind].append(row)

    def turns(self, row: Row) -> list[dict[str, str]]:
        """Worked examples as earlier turns. They depend only on the row, which is never one of them."""
        if not self._count:
            return []
        for kind in _kinds(row):
            pool = [example for example in self._pools[kind] if example["id"] != row["id"]]
            if len(pool) >= self._count:
                return [
                    {"role": role, "content": content or ""}
                    for example in Random(row["id"]).sample(pool, self._count)
                    for role, content in (("user", example["prompt"]), ("assistant", right_answer(example)))
                ]
        found = f"there are {len(pool)} generated {row['task_type']} rows to take examples from"
        remedy = "ask for fewer, or build with a larger --generated" if pool else "put examples in --system"
        raise InputError(f"--few-shot {self._count}: {found}; {remedy}")


def _opening(ours: list[str], theirs: Message | None) -> list[Message]:
    """One system turn, since many chat templates take no second. What we add comes before the row's own text."""
    if theirs is None:
        return [{"role": "system", "content": "\n\n".join(ours)}] if ours else []
    if isinstance(content := theirs["content"], list):
        return [theirs | {"content": [*({"type": "text", "text": text} for text in ours), *content]}]
    return [theirs | {"content": "\n\n".join([*ours, content or ""])}]


def _request(settings: Settings, row: Row, examples: _Examples, restorable: bool) -> Request:
    native = has_tools(row) and settings.tools != "prompt"
    asked = messages_of(row, tools_in_prompt=not native)
    system = [settings.system] if settings.system else []
    options: Body = {"tools": offered_tools(row) or None} if native else {}
    altered = False
    if row["schema"] and not has_tools(row):
        if settings.tools == "answer":
            schema = json.loads(row["schema"])
            tool, altered = as_function("answer", "Give the answer.", boxed(schema)), needs_a_box(schema)
            options = {"tools": [tool], "tool_choice": {"type": "function", "function": {"name": "answer"}}}
        # A reply that must stand between tags cannot be bare JSON.
        elif settings.constrained and not TASK_TYPES[row["task_type"]].wrapper[0]:
            schema = json.loads(row["schema"])
            options["response_format"], altered = response_format(schema, settings.constrained_mode, restorable)
            # Providers refuse this mode unless the word is there.
            if settings.constrained_mode == "json-object" and "json" not in f"{by_content(asked)}{system}".lower():
                system.append("Reply in JSON.")
    # Stored runs of older rows with tools had their examples first, and must still resume.
    leads = asked[0]["role"] in ("system", "developer") and (system or GIVEN in meta_of(row))
    opening, asked = _opening(system, asked[0] if leads else None), asked[1:] if leads else asked
    body = {
        "model": settings.model,
        "messages": [*opening, *examples.turns(row), *asked],
        "temperature": settings.temperature,
        "max_tokens": settings.max_tokens,
        **options,
        **settings.extra_body,
    }
    if altered and not restorable:
        raise InputError(
            f"--tools answer needs schemas of objects in a batch, and {row['id']} has another; use `structbench run`"
        )
    return Request(row, {key: value for key, value in body.items() if value is not None}, altered)


def unchecked_requests(settings: Settings, dataset: Dataset, rows: list[Row], restorable: bool = True) -> list[Request]:
    """For rows that may be only a few of a run's, so that a setting need not apply to any of them."""
    examples = _Examples(dataset, settings.few_shot)
    return [_request(settings, row, examples, restorable) for row in rows]


def build_requests(
    settings: Settings, dataset: Dataset, restorable: bool = True, rows: list[Row] | None = None
) -> list[Request]:
    """`restorable` says that each reply will pass through its request's `for_scoring`.

    `rows` are by default those that the settings choose.
    """
    if settings.constrained and settings.tools == "answer":
        raise InputError("--constrained and --tools answer are two ways to pass the schema; choose one")
    if rows is None:
        rows = dataset.sample(settings.configs, settings.split, settings.limit, settings.levels)
    requests = unchecked_requests(settings, dataset, rows, restorable)
    if requests and settings.constrained and not any(request.constrained for request in requests):
        raise InputError(
            "--constrained needs rows that take bare JSON with a schema, such as jsonschema-easy or ifparse-all"
        )
    if requests and settings.tools == "answer" and not any("tool_choice" in request.body for request in requests):
        raise InputError("--tools answer needs rows with a schema, such as jsonschema-easy or extraction")
    return requests
