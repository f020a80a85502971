"""The table of task types. A new benchmark adds a line here."""

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .code_blocks import BEGIN, END
from .result import Grader
from .rules_complex_json import published as complex_json_published
from .rules_complex_json import strict as complex_json_strict
from .rules_ifparse import published as ifparse_published
from .rules_ifparse import strict as ifparse_strict
from .rules_jsonschema import published as jsonschema_published
from .rules_jsonschema import strict as jsonschema_strict
from .rules_schema_repair import CLOSE, OPEN
from .rules_schema_repair import published as repair_published
from .rules_schema_repair import strict as repair_strict
from .rules_structeval_text import published as text_published
from .rules_structeval_text import strict as text_strict
from .rules_structeval_visual import published as visual_published
from .rules_structeval_visual import strict as visual_strict

RULE_SETS = ("published", "strict")

# From a row's `schema` and `gold` to its grader.
Rules = Callable[[str | None, str | None], Grader]


class TaskType(NamedTuple):
    # Rows of one benchmark are averaged together before benchmarks are.
    benchmark: str
    published: Rules
    strict: Rules
    # What stands before and after the answer in a well-formed reply.
    wrapper: tuple[str, str] = ("", "")
    # Whether its graders take a renderer and a judge, and keep their own time.
    visual: bool = False

    def wrap(self, answer: str) -> str:
        return f"{self.wrapper[0]}{answer}{self.wrapper[1]}"


_MARKERS = (f"{BEGIN}\n", f"\n{END}")

TASK_TYPES = {
    "jsonschema": TaskType("jsonschemabench", jsonschema_published, jsonschema_strict),
    "complex_json": TaskType("complex-json", complex_json_published, complex_json_strict),
    "schema_repair": TaskType("schema-repair", repair_published, repair_strict, (OPEN, CLOSE)),
    "ifparse": TaskType("ifparse", ifparse_published, ifparse_strict),
    "structeval_text": TaskType("structeval", text_published, text_strict, _MARKERS),
    "structeval_visual": TaskType("structeval", visual_published, visual_strict, _MARKERS, visual=True),
}


def right_answer(row: Mapping[str, Any]) -> str | None:
    """A reply that deserves full marks, where the row's gold holds one."""
    kind, answer = TASK_TYPES[row["task_type"]], row.get("gold")
    if answer and kind.benchmark == "structeval":
        answer = json.loads(answer).get("example")
    return kind.wrap(answer) if answer else None
