"""Refuse rules and weights that would be dropped in silence, before anything is asked or scored."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import get_close_matches

from .core.result import BadTask
from .core.rows import Row, column_text
from .core.values import Path, field_name
from .core.wording import some
from .fields.field_rules import REST, FieldRules, Pattern
from .tasks.table import TASK_TYPES


def _paths(rows: Iterable[Row]) -> Iterator[Path]:
    for row in rows:
        # Scoring says what is wrong with a malformed row.
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError, BadTask):
            if paths_of := TASK_TYPES[row["task_type"]].field_paths:
                yield from paths_of(column_text(row, "schema"), column_text(row, "gold"))


def _unknown(name: str, paths: Iterable[Path]) -> str:
    named = {field_name(path): path for path in paths if path}
    anywhere = Pattern(f"*.{name}")
    below = [known for known, path in named.items() if anywhere.names(path)]
    if len(below) > 1:
        return f"no field is named {name}; write '*.{name}' for all of {some(below, 3)}"
    if near := below or get_close_matches(name, named):
        return f"no field is named {name}; did you mean {' or '.join(near)}?"
    return f"no field is named {name}; the fields are {some(list(named), 10)}" if named else f"no field is named {name}"


def _no_list(name: str, paths: Iterable[Path]) -> str:
    lists = dict.fromkeys(field_name(path[:-1]) if path[:-1] else REST for path in paths if path[-1:] == (0,))
    remedy = f"give it to {some(list(lists), 10)}" if lists else "drop it"
    return f"the rule ordered is for a list, and {name} is none; {remedy}"


def check_field_rules(field_rules: FieldRules, rows: Iterable[Row]) -> None:
    """Raises ValueError, with one argument for each problem. Rows are read only until every name has been met."""
    if not field_rules:
        return
    problems = [
        f"{name} was matched by the function {function.label.partition('@')[0]}, of which only the name is stored; "
        f"give it again as the rule of {name}, or give another rule"
        for name, function in field_rules.functions.items()
        if function.call is None
    ]
    # A list is known by its items.
    lists = {
        Pattern(f"{name}[]"): name for name, match in field_rules.match if "ordered" in match.rules and name != REST
    }
    unmet, seen = [*field_rules.patterns, *lists], dict[Path, None]()
    for path in _paths(rows):
        if path not in seen:
            seen[path] = None
            if not (unmet := [pattern for pattern in unmet if not (path and pattern.names(path))]):
                break
    if not seen:
        problems.append("rules and weights are for fields of gold, and none of these rows is compared field by field")
    else:
        unknown = [pattern.name for pattern in unmet if pattern not in lists]
        problems += [_unknown(name, seen) for name in unknown]
        problems += [_no_list(lists[one], seen) for one in unmet if one in lists and lists[one] not in unknown]
    if problems:
        raise ValueError(*problems)
