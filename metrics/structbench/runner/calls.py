"""A run that calls a user's function: which function, the options that it takes, and its requests."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, fields
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from ..data.asked import as_given
from ..data.dataset import Dataset
from ..data.importing import imported, siblings_of, source_file, split_name
from ..errors import InputError
from ..providers.function import Function
from ..scoring.core.rows import Row
from .requests import Request, unchecked_requests
from .settings import Connection, Settings

# The other settings are those of a model or of its server.
_FOR_FUNCTIONS_TOO = ("configs", "split", "limit", "levels", "samples", "concurrency")


class FunctionCall(Request):
    """Its body holds only the function's name. The task is made anew for each call."""

    @cached_property
    def fingerprint(self) -> str:
        task = as_given(self.row, by_content=True) | {"id": None}
        return hashlib.sha256(json.dumps(task, sort_keys=True).encode()).hexdigest()[:16]


def requests_for(settings: Settings, dataset: Dataset, rows: Sequence[Row]) -> Sequence[Request]:
    if settings.code:
        return [FunctionCall(row, {"model": settings.model}, settings) for row in rows]
    return unchecked_requests(settings, dataset, list(rows))


def _name(function: object) -> str:
    if isinstance(function, partial):
        return _name(function.func)
    name = getattr(function, "__name__", type(function).__name__)
    return name if (module := getattr(function, "__module__", None)) in (None, "__main__") else f"{module}:{name}"


@dataclass(frozen=True, kw_only=True)
class NamedFunction:
    call: Function
    # It stands where a model's name would.
    name: str
    # The `MODULE:NAME` that it was imported by, if it was.
    source: str | None = None

    @classmethod
    def of(cls, given: object) -> Self:
        if callable(given):
            return cls(call=given, name=_name(given))
        module, name = split_name(str(given))
        try:
            if not (name and callable(found := imported(str(given)))):
                raise ValueError("this is no function")
        except ValueError as error:
            raise InputError(f"--function {given}: {error}; name one as MODULE:NAME or path/to/file.py:NAME") from None
        return cls(
            call=found, name=f"{Path(module).stem if module.endswith('.py') else module}:{name}", source=str(given)
        )

    @property
    def files(self) -> Iterable[Path]:
        return filter(None, [source_file(self.source)])

    def importing(self) -> AbstractContextManager[None]:
        """Lets it import its neighbours while it runs."""
        return siblings_of(self.source) if self.source else nullcontext()


def refuse_model_options(options: Mapping[str, object]) -> None:
    """Those that stand at their defaults pass, since the command gives them all."""
    usual = {one.name: one.default for one in (*fields(Settings), *fields(Connection))} | {"max_tokens": None}
    named = (name for name, value in options.items() if name in usual and value not in (usual[name], None, {}, []))
    if flags := [f"--{name.replace('_', '-')}" for name in named if name not in _FOR_FUNCTIONS_TOO]:
        raise InputError(
            f"{', '.join(flags)}: this is for a model, and would not reach a function; set it in your code"
        )
