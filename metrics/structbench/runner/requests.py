"""What is asked of the model for each row. `run` and `export openai-batch` ask the same."""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass
from random import Random

from ..data.asked import GIVEN, messages_of
from ..data.attachments import by_content
from ..data.dataset import Dataset
from ..data.schemas import for_model
from ..data.tools import as_function, offered_tools
from ..errors import InputError
from ..providers.adapting import with_instruction
from ..providers.completion import Body
from ..scoring.core.rows import Row, meta_of
from ..scoring.tasks.table import TASK_TYPES, has_tools, language_of, right_answer
from .dialects.box import boxed
from .dialects.table import DIALECTS
from .settings import Settings


@dataclass(frozen=True)
class Request:
    row: Row
    # For chat completions. Its schemas are not yet adapted to the provider, and its pictures and PDFs are references.
    body: Body
    settings: Settings

    @property
    def constrained(self) -> bool:
        return self.body.get("response_format") is not None

    @property
    def fingerprint(self) -> str:
        """Tells whether a stored reply is to this very question."""
        asked = [(messages := self.body.get("messages")) and by_content(messages), self.body.get("tools")]
        return hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:16]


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


def _response_format(schema: str, mode: str) -> Body:
    if not DIALECTS[mode].takes_schema:
        return {"type": "json_object"}
    return {
        "type": "json_schema",
        "json_schema": {"name": "answer", "strict": True, "schema": for_model(json.loads(schema))},
    }


def _request(settings: Settings, row: Row, examples: _Examples) -> Request:
    native = has_tools(row) and settings.tools != "prompt"
    asked = messages_of(row, tools_in_prompt=not native)
    system = [settings.system] if settings.system else []
    options: Body = {"tools": tools} if native and (tools := offered_tools(row)) else {}
    if row["schema"] and not has_tools(row):
        if settings.tools == "answer":
            # llama.cpp passes over a choice that names the tool.
            tool = as_function("answer", "Give the answer.", boxed(json.loads(row["schema"])))
            options = {"tools": [tool], "tool_choice": "required"}
        # A reply that must stand between tags cannot be bare JSON.
        elif settings.constrained and not TASK_TYPES[row["task_type"]].wrapper[0]:
            options["response_format"] = form = _response_format(row["schema"], settings.constrained_mode)
            # Providers refuse this mode unless the word is there.
            if "json_schema" not in form and "json" not in f"{by_content(asked)}{system}".lower():
                system.append("Reply in JSON.")
    # Stored runs of older rows with tools had their examples first, and must still resume.
    leads = asked[0]["role"] in ("system", "developer") and bool(system or GIVEN in meta_of(row))
    opening = asked[:leads]
    for text in reversed(system):
        opening = with_instruction(opening, text)
    body = {
        "model": settings.model,
        "messages": [*opening, *examples.turns(row), *asked[leads:]],
        "temperature": settings.temperature,
        "max_tokens": settings.max_tokens,
        **options,
        **settings.extra_body,
    }
    return Request(row, body, settings)


def unchecked_requests(settings: Settings, dataset: Dataset, rows: list[Row]) -> list[Request]:
    """For rows that may be only a few of a run's, so that a setting need not apply to any of them."""
    examples = _Examples(dataset, settings.few_shot)
    return [_request(settings, row, examples) for row in rows]


def build_requests(settings: Settings, dataset: Dataset, rows: list[Row]) -> list[Request]:
    if settings.constrained and settings.tools == "answer":
        raise InputError("--constrained and --tools answer are two ways to pass the schema; choose one")
    requests = unchecked_requests(settings, dataset, rows)
    if requests and settings.constrained and not any(request.constrained for request in requests):
        raise InputError(
            "--constrained needs rows that take bare JSON with a schema, such as jsonschema-easy or ifparse-all"
        )
    if (
        requests
        and settings.tools == "answer"
        and not any(request.body.get("tools") and not has_tools(request.row) for request in requests)
    ):
        raise InputError("--tools answer needs rows with a schema, such as jsonschema-easy or extraction")
    return requests
