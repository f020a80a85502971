"""From a schema to its probes, within limits that are shared fairly among its places and keywords."""

from collections import deque
from collections.abc import Callable, Iterable
from functools import partial

from ...scoring.core.deadline import in_time
from ...scoring.core.limits import Limit
from ...scoring.core.result import BadTask
from ...scoring.core.values import Json
from ...scoring.schema.filler import filler
from .labels import Labeller
from .probe import Probe
from .survey import Survey

# This share of the limits may go to the first valid value of each place.
_FOR_PLACES = 0.4
_MOST_PLACES, _MOST_CANDIDATES, _MOST_STALLS = 800, 10_000, 3


class _Allowance:
    def __init__(self, labels: Labeller) -> None:
        self._labels, self._stalls = labels, 0

    def is_left(self, share: float) -> bool:
        return self._labels.used < share and self._stalls < _MOST_STALLS

    def attempt(self, step: Callable[[], object]) -> bool:
        """Whether the step came to its end. The validator may stall on a value, or fail to follow the schema."""
        try:
            in_time(lambda call: call(), step)
        except (Limit, StopIteration, BadTask, RecursionError) as problem:
            self._stalls += isinstance(problem, Limit)
            return False
        return True


def probes(schema: Json, examples: Iterable[Json] = ()) -> list[Probe]:
    """The filler, the schema's own probes and the examples. If none is valid, the schema has not been tested.

    Raises `BadTask` if the schema cannot be used, and `Limit` if an example cannot be validated in time.
    """
    labels = Labeller(schema)
    survey, allowance = Survey(schema, labels), _Allowance(labels)
    for _ in range(_MOST_PLACES):
        if survey.pending and allowance.is_left(_FOR_PLACES):
            allowance.attempt(survey.visit_next)
    # Keywords take turns, and so do the places of each.
    turns = deque(survey.varying.values())
    for _ in range(_MOST_CANDIDATES):
        if not turns or not allowance.is_left(1):
            break
        places = turns.popleft()
        if allowance.attempt(partial(next, place := places.popleft())):
            places.append(place)
        if places:
            turns.append(places)
    allowance.attempt(lambda: labels.put_first(filler(schema)))
    for value in examples:
        in_time(labels.add_example, value)
    return list(labels.probes.values())
