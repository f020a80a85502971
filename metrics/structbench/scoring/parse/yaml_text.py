"""Parse YAML 1.1 within the limits."""

from typing import Any

import yaml

from ..core.limits import MAX_BYTES, MAX_DEPTH, MAX_YAML_NODES, Limit, check_digits, check_tree, too_deep
from ..core.result import Failure


class _Loader(yaml.SafeLoader):
    """The pure-Python loader: upstream uses it, and the deadline can stop it."""

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        if self.depth > MAX_DEPTH + 1:
            raise too_deep()
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


class _TextKeyLoader(_Loader):
    """Keeps keys as they are written, so that `on` and `2020` can be named by a path."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        if isinstance(node, yaml.MappingNode):
            self.flatten_mapping(node)
            node.value = [
                (
                    yaml.ScalarNode("tag:yaml.org,2002:str", key.value) if isinstance(key, yaml.ScalarNode) else key,
                    value,
                )
                for key, value in node.value
            ]
        return super().construct_mapping(node, deep)


def _expanded(node: Any, known: dict[int, tuple[int, int]], depth: int = 0) -> tuple[int, int]:
    """How many nodes and characters there are once aliases are expanded. A cycle runs into the depth limit."""
    if isinstance(node, yaml.ScalarNode):
        if node.tag.endswith((":int", ":float")):
            check_digits(node.value)
        return 1, len(node.value)
    if id(node) not in known:
        if depth >= MAX_DEPTH:
            raise too_deep()
        children = node.value if isinstance(node, yaml.SequenceNode) else [part for pair in node.value for part in pair]
        sizes = [_expanded(child, known, depth + 1) for child in children]
        nodes, characters = known[id(node)] = 1 + sum(size[0] for size in sizes), sum(size[1] for size in sizes)
        if nodes > MAX_YAML_NODES or characters > MAX_BYTES:
            raise Limit(f"YAML aliases expand to more than {MAX_YAML_NODES:,} nodes or {MAX_BYTES:,} characters")
    return known[id(node)]


def _load(code: str, loader_class: type[_Loader]) -> Any:
    try:
        loader = loader_class(code)
        node = loader.get_single_node()
        if node is None:
            return None
        _expanded(node, {})
        tree = loader.construct_document(node)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        cut = mark is not None and any(end in str(error.problem) for end in ("end of stream", "<stream end>"))
        place = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        problem = ", ".join(filter(None, (error.context, error.problem)))
        raise Failure("truncated" if cut else "syntax", f"YAML: {problem}{place}") from None
    except Exception as error:
        raise Failure("syntax", f"YAML: {' '.join(str(error).split())}") from None
    check_tree(tree)
    return tree


def published_yaml(code: str) -> Any:
    return _load(code, _Loader)


def strict_yaml(code: str) -> Any:
    tree = _load(code, _TextKeyLoader)
    if not isinstance(tree, dict | list):
        raise Failure("syntax", "YAML: expected a mapping or a list, got plain text")
    return tree
