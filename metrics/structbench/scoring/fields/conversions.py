"""Check that a converted document holds its source's values under their nearest names, and no others."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from ..core.findings import Finding
from ..core.limits import Limit
from ..core.result import Failure
from ..core.values import Path, shape
from ..parse.formats import SURPLUS, parse_document
from .facts import Fact, FactReader
from .keypaths import Steps, as_path
from .leaves import Difference
from .names import Field, counterparts, field_of, words
from .plain_data import plain, without_namespaces

TYPED_FORMATS = ("json", "yaml", "toml")
# Where the listed paths leave room for one record only, an answer may keep any of the first so many.
_CHOICES = 12


def _data(tree: Any, language: str) -> Any:
    return plain(tree["csv_rows"] if language == "csv" else without_namespaces(tree) if language == "xml" else tree)


def _record(path: Path) -> Path:
    """The innermost list item that a field belongs to."""
    named = max((place for place, step in enumerate(path) if isinstance(step, str)), default=0)
    return path[: max((place + 1 for place in range(named) if isinstance(path[place], int)), default=0)]


def _parents(facts: Sequence[Fact]) -> set[Path]:
    """The records that have records within them. A table repeats their values in each row."""
    return {
        _record((*record[:end], "")) for record in {_record(fact.path) for fact in facts} for end in range(len(record))
    }


def _in_order(positions: list[int]) -> set[int]:
    """The most positions that rise from each to the next."""
    tails: list[int] = []
    previous: dict[int, int | None] = {}
    for position in positions:
        length = bisect_left(tails, position)
        previous[position] = tails[length - 1] if length else None
        tails[length : length + 1] = [position]
    kept, last = set(), tails[-1] if tails else None
    while last is not None:
        kept.add(last)
        last = previous[last]
    return kept


class Conversion:
    """A source document, ready for any number of answers in the target format."""

    def __init__(self, code: str, source: str, target: str, paths: Sequence[Steps]) -> None:
        self._source, self._target = source, target
        self._typed = source in TYPED_FORMATS and target in TYPED_FORMATS
        self._listed = {field_of(path): path for path in map(as_path, paths)}
        reader, self._other_reading = self._reader(), None
        self._tree: Any = None
        try:
            tree = _data(parse_document(code if source == "yaml" else code.strip(), source), source)
            if source == "csv" and any(row.keys() != tree[0].keys() or SURPLUS in str(list(row)) for row in tree):
                raise Failure("syntax", "the cells do not fit the header")
            self._tree, self._sound, self._facts = tree, True, list(reader.facts(tree))
            if source == "yaml":
                self._other_reading = plain(parse_document(code, "yaml-1.2"))
        except (Failure, Limit):
            self._sound, self._facts = False, reader.salvaged(code, source)
        self._embedded = reader.embedded
        self.fields = tuple(fact.path for fact in self._facts if fact.path)
        self.has_values = bool(self._facts)

    def _reader(self) -> FactReader:
        return FactReader(self._typed, "csv" in (self._source, self._target))

    def _likelier(self, tree: Any, other_reading: Any, others: Sequence[Fact]) -> list[Fact]:
        """YAML's facts, each read as 1.1 or as 1.2 does, whichever the other document bears out."""
        reader, keys, second = self._reader(), {fact.key for fact in others}, shape(other_reading).leaves
        facts: list[Fact] = []
        for path, leaf in shape(tree).leaves.items():
            found = list(reader.facts(leaf, path))
            if not all(fact.key in keys for fact in found):
                other = list(reader.facts(second.get(path, leaf), path))
                found = other if all(fact.key in keys for fact in other) else found
            facts += found
        return facts

    def _allowed(self, ours: Sequence[Fact], theirs: Sequence[Fact]) -> set[tuple[Field, Field]]:
        sources, answers = ({field_of(fact.path) for fact in facts} for facts in (ours, theirs))
        if not self._sound:
            return {(a, b) for a in sources for b in answers if not a or a[-1] in b[-2:]}
        pairs = counterparts(sources, answers)
        # A name that the task lists and the source lacks may stand for any that the answer lacks.
        unnamed, renamed = sources - {a for a, _ in pairs}, answers.intersection(self._listed) - {b for _, b in pairs}
        return pairs | {(a, b) for a in unnamed for b in renamed}

    def _pairs(self, ours: Sequence[Fact], theirs: Sequence[Fact], allowed: set[tuple[Field, Field]]) -> dict[int, int]:
        """From the positions of the source's facts to those of the answer's that equal them, in the same order."""
        waiting: dict[str, list[int]] = defaultdict(list)
        for position, fact in enumerate(theirs):
            waiting[fact.key].append(position)
        runs: dict[tuple[Field, Field], dict[int, int]] = defaultdict(dict)
        for number, fact in enumerate(ours):
            field, queue = field_of(fact.path), waiting[fact.key]
            fitting = [position for position in queue[:200] if (field, field_of(theirs[position].path)) in allowed]
            if fitting:
                position = next((p for p in fitting if field_of(theirs[p].path) == field), fitting[0])
                queue.remove(position)
                runs[field, field_of(theirs[position].path)][position] = number
        return {
            run[position]: position
            for run in runs.values()
            for position in (_in_order(list(run)) if self._sound else run)
        }

    def _compare(self, ours: Sequence[Fact], theirs: Sequence[Fact]) -> Difference:
        allowed = self._allowed(ours, theirs)
        pairs = self._pairs(ours, theirs, allowed)
        missing = [fact for number, fact in enumerate(ours) if number not in pairs]
        taken = set(pairs.values())
        extra = [fact for position, fact in enumerate(theirs) if position not in taken]
        twins = [(ours[number], theirs[position]) for number, position in pairs.items()]
        if missing and self._source == "csv":
            parents, names = _parents(theirs), {step for fact in theirs for step in fact.path}
            said = {
                (a.key, field_of(b.path), None if _record(b.path) in parents else a.path[:1], a.path) for a, b in twins
            }
            # A value that a table repeats need be given once. A name inside a cell may have become a key.
            missing = [
                fact for fact in missing
                if not (fact.is_piece and fact.value in names) and not any(
                    key == fact.key and (field_of(fact.path), field) in allowed
                    and (row is None or (row == fact.path[:1] and (path != fact.path or not path)))
                    for key, field, row, path in said
                )
            ]  # fmt: skip
        if self._target == "csv":
            parents, columns = _parents(ours), {a for a, _ in allowed}
            repeated = {(a.key, field_of(b.path)) for a, b in twins if _record(a.path) in parents}
            extra = [fact for fact in extra if (fact.key, field_of(fact.path)) not in repeated]
            # What stands above the rows has no place in the table, unless the task lists a column for it.
            columns |= {a for a, _ in counterparts({field_of(fact.path) for fact in ours}, self._listed)}
            missing = [fact for fact in missing if _record(fact.path) not in parents or field_of(fact.path) in columns]
        findings = list(self._findings(missing, extra, allowed))
        right = tuple(a.path for a, _ in twins)
        return Difference(right, findings, len(right), len(right) + sum(found.kind != "wrong" for found in findings))

    def _findings(self, missing: list[Fact], extra: list[Fact], allowed: set[tuple[Field, Field]]) -> Iterator[Finding]:
        for fact in missing:
            field = field_of(fact.path)
            if instead := next((other for other in extra if (field, field_of(other.path)) in allowed), None):
                extra.remove(instead)
                yield Finding(fact.path or instead.path, "wrong", fact.value, instead.value)
            else:
                yield Finding(fact.path, "missing", fact.value)
        yield from (Finding(fact.path, "unexpected", None, fact.value) for fact in extra)

    def _single_lists(self, facts: Sequence[Fact]) -> set[Field]:
        """The source's lists of records through which a listed path goes without a position."""
        by_field = {field_of(fact.path): fact.path for fact in facts}
        single = set()
        for field, listed in counterparts(by_field, self._listed):
            path, wanted = _record(by_field[field]), self._listed[listed]
            indexed = {words(str(wanted[n - 1])) if n else () for n, step in enumerate(wanted) if isinstance(step, int)}
            for place, step in enumerate(path):
                name = field_of(path[:place])
                if isinstance(step, int) and (
                    not any(words(part) in indexed for part in name[-2:]) if name else not indexed
                ):
                    single.add(name)
        return single

    def _reductions(self, facts: Sequence[Fact]) -> Iterator[list[Fact]]:
        """The source less what the listed paths leave no room for."""
        single = self._single_lists(facts) if self._sound and self._target != "csv" else set()
        if not single:
            return
        choices = [
            [
                step
                for place, step in enumerate(_record(fact.path))
                if isinstance(step, int) and field_of(fact.path[:place]) in single
            ]
            for fact in facts
        ]
        for first in range(min(_CHOICES, 1 + max(steps[0] for steps in choices if steps))):
            yield [
                fact
                for fact, steps in zip(facts, choices, strict=True)
                if not steps or (steps[0] == first and not any(steps[1:]))
            ]

    def against(self, code: str, tree: Any, has_paths: bool) -> tuple[Difference, bool]:
        """Also says whether the answer is so faithful that the listed paths, which no prompt shows, need not hold."""
        reader, ours = self._reader(), self._facts
        data = _data(tree, self._target)
        theirs = list(reader.facts(data))
        if reader.embedded and len(shape(data).leaves) == 1 and not self._embedded:
            # The whole source as one text is no conversion.
            theirs = [Fact(path, repr(leaf), leaf) for path, leaf in shape(data).leaves.items()]
        if self._other_reading is not None:
            ours = self._likelier(self._tree, self._other_reading, theirs)
        best = self._compare(ours, theirs)
        if best.findings and self._target == "yaml":
            theirs = self._likelier(data, plain(parse_document(code, "yaml-1.2")), ours)
            best = self._compare(ours, theirs)
        faithful = not best.findings and reader.embedded <= self._embedded
        for fewer in self._reductions(ours) if best.findings and has_paths else ():
            if (found := self._compare(fewer, theirs)).right:
                best = max(best, found, key=lambda difference: difference.metrics["value_accuracy"])
        return best, faithful
