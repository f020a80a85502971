"""What is asked of the model for each row. `run` and `export openai-batch` ask the same."""

import argparse
import json
from collections import defaultdict
from dataclasses import dataclass
from random import Random
from typing import Any

from structbench.scoring.task_types import TASK_TYPES, right_answer
from structbench_builders.errors import InputError

from .. import options
from ..dataset import Dataset, Row


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, help="the model's name")
    options.add_dataset(parser, required=True)
    parser.add_argument("--limit", type=options.at_least(1), metavar="N", help="rows of each config")
    parser.add_argument("--temperature", type=options.between(0), default=0.0, help="default: 0")
    parser.add_argument("--max-tokens", type=options.at_least(1), default=2048, metavar="N", help="default: 2048")
    parser.add_argument("--samples", type=options.at_least(1), default=1, metavar="N", help="replies for each row")
    parser.add_argument(
        "--few-shot", type=options.at_least(0), default=0, metavar="N", help="worked examples from `generated`"
    )
    parser.add_argument("--constrained", action="store_true", help="pass each row's schema as response_format")
    parser.add_argument(
        "--extra-body", type=_json_object, default={}, metavar="JSON", help="more request fields; null removes one"
    )


def _json_object(text: str) -> dict[str, Any]:
    try:
        return dict(json.loads(text).items())
    except (ValueError, AttributeError):
        raise argparse.ArgumentTypeError("must be a JSON object, such as '{\"top_p\": 0.9}'") from None


@dataclass(frozen=True)
class Request:
    row: Row
    body: dict[str, Any]

    @property
    def constrained(self) -> bool:
        return "response_format" in self.body


def _kinds(row: Row) -> list[tuple[str, ...]]:
    """What makes an example suit a row, best first: the same config and format, the same format, the same task type."""
    language = json.loads(row["gold"])["format"] if row["task_type"].startswith("structeval") else ""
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


def build_requests(args: argparse.Namespace, dataset: Dataset) -> list[Request]:
    examples, requests = _Examples(dataset, args.few_shot), []
    for row in dataset.sample(args.config, args.split, args.limit):
        body = {
            "model": args.model,
            "messages": [*examples.turns(row), {"role": "user", "content": row["prompt"]}],
            "temperature": args.temperature,
            "max_tokens": args.max_tokens,
        }
        # A reply that must stand between tags cannot be bare JSON.
        if args.constrained and row["schema"] and not TASK_TYPES[row["task_type"]].wrapper[0]:
            constraint = {"name": "answer", "strict": True, "schema": json.loads(row["schema"])}
            body["response_format"] = {"type": "json_schema", "json_schema": constraint}
        requests.append(
            Request(row, {key: value for key, value in (body | args.extra_body).items() if value is not None})
        )
    if args.constrained and not any(request.constrained for request in requests):
        raise InputError(
            "--constrained needs rows that take bare JSON with a schema, such as jsonschema-easy or ifparse-all"
        )
    return requests
