"""An answer or its gold, less what means "nothing there", with each field in its normal form."""

import re
import unicodedata
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from ..core.choices import ANY, alternatives
from ..core.values import Json, Path
from .comparators import Match
from .dates import moment_in
from .guide import Guide
from .numbers import LARGE, as_written, number_in

Step = str | int
Nodes = Mapping[Step, "Node"]
# For the places of gold's choices, the option that was taken. None is the option that nothing is there.
Taken = Mapping[Path, "Node | None"]

_DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]{0,99})(?:\.[0-9]{1,99})?")
# As a class's reader spells it.
_DURATION = re.compile(r"(-?)PT([0-9]+\.[0-9]{6})S")
_NONE: Nodes = {}
_NOT_TAKEN: Taken = {}


class Comparing(NamedTuple):
    """All that task types differ in, when an answer is compared with gold."""

    # The rule for the fields whose schema names none.
    match: Match
    # Whether the order of every list counts, and not only where the schema says so.
    ordered: bool
    # What is the same as an absent key: nothing else, a null member, or any null, "", [] and {}.
    absent: Literal["nothing", "null", "blank"]
    # Whether an absent key takes the schema's default.
    defaults: bool
    # Whether `x-any` offers a choice, as it does in gold and never in an answer.
    choices: bool = False


class Node:
    """An object or a list, or else a field. An empty object or list is a field, where it counts at all.

    Two nodes with one `signature` are equal. `parts` holds the signature of each member or item. Most are plain
    fields, which get a node only if `child` is asked for one. The others are in `inner`.
    """

    # Whether it is a choice of gold's, or holds one. It then has the signature of no answer.
    is_open = False
    # Only for a choice, whose weight is that of its lightest option.
    options: "Sequence[Node | None]" = ()
    # Only for an option: the whole choice, which a finding shows as expected.
    offer: Json = None
    # Only for an object or a list that a function takes as one field: what it would be without the function.
    whole: "Node | None" = None
    # Only for an object that took defaults: the keys that it had before.
    stated: Collection[str] = ()

    def __init__(self, value: Json, guide: Guide, match: Match, signature: Hashable = None) -> None:
        self.value, self.guide, self.match, self.signature = value, guide, match, signature
        self.weight = guide.weight
        self.parts: Mapping[Step, Hashable] = _NONE
        self.inner = _NONE
        # None unless it is a list whose items have no fixed places.
        self.ordered: bool | None = None

    def child(self, step: Step) -> "Node":
        if step in self.inner or not isinstance(self.value, dict):
            return self.inner[step]
        return Node(self.value[step], self.guide, self.match, self.parts[step])

    def items(self) -> dict[int, "Node"]:
        return {step: child for step, child in self.inner.items() if isinstance(step, int)}

    @property
    def lightest(self) -> "Node | None":
        """The option that stands for a choice which an answer does not meet."""
        return min(self.options, key=lambda option: option.weight if option else 0)

    def paths(self, path: Path = (), taken: Taken = _NOT_TAKEN) -> list[Path]:
        if self.options:
            return option.paths(path, taken) if (option := taken.get(path, self.lightest)) else []
        if not self.inner:
            return [(*path, step) for step in self.parts] or [path]
        found: list[Path] = []
        for step in self.parts:
            found += self.inner[step].paths((*path, step), taken) if step in self.inner else [(*path, step)]
        return found

    def fields(self, path: Path = (), of_every_option: bool = False) -> Iterator[tuple[Path, "Node"]]:
        if self.options:
            for option in filter(None, self.options if of_every_option else [self.lightest]):
                yield from option.fields(path, of_every_option)
        elif not self.parts:
            yield path, self
        for step in self.parts:
            yield from self.child(step).fields((*path, step), of_every_option)

    @property
    def has_two_readings(self) -> bool:
        """Whether both its rule and its schema read its text, so that either may find it equal to another."""
        return bool(self.match.readers and (self.guide.format or self.guide.reading))

    def agrees(self, other: "Node") -> bool:
        """Whether two fields are equal."""
        match = self.match
        if match.same(self.signature, other.signature):
            return True
        if self.has_two_readings and _plain(self.value, self.guide, match) == _plain(other.value, other.guide, match):
            return True
        if match.singles and any(self._under(one).agrees(other._under(one)) for one in match.singles):
            return True
        return bool(match.tests) and any(test(argument, self, other) for test, argument in match.tests)

    def _under(self, match: Match) -> "Node":
        return Node(self.value, self.guide, match, _normal(self.value, self.guide, match))


def name_of(path: Path) -> Path:
    """What a field is called in every item of a list: its path, less the positions."""
    return tuple([step for step in path if type(step) is str])


def plainly_equal(one: Json, other: Json) -> bool:
    """Python's own equality is quick, but takes true for 1. Their spellings tell them apart."""
    return one == other and repr(one) == repr(other)


def _object(value: dict[str, Json], guide: Guide, match: Match, how: Comparing, known: Nodes) -> Node:
    stated: Collection[str] = ()
    if how.defaults and guide.has_defaults:
        stated, value = value, value | guide.defaults(value)
    parts: dict[Step, Hashable] = {}
    inner: dict[Step, Node] = {}
    plain, fold = guide.plain_members if match.is_simple else (), match.fold
    all_are_plain = guide.is_blank and match.is_simple
    for key, member in value.items():
        # The usual fields are their own normal form.
        if key.isascii() if all_are_plain else key in plain:
            if type(member) is str:
                if member and member.isascii() and member == " ".join(member.split()):
                    parts[key] = fold(member) if fold else member
                    continue
            elif type(member) is int or (type(member) is float and -LARGE < member < LARGE):
                parts[key] = member
                continue
        is_there = member is not None or how.absent == "nothing"
        if is_there and (child := node_of(member, guide.member(key), how, known.get(key))):
            name = unicodedata.normalize("NFC", key)
            parts[name], inner[name] = child.signature, child
    node = Node(value, guide, match, frozenset(parts.items()))
    if stated:
        node.stated = stated
    if parts:
        node.parts, node.inner, node.weight = parts, inner, guide.weight * (len(parts) - len(inner))
        for child in inner.values():
            node.weight += child.weight
            if child.is_open:
                node.is_open = True
    return node


def _list(value: list[Json], guide: Guide, match: Match, how: Comparing, known: Nodes) -> Node:
    node = Node(value, guide, match)
    node.inner = {n: one for n, item in enumerate(value) if (one := node_of(item, guide.item(n), how, known.get(n)))}
    if is_set := bool(guide.reading and guide.reading.is_set):
        first = {child.signature: n for n, child in reversed(node.items().items())}
        node.inner = {n: child for n, child in node.inner.items() if first[child.signature] == n}
    node.parts = {n: child.signature for n, child in node.inner.items()}
    if node.parts:
        node.weight = 0
        for child in node.inner.values():
            node.weight += child.weight
            if child.is_open:
                node.is_open = True
    if guide.by_position:
        node.signature = tuple(node.parts.items())
    elif (how.ordered and not is_set) or guide.ordered:
        node.ordered, node.signature = True, tuple(node.parts.values())
    else:
        counts: dict[Hashable, int] = {}
        for signature in node.parts.values():
            counts[signature] = counts.get(signature, 0) + 1
        node.ordered, node.signature = False, (b"[", frozenset(counts.items()))
    return node


def _plain(value: Json, guide: Guide, match: Match) -> Hashable:
    """A field's normal form before any rule has read or folded it."""
    if guide.reading and not match.is_exact:
        value = guide.reading.normal(value)
    if isinstance(value, str):
        if match.is_exact:
            return value
        composed = unicodedata.normalize("NFC", value)
        spaced = " ".join(composed.split())
        text = (guide.format and moment_in(spaced, guide.format)) or (composed if match.keeps_spaces else spaced)
        return number_in(text) if guide.numeric_text and _DECIMAL.fullmatch(text) else text
    if type(value) is int or type(value) is float:
        return as_written(value)
    # As bytes, true is neither 1 nor a text.
    return repr(value).encode()


def _normal(value: Json, guide: Guide, match: Match) -> Hashable:
    if not isinstance(plain := _plain(value, guide, match), str):
        return plain
    if match.tolerance and guide.reading and (duration := _DURATION.fullmatch(plain)):
        return number_in("".join(duration.groups()))
    for read in match.readers:
        # As it is written, since a moment in UTC may fall on another day.
        if (found := read(" ".join(unicodedata.normalize("NFC", str(value)).split()))) is not None:
            return found
    return match.fold(plain) if match.fold else plain


def _choice(value: Json, guide: Guide, how: Comparing) -> Node | None:
    offered = alternatives(value) or []
    options = [node_of(option, guide, how) for option in offered]
    if not any(options):
        return None
    for option in filter(None, options):
        option.offer = {ANY: offered} if len(offered) > 1 else None
    node = Node(value, guide, how.match, (b"any", *[option and option.signature for option in options]))
    node.is_open, node.options = True, [*options, None] if how.absent == "null" and None in offered else options
    node.weight = node.lightest.weight if node.lightest else 0
    return node


def _whole(parts: Node, guide: Guide, match: Match) -> Node:
    node = Node(parts.value, guide, match, parts.signature)
    node.whole, node.is_open = parts, parts.is_open
    return node


def node_of(value: Json, guide: Guide, how: Comparing, gold: Node | None = None) -> Node | None:
    """None where nothing is there. `gold` is gold's node at this place, which an answer shares wherever they agree."""
    if isinstance(value, dict):
        if how.choices and ANY in value:
            return _choice(value, guide, how)
        guide = guide.for_object(value)
    if gold and gold.guide is guide and not (guide.has_defaults or gold.is_open) and plainly_equal(value, gold.value):
        return gold
    match = guide.match.over(how.match) if guide.match.steps else how.match
    # A field below may have been given a rule of its own by name.
    if match.ignores and not (guide.named.later and isinstance(value, dict | list)):
        return None
    if isinstance(value, dict):
        node = _object(value, guide, match, how, gold.inner if gold else _NONE)
    elif isinstance(value, list):
        node = _list(value, guide, match, how, gold.inner if gold else _NONE)
    else:
        match = guide.whole.over(how.match) if guide.whole else match
        node = Node(value, guide, match, (_normal if match.steps else _plain)(value, guide, match))
        return None if how.absent == "blank" and (value is None or node.signature == "") else node
    if not node.parts and (how.absent == "blank" or match.ignores):
        return None
    return _whole(node, guide, guide.whole) if guide.whole else node
