"""The one record of results: a reply's verdict under one rule set. It is also what is stored."""

import dataclasses
from collections.abc import Mapping

from ..scoring.core.findings import Finding
from ..scoring.core.reply import ToolCall
from ..scoring.core.rows import Row
from ..scoring.stats.field_table import FieldCounts

# The columns that hold the row itself. A file gives them only on a row's first line.
TASK_COLUMNS = ("prompt", "schema", "gold", "meta")
# These hold JSON, which a table keeps as text.
JSON_COLUMNS = ("tool_calls", "findings", "fields", "by_turn", "gold_faults")
NUMBERS: dict[str, type] = {"values_checked": bool}
NUMBERS |= dict.fromkeys(("sample", "prompt_tokens", "completion_tokens"), int)
NUMBERS |= dict.fromkeys(("value", "latency", "cost"), float)


@dataclasses.dataclass(kw_only=True)
class Result:
    """Each field is a column of stored results. Files of format 1 end at `prediction`, and of format 2 at `by_turn`."""

    id: str
    sample: int = 0
    subset: str
    task_type: str
    rules: str
    signature: str
    value: float | None = None
    reason: str
    detail: str = ""
    finish_reason: str | None = None
    prediction: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    # The text that was scored, where that is not all of `prediction`.
    answer: str | None = None
    findings: tuple[Finding, ...] = ()
    fields: FieldCounts | None = None
    # Of the row's schema and gold.
    row_hash: str | None = None
    part: str | None = None
    values_checked: bool | None = None
    model: str | None = None
    # "refused", "accepted", or "followed" if the reply also validates.
    constraint: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    latency: float | None = None
    cost: float | None = None
    # Where the run had repair turns, the value if it had been stopped after each.
    by_turn: tuple[float | None, ...] = ()
    # Where the row's gold breaks its schema, each cause in words.
    gold_faults: tuple[str, ...] = ()
    # The rules and weights that were given beside the schema, as JSON text.
    field_rules: str | None = None
    prompt: str | None = None
    schema: str | None = None
    gold: str | None = None
    meta: str | None = None
    metrics: Mapping[str, float]

    @property
    def row(self) -> Row:
        return {name: getattr(self, name) for name in ("id", "subset", "task_type", *TASK_COLUMNS)}

    @property
    def has_task(self) -> bool:
        """False for results that earlier releases stored."""
        return bool(self.schema or self.gold)


# JSON Lines keeps the named metrics in one object. A table gives each a column, after these.
COLUMNS = [field.name for field in dataclasses.fields(Result) if field.name != "metrics"]
