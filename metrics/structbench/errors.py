"""The error for anything that the user can put right."""

import importlib.util
import math
from collections.abc import Collection


class InputError(Exception):
    """Its message names the file, the place and the remedy. The command prints it without a traceback.

    Each argument is one line, so that a line break in a user's text cannot pass for ours.
    """

    def __str__(self) -> str:
        return "\n".join(map(str, self.args))


def require_extra(module: str, extra: str) -> None:
    # A module inside a package can be looked for only if the package is there.
    if not all(map(importlib.util.find_spec, (module.partition(".")[0], module))):
        raise InputError(f'this needs {module}: pip install ".[{extra}]" in the structbench checkout')


def check_range(name: str, value: float | None, low: float, high: float = math.inf) -> None:
    if value is not None and not (isinstance(value, int | float) and low <= value <= high):
        allowed = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} must be {allowed}, not {value!r}")


def check_choice(name: str, value: str | None, choices: Collection[str]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
