"""Collects what is wrong with a user's tasks, so that all of it is said at once, grouped by cause."""

import logging
from collections import defaultdict
from dataclasses import dataclass, field

from ..errors import InputError
from ..scoring.core.wording import clip, some

log = logging.getLogger("structbench")

_MOST_PLACES, _MOST_CASES, _MOST_CAUSES = 3, 8, 10


@dataclass
class _Tally:
    count: int = 0
    # The first few, and whether there are others.
    places: list[str] = field(default_factory=list)
    elsewhere: bool = False

    def add(self, place: str) -> None:
        self.count += 1
        if place and place not in self.places:
            self.elsewhere = len(self.places) == _MOST_PLACES
            self.places += [] if self.elsewhere else [place]

    def __str__(self) -> str:
        places = "; ".join(clip(place, 200) for place in self.places) + ("; ..." if self.elsewhere else "")
        parts = [f"{self.count:,} times"] * (self.count > 1) + [places] * bool(places)
        return f" ({': '.join(parts)})" if parts else ""


class _Causes:
    def __init__(self) -> None:
        # By problem and remedy, and then by case.
        self._found: dict[tuple[str, str], dict[str, _Tally]] = defaultdict(lambda: defaultdict(_Tally))

    def add(self, problem: str, place: str, remedy: str, case: str) -> None:
        self._found[problem, remedy][case].add(place)

    def lines(self) -> list[str]:
        """The commonest cause comes first."""
        causes = sorted(self._found.items(), key=lambda cause: -sum(tally.count for tally in cause[1].values()))
        lines = [line for cause, cases in causes[:_MOST_CAUSES] for line in _lines(*cause, cases)]
        rest = len(causes) - _MOST_CAUSES
        return lines + [f"Problems of {rest:,} more kinds are not shown."] * (rest > 0)


def _lines(problem: str, remedy: str, cases: dict[str, _Tally]) -> list[str]:
    ending = f". {remedy}" if remedy else ""
    if "" not in cases and not any(tally.places for tally in cases.values()):
        return [f"{problem}: {some(list(cases), _MOST_CASES)}{ending}"]
    if len(cases) == 1:
        ((case, tally),) = cases.items()
        said = f"{problem}: {case}" if case else problem
        if tally.count == 1 and tally.places:
            return [f"{tally.places[0]}: {said}{ending}"]
        return [f"{said}{tally}{ending}"]
    ranked = sorted(cases.items(), key=lambda case: -case[1].count)
    lines = [f"{problem} ({sum(tally.count for tally in cases.values()):,} times){ending}"]
    lines += [f"  - {case}{tally}" for case, tally in ranked[:_MOST_CASES]]
    rest = len(cases) - _MOST_CASES
    return lines + [f"  - and {rest:,} more"] * (rest > 0)


class Problems:
    """Refusals stop the work, and notices do not.

    Problems with the same `problem` and `remedy` have one cause, so neither should hold anything that differs from
    task to task. That goes in `place`, or in `case`, which tells apart the forms of one cause, such as the field.
    """

    def __init__(self) -> None:
        self._refusals, self._notices = _Causes(), _Causes()

    def refuse(self, problem: str, place: str = "", remedy: str = "", *, case: str = "") -> None:
        self._refusals.add(problem, place, remedy, case)

    def notice(self, problem: str, place: str = "", remedy: str = "", *, case: str = "") -> None:
        self._notices.add(problem, place, remedy, case)

    def raise_refusals(self) -> None:
        """Raises one InputError that lists every refusal, if there is any."""
        if lines := self._refusals.lines():
            raise InputError(*lines)

    def notices(self) -> list[str]:
        """The lines to show."""
        return self._notices.lines()

    def log_notices(self) -> None:
        """Logs each notice, and forgets it, so that none is said twice."""
        for line in self.notices():
            log.warning("%s", line)
        self._notices = _Causes()
