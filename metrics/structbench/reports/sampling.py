"""Choose the rows that a page embeds, so that it stays small enough to open."""

from collections import Counter

from ..results.record import Result

# A page's bytes, and what its rows may take of them. Previews of documents get the rest.
PAGE_SIZE, BUDGET = 19_000_000, 16_000_000
# Failures come first, but some room is kept for the rest.
_FAILED, _PASSED, _UNSCORED = range(3)
_MOST = {_FAILED: 0.85, _PASSED: 0.9, _UNSCORED: 1.0}

Stratum = tuple[int, str, str]


def stratum(result: Result) -> Stratum:
    kind = _UNSCORED if result.value is None else _PASSED if result.value == 1 else _FAILED
    return kind, result.subset, result.reason


class Sample:
    """Each config and reason gets its share of the room, and fills it with rows that are spread evenly."""

    def __init__(self, sizes: Counter[Stratum], budget: float = BUDGET) -> None:
        """`sizes` estimates the bytes of all rows."""
        self._sizes, self._seen, self._used = sizes, Counter[Stratum](), Counter[Stratum]()
        self._room: dict[Stratum, float] = {}
        # The estimates are rough, so where all rows seem to fit, any is taken while the page fills no faster than this.
        self._pace = budget / max(sizes.total(), 1)
        for kind, most in _MOST.items():
            strata = sorted((key for key in sizes if key[0] == kind), key=sizes.__getitem__)
            later = sum(size for key, size in sizes.items() if key[0] > kind)
            left = max(budget * most, budget - 1.5 * later) if kind == _FAILED else budget - sum(self._room.values())
            left = left * most if kind == _PASSED and later else left
            for number, key in enumerate(strata):
                self._room[key] = min(1.5 * sizes[key], left / (len(strata) - number))
                left -= self._room[key]

    def wants(self, key: Stratum, size: int) -> bool:
        """Asked once for each row, in order, with its estimate."""
        self._seen[key] += size
        is_ahead = self._pace > 1 and self.used < self._pace * self._seen.total()
        return is_ahead or self._used[key] < self._room[key] * min(1.0, self._seen[key] / self._sizes[key])

    def took(self, key: Stratum, size: int) -> None:
        self._used[key] += size

    @property
    def used(self) -> int:
        return self._used.total()
