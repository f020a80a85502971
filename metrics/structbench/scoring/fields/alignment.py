"""Pair the items of two lists so that the most fields are right. Equal items go first, so the cost follows the faults."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import groupby, pairwise

from ..core.deadline import off_the_clock
from ..core.values import Path
from .assignment import best_pairs, best_pairs_in_order
from .comparators import edit_distance
from .nodes import Node, name_of
from .numbers import Qualified, is_number
from .verdicts import verdict_on

# The items of a list, by their positions.
Items = dict[int, Node]
# For positions in gold's list, the position in the answer's and the weight that is right between the two.
Pairs = dict[int, tuple[int, float]]

# Up to this many pairs of fields, every two items are simply compared. Beyond the most, short cuts are taken.
_FEW, _MOST = 10_000, 200_000_000
# The same, in items. The most is lower where their order counts.
_FEW_ITEMS, _MOST_ITEMS, _MOST_IN_ORDER = 30, 4_000, 500
# How far to look for equal items that would be better paired with near ones: in comparisons, and in items.
_MOST_LOOKS, _MOST_REOPENED = 200_000, 300
# Under a function or a judge, both the looks and the pairs of items that are all compared stop at this many.
_MOST_SLOW = 5_000
# What a field is worth while the judge has not seen it, as a share of its weight: too little to outweigh one that is right.
_HOPE = 1e-5


def _rest(ours: Items, theirs: Items, pairs: Pairs) -> tuple[Items, Items]:
    taken = {twin for twin, _ in pairs.values()}
    return {n: item for n, item in ours.items() if n not in pairs}, {n: theirs[n] for n in theirs if n not in taken}


def _work(ours: Items, theirs: Items) -> int:
    """How many pairs of fields have the same name."""
    left, right = (Counter(name_of(path) for item in side.values() for path in item.paths()) for side in (ours, theirs))
    return sum(count * right[name] for name, count in left.items())


def _is_too_large(ours: Items, theirs: Items, most: int) -> bool:
    pairs = len(ours) * len(theirs)
    return pairs > most**2 or (pairs > _FEW_ITEMS**2 and _work(ours, theirs) > _MOST)


def _equal_pairs(ours: Items, theirs: Items) -> Pairs:
    waiting = defaultdict(list)
    for n, item in reversed(theirs.items()):
        waiting[item.signature].append(n)
    return {n: (twins.pop(), item.weight) for n, item in ours.items() if (twins := waiting.get(item.signature))}


def _are_plain_numbers(ours: Items, theirs: Items) -> bool:
    is_numeric = all(is_number(one.signature) and not (one.match.is_slow or one.match.singles) for one in ours.values())
    return is_numeric and not any(isinstance(item.signature, Qualified) for item in theirs.values())


def _hope(ours: Node, theirs: Node) -> float:
    """Items that only the judge can tell apart are paired by how alike they are written."""
    if verdict_on(ours.match.criterion, ours.value, theirs.value) is not None:
        return 0.0
    one, other = (" ".join(sorted(str(side.value)[:300].casefold().split())) for side in (ours, theirs))
    likeness: float = edit_distance().normalized_similarity(one, other)
    return _HOPE * (1 + likeness)


def _number_pairs(ours: Items, theirs: Items) -> Pairs:
    """Among plain numbers, it is best to give each the smallest one that is near enough."""
    left, right = (
        sorted(((item.signature, n) for n, item in side.items() if is_number(item.signature)), reverse=True)
        for side in (ours, theirs)
    )
    pairs = {}
    while left and right:
        if (item := ours[left[-1][1]]).match.same(left[-1][0], right[-1][0]):
            pairs[left.pop()[1]] = right.pop()[1], item.weight
        else:
            (left if left[-1] < right[-1] else right).pop()
    return pairs


def _fuzzy_fields(node: Node, name: Path = ()) -> Iterator[tuple[Path, Node]]:
    if node.match.is_fuzzy and not (node.parts or node.options):
        yield name, node
    for step, child in node.inner.items():
        yield from _fuzzy_fields(child, (*name, step) if type(step) is str else name)


def _has_slow_rule(items: Items) -> bool:
    return any(field.match.is_slow for item in items.values() for _, field in item.fields(of_every_option=True))


def _less_the_near(ours: Items, equal: Pairs, unpaired: Items) -> Pairs:
    """Equal pairs, less those worth breaking: within 1 of each other, [1, 2] and [2, 3] pair fully only so."""
    kept, looks = equal, 0
    while sought := [field for item in unpaired.values() for field in _fuzzy_fields(item)]:
        held = [(n, name, field) for n in kept for name, field in _fuzzy_fields(ours[n])]
        if (looks := looks + len(sought) * len(held)) > (_MOST_SLOW if _has_slow_rule(unpaired) else _MOST_LOOKS):
            break
        unpaired = {
            n: ours[n] for n, name, field in held if any(name == wanted and one.agrees(field) for wanted, one in sought)
        }
        if len(equal) - len(kept) + len(unpaired) > _MOST_REOPENED:
            break
        kept = {n: pair for n, pair in kept.items() if n not in unpaired}
    return kept


def _by_unique_value(items: Items) -> dict[Hashable, int]:
    """For each value that a field has in just one item, that item's position."""
    held = {
        (name_of(path), field.signature, n): None
        for n, item in items.items()
        for path, field in item.fields(of_every_option=True)
    }
    counts = Counter(key[:2] for key in held)
    return {key[:2]: key[2] for key in held if counts[key[:2]] == 1}


class Alignment:
    """Remembers the pairs of each two lists, which are needed both to pair what holds them and to name their faults."""

    def __init__(self, cost: float = 0.0) -> None:
        """`cost` is what an option of gold's loses for each unit by which it outweighs the lightest of its choice."""
        self._cost = cost
        self._known: dict[tuple[Node, Node], Pairs] = {}

    def twins(self, ours: Node, theirs: Node) -> dict[int, int]:
        """In an ordered list, items with nothing in common still stand for each other if they fill the same gap."""
        twins = {n: twin for n, (twin, _) in self._pairs(ours, theirs).items()}
        if ours.ordered:
            ends = [(-1, -1), *sorted(twins.items()), (max(ours.items()) + 1, max(theirs.items(), default=0) + 1)]
            for (n, twin), (next_n, next_twin) in pairwise(ends):
                left = [step for step in range(n + 1, next_n) if step in ours.parts]
                right = [step for step in range(twin + 1, next_twin) if step in theirs.parts]
                twins.update(zip(left, right, strict=False))
        return twins

    def option_for(self, choice: Node, theirs: Node) -> tuple[Node | None, float]:
        """The first of the best options, and what it is worth."""
        worth = (
            (one, self._shared(one, theirs) - self._cost * (one.weight - choice.weight) if one else 0.0)
            for one in choice.options
        )
        return max(worth, key=lambda pair: pair[1])

    def are_equal(self, ours: Node, theirs: Node) -> bool:
        """Of two fields. The parts of one that a function takes whole are compared first."""
        one, other = ours.whole, theirs.whole
        if one and other and Alignment()._shared(one, other) >= max(one.weight, other.weight) * (1 - 1e-12):
            return True
        return ours.agrees(theirs)

    def credit(self, ours: Node, theirs: Node) -> float:
        """The share of a field's weight that it earns with another."""
        return 1.0 if self.are_equal(ours, theirs) else _hope(ours, theirs) if ours.match.criterion else 0.0

    def _worth(self, ours: Node, theirs: Node) -> float:
        """Of two items as a pair. Defaults do not make a record with quite other keys resemble one of gold's."""
        keys = ours.value.keys() if theirs.stated and isinstance(ours.value, dict) and not ours.options else None
        is_foreign = keys is not None and keys.isdisjoint(theirs.stated)
        return 0.0 if is_foreign else self._shared(ours, theirs)

    def _shared(self, ours: Node, theirs: Node) -> float:
        """The weight that is right between the two."""
        if not ours.parts:
            if ours.options:
                return self.option_for(ours, theirs)[1]
            if not ours.match.steps:
                return ours.weight if ours.match.same(ours.signature, theirs.signature) else 0.0
            return 0.0 if theirs.parts else ours.weight * self.credit(ours, theirs)
        if type(ours.value) is not type(theirs.value):
            return 0.0
        if ours.ordered is not None:
            return sum([weight for _, weight in self._pairs(ours, theirs).values()])
        weight, others, match = 0.0, theirs.parts, ours.match
        for step, signature in ours.parts.items():
            if step not in others:
                continue
            if step in ours.inner:
                child = ours.inner[step]
                weight += child.weight if signature == others[step] else self._shared(child, theirs.child(step))
            elif signature == (other := others[step]) or (
                ours.child(step).agrees(theirs.child(step))
                if match.tests
                else type(other) is not str and match.same(signature, other)
            ):
                weight += ours.guide.weight
        return weight

    def _pairs(self, ours: Node, theirs: Node) -> Pairs:
        if (pairs := self._known.get((ours, theirs))) is None:
            pair = self._in_order if ours.ordered else self._in_any_order
            pairs = self._known[ours, theirs] = pair(ours.items(), theirs.items())
        return pairs

    def _best(self, ours: Items, theirs: Items, in_order: bool) -> Pairs:
        left, right = list(ours.values()), list(theirs.values())
        if min(len(left), len(right)) <= 2 or (len(left) * len(right) <= _FEW_ITEMS**2 and _work(ours, theirs) <= _FEW):
            worth = [[self._worth(item, other) for other in right] for item in left]
            chosen = (best_pairs_in_order if in_order else best_pairs)(worth)
            found = [(row, column, worth[row][column]) for row, column in chosen]
        else:
            with off_the_clock():
                from .bounds import best_by_bounds
            found = best_by_bounds(left, right, self._worth, self.credit, in_order)
        here, there = list(ours), list(theirs)
        return {here[row]: (there[column], weight) for row, column, weight in found}

    def _in_parts(self, ours: Items, theirs: Items, in_order: bool) -> Pairs:
        """The best pairs. Lists that are too long for that are halved, and each half is paired with its like."""
        if not _is_too_large(ours, theirs, _MOST_IN_ORDER if in_order else _MOST_ITEMS):
            return self._best(ours, theirs, in_order)
        left, right = list(ours.items()), list(theirs.items())
        cut, their_cut = len(left) // 2, len(right) // 2
        first = self._in_parts(dict(left[:cut]), dict(right[:their_cut]), in_order)
        return first | self._in_parts(dict(left[cut:]), dict(right[their_cut:]), in_order)

    def _likely_pairs(self, ours: Items, theirs: Items) -> Pairs:
        """Items that share a unique value or their place, and at least half of their fields."""
        left, right = _by_unique_value(ours), _by_unique_value(theirs)
        candidates = {*zip(ours, theirs, strict=False), *((n, right[key]) for key, n in left.items() if key in right)}
        pairs, taken = {}, set()
        for weight, n, twin in sorted((self._worth(ours[n], theirs[twin]), n, twin) for n, twin in candidates)[::-1]:
            if 2 * weight >= ours[n].weight and n not in pairs and twin not in taken:
                pairs[n] = twin, weight
                taken.add(twin)
        return pairs

    def _in_any_order(self, ours: Items, theirs: Items) -> Pairs:
        pairs = _equal_pairs(ours, theirs)
        left, right = _rest(ours, theirs, pairs)
        if not left or not right:
            return pairs
        if _are_plain_numbers(ours, theirs):
            # On a tie, equal numbers stay together, so that the findings name the odd ones.
            return max(pairs | _number_pairs(left, right), _number_pairs(ours, theirs), key=len)
        if len(kept := _less_the_near(ours, pairs, left)) < len(pairs):
            pairs, (left, right) = kept, _rest(ours, theirs, kept)
        if _is_too_large(left, right, _MOST_ITEMS) or (len(left) * len(right) > _MOST_SLOW and _has_slow_rule(left)):
            pairs |= self._likely_pairs(left, right)
            left, right = _rest(ours, theirs, pairs)
        if len(left) + len(right) > 2:
            # Sorted, so that the choice among equally good pairings does not depend on the answer's order.
            left, right = (dict(sorted(side.items(), key=lambda item: repr(item[1].value))) for side in (left, right))
        pairs |= self._in_parts(left, right, in_order=False)
        if len(left) * len(right) > _FEW_ITEMS**2:
            # Long lists are paired by normal forms, which miss what only a rule's test finds equal.
            left, right = _rest(ours, theirs, pairs)
            pairs |= self._best(left, right, in_order=False) if 0 < len(left) * len(right) <= _FEW_ITEMS**2 else {}
        return pairs

    def _in_order(self, ours: Items, theirs: Items) -> Pairs:
        pairs: Pairs = {}
        for direction in (iter, reversed):
            for n, twin in zip(direction(ours), direction(theirs), strict=False):
                if ours[n].signature != theirs[twin].signature:
                    break
                pairs[n] = twin, ours[n].weight
            ours, theirs = _rest(ours, theirs, pairs)
        if not _is_too_large(ours, theirs, _MOST_IN_ORDER):
            return pairs | self._best(ours, theirs, in_order=True)
        for left, right, is_run in self._stretches(ours, theirs):
            if is_run:
                pairs |= {n: (twin, self._worth(left[n], right[twin])) for n, twin in zip(left, right, strict=True)}
            else:
                pairs |= self._in_parts(left, right, in_order=True)
        return pairs

    def _stretches(self, ours: Items, theirs: Items) -> Iterator[tuple[Items, Items, bool]]:
        """Two long lists, cut into runs of items that are alike and what lies between those."""
        with off_the_clock():
            from rapidfuzz.distance import LCSseq, Levenshtein

        labels = {item.signature: n for n, item in ours.items()}
        # An item that equals none of gold's takes the label of the one that it would pair with in any order.
        stand_ins = {twin: labels[ours[n].signature] for n, (twin, _) in self._in_any_order(ours, theirs).items()}
        # The longest common subsequence is the better guide, but takes one bit of memory for every two items.
        blocks = (LCSseq if len(ours) * len(theirs) <= _MOST else Levenshtein).opcodes(
            [labels[item.signature] for item in ours.values()],
            [labels.get(item.signature, stand_ins.get(n, -2)) for n, item in theirs.items()],
        )
        left, right = list(ours.items()), list(theirs.items())
        for is_run, group in groupby(blocks, lambda one: one.tag == "equal"):
            first, last = (stretch := list(group))[0], stretch[-1]
            yield dict(left[first.src_start : last.src_end]), dict(right[first.dest_start : last.dest_end]), is_run
