"""Standard output holds the result, and standard error the remarks."""

import json
import sys
from typing import TYPE_CHECKING

from structbench.files.display import printable, wrapped

if TYPE_CHECKING:
    from structbench import Results


def say(message: str) -> None:
    print(wrapped(printable(message)), file=sys.stderr)


def show(text: object) -> None:
    """Print a result. Text from a user's file or a model must be `printable` already."""
    print(wrapped(str(text)))


def verdict(failures: list[str]) -> int:
    """Say why a gate failed, and give the exit status."""
    for failure in failures:
        say(failure)
    return 1 if failures else 0


def print_results(
    results: "Results", as_json: bool = False, baselines: bool | None = None, fields: bool = False
) -> None:
    """By default the table has baselines, and JSON has none. JSON is keyed by rule set, unless just one was named."""
    baselines = not as_json if baselines is None else baselines
    if as_json:
        summaries = results.summaries(baselines=baselines)
        if fields:
            summaries["strict"]["fields"] = results.field_lines()
        is_one_named = results.rules_named and len(summaries) == 1
        print(json.dumps(summaries[results.rules[0]] if is_one_named else summaries, indent=2))
    else:
        print(results.text(baselines=baselines, fields=fields))
