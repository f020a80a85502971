"""A rule that is the user's own function of (expected, actual)."""

import re
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from typing import Self

from ..core.code_hash import code_hash
from ..core.deadline import off_the_clock
from ..core.result import Unscored
from ..core.values import Json
from ..core.wording import show


@dataclass(frozen=True, kw_only=True)
class UserFunction:
    # Its name and a hash of its code.
    label: str
    # None for one that a file remembers. A file's word is no reason to import anything.
    call: Callable[[Json, Json], object] | None = field(default=None, hash=False)

    @classmethod
    def of(cls, call: Callable[[Json, Json], object]) -> Self:
        named = call.func if isinstance(call, partial) else call
        digest = code_hash(call)[:8]
        return cls(label=f"{getattr(named, '__name__', type(named).__name__).strip('<>')}@{digest}", call=call)

    def passes(self, expected: Json, actual: Json) -> bool:
        """Its time is not the reply's fault. It gets copies, since gold is used again."""
        name = self.label.partition("@")[0]
        if self.call is None:
            raise Unscored("bad_rule", f"the function {name} was not passed again")
        try:
            with off_the_clock():
                verdict = self.call(deepcopy(expected), deepcopy(actual))
            # NumPy's booleans have one of these names too.
            if not isinstance(verdict, re.Match | None) and type(verdict).__name__ not in ("bool", "bool_"):
                raise TypeError(f"it returned {verdict!r:.80}; return True or False")
            return bool(verdict)
        except Exception as error:
            problem = f"{name}({show(expected)}, {show(actual)}) raised {type(error).__name__}: {error}"
            raise Unscored("bad_rule", problem) from error
