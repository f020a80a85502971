"""The ways in which task types lay out their `gold`, for all that reads it besides the graders."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..core.choices import ANY, chosen
from ..core.rows import column_json
from ..fields.keypaths import CSV, split_path


class Layout(NamedTuple):
    """Each function takes gold as JSON text."""

    # An answer that deserves full marks, if gold holds one.
    example: Callable[[str], str | None]
    # The names of the fields that an answer should have.
    names: Callable[[str], Iterator[str]]
    # Fixed answers that suit many of these rows, for the constant baseline.
    constants: Callable[[Sequence[str]], list[str]]
    # The format that the answer is written in.
    language: Callable[[str], str] = lambda gold: "json"
    # The part of its benchmark that the row belongs to, where the benchmark reports parts.
    part: Callable[[str], str] | None = None


def keys_in(node: object, under: str | None = None) -> Iterator[str]:
    """The keys of every object, or of every object that stands under the given key."""
    if isinstance(node, dict):
        names = node if under is None else node.get(under)
        yield from names if isinstance(names, dict) else ()
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from keys_in(child, under)


def first_options(gold: str | None) -> str | None:
    """Gold as a plain answer, for rules that know no choices."""
    if gold is None or f'"{ANY}"' not in gold:
        return gold
    return json.dumps(chosen(column_json(gold, "gold")), ensure_ascii=False)


def _common_objects(golds: Sequence[str]) -> list[str]:
    """The commonest sets of keys, each key with its commonest value."""
    objects = [gold for gold in map(chosen, map(json.loads, golds)) if isinstance(gold, dict)]
    answers = []
    for keys, _ in Counter(tuple(sorted(gold)) for gold in objects).most_common(3):
        alike = [gold for gold in objects if gold.keys() == set(keys)]
        usual = {key: Counter(json.dumps(gold[key]) for gold in alike).most_common(1)[0][0] for key in keys}
        answers.append(json.dumps({key: json.loads(value) for key, value in usual.items()}))
    return answers


# Gold is the expected answer itself.
DATA = Layout(first_options, lambda gold: keys_in(chosen(json.loads(gold))), _common_objects)


def _path_names(gold: str) -> Iterator[str]:
    steps = (step for path in json.loads(gold).get("paths", ()) for step in split_path(path))
    return (step.removeprefix(CSV) for step in steps if step[0] not in "[*")


def _common_table(golds: Sequence[str]) -> list[str]:
    """A CSV table with the commonest headers, since extra columns cost nothing."""
    paths = Counter(path for gold in golds for path in json.loads(gold).get("paths", ()))
    headers = [path.removeprefix(CSV) for path, _ in paths.most_common() if path.startswith(CSV)][:100]
    return [",".join(headers) + "\n" + ",".join("x" * len(headers))] if headers else []


def structeval(half: str) -> Layout:
    """Gold describes a document: its format, what it was converted from, and what it must hold."""

    @lru_cache(maxsize=4096)
    def part(gold: str) -> str:
        return (
            f"{half}_{'generation' if str(json.loads(gold).get('input', 'text')).lower() == 'text' else 'conversion'}"
        )

    return Layout(
        lambda gold: json.loads(gold).get("example"),
        _path_names,
        _common_table,
        lambda gold: str(json.loads(gold)["format"]).lower(),
        part,
    )
