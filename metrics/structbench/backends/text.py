"""Results as a terminal shows them."""

import json
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import groupby

from ..data.rows import to_json
from ..files.display import WIDTH, number, printable, table
from ..scoring.core.values import json_type, path_text
from ..scoring.core.wording import clip, counted
from .results import Checked, Counterexample
from .shares import FINDINGS, Shares
from .table import BACKENDS

_SHOWN = 3
_OF_ADAPTERS = "A provider's result shows what adapting the schema gives up, and not what its server does."


def _example(verb: str, one: Counterexample) -> str:
    """Of a text that is too long for the line, only the value at the place."""
    start = f"    {verb} {clip(one.keyword, 30)} at {clip(path_text(one.path), 60)}: "
    if len(start + one.text) <= WIDTH:
        return start + one.text
    try:
        value = reduce(lambda above, step: above[step], one.path, json.loads(one.text))
    except LookupError:
        return f"{start}the key is left out"
    text, unit = to_json(value), {"array": "items", "string": "characters", "object": "keys"}.get(json_type(value))
    start += "... " * bool(one.path)
    room = max(WIDTH - len(start), 50)
    return start + (f"{clip(text, room - 20)} ({len(value):,} {unit})" if unit and len(text) > room else text)


def _lines(found: Checked) -> Iterator[str]:
    probes, kinds = counted(found.probes, "probe", "probes"), {"leak": found.leaks, "block": found.blocks}
    counts = " and ".join(counted(len(examples), kind, f"{kind}s") for kind, examples in kinds.items() if examples)
    start = f"  {found.backend}{f' {found.version}' if BACKENDS[found.backend].package else ''}: "
    if found.refused:
        yield f"{start}refuses the schema: {clip(' '.join(found.refused.split()), 240)}"
    elif counts or found.clean:
        rest = f", and {found.unanswered:,} not asked" if found.unanswered else ""
        yield f"{start}{counts or 'none found'} in {probes}{rest}"
    elif not found.breakdown:
        yield f"{start}not tested, since {'it is too large for us to ask' if found.unanswered else 'no probe is valid'}"
    for kind, examples in kinds.items():
        for one in examples[:_SHOWN]:
            yield _example(f"{kind}s", one)
            yield from [f"      it fails with: {clip(one.error.splitlines()[0], 76)}"] if one.error else []
    if more := sum(len(examples[_SHOWN:]) for examples in kinds.values()):
        yield f"    and {more:,} more, which --json lists"
    if down := found.breakdown:
        step = clip(down.text, 70) if down.text else "the schema"
        yield f"{'    ' if counts else start}a {down.kind} on {step} ({down.message})"
    if found.undeclared:
        yield "    it writes no undeclared keys, which is no finding"


def _with_note(lines: list[str], results: Sequence[Checked | Shares]) -> str:
    has_adapters = any(BACKENDS[found.backend].package is None for found in results)
    return "\n".join(lines + [_OF_ADAPTERS] * has_adapters)


def results_text(results: Sequence[Checked]) -> str:
    lines: list[str] = []
    for name, same in groupby(results, lambda found: found.name):
        lines += map(printable, (name, *(line for found in same for line in _lines(found))))
    return _with_note(lines, results)


def shares_text(results: Sequence[Shares]) -> str:
    kinds = [*FINDINGS, "untested"] if any(one.counts["untested"] for one in results) else FINDINGS
    cells = [[one.config, one.backend, one.schemas, *(number(one.share(kind)) for kind in kinds)] for one in results]
    blamed = [
        [one.config, one.backend, kind, ", ".join(f"{name} {cause.schemas:,}" for name, cause in causes[:_SHOWN])]
        for one in results
        for kind in ("leaks", "blocks")
        if (causes := one.commonest(kind))
    ]
    lines = [table(["config", "backend", "schemas", *kinds], cells, keys=2), ""]
    lines += [table(["config", "backend", "finding", "keywords, in so many schemas"], blamed), ""] if blamed else []
    versions = ", ".join(dict.fromkeys(f"{one.backend} {one.version}" for one in results))
    return _with_note([*lines, f"Versions: {versions}.", "--json has each cause, with a counterexample."], results)
