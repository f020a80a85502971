"""What is asked of the model for each row. `run` and `export openai-batch` ask the same."""

import json
from collections import defaultdict
from dataclasses import dataclass
from random import Random
from typing import Any

from ..data.dataset import Dataset
from ..errors import InputError
from ..scoring.core.rows import Row
from ..scoring.tasks.table import TASK_TYPES, language_of, right_answer
from .settings import Settings


@dataclass(frozen=True)
class Request:
    row: Row
    body: dict[str, Any]

    @property
    def constrained(self) -> bool:
        return "response_format" in self.body


def _kinds(row: Row) -> list[tuple[str, ...]]:
    """What makes an example suit a row, best first: the same config and format, the same format, the same task type."""
    language = language_of(row)
    return [(row["subset"], language), (row["task_type"], language), (row["task_type"],)]


class _Examples:
    def __init__(self, dataset: Dataset, count: int) -> None:
        self._count = count
        self._pools: dict[tuple[str, ...], list[Row]] = defaultdict(list)
        for row in dataset.rows("all", "generated") if count and "generated" in dataset.splits("all") else ():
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
        raise InputError(
            f"--few-shot {self._count}: the dataset has too few generated {row['task_type']} rows; "
            "build it with a larger --generated"
        )


def build_requests(settings: Settings, dataset: Dataset) -> list[Request]:
    examples, requests = _Examples(dataset, settings.few_shot), []
    for row in dataset.sample(settings.configs, settings.split, settings.limit):
        body = {
            "model": settings.model,
            "messages": [*examples.turns(row), {"role": "user", "content": row["prompt"]}],
            "temperature": settings.temperature,
            "max_tokens": settings.max_tokens,
        }
        # A reply that must stand between tags cannot be bare JSON.
        if settings.constrained and row["schema"] and not TASK_TYPES[row["task_type"]].wrapper[0]:
            constraint = {"name": "answer", "strict": True, "schema": json.loads(row["schema"])}
            body["response_format"] = {"type": "json_schema", "json_schema": constraint}
        requests.append(
            Request(row, {key: value for key, value in (body | dict(settings.extra_body)).items() if value is not None})
        )
    if settings.constrained and not any(request.constrained for request in requests):
        raise InputError(
            "--constrained needs rows that take bare JSON with a schema, such as jsonschema-easy or ifparse-all"
        )
    return requests
