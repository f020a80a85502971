"""One subschema of a document, with its references resolved and the spellings of all drafts made one."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from ..core.deadline import off_the_clock
from ..core.values import Json, json_type
from .keywords import APPLICATORS, LATEST, REFERENCES, Draft, draft_of, held

if TYPE_CHECKING:
    from .scopes import Scope

# Wherever a set of types holds `number`, it holds `integer` too.
ALL_TYPES = frozenset({"null", "boolean", "integer", "number", "string", "array", "object"})
# A value is taken to be free past this many references and combinators in a row.
_MOST_HOPS = 50
_ALTERNATIVES = ("anyOf", "oneOf", "then", "else", "dependentSchemas", "dependencies")
# The keywords that `in_place` follows.
IN_PLACE = frozenset({*REFERENCES, "allOf", "extends", *_ALTERNATIVES})


def _type_of(value: Json) -> str:
    whole = type(value) is int or (type(value) is float and value.is_integer())
    return "integer" if whole else json_type(value)


def _with_integers(names: Iterable[str]) -> frozenset[str]:
    types = frozenset(names)
    return types | {"integer"} if "number" in types else types


class Subschema:
    """`Subschema(document)` is a document's root. A keyword whose value has the wrong form counts as absent."""

    def __init__(self, written: Json, above: "Subschema | None" = None, draft: Draft = LATEST) -> None:
        self.written, self._above = written, above
        self.keywords: Mapping[str, Json] = written if isinstance(written, dict) else {}
        self.draft = draft_of(written, draft)
        self._below: dict[str, list[Subschema]] = {}
        self._twins: dict[tuple[str, ...], Subschema] = {}
        # Shared by the whole document, so that a cycle of references comes back to the same object.
        self._reached: dict[tuple[int, frozenset[int]], Subschema] = above._reached if above else {}

    def listed(self, keyword: str) -> list[Json]:
        value = self.keywords.get(keyword)
        return value if isinstance(value, list) else []

    def under(self, keyword: str) -> "list[Subschema]":
        """The one or several subschemas that a keyword holds."""
        if keyword not in self.keywords:
            return []
        if keyword not in self._below:
            schemas = held(keyword, self.keywords[keyword])
            self._below[keyword] = [Subschema(schema, self, self.draft) for schema in schemas]
        return self._below[keyword]

    def _by_name(self, keyword: str) -> "dict[str, Subschema]":
        names = self.keywords.get(keyword)
        return dict(zip(names, self.under(keyword), strict=True)) if isinstance(names, dict) else {}

    def only(self, *keywords: str) -> "Subschema":
        """The same, less all other keywords."""
        if keywords not in self._twins:
            kept = (name for name in keywords if name in self.keywords and name != self.draft.id_keyword)
            self._twins[keywords] = Subschema({name: self.keywords[name] for name in kept}, self, self.draft)
        return self._twins[keywords]

    @property
    def in_force(self) -> "Subschema":
        """The same, less what a validator of its draft passes over."""
        if self.draft.lone_references and "$ref" in self.keywords:
            return self.only("$ref") if len(self.keywords) > 1 else self
        if self.draft.ignored.isdisjoint(self.keywords):
            return self
        return self.only(*(keyword for keyword in self.keywords if keyword not in self.draft.ignored))

    @cached_property
    def scope(self) -> "Scope":
        if self._above:
            return self._above.scope.inside(self.written, self.draft)
        with off_the_clock():
            from .scopes import Scope

            return Scope.of(self.written)

    @cached_property
    def targets(self) -> "list[Subschema]":
        """What its references name. One that leads outside the document is left out."""
        targets = []
        for keyword in REFERENCES:
            reference = self.keywords.get(keyword)
            if isinstance(reference, str) and (found := self.scope.follow(keyword, reference)):
                written, scope = found
                key = id(written), frozenset(id(anchor.contents) for anchor in scope.bound.values())
                if key not in self._reached:
                    target = Subschema(written, self, scope.declared_draft())
                    target.scope = scope
                    self._reached[key] = target
                targets.append(self._reached[key])
        return targets

    def resolve(self, reference: str) -> Json:
        """What a `$ref` here would name, as it is written. None if the document has no such thing."""
        found = self.scope.follow("$ref", reference)
        return found[0] if found else None

    @property
    def dangles(self) -> bool:
        """Whether it has a `$ref` to something that the document lacks."""
        return isinstance(self.keywords.get("$ref"), str) and not self.targets

    def applied(self) -> "list[Subschema]":
        """All that a validator may go on to from here. A definition is reached only by a reference."""
        return self.targets + [below for name in self.keywords if name in APPLICATORS for below in self.under(name)]

    @cached_property
    def conjuncts(self) -> "list[Subschema]":
        """The subschemas that the same value must satisfy too."""
        return [*self.targets, *self.under("allOf"), *self.under("extends")]

    @cached_property
    def unions(self) -> "list[list[Subschema]]":
        """The branches of its `anyOf`, and those of its `oneOf`."""
        return [branches for keyword in ("anyOf", "oneOf") if (branches := self.under(keyword))]

    @cached_property
    def forks(self) -> "list[list[Subschema]]":
        """The choices that a value makes here: its unions, and each condition as two branches, unmet and met."""
        forks, said = list(self.unions), self.in_force.keywords
        conditions = [(said["if"], said.get("then", {}), said.get("else", {}))] if "if" in said else []
        for keyword in filter(said.__contains__, ("dependencies", "dependentSchemas")):
            implied = ((key, one.written) for key, one in self.in_force._by_name(keyword).items() if one.keywords)
            conditions += [({"required": [key]}, then, {}) for key, then in implied]
        for test, then, otherwise in conditions:
            branches: list[Json] = [{"not": test, "allOf": [otherwise]}, {"allOf": [test, then]}]
            forks.append([Subschema(branch, self, self.draft) for branch in branches])
        return forks

    @cached_property
    def alternatives(self) -> "list[Subschema]":
        """The subschemas that the same value may have to satisfy, depending on what it is."""
        return [branch for keyword in _ALTERNATIVES for branch in self.under(keyword)]

    @cached_property
    def properties(self) -> "dict[str, Subschema]":
        return self._by_name("properties")

    @cached_property
    def patterns(self) -> "dict[str, Subschema]":
        return self._by_name("patternProperties")

    @cached_property
    def required(self) -> list[str]:
        # Draft 3 says so in the member's own schema.
        marked = [key for key, member in self.properties.items() if member.keywords.get("required") is True]
        return [key for key in self.listed("required") if isinstance(key, str)] + marked

    @property
    def positions(self) -> "list[Subschema]":
        """The subschemas of a list's first items, one for each."""
        return self.under("prefixItems") or (self.under("items") if self.listed("items") else [])

    @property
    def options(self) -> list[Json]:
        """The values that `const` or `enum` offers."""
        return [self.keywords["const"]] if "const" in self.keywords else self.listed("enum")

    @property
    def type_names(self) -> list[Json]:
        """Its `type`, always as a list."""
        return self.listed("type") or ([self.keywords["type"]] if "type" in self.keywords else [])

    @cached_property
    def types(self) -> frozenset[str]:
        """The types that its own `type`, `enum` and `const` allow."""
        if self.written is False:
            return frozenset()
        names = [str(name) for name in self.type_names]
        types = _with_integers(names) if names and ALL_TYPES.issuperset(names) else ALL_TYPES
        return types & _with_integers(map(_type_of, self.options)) if self.options else types

    def naming(self, key: str) -> "list[Subschema]":
        """Its subschemas for a member, under `properties` and `patternProperties`."""
        found = [self.properties[key]] if key in self.properties else []
        if self.patterns:
            with off_the_clock():
                from .patterns import matches
            found += [member for pattern, member in self.patterns.items() if matches(pattern, key)]
        return found

    def member(self, key: str) -> "list[Subschema]":
        """Its own subschemas that an object's member must satisfy."""
        return self._evaluating(key) or self._unevaluated("unevaluatedProperties", key)

    def item(self, index: int) -> "list[Subschema]":
        """Its own subschemas that a list's item must satisfy."""
        return self._evaluating(index) or self._unevaluated("unevaluatedItems", index)

    def _evaluating(self, step: str | int) -> "list[Subschema]":
        if isinstance(step, str):
            return self.naming(step) or self.under("additionalProperties")
        rest = "additionalItems" if isinstance(self.keywords.get("items"), list) else "items"
        return self.positions[step : step + 1] or self.under(rest)

    def _unevaluated(self, keyword: str, step: str | int) -> "list[Subschema]":
        """The keyword's subschema, unless something else may evaluate the member or item."""
        if keyword not in self.keywords:
            return []
        parts = reachable([self], lambda part: part.conjuncts + part.alternatives + part.under("if"))
        is_taken = any(part._evaluating(step) or (isinstance(step, int) and part.under("contains")) for part in parts)
        return [] if is_taken or any(part.under(keyword) for part in parts[1:]) else self.under(keyword)

    def narrowed(self, allows: "Callable[[Subschema], frozenset[str]]") -> frozenset[str]:
        """The types left by its references and combinators, given those that each subschema `allows` by itself."""
        known: dict[Subschema, frozenset[str]] = {}

        def left_by(schema: Subschema, hops: int) -> frozenset[str]:
            if schema not in known and hops < _MOST_HOPS:
                known[schema], node = ALL_TYPES, schema.in_force
                choices = [[part] for part in node.conjuncts] + node.unions
                if node.under("if") and node.under("then") and node.under("else"):
                    choices.append(node.under("then") + node.under("else"))
                types = allows(node)
                for branches in choices:
                    types &= {name for branch in branches for name in left_by(branch, hops + 1)}
                known[schema] = types
            return known.get(schema, ALL_TYPES)

        return left_by(self, 0)


def reachable(start: Iterable[Subschema], beside: Callable[[Subschema], list[Subschema]]) -> list[Subschema]:
    """The given subschemas and all that they lead to, each once, and each before those that it leads to."""
    found: dict[Subschema, None] = {}
    pending = list(start)[::-1]
    while pending:
        if (schema := pending.pop()) not in found:
            found[schema] = None
            pending += beside(schema)[::-1]
    return list(found)


def in_place(start: Iterable[Subschema]) -> list[Subschema]:
    """The given subschemas, and every other that may describe the same value as they do."""
    return reachable(start, lambda schema: schema.conjuncts + schema.alternatives)


def named_types(parts: Iterable[Subschema]) -> set[str]:
    """The types that any of them names, by `type`, `enum` or `const`."""
    return {name for part in parts if part.types != ALL_TYPES for name in part.types}
