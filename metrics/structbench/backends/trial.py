"""Puts one schema's probes to one backend, and keeps the shortest counterexample for each cause."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import reduce

from ..scoring.core.values import ABSENT, Path, json_type
from ..scoring.core.wording import clip
from ..scoring.schema.declared import undeclared_keys
from ..scoring.schema.view import Place, view_of
from . import serving
from .children import Child, Died
from .probes.probe import Probe
from .results import Breakdown, Checked, Counterexample
from .spellings import Verdict
from .table import BACKENDS

# By the type of a value, the keywords that may stop it, the likeliest first.
_SUSPECTS = {
    "string": "pattern format maxLength minLength",
    "number": "multipleOf minimum maximum exclusiveMinimum exclusiveMaximum",
    "array": "prefixItems contains maxItems minItems",
    "object": "patternProperties propertyNames maxProperties minProperties",
}


@dataclass(frozen=True, kw_only=True)
class Subject:
    name: str
    # JSON text, as the user would send it.
    schema: str
    probes: Sequence[Probe] = ()


def _place(view: Place, path: Path) -> tuple[Place, Path]:
    """With the path less its positions and the keys of maps, which is the same for all that one subschema is about."""
    general: Path = ()
    for step in path:
        general += (step if step in view.keys else 0,)
        view = view.member(step) if isinstance(step, str) else view.item(step)
    return view, general


def _keyword(place: Place, probe: Probe, path: Path) -> str:
    """The keyword to blame where a backend stops. For a number in a range, that is the nearest bound.

    Otherwise the probe's own comes first, if it varies that place.
    """
    kind = json_type(value := reduce(lambda above, step: above[step], path, json.loads(probe.text)))
    inner = {"object": "properties additionalProperties", "array": "items"}.get(kind, "")
    suspects = f"const enum {_SUSPECTS.get(kind, '')} allOf oneOf anyOf not if {inner}".split()
    present = [keyword for keyword in suspects if place.first(keyword) is not ABSENT]
    bounds = {
        name: bound for name in present if name.endswith("imum") and type(bound := place.first(name)) in (int, float)
    }
    if kind == "number" and present and present[0] in bounds:
        return min(bounds, key=lambda name: abs(Decimal(str(bounds[name])) - Decimal(value)))
    return probe.keyword if probe.path == path and probe.keyword in present else next(iter(present), "type")


def _record(found: Checked, view: Place, wrong: list[tuple[Probe, Verdict]]) -> None:
    """A block is put where the backend stops, so that all the probes that hold one cause give one counterexample."""
    causes = set()
    for probe, verdict in sorted(wrong, key=lambda pair: len(pair[0].text)):
        path, kind = probe.path if verdict.path is None else verdict.path, "blocks" if probe.valid else "leaks"
        place, general = _place(view, holder := path[:-1] if verdict.at_key else path)
        keyword = probe.keyword if verdict.path is None else _keyword(place, probe, holder)
        if probe.valid and probe.undeclared:
            extra = (one.path for one in undeclared_keys(view, json.loads(probe.text), or_none=True))
            if verdict.at_key or any(key[: len(path)] == path[: len(key)] for key in extra):
                kind, keyword = "undeclared", "additionalProperties"
        if (cause := (kind, general, verdict.at_key if probe.valid else keyword)) not in causes:
            causes.add(cause)
            error = verdict.error and clip(verdict.error)
            getattr(found, kind).append(Counterexample(text=verdict.text, path=path, keyword=keyword, error=error))


def trial(child: Child, backend: str, subject: Subject, seconds: float) -> Checked:
    found = Checked(name=subject.name, backend=backend, version=BACKENDS[backend].version)
    # In this order, each text has much of its beginning in common with the last.
    probes = sorted(subject.probes, key=lambda probe: probe.text, reverse=True)
    alphabet = "".join(sorted({character for probe in probes for character in probe.text}))
    cases = [((probe.text, *probe.reordered), probe.valid) for probe in reversed(probes)]
    wrong, is_compiled = [], False
    try:
        (refusal,) = child.run(seconds, serving.refusal, subject.schema, alphabet)
        found.refused, is_compiled = refusal and clip(refusal, 2_000), True
        for verdict in () if refusal else child.run(seconds, serving.verdicts, cases):
            probe = probes.pop()
            if verdict.writable is not None:
                found.probes, found.valid_probes = found.probes + 1, found.valid_probes + probe.valid
                wrong += [(probe, verdict)] if verdict.writable != probe.valid else []
    except Died as died:
        text = probes[-1].text if is_compiled and probes else None
        if not (text and BACKENDS[backend].is_matched_by_us):
            found.breakdown = Breakdown(kind=died.kind, message=str(died), text=text)
    found.unanswered = 0 if found.refused else len(cases) - found.probes
    _record(found, view_of(json.loads(subject.schema)), wrong)
    return found
