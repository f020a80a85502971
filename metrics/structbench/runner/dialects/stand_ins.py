"""Where every member must be required, null stands in for one that is left out."""

from copy import deepcopy
from typing import Any

from ...scoring.core.values import Json, equal, json_type
from ...scoring.schema.keywords import subschemas

# A schema that we wrote.
Written = dict[str, Any]


class _Fitting:
    """Adds a value's stand-ins or takes them out, by the branches of a written schema that the value fits best."""

    def __init__(self, root: Written, adding: bool, every_null: bool = False) -> None:
        self._definitions, self._adding, self._every_null = root.get("$defs", {}), adding, every_null
        self._known: dict[tuple[int, int], tuple[float, Json]] = {}

    def fit(self, node: Written, value: Json) -> tuple[float, Json]:
        """How many places do not fit, and the new value. A value of the wrong kind is infinitely far off."""
        if (key := (id(node), id(value))) not in self._known:
            self._known[key] = float("inf"), value  # For a union that holds itself.
            self._known[key] = self._fit(node, value)
        return self._known[key]

    def takes_null(self, node: Written) -> bool:
        return not self.fit(node, None)[0]

    def _fit(self, node: Written, value: Json) -> tuple[float, Json]:
        if "$ref" in node:
            return self.fit(self._definitions[node["$ref"].rpartition("/")[2]], value)
        if "anyOf" in node:
            return min((self.fit(branch, value) for branch in node["anyOf"]), key=lambda fitted: fitted[0])
        is_offered = any(equal(value, option) for option in node.get("enum", [value]))
        if not is_offered or json_type(value) not in str(node["type"]).replace("integer", "number"):
            return float("inf"), value
        if isinstance(value, list):
            items = [self.fit(node["items"], item) for item in value]
            return sum(min(faults, 100) for faults, _ in items), [item for _, item in items]
        if not isinstance(value, dict):
            return 0, value
        members, required = node["properties"], node["required"]
        absent = [key for key in members if key not in required and value.get(key) is None]
        if self._adding:
            given = dict.fromkeys(key for key in members if key in value or key in absent) | value
        else:
            stand_ins = [key for key in absent if self._every_null or not self.takes_null(members[key])]
            given = {key: one for key, one in value.items() if key not in stand_ins}
        fitted = {
            key: self.fit(members[key], one) for key, one in given.items() if key in members and key not in absent
        }
        # A reply to the sent schema has every member.
        odd = len(value.keys() - members) + len(set(required if self._adding else members) - value.keys())
        faults = odd + sum(min(faults, 100) for faults, _ in fitted.values())
        return faults, given | {key: one for key, (_, one) in fitted.items()}


def refitted(root: Written, value: Json, *, adding: bool, every_null: bool = False) -> Json:
    """With `every_null`, an optional member's null is taken out even where the member may be null."""
    return _Fitting(root, adding, every_null).fit(root, value)[1]


def all_required(root: Written) -> tuple[Written, bool]:
    """A copy in which every member is required, and whether any needed a stand-in."""
    sent, fitting, needed = deepcopy(root), _Fitting(root, False), False
    for plain, node in list(zip(subschemas(root), subschemas(sent), strict=True)):
        for key, member in plain.get("properties", {}).items():
            if key not in plain["required"] and not fitting.takes_null(member):
                node["properties"][key], needed = {"anyOf": [node["properties"][key], {"type": "null"}]}, True
        if "properties" in node:
            node["required"] = list(node["properties"])
    return sent, needed
