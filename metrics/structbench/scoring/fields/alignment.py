"""Compare an answer with gold field by field, pairing the items of lists so that the most fields are right."""

from collections import defaultdict
from collections.abc import Sequence

from ..core.deadline import off_the_clock
from ..core.findings import Finding
from ..core.limits import Limit
from ..core.values import Path
from .assignment import best_pairs, best_pairs_in_order
from .comparators import same
from .nodes import Flat, Node

# Up to this many pairs, each is simply compared. The solver cannot be stopped, so there is also a most.
_FEW_PAIRS, _MOST_PAIRS = 64, 16_000_000

_Items = Sequence[tuple[int, Node]]
# The positions in the two lists, and the weight that is right between them.
_Pair = tuple[int, int, float]


def _agreeing(ours: Flat, theirs: Flat) -> list[str]:
    others, match = theirs.normals, ours.guide.match
    return [key for key, normal in ours.normals.items() if key in others and same(normal, others[key], match)]


class Comparison:
    """`weight` is that of the fields that are right."""

    def __init__(self, gold: Node | None, answer: Node | None) -> None:
        self._aligned: dict[tuple[int, int], list[_Pair]] = {}
        self.right: list[Path] = []
        self.findings: list[Finding] = []
        self.weight = 0.0
        self._explain(gold, answer, (), ())

    def _shared(self, ours: Node, theirs: Node) -> float:
        if ours.signature == theirs.signature:
            return ours.weight
        if type(ours) is Flat and type(theirs) is Flat:
            return ours.guide.weight * len(_agreeing(ours, theirs))
        if ours.children is None or theirs.children is None:
            leaves = ours.children is theirs.children
            return ours.weight if leaves and same(ours.normal, theirs.normal, ours.guide.match) else 0.0
        if ours.is_aligned and theirs.is_list:
            return sum([weight for _, _, weight in self._align(ours, theirs)])
        others = theirs.children
        return sum([self._shared(child, others[step]) for step, child in ours.children.items() if step in others])

    def _solve(self, ours: _Items, theirs: _Items, in_order: bool) -> list[_Pair]:
        if not ours or not theirs:
            return []
        if len(ours) * len(theirs) > _MOST_PAIRS:
            raise Limit(
                f"{len(theirs):,} items of a list differ from {len(ours):,} of gold's, which is too many to pair"
            )
        choose = best_pairs_in_order if in_order else best_pairs
        if len(ours) * len(theirs) <= _FEW_PAIRS:
            exact = [[self._shared(left, right) for _, right in theirs] for _, left in ours]
            return [(ours[row][0], theirs[column][0], exact[row][column]) for row, column in choose(exact)]
        with off_the_clock():
            from .bounds import upper_bounds
        worth = upper_bounds([node for _, node in ours], [node for _, node in theirs])
        # The best pairing by upper bounds is the best of all once each of its pairs has been shown to reach its bound.
        known: set[tuple[int, int]] = set()
        while True:
            pairs, settled = choose(worth), True
            for row, column in set(pairs) - known:
                shared = self._shared(ours[row][1], theirs[column][1])
                settled = settled and shared > worth[row, column] - 1e-9
                worth[row, column] = shared
            known.update(pairs)
            if settled:
                return [(ours[row][0], theirs[column][0], float(worth[row, column])) for row, column in pairs]

    def _align(self, ours: Node, theirs: Node) -> list[_Pair]:
        if (pairs := self._aligned.get((id(ours), id(theirs)))) is not None:
            return pairs
        left, right = (list((node.children or {}).items()) for node in (ours, theirs))
        pairs = []
        if not ours.guide.ordered:
            # Sorted, so that even among equally good pairings the choice does not depend on the answer's order.
            right.sort(key=lambda item: item[1].signature)
            if not ours.is_fuzzy:
                waiting = defaultdict(list)
                for index, node in reversed(right):
                    waiting[node.signature].append(index)
                pairs = [
                    (index, waiting[node.signature].pop(), node.weight)
                    for index, node in left
                    if waiting[node.signature]
                ]
                taken = {pair[0] for pair in pairs}, {pair[1] for pair in pairs}
                left, right = (
                    [item for item in side if item[0] not in used]
                    for side, used in zip((left, right), taken, strict=True)
                )
        self._aligned[id(ours), id(theirs)] = pairs = pairs + self._solve(left, right, ours.guide.ordered)
        return pairs

    def _explain(self, ours: Node | None, theirs: Node | None, here: Path, there: Path) -> None:
        """`here` is the place in gold, and `there` the place in the answer."""
        if ours and theirs and ours.signature == theirs.signature:
            self.right += ours.paths(here)
            self.weight += ours.weight
        elif type(ours) is Flat and type(theirs) is Flat and ours.normals.keys() == theirs.normals.keys():
            agreeing = _agreeing(ours, theirs)
            self.right += [(*here, key) for key in agreeing]
            self.weight += ours.guide.weight * len(agreeing)
            self.findings += [
                Finding((*here, key), "wrong", ours.value[key], theirs.value[key])
                for key in ours.normals
                if key not in agreeing
            ]
        elif ours and theirs and ours.children is None and theirs.children is None:
            if same(ours.normal, theirs.normal, ours.guide.match):
                self.right.append(here)
                self.weight += ours.weight
            else:
                self.findings.append(Finding(here, "wrong", ours.value, theirs.value))
        elif ours and theirs and ours.children and theirs.children and ours.is_list == theirs.is_list:
            twins = (
                {pair[0]: pair[1] for pair in self._align(ours, theirs)}
                if ours.is_aligned
                else {k: k for k in ours.children}
            )
            for step, child in ours.children.items():
                twin = twins.get(step, -1)
                self._explain(child, theirs.children.get(twin), (*here, step), (*there, twin))
            used = set(twins.values())
            for step, child in theirs.children.items():
                if step not in used:
                    self._explain(None, child, here, (*there, step))
        else:
            self.findings += [
                Finding(path, "missing", field.value) for path, field in (ours.fields(here) if ours else ())
            ]
            self.findings += [
                Finding(path, "unexpected", None, field.value)
                for path, field in (theirs.fields(there) if theirs else ())
            ]
