"""The field table as text, with each weak field's mismatches and the rule that would mend it."""

import itertools
import shlex
from collections.abc import Iterator, Sequence

from ..files.display import number, printable, table
from ..scoring.core import wording
from ..scoring.stats.field_table import FieldLine, Mismatch

_COUNTS = ("n", "right", "wrong", "missing", "unexpected")
# So many fields lead a summary, and so many have their mismatches shown under the whole table.
_LEADING, _EXPLAINED = 5, 20
_VALUE_WIDTH = 32


def _faults(line: FieldLine) -> int:
    """As F1 counts them."""
    return 2 * line["wrong"] + line["missing"] + line["unexpected"]


def weakest(lines: Sequence[FieldLine], most: int = _LEADING) -> list[FieldLine]:
    """Weakest first. Fields are chosen as if each had five more right values, so that one slip in a rare field does not lead."""
    faulty = sorted(filter(_faults, lines), key=lambda line: (2 * line["right"] + 10) / _faults(line))
    return sorted(faulty[:most], key=lambda line: line["f1"])


def suggestion(line: FieldLine) -> str | None:
    if not (found := line["suggestion"]):
        return None
    values = "value matches" if found["of"] == 1 else "values match"
    flag = shlex.quote(f"{line['field']}={found['rule']}")
    first = "the first " if found["of"] < line["wrong"] else ""
    return f"{found['mends']:,} of {first}{found['of']:,} wrong {values} with `--match {flag}`"


def contrast(mismatch: Mismatch) -> str:
    times = f" ({mismatch['count']:,} times)" if mismatch["count"] > 1 else ""
    return wording.contrast(mismatch["expected"], mismatch["actual"], _VALUE_WIDTH) + times


def _named(line: FieldLine, with_subset: bool) -> str:
    return f"{line['subset']}: {line['field']}" if with_subset else line["field"]


def _table(title: str, lines: Sequence[FieldLine], with_subset: bool = False) -> str:
    cells = (
        [
            _named(line, with_subset),
            *(f"{count:,}" for name, count in line.items() if name in _COUNTS),
            number(line["f1"]),
        ]
        for line in lines
    )
    return table([title, *_COUNTS, "f1"], cells)


def _explained(lines: Sequence[FieldLine], with_subset: bool) -> Iterator[str]:
    for line in lines:
        if line["mismatches"]:
            yield f"{_named(line, with_subset)}: {suggestion(line) or ''}".rstrip()
            yield from (f"  {contrast(mismatch)}" for mismatch in line["mismatches"])


def _notes(notes: Iterator[str]) -> list[str]:
    text = "\n".join(map(printable, notes))
    return [text] if text else []


def leading(lines: Sequence[FieldLine], with_subset: bool) -> list[str]:
    """The paragraphs on the weakest fields, if any has a fault."""
    advice = (f"{_named(line, with_subset)}: {said}" for line in lines if (said := suggestion(line)))
    return [_table("weakest fields", lines, with_subset), *_notes(advice)] if lines else []


def whole(lines: Sequence[FieldLine]) -> list[str]:
    """The paragraphs that `--fields` prints: a table for each subset, and the mismatches."""
    subsets = {name: list(some) for name, some in itertools.groupby(lines, lambda line: line["subset"])}
    tables = [_table(f"field of {name}" if len(subsets) > 1 else "field", some) for name, some in subsets.items()]
    weak = weakest([line for line in lines if line["mismatches"]], _EXPLAINED)
    shown = [line for line in lines if line["suggestion"] or line in weak]
    return [*tables, *_notes(_explained(shown, len(subsets) > 1))] or [
        "No row has gold, so there are no fields to count."
    ]
