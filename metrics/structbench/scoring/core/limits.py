"""How large a reply may be. Past any limit, it scores 0 with reason `limit`."""

from typing import Any

from .result import Failure

MAX_BYTES = 5_000_000
MAX_DEPTH = 100
MAX_DIGITS = 4_000
MAX_SECONDS = 2.0
MAX_YAML_NODES = 1_000_000

_SMALLEST_TOO_LONG = 10**MAX_DIGITS


class Limit(BaseException):
    """A limit was passed.

    Not an Exception, so that it gets through the `except Exception` of parsers and validators.
    """

    def __init__(self, detail: str = f"scoring this reply took more than {MAX_SECONDS:g} s") -> None:
        super().__init__(detail)
        self.failure = Failure("limit", detail)


def too_deep() -> Limit:
    return Limit(f"the answer is nested more than {MAX_DEPTH} levels deep")


def too_many_digits() -> Limit:
    return Limit(f"a number has more than {MAX_DIGITS:,} digits")


def check_size(reply: str) -> None:
    if len(reply) > MAX_BYTES // 4 and (
        len(reply) > MAX_BYTES or len(reply.encode("utf-8", "surrogatepass")) > MAX_BYTES
    ):
        raise Limit(f"the reply is larger than {MAX_BYTES // 1_000_000} MB")


def check_digits(number: str) -> None:
    if len(number) > MAX_DIGITS and sum(map(str.isalnum, number)) > MAX_DIGITS:
        raise too_many_digits()


def check_tree(tree: Any) -> None:
    """Apply the limits to parsed data, for parsers that cannot be stopped on the way."""
    level = [tree]
    for _ in range(MAX_DEPTH + 1):
        if any(isinstance(node, int) and abs(node) >= _SMALLEST_TOO_LONG for node in level):
            raise too_many_digits()
        containers = [node for node in level if isinstance(node, dict | list)]
        if not containers:
            return
        level = [child for node in containers for child in (node.values() if isinstance(node, dict) else node)]
    raise too_deep()
