"""A hash that changes when a user's function is edited, be it in a file or in a notebook."""

import dis
import hashlib
import inspect
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType

# Reads a module's file.
ReadSource = Callable[[Path], bytes]

_PLAIN = str | bytes | int | float | Path | None
_ASSIGNMENTS = ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR")


def _is_users(module: str | None) -> bool:
    file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
    is_known = (module or "").partition(".")[0] in (*sys.stdlib_module_names, "structbench")
    return module == "__main__" or (not is_known and not re.search("(site|dist)-packages", file))


class _Facts:
    """The user's code that a function reaches, the files that it stands in, and the plain values that it reads."""

    def __init__(self, source: ReadSource | None) -> None:
        self._source = source
        self.found: set[tuple[str, str]] = set()
        # What the code itself assigns, such as a count of calls, is no setting.
        self.assigned: set[str] = set()
        self.waiting: list[tuple[str, object]] = []
        self._seen: dict[int, object] = {}
        self._modules: set[str] = set()

    def _file(self, module: str) -> None:
        """A script's file is left out, since it also holds the call of `run`."""
        if self._source and module not in self._modules and module != "__main__":
            self._modules.add(module)
            with suppress(KeyError, AttributeError, OSError):
                self.found.add(("", repr(self._source(Path(str(sys.modules[module].__file__))))))

    def _code(self, code: CodeType) -> set[str]:
        """Returns the names that it uses."""
        steps = list(dis.get_instructions(code))
        inner = [step.argval for step in steps if isinstance(step.argval, CodeType)]
        values = (sorted(map(repr, step.argval)) if type(step.argval) is frozenset else step.argval for step in steps)
        self.found.add(("", repr([code.co_code, *(value for value in values if value not in inner)])))
        if not code.co_name.endswith("init__"):
            self.assigned.update(step.argval for step in steps if step.opname in _ASSIGNMENTS)
        return set(code.co_names).union(*map(self._code, inner))

    def _function(self, function: FunctionType) -> None:
        if not _is_users(module := function.__globals__.get("__name__")):
            return
        self._file(str(module))
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):
                self.add(name, cell.cell_contents)
        self.add("defaults", (function.__defaults__, *(function.__kwdefaults__ or {}).items()))
        for name in sorted(self._code(function.__code__) & function.__globals__.keys()):
            self.add(name, function.__globals__[name])

    def _members(self, owner: object) -> None:
        for name, value in list(getattr(owner, "__dict__", {}).items()):
            if not name.startswith("__") or isinstance(value, FunctionType):
                self.add(name, value)

    def add(self, name: str, value: object) -> None:
        self.waiting.append((name, value))

    def visit(self, name: str, value: object) -> None:
        if isinstance(value, _PLAIN):
            self.found.add((name, repr(value)))
        elif isinstance(value, tuple):
            for number, item in enumerate(value):
                self.add(f"{name}.{number}", item)
        elif isinstance(value, dict):
            # A dict's numbers and a list's items are as often a tally as a setting.
            self.found.update((name, repr(item)) for item in list(value.items()) if isinstance(item[1], str))
        elif id(value) not in self._seen:
            self._seen[id(value)] = value
            self._object(name, value)

    def _object(self, name: str, value: object) -> None:
        if inspect.getattr_static(value, "__wrapped__", None):
            self.add(name, getattr(value, "__wrapped__", None))
        if isinstance(value, partial):
            self.add(name, (value.func, *value.args, *sorted(value.keywords.items())))
        elif isinstance(value, MethodType):
            self.add(name, (value.__func__, value.__self__))
        elif isinstance(value, FunctionType):
            self._function(value)
        elif isinstance(value, ModuleType | type):
            if _is_users(module := value.__name__ if isinstance(value, ModuleType) else value.__module__):
                self._file(module)
                self._members(value)
                self.add(name, getattr(value, "__bases__", ()))
        elif _is_users(type(value).__module__):
            self.add(name, type(value))
            self._members(value)


def code_hash(function: object, source: ReadSource | None = None) -> str:
    """Libraries, and what the function reads from files or the environment while it runs, do not count.

    With `source`, any edit to a module that its code is in counts too.
    """
    facts = _Facts(source)
    facts.add("", function)
    while facts.waiting:
        # A lazy proxy may raise anything when it is looked at.
        with suppress(Exception):
            facts.visit(*facts.waiting.pop())
    found = sorted(fact for fact in facts.found if fact[0].partition(".")[0] not in facts.assigned)
    # Of a library's own callable, such as a chain's `invoke`, only its description is known.
    described = found or re.sub(r"0x\w+", "", repr(function))
    return hashlib.sha256(ascii(described).encode()).hexdigest()[:16]
