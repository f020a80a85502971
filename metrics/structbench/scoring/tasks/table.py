"""The table of task types. A new benchmark adds a line here."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..core.result import Grader
from ..core.rows import Row, column_json, column_text
from ..parse.code_blocks import BEGIN, END
from .bfcl import published as bfcl_published
from .complex_json import published as complex_json_published
from .complex_json import strict as complex_json_strict
from .extraction import strict as extraction_strict
from .field_paths import FieldPaths, of_calls, of_data, of_document
from .gold import DATA, Layout, structeval
from .ifparse import log_line
from .ifparse import published as ifparse_published
from .ifparse import strict as ifparse_strict
from .jsonschema import published as jsonschema_published
from .jsonschema import strict as jsonschema_strict
from .printed_pages import CONSTANT_PAGE, printed
from .schema_repair import CLOSE, OPEN
from .schema_repair import published as repair_published
from .schema_repair import strict as repair_strict
from .shortcuts import CONSTANTS, Shortcut, first_tool, path_filler, quoted, repaired, schema_copy, schema_filler
from .sob import published as sob_published
from .sob import published_text as sob_text_published
from .structeval_text import has_values
from .structeval_text import published as text_published
from .structeval_text import strict as text_strict
from .structeval_visual import published as visual_published
from .structeval_visual import strict as visual_strict
from .tool_call import strict as tool_call_strict
from .tools import CALLS, NO_CALL

# From a row's `schema` and `gold`, to its grader. Strict rules may also take a `source` and `field_rules`.
Rules = Callable[..., Grader]

_OF_SCHEMA: Mapping[str, Shortcut] = {"filler": schema_filler, "schema_copy": schema_copy}


def _always(row: Row) -> bool:
    return True


def _never(row: Row) -> bool:
    return False


class TaskType(NamedTuple):
    # Rows of one benchmark are averaged together before benchmarks are.
    benchmark: str
    published: Rules
    strict: Rules
    # What stands before and after the answer in a well-formed reply.
    wrapper: tuple[str, str] = ("", "")
    # Whether its graders take a renderer and a judge, and keep their own time.
    visual: bool = False
    gold: Layout = DATA
    # False where gold is only an example. Under published rules, rows with one schema then share a grader.
    reads_gold: bool = True
    # What strict rules check an answer against where a row has no gold.
    source: Callable[[Row], str | None] | None = None
    # Whether a row's values are compared with anything, under published and under strict rules.
    checks_values: tuple[Callable[[Row], bool], Callable[[Row], bool]] = (_always, _always)
    # Besides those that gold suggests, the candidates for the best constant answer.
    constants: tuple[str, ...] = CONSTANTS
    # How many rows of a subset the baselines are scored on.
    baseline_rows: int = 2_000
    # The baselines besides the best constant.
    shortcuts: Mapping[str, Shortcut] = _OF_SCHEMA
    # Whether `schema` holds tools, and the reply's calls are its answer. Otherwise it holds the answer's JSON Schema.
    tools: bool = False
    # False where strict rules look at gold themselves, and a benchmark's row is kept though its gold is at fault.
    gold_must_validate: bool = True
    # The strict metric that a shaped reward pays for, where the value is all or nothing.
    partial_credit: str | None = None
    # Where strict rules compare an answer field by field, the places that may be given rules and weights.
    field_paths: FieldPaths | None = None

    def wrap(self, answer: str) -> str:
        return f"{self.wrapper[0]}{answer}{self.wrapper[1]}"


_MARKERS = (f"{BEGIN}\n", f"\n{END}")

_BROKEN = quoted(r"\nBroken text:\n(.*)\n\n")

TASK_TYPES = {
    "jsonschema": TaskType(
        "jsonschemabench", jsonschema_published, jsonschema_strict, reads_gold=False, checks_values=(_never, _never)
    ),
    "complex_json": TaskType(
        "complex-json",
        complex_json_published,
        complex_json_strict,
        shortcuts={"source_copy": quoted(r"\n```json\n(.*)\n```\n\n1\. ")},
        field_paths=of_data,
    ),
    "schema_repair": TaskType(
        "schema-repair",
        repair_published,
        repair_strict,
        (OPEN, CLOSE),
        shortcuts={**_OF_SCHEMA, "source_copy": _BROKEN, "json_repair": repaired(_BROKEN)},
        field_paths=of_data,
    ),
    "ifparse": TaskType(
        "ifparse",
        ifparse_published,
        ifparse_strict,
        source=log_line,
        checks_values=(_never, lambda row: column_text(row, "gold") not in (None, "null") or log_line(row) is not None),
        shortcuts={**_OF_SCHEMA, "source_copy": log_line},
        field_paths=of_data,
    ),
    "structeval_text": TaskType(
        "structeval",
        text_published,
        text_strict,
        _MARKERS,
        gold=structeval("text"),
        checks_values=(_never, lambda row: has_values(column_text(row, "gold"))),
        shortcuts={"filler": path_filler, "source_copy": quoted(r"<code>(.*)</code>")},
        field_paths=of_document,
    ),
    "structeval_visual": TaskType(
        "structeval",
        visual_published,
        visual_strict,
        _MARKERS,
        visual=True,
        gold=structeval("visual"),
        # No one text is a picture in every format, and each row costs a rendering and a verdict.
        constants=(),
        baseline_rows=13,
        shortcuts={
            "constant": lambda row: printed(language_of(row), CONSTANT_PAGE),
            "printed_prompt": lambda row: printed(language_of(row), row["prompt"]) if row.get("prompt") else None,
        },
    ),
    "extraction": TaskType(
        "extraction", sob_published, extraction_strict, gold_must_validate=False, field_paths=of_data
    ),
    "sob_text": TaskType(
        "extraction", sob_text_published, extraction_strict, gold_must_validate=False, field_paths=of_data
    ),
    "tool_call": TaskType(
        "tool-calls",
        bfcl_published,
        tool_call_strict,
        gold=CALLS,
        shortcuts={"filler": first_tool, "no_call": lambda row: NO_CALL},
        tools=True,
        gold_must_validate=False,
        partial_credit="argument_f1",
        field_paths=of_calls,
    ),
}


def checks_values(row: Row, rules: str) -> bool:
    return TASK_TYPES[row["task_type"]].checks_values[rules == "strict"](row)


def is_visual(row: Row) -> bool:
    kind = TASK_TYPES.get(str(row.get("task_type")))
    return kind is not None and kind.visual


def has_tools(row: Row) -> bool:
    return TASK_TYPES[row["task_type"]].tools


def wants_a_list(row: Row) -> bool:
    """Whether a list is what the row asks for, so that one in a file is no list of samples."""
    gold, schema = column_text(row, "gold") or "", column_json(column_text(row, "schema") or "null", "schema")
    return not has_tools(row) and (
        gold.lstrip().startswith("[") or (isinstance(schema, dict) and schema.get("type") == "array")
    )


def language_of(row: Row) -> str:
    """The format that the row's answer is written in."""
    return TASK_TYPES[row["task_type"]].gold.language(column_text(row, "gold") or "")


def right_answer(row: Row) -> str | None:
    """A reply that deserves full marks, where the row's gold holds one."""
    kind, gold = TASK_TYPES[row["task_type"]], column_text(row, "gold")
    answer = gold and kind.gold.example(gold)
    return kind.wrap(answer) if answer else None
