"""An answer or its gold, less all that means "nothing there", with each field in its normal form."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from ..core.values import Path
from .comparators import normal_text
from .guide import Guide


class Node:
    """A field if `children` is None, and else an object or a list that has fields below it."""

    __slots__ = ("children", "guide", "is_fuzzy", "is_list", "normal", "signature", "value", "weight")

    def __init__(self, guide: Guide, value: Any, normal: Any, children: "dict[Any, Node] | None") -> None:
        self.guide, self.value, self.normal, self.children = guide, value, normal, children
        self.is_list = isinstance(value, list)
        # Nodes with one signature are equal.
        self.signature: str
        self.weight: float
        self.is_fuzzy: bool
        if children is None:
            self.signature, self.weight, self.is_fuzzy = repr(normal), guide.weight, guide.match.is_fuzzy
            return
        if self.is_aligned:
            parts = [child.signature for child in children.values()]
            self.signature = f"[{','.join(parts if guide.ordered else sorted(parts))}]"
        else:
            self.signature = (
                f"{{{','.join(sorted([f'{key!r}:{child.signature}' for key, child in children.items()]))}}}"
            )
        self.weight = sum([child.weight for child in children.values()])
        self.is_fuzzy = any([child.is_fuzzy for child in children.values()])  # noqa: C419

    @property
    def is_aligned(self) -> bool:
        """Whether it is a list whose items have no fixed places."""
        return self.is_list and not self.guide.by_position

    def paths(self, path: Path = ()) -> list[Path]:
        if self.children is None:
            return [path]
        return [inner for step, child in self.children.items() for inner in child.paths((*path, step))]

    def fields(self, path: Path = ()) -> "Iterator[tuple[Path, Node]]":
        if self.children is None:
            yield path, self
        for step, child in (self.children or {}).items():
            if child.children is None:
                yield (*path, step), child
            else:
                yield from child.fields((*path, step))


class Flat(Node):
    """An object of plain fields, as most records of a list are. It makes their nodes only if they are asked for."""

    __slots__ = ("normals",)

    def __init__(self, guide: Guide, value: dict[str, Any], normals: dict[str, Any]) -> None:
        self.guide, self.value, self.normals = guide, value, normals
        self.is_list = self.is_fuzzy = False
        self.signature, self.weight = repr(sorted(normals.items())), guide.weight * len(normals)

    def __getattr__(self, name: str) -> Any:
        if name != "children":
            raise AttributeError(name)
        self.children = {
            key: Node(self.guide.member(key), self.value[key], normal, None) for key, normal in self.normals.items()
        }
        return self.children

    def paths(self, path: Path = ()) -> list[Path]:
        return [(*path, key) for key in self.normals]


def _plain_normals(members: dict[str, Any]) -> dict[str, Any] | None:
    """What `node_of` would make of each value, or None if one needs more thought."""
    normals: dict[str, Any] = {}
    for key, value in members.items():
        kind = type(value)
        if kind is str and value.isascii():
            if value := " ".join(value.split()):
                normals[key] = value
        elif kind is float:
            normals[key] = int(value) if value.is_integer() and abs(value) < 2**53 else value
        elif kind is int or kind is bool:
            normals[key] = value
        elif value is not None:
            return None
    return normals


def node_of(value: Any, guide: Guide, with_defaults: bool = True) -> Node | None:
    """None where nothing is there."""
    if value is None or guide.match.name == "ignore":
        return None
    if isinstance(value, dict):
        members = value | guide.defaults(value) if with_defaults and guide.has_defaults else value
        if members.keys() <= guide.plain_members and (normals := _plain_normals(members)):
            return Flat(guide, members, normals)
        children: dict[Any, Node] = {
            key if key.isascii() else unicodedata.normalize("NFC", key): child
            for key, member in members.items()
            if (child := node_of(member, guide.member(key), with_defaults))
        }
    elif isinstance(value, list):
        children = {n: child for n, item in enumerate(value) if (child := node_of(item, guide.item(n), with_defaults))}
    else:
        normal = value
        if isinstance(value, str):
            normal = normal_text(value, guide.match, guide.format)
            if (
                guide.numeric_text
                and guide.match.name != "exact"
                and re.fullmatch(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?", normal)
            ):
                normal = float(normal)
        if isinstance(normal, float) and normal.is_integer() and abs(normal) < 2**53:
            normal = int(normal)
        return None if normal == "" else Node(guide, value, normal, None)
    return Node(guide, value, None, children) if children else None
