"""From a candidate value to a probe, by our strict validator's verdict."""

import json

from ...scoring.core.values import Json
from ...scoring.schema.declared import undeclared_keys
from ...scoring.schema.filler import LARGEST
from ...scoring.schema.keywords import draft_of
from ...scoring.schema.strict import strict_schema
from ...scoring.schema.view import view_of
from .disputes import is_disputed
from .faults import FALSE, Fault, all_faults, sole_faults
from .probe import Probe
from .writing import written

MOST_PROBES, MOST_CHARACTERS = 2_000, 400_000
_dumps = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def _source(value: Json) -> str | None:
    """None if the value is too large, lacks a part, or holds what JSON in UTF-8 cannot."""
    try:
        return text if len((text := _dumps(value)).encode()) <= LARGEST else None
    except (TypeError, ValueError):
        return None


class Labeller:
    """`probes` holds each text once, under the first place and keyword that gave it."""

    def __init__(self, schema: Json) -> None:
        self.strict, self._view = strict_schema(text := json.dumps(schema)), view_of(schema)
        # Draft 2019-09 withdrew this keyword, and only some validators still enforce it.
        self._is_doubtful = '"dependencies"' in text and not draft_of(schema).lone_references
        self.probes: dict[str, Probe] = {}
        self._length = 0
        self._broken: set[Fault] = set()

    @property
    def used(self) -> float:
        """The share of the limits that the probes take up."""
        return max(len(self.probes) / MOST_PROBES, self._length / MOST_CHARACTERS)

    def _is_disputed(self, value: Json, is_valid: bool) -> bool:
        if self._is_doubtful and self.strict.holds(self._view.schemas[0], value) != is_valid:
            return True
        return is_disputed(self._view, value)

    def is_valid(self, value: Json) -> bool:
        source = _source(value)
        return source is not None and self.strict.accepts(value, source) and not self._is_disputed(value, True)

    def add(self, value: Json, meant: Fault) -> Probe | None:
        """Keeps a value that is valid or breaks one keyword, unless validators may differ on it."""
        if self.used >= 1 or (source := _source(value)) is None or source in self.probes:
            return None
        about, is_valid = meant, self.strict.accepts(value, source)
        if not is_valid:
            faults = [meant if one.keyword == FALSE else one for one in sole_faults(self.strict, value, source)]
            # One that breaks another keyword than was meant is of use only if no other probe breaks that.
            wanted = [one for one in faults if one.keyword == meant.keyword or one not in self._broken]
            if not wanted:
                return None
            about = max(wanted, key=lambda one: (one == meant, one.keyword == meant.keyword))
        return None if self._is_disputed(value, is_valid) else self._keep(value, is_valid, about)

    def put_first(self, value: Json) -> None:
        if self.is_valid(value):
            first = self._keep(value, True, Fault((), "type"))
            self.probes = {first.text: first} | self.probes

    def add_example(self, value: Json) -> None:
        """A user's value is kept whatever its size, and however much it breaks."""
        # The label is of the text, which has 1 for 1.0.
        value = json.loads(source := written(self._view, value)[0])
        is_valid = self.strict.accepts(value, source)
        faults = [] if is_valid else sole_faults(self.strict, value, source) or all_faults(self.strict, value)
        self._keep(value, is_valid, faults[0] if faults else Fault((), "example"))

    def _keep(self, value: Json, is_valid: bool, about: Fault) -> Probe:
        text, *reordered = written(self._view, value)
        if text not in self.probes:
            self._length += len(text)
            self._broken.update([] if is_valid else [about])
            self.probes[text] = Probe(
                text=text,
                valid=is_valid,
                path=about.path,
                keyword=about.keyword,
                undeclared=any(undeclared_keys(self._view, value, or_none=True)),
                reordered=tuple(reordered),
            )
        return self.probes[text]
