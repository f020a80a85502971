"""A rule that is the user's own function of (expected, actual)."""

import hashlib
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from types import CodeType, FunctionType
from typing import Self

from ..core.deadline import off_the_clock
from ..core.result import Unscored
from ..core.values import Json
from ..core.wording import show

# Functions that call each other are followed this far.
_MOST_DEPTH = 4


def _essence(thing: object, depth: int = 0) -> object:
    """A function's code, with the constants and the functions of its module that it uses. It is the same in every process."""
    if isinstance(thing, str | bytes | int | float | None):
        return thing
    if isinstance(thing, tuple | frozenset):
        items = [repr(_essence(item, depth)) for item in thing]
        return items if isinstance(thing, tuple) else sorted(items)
    if isinstance(thing, CodeType):
        return thing.co_code, thing.co_names, _essence(thing.co_consts, depth)
    if depth > _MOST_DEPTH or not callable(thing):
        return None
    if isinstance(thing, partial):
        return _essence((thing.func, thing.args, *sorted(thing.keywords.items())), depth + 1)
    if isinstance(thing, FunctionType):
        used = [thing.__globals__.get(name) for name in thing.__code__.co_names]
        used = [one for one in used if not callable(one) or getattr(one, "__module__", None) == thing.__module__]
        held = [cell.cell_contents for cell in thing.__closure__ or ()]
        defaults = thing.__defaults__, *(thing.__kwdefaults__ or {}).items()
        return _essence((thing.__code__, *defaults, *held, *used), depth + 1)
    # A method, or an object that can be called.
    code = getattr(thing, "__func__", None) or type(thing).__call__
    state = getattr(getattr(thing, "__self__", thing), "__dict__", {})
    return _essence((code, *state.items()), depth + 1) if isinstance(code, FunctionType) else None


@dataclass(frozen=True, kw_only=True)
class UserFunction:
    # Its name and a hash of its code.
    label: str
    # None for one that a file remembers. A file's word is no reason to import anything.
    call: Callable[[Json, Json], object] | None = field(default=None, hash=False)

    @classmethod
    def of(cls, call: Callable[[Json, Json], object]) -> Self:
        named = call.func if isinstance(call, partial) else call
        digest = hashlib.sha256(ascii(_essence(call)).encode()).hexdigest()[:8]
        return cls(label=f"{getattr(named, '__name__', type(named).__name__).strip('<>')}@{digest}", call=call)

    def passes(self, expected: Json, actual: Json) -> bool:
        """Its time is not the reply's fault. It gets copies, since gold is used again."""
        name = self.label.partition("@")[0]
        if self.call is None:
            raise Unscored("bad_rule", f"the function {name} was not passed again")
        try:
            with off_the_clock():
                verdict = self.call(deepcopy(expected), deepcopy(actual))
            if isinstance(verdict, float | str):
                raise TypeError(f"it returned {verdict!r}, which is neither true nor false")
            return bool(verdict)
        except Exception as error:
            problem = f"{name}({show(expected)}, {show(actual)}) raised {type(error).__name__}: {error}"
            raise Unscored("bad_rule", problem) from error
