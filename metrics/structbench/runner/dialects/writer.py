"""Write a schema anew within a subset of JSON Schema, so that it allows every answer that it did."""

import json
import re

from ...scoring.core.values import Json, Path, field_name, json_type
from ...scoring.schema.merged import Merged
from ...scoring.schema.subschema import Subschema, in_place, named_types
from .adapted import Loss
from .rules import BY_TYPE, OF_ANY_TYPE, Rule, are_disjoint, described, is_checked, sorted_rules
from .stand_ins import Written
from .table import Subset

_STRUCTURE = "type enum const properties required additionalProperties items prefixItems additionalItems".split()
_BINDING = frozenset(_STRUCTURE).union(OF_ANY_TYPE, *BY_TYPE.values())
_MOST_SUBSCHEMAS = 20_000


class Inexpressible(Exception):
    def __init__(self, cause: str, path: Path | None = None) -> None:
        super().__init__(cause if path is None else f"{cause}, at {field_name(path)}")


def _types(node: Merged, parts: list[Subschema]) -> list[str]:
    """Those that it names or implies. None if the value is free."""
    if node.options:
        offered = ("integer" if type(one) is int else json_type(one) for one in node.options)
        return node.types or list(dict.fromkeys(offered))
    is_object = any(part.properties or part.required or part.patterns for part in parts)
    return node.types or ["object"] * is_object + ["array"] * node.has_items


def _either(choices: list[Written]) -> Written:
    flat = [one for choice in choices for one in (choice["anyOf"] if choice.keys() == {"anyOf"} else [choice])]
    distinct = list({json.dumps(one): one for one in flat}.values()) if len(flat) > 1 else flat
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


class Writer:
    """Writes one document. Raises `Inexpressible` rather than shut out a right answer."""

    def __init__(self, subset: Subset) -> None:
        self._subset, self._written, self._options = subset, 0, 0
        self._names: dict[tuple[Subschema, ...], str] = {}
        self.definitions: dict[str, Written] = {}
        self.losses: dict[Loss, None] = {}

    def told(self, parts: list[Subschema], rules: list[Rule], path: Path) -> Written:
        self.losses |= {Loss(place=field_name(path), keyword=rule[0]): None for rule in rules if is_checked(rule)}
        return described(parts, rules)

    def _any_of(self, choices: list[list[Subschema]], path: Path) -> Written | None:
        possible = [self._value(schemas, path) for schemas in choices if not Merged(schemas).is_impossible]
        return _either(possible) if possible else None

    def _value(self, schemas: list[Subschema], path: Path) -> Written:
        """What a reference leads to is defined once. All else is written in place."""
        parts = Merged(schemas).parts
        binding = [part for part in parts if part.dangles or not _BINDING.isdisjoint(part.keywords)]
        if not binding or not (referring := [part for part in parts if part.targets]):
            return self.in_place(schemas, path)
        if (name := self._names.get(key := tuple(binding))) is None:
            last = re.sub(r"\W", "_", str(referring[0].keywords.get("$ref", "")).rpartition("/")[2], flags=re.ASCII)
            name = last.strip("_") or "root"
            name = self._names[key] = f"{name}_{len(self._names)}" if name in self._names.values() else name
            self.definitions[name] = self.in_place(binding, path)
        elif name not in self.definitions and self._subset.cycles == "none":
            raise Inexpressible("recursion", path)
        reference, texts = {"$ref": f"#/$defs/{name}"}, described(one for one in schemas + parts if one not in key)
        return texts | (reference if self._subset.text_beside_references or not texts else {"anyOf": [reference]})

    def in_place(self, schemas: list[Subschema], path: Path, as_object: bool = False) -> Written:
        node = Merged(schemas)
        self._written += 1
        if self._written > _MOST_SUBSCHEMAS:
            raise Inexpressible(f"more than {_MOST_SUBSCHEMAS:,} subschemas")
        parts, dangling = in_place(node.parts), [("$ref", one.keywords["$ref"]) for one in node.parts if one.dangles]
        # An object with members of its own takes in those of its branches, rather than be repeated in each.
        is_flat = as_object or (node.keys and named_types(parts) <= {"object"})
        if not is_flat and not dangling and (holder := next((part for part in node.parts if part.unions), None)):
            return self._union(node, holder, schemas, path)
        types = ["object"] if as_object else _types(node, parts)
        if self._subset.closed and (dangling or not types):
            raise Inexpressible("a reference to nothing" if dangling else "a value of any type", path)
        kept, left = sorted_rules(node, types or BY_TYPE, self._subset)
        pieces = [piece for kind in types if (piece := self._of_type(kind, node, kept, left, path, as_object))]
        if node.is_impossible or (types and not pieces):
            raise Inexpressible("a place that no value fits", path)
        are_bare = len(pieces) > 1 and all(len(piece) == 1 for piece in pieces)
        value = {"type": [piece["type"] for piece in pieces]} if are_bare else _either(pieces) if pieces else kept
        return self.told(schemas + node.parts, left + dangling, path) | value

    def _union(self, node: Merged, holder: Subschema, schemas: list[Subschema], path: Path) -> Written:
        """What stands beside a union holds in each of its branches."""
        keyword = "anyOf" if holder.under("anyOf") else "oneOf"
        shared, left = [], []
        for part in node.parts:
            # These two depend on the branch, which they could no longer see.
            left += [rule for rule in part.keywords.items() if rule[0].startswith("unevaluated")]
            names = [name for name in part.keywords if name in _BINDING and not name.startswith("unevaluated")]
            if names := [name for name in names if (part, name) != (holder, keyword)]:
                shared.append(part.only(*names))
        branches = [[branch, *shared] for branch in holder.under(keyword)]
        if keyword == "oneOf" and not are_disjoint(branches):
            left.append((keyword, "only one of the choices may fit"))
        if (union := self._any_of(branches, path)) is None:
            raise Inexpressible("a place that no value fits", path)
        texts = self.told(schemas + node.parts, left, path)
        return texts | ({"anyOf": [union]} if texts and union.keys() & {"$ref", *texts} else union)

    def _of_type(
        self, kind: str, node: Merged, kept: Written, left: list[Rule], path: Path, as_object: bool
    ) -> Written | None:
        piece = {"type": kind} | {key: value for key, value in kept.items() if key in BY_TYPE.get(kind, ())}
        if node.options:
            options = [one for one in node.options if kind in Subschema({"const": one}).types]
            options = [one for one in options if kind != "integer" or float(one).is_integer()]
            if not options:
                return None
            if not as_object and self._takes(kind, options):
                piece["enum"] = options
            elif kind != "null" and not (kind == "boolean" and len(set(options)) == 2):
                left.append(("enum", node.options))
        if kind == "object":
            return piece | self._object(node, left, path)
        return piece | self._array(node, left, path) if kind == "array" else piece

    def _takes(self, kind: str, options: list[Json]) -> bool:
        """Counts them if it does, since a provider's limit is for the whole schema."""
        text, limits = "".join(map(str, options)), self._subset.limits
        if kind == "null" or kind not in self._subset.enum_types or re.search(self._subset.bad_literal, text):
            return False
        if len(text) > limits.get("characters in an enum", len(text)):
            return False
        if (total := self._options + len(options)) > limits.get("options", total):
            return False
        self._options = total
        return True

    def _object(self, node: Merged, left: list[Rule], path: Path) -> Written:
        parts, members = in_place(node.parts), {}
        for key in dict.fromkeys([*node.keys, *(key for part in parts for key in (*part.properties, *part.required))]):
            sure = node.member(key)
            named = [] if key in node.keys else [[one, *sure] for part in parts for one in part.naming(key)]
            if re.search(self._subset.bad_literal, key):
                raise Inexpressible("a key with a quotation mark or a line break", path)
            if (member := self._any_of(named or [sure], (*path, key))) is not None:
                members[key] = member
        if not members.keys() >= set(node.required):
            raise Inexpressible("a place that no value fits", path)
        rest = self._other_members(node, parts, len(members), path)
        if rest is not False and (barred := [key for key in node.keys if key not in members]):
            left.append(("properties", dict.fromkeys(barred, False)))
        written: Written = {"properties": members, "required": node.required}
        return written if rest is None else written | {"additionalProperties": rest}

    def _other_members(self, node: Merged, parts: list[Subschema], listed: int, path: Path) -> Written | bool | None:
        """What `additionalProperties` is to be. None leaves it out."""
        if any(part.keywords.get("additionalProperties") is False and not part.patterns for part in node.parts):
            return False
        holders = ("patternProperties", "additionalProperties", "unevaluatedProperties")
        offered = [one for part in parts for name in holders for one in part.under(name) if one.written is not False]
        is_shut = any(part.keywords.get(name) is False for part in node.parts for name in holders)
        if not offered and (is_shut or listed >= (node.number("minProperties") or 1)):
            return False if is_shut or self._subset.closed else None
        if self._subset.closed:
            raise Inexpressible("an object with keys that it does not list", path)
        sure = [one for part in node.parts for one in part.under("additionalProperties")]
        return self._any_of([sure] if sure == offered else [[one] for one in offered], (*path, "*")) or True

    def _array(self, node: Merged, left: list[Rule], path: Path) -> Written:
        most, count = node.number("maxItems"), node.by_position
        positions = [node.item(index) for index in range(count)]
        rest = [] if count and most is not None and most <= count else [node.item(count)]
        if positions and "prefixItems" in self._subset.keywords:
            first = [self._value(schemas, (*path, 0)) for schemas in positions]
            items = self._any_of(rest, (*path, 0))
            return {"prefixItems": first, "items": items or {}} | (
                {"maxItems": min(most or count, count)} if items is None else {}
            )
        if positions:
            left.append(("prefixItems", [schemas[0].written if schemas else {} for schemas in positions]))
        if (items := self._any_of(positions + rest, (*path, 0))) is None:
            raise Inexpressible("a list that must be empty", path)
        return {"items": items}
