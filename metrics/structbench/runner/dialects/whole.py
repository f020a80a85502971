"""What a provider asks of a written schema as a whole: its size, and where it may hold itself."""

from collections import Counter

from ...scoring.schema.keywords import subschemas
from .stand_ins import Written
from .writer import Writer


def _below(node: Written) -> list[Written]:
    """Its subschemas, but for those of its listed members."""
    held = [node.get("items"), node.get("additionalProperties"), *node.get("prefixItems", ()), *node.get("anyOf", ())]
    return [one for one in held if isinstance(one, dict)]


def measures(root: Written) -> Counter[str]:
    """Objects and lists both count as levels, and references are followed until they come round."""
    heights: dict[str, int] = {}

    def height(node: Written) -> int:
        if (name := node.get("$ref", "").rpartition("/")[2]) and name not in heights:
            heights[name] = 0
            heights[name] = height(root["$defs"][name])
        inner = max(map(height, [*_below(node), *node.get("properties", {}).values()]), default=0)
        return heights[name] if name else inner + ("properties" in node or "items" in node)

    counts = Counter(levels=height(root))
    for node in subschemas(root):
        members = node.get("properties", ())
        counts["members"] += len(members)
        counts["optional members"] += len(members) - len(node.get("required", ()))
        counts["unions"] += "anyOf" in node or isinstance(node.get("type"), list)
        words = (*members, *node.get("$defs", ()), *node.get("enum", ()))
        counts["characters in names and options"] += sum(len(str(word)) for word in words)
    return counts


def loosen_cycles(writer: Writer) -> None:
    """Make one member of each cycle optional. Where a cycle has no member, leave the value that closes it free."""
    entered: dict[str, int] = {}
    done: set[str] = set()

    def leads_back(node: Written, members_above: int, name: str) -> bool:
        if target := node.get("$ref", "").rpartition("/")[2]:
            if entered.get(target) == members_above:
                del node["$ref"]
                node |= writer.told([], [("$ref", target)], (name,))
            elif target in entered:
                return True
            elif target not in done:
                entered[target] = members_above
                found = leads_back(writer.definitions[target], members_above, target)
                del entered[target]
                done.update(() if found else [target])
                return found
        for key in [
            key for key in node.get("required", ()) if leads_back(node["properties"][key], members_above + 1, name)
        ]:
            node["required"] = [other for other in node["required"] if other != key]
            note = writer.told([], [("required", key)], (name,))["description"]
            node["description"] = f"{node.get('description', '')} {note}".lstrip()
        return any(leads_back(one, members_above, name) for one in _below(node))

    for name in writer.definitions:
        leads_back({"$ref": name}, 0, name)
