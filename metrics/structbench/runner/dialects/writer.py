"""Write a schema anew within a subset of JSON Schema, so that it allows every answer that it did."""

import json
import math
import re

from ...scoring.core.values import Json, Path, field_name, json_type
from ...scoring.schema.merged import Merged
from ...scoring.schema.subschema import Subschema, in_place, named_types, reachable
from .adapted import Loss
from .rules import BY_TYPE, OF_ANY_TYPE, Rule, are_disjoint, described, is_checked, sorted_rules
from .stand_ins import Written
from .table import Subset

_STRUCTURE = "type enum const properties required additionalProperties items prefixItems additionalItems".split()
_BINDING = frozenset(_STRUCTURE).union(OF_ANY_TYPE, *BY_TYPE.values())
_OF_OTHER_KEYS = ("patternProperties", "additionalProperties", "unevaluatedProperties")
_MOST_SUBSCHEMAS = 50_000
# Several unions of one value are multiplied out only up to this many branches.
_MOST_COMBINATIONS = 100


class Inexpressible(Exception):
    def __init__(self, cause: str, path: Path | None = None) -> None:
        super().__init__(cause if path is None else f"{cause}, at {field_name(path)}")


def _types(node: Merged, parts: list[Subschema]) -> list[str]:
    """Those that it names or implies. There are none if the value is free."""
    offered = dict.fromkeys("integer" if type(one) is int else json_type(one) for one in node.options)
    is_object = any(part.properties or part.required or any(map(part.under, _OF_OTHER_KEYS)) for part in parts)
    return node.types or list(offered) or ["object"] * is_object + ["array"] * node.has_items


def _is_of(kind: str, value: Json) -> bool:
    return json_type(value) == kind or kind in Subschema({"const": value}).types


def _choices(node: Merged, parts: list[Subschema], key: str) -> list[list[Subschema]]:
    """A member as it always is, and as each branch has it that brings it in or gives it members of its own."""
    sure = node.member(key)
    named = [one for part in parts for one in part.naming(key) if one not in sure]
    if key not in node.keys:
        return [[one, *sure] for one in named] or [sure]
    return [
        sure,
        *([one, *sure] for one in named if any(part.properties or part.under("items") for part in in_place([one]))),
    ]


def _either(choices: list[Written]) -> Written:
    flat = [one for choice in choices for one in (choice["anyOf"] if choice.keys() == {"anyOf"} else [choice])]
    distinct = list({json.dumps(one): one for one in flat}.values()) if len(flat) > 1 else flat
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


class Writer:
    """Writes one document, and raises `Inexpressible` rather than shut out a right answer."""

    def __init__(self, subset: Subset, *, require_defaults: bool) -> None:
        self._subset, self._require_defaults, self._written, self._options = subset, require_defaults, 0, 0
        self._names: dict[tuple[Subschema, ...], str] = {}
        self.definitions: dict[str, Written] = {}
        self.losses: dict[Loss, None] = {}

    def told(self, parts: list[Subschema], rules: list[Rule], path: Path) -> Written:
        """A title and a description, which has the rules that are given up."""
        self.losses |= {Loss(place=field_name(path), keyword=rule[0]): None for rule in rules if is_checked(rule)}
        return described(parts, rules)

    def _no_value(self, path: Path) -> Written:
        if self._subset.closed:
            raise Inexpressible("a place that no value fits", path)
        return self.told([], [("not", {})], path)

    def _any_of(self, choices: list[list[Subschema]], path: Path) -> Written | None:
        possible = [self._value(schemas, path) for schemas in choices if not Merged(schemas).is_impossible]
        return _either(possible) if possible else None

    def _value(self, schemas: list[Subschema], path: Path) -> Written:
        """What a reference leads to is defined once. All else is written out."""
        parts = Merged(schemas).parts
        # Old drafts pass over the members beside a reference, but an answer may well have them.
        beside = [one for one in reachable(schemas, lambda one: one.conjuncts) if one.properties and one not in parts]
        binding = tuple(part for part in beside + parts if part.dangles or not _BINDING.isdisjoint(part.keywords))
        if not binding or not (referring := [part for part in parts if part.targets]):
            return self.written_out(schemas, path)
        if (name := self._names.get(binding)) is None:
            last = str(referring[0].keywords.get("$ref", "")).rpartition("/")[2]
            name = re.sub("[^a-zA-Z0-9]+", "_", last).strip("_") or "root"
            name = self._names[binding] = f"{name}__{len(self._names)}" if name in self._names.values() else name
            self.definitions[name] = self.written_out(list(binding), path)
        elif name not in self.definitions and self._subset.cycles == "none":
            raise Inexpressible("recursion", path)
        reference, texts = {"$ref": f"#/$defs/{name}"}, described(one for one in schemas + parts if one not in binding)
        return texts | (reference if self._subset.text_beside_references or not texts else {"anyOf": [reference]})

    def written_out(self, schemas: list[Subschema], path: Path, as_object: bool = False) -> Written:
        node = Merged(schemas)
        self._written += len(node.parts)
        if self._written > _MOST_SUBSCHEMAS:
            raise Inexpressible(f"more than {_MOST_SUBSCHEMAS:,} subschemas")
        parts, dangling = in_place(schemas), [("$ref", one.keywords["$ref"]) for one in node.parts if one.dangles]
        sizes = [len(union) for part in node.parts for union in part.unions]
        are_many = len(sizes) > 1 and math.prod(sizes) > _MOST_COMBINATIONS
        # An object with members of its own takes in those of its branches, rather than be repeated in each.
        is_flat = as_object or dangling or are_many or (node.keys and named_types(parts) <= {"object"})
        if not is_flat and (holder := next((part for part in node.parts if part.unions), None)):
            return self._union(node, holder, schemas, path)
        types = ["object"] if as_object else _types(node, parts)
        if self._subset.closed and (dangling or not types):
            raise Inexpressible("a reference to nothing" if dangling else "a value of any type", path)
        # Where a value needs no type, none is put in that the schema only implies, except at the root.
        is_typed = types and (node.types or node.options or self._subset.closed or not path)
        kept, left = sorted_rules(node, types if is_typed else list(BY_TYPE), self._subset)
        pieces = [piece for kind in types if (piece := self._of_type(kind, node, parts, kept, left, path))]
        if node.is_impossible or (types and not pieces):
            return self._no_value(path)
        if not is_typed:
            pieces = [kept | {key: value for piece in pieces for key, value in piece.items() if key != "type"}]
        elif len(pieces) > 1 and all(len(piece) == 1 for piece in pieces):
            pieces = [{"type": [piece["type"] for piece in pieces]}]
        return self.told(schemas + node.parts, left + dangling, path) | _either(pieces)

    def _union(self, node: Merged, holder: Subschema, schemas: list[Subschema], path: Path) -> Written:
        """What stands beside a union holds in each of its branches."""
        keyword = "anyOf" if holder.under("anyOf") else "oneOf"
        # These depend on the branch, which they could no longer see.
        left = [rule for part in node.parts for rule in part.keywords.items() if rule[0].startswith("unevaluated")]
        shared = []
        for part in node.parts:
            names = _BINDING.intersection(part.keywords) - dict(left).keys() - {keyword if part is holder else None}
            shared += [part.only(*(name for name in part.keywords if name in names))] if names else []
        branches = [[branch, *shared] for branch in holder.under(keyword)]
        if keyword == "oneOf" and not are_disjoint(branches):
            left.append((keyword, "only one of the choices may fit"))
        union, texts = self._any_of(branches, path), self.told(schemas + node.parts, left, path)
        if union is None:
            return self._no_value(path)
        return texts | ({"anyOf": [union]} if texts and union.keys() & {"$ref", *texts} else union)

    def _of_type(
        self, kind: str, node: Merged, parts: list[Subschema], kept: Written, left: list[Rule], path: Path
    ) -> Written | None:
        piece = {"type": kind} | {key: value for key, value in kept.items() if key in BY_TYPE.get(kind, ())}
        if node.options and not (options := [one for one in node.options if _is_of(kind, one)]):
            return None
        if node.options and kind != "null":
            if self._takes(kind, options):
                piece["enum"] = options
            elif kind != "boolean" or len(set(options)) < 2:
                left.append(("enum", node.options))
        if kind == "object":
            return (members := self._object(node, parts, left, path)) and piece | members
        return piece | self._array(node, left, path) if kind == "array" else piece

    def _takes(self, kind: str, options: list[Json]) -> bool:
        """Counts them if it does, since a provider's limit is for the whole schema."""
        text, total, subset = "".join(map(str, options)), self._options + len(options), self._subset
        fits = total <= subset.most_options and len(text) <= subset.longest_enum
        if takes := fits and kind in subset.enum_types and not re.search(subset.bad_literal, text):
            self._options = total
        return takes

    def _object(self, node: Merged, parts: list[Subschema], left: list[Rule], path: Path) -> Written | None:
        members = {}
        for key in dict.fromkeys([*node.keys, *(key for part in parts for key in (*part.properties, *part.required))]):
            if re.search(self._subset.bad_literal, key):
                raise Inexpressible("a key with a quotation mark or a line break", path)
            if (member := self._any_of(_choices(node, parts, key), (*path, key))) is not None:
                members[key] = member
        if not members.keys() >= set(node.required):
            return None
        rest = self._other_members(node, parts, len(members), path)
        if rest is not False and (barred := [key for key in node.keys if key not in members]):
            left.append(("properties", dict.fromkeys(barred, False)))
        defaults = (
            key for key in members if self._require_defaults and Merged(node.member(key)).first("default") is not None
        )
        written: Written = {"properties": members, "required": list(dict.fromkeys([*node.required, *defaults]))}
        return written if rest is None else written | {"additionalProperties": rest}

    def _other_members(self, node: Merged, parts: list[Subschema], listed: int, path: Path) -> Written | bool | None:
        """What `additionalProperties` is to be. None leaves it out."""
        if any(part.keywords.get("additionalProperties") is False and not part.patterns for part in node.parts):
            return False
        offered = [
            one for part in parts for name in _OF_OTHER_KEYS for one in part.under(name) if one.written is not False
        ]
        is_shut = any(part.keywords.get(name) is False for part in node.parts for name in _OF_OTHER_KEYS)
        if not offered and (is_shut or listed >= (node.number("minProperties") or 1)):
            return False if is_shut or self._subset.closed else None
        if self._subset.closed:
            raise Inexpressible("an object with keys that it does not list", path)
        sure = [one for part in node.parts for one in part.under("additionalProperties")]
        rest = self._any_of([sure] if sure == offered else [[one] for one in offered], (*path, "*"))
        return rest is not None and (rest or True)

    def _array(self, node: Merged, left: list[Rule], path: Path) -> Written:
        most, count, below = node.number("maxItems"), node.by_position, (*path, 0)
        positions = [node.item(index) for index in range(count)]
        rest = [] if count and most is not None and most <= count else [node.item(count)]
        if positions and "prefixItems" in self._subset.keywords:
            first, items = [self._value(schemas, below) for schemas in positions], self._any_of(rest, below)
            end = {"maxItems": min(most or count, count)} if items is None else {}
            return {"prefixItems": first, "items": items or {}} | end
        if positions:
            left.append(("prefixItems", [schemas[0].written if schemas else {} for schemas in positions]))
        items = self._any_of(positions + rest, below)
        return {"items": self._no_value(below) if items is None else items}
