"""The schemas and examples that a user names: files, folders, classes and tools."""

import json
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ..data.rows import to_json
from ..data.schemas import constrains_nothing, for_model, is_name, named_schemas, schema_text, usable_text
from ..data.tools import is_built_in, listed_tools, tool_definitions
from ..errors import InputError
from ..files.json_values import json_values
from ..files.paths import as_paths, input_files
from ..files.text import open_text
from ..providers.faults import parsed
from ..scoring.core.limits import Limit
from ..scoring.core.objects import json_text
from ..scoring.core.result import BadTask, Failure
from ..scoring.core.values import Json
from ..scoring.core.wording import some
from ..scoring.parse.json_text import parse_strict
from ..scoring.parse.lookup import fields
from ..scoring.schema.view import view_of
from .probes.generate import probes
from .trial import Subject

log = logging.getLogger("structbench")

# Python files are not among them, since importing one runs it.
_IN_FOLDERS = (".json", ".yaml", ".yml")


def probed(name: str, schema: str, examples: list[Json]) -> Iterator[Subject]:
    """Where no answer can be a list, an example that is one is a list of examples."""
    bare = for_model(json.loads(schema))
    if "array" not in view_of(bare).allowed_types:
        examples = [item for given in examples for item in (given if isinstance(given, list) else [given])]
    try:
        yield Subject(name=name, schema=to_json(bare), probes=probes(bare, examples))
    except Limit:
        raise ValueError("an example takes too long to validate; leave it out") from None


@dataclass
class Sources:
    """Goes on after a source that cannot be used, and keeps a line about each."""

    examples: list[Json]
    subjects: list[Subject] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @contextmanager
    def _noting(self, name: str) -> Iterator[None]:
        try:
            yield
        except (ValueError, BadTask, OSError) as error:
            self.problems.append(f"{name}: {getattr(error, 'strerror', None) or error}")
        except InputError as error:
            self.problems.append(str(error) if name in str(error) else f"{name}: {error}")

    def add(self, source: object, name: str = "the schema") -> None:
        if isinstance(source, list | tuple) and (any(map(is_name, source)) or not listed_tools(source)):
            for number, item in enumerate(source, 1):
                self.add(item, f"schema {number}" if len(source) > 1 else name)
        elif not is_name(source):
            self._add_given(getattr(source, "__name__", name), source, "")
        elif os.path.isdir(folder := os.path.expanduser(str(source))):
            self._add_folder(Path(folder))
        else:
            with self._noting(str(source)):
                for name, given in named_schemas(str(source)).items():
                    self._add_given(name, given, f"{name}: ")

    def _add_given(self, name: str, given: object, before_tool: str) -> None:
        with self._noting(name):
            tools = listed_tools(given)
            # A request may hold the schema of its answer beside its tools.
            if not tools or (
                "tools" in fields(parsed(given) if isinstance(given, str) else given) and not _is_data(given)
            ):
                self.subjects += probed(name, usable_text(given) or "null", self.examples)
            for tool in tools:
                with self._noting(name):
                    self._add_tool(tool, before_tool)

    def _add_tool(self, tool: object, before: str) -> None:
        if is_built_in(tool):
            log.info("%s%s is passed over, since it is the provider's own tool.", before, fields(tool)["type"])
            return
        (one,) = tool_definitions(tool)
        name, view = before + one["name"], view_of(one["parameters"])
        if one["parameters"].get("properties") == {} and not view.keys and not view.member("").schemas:
            log.info("%s is passed over, since it has no parameters.", name)
        else:
            repeats = sum(subject.name.partition(" (")[0] == name for subject in self.subjects)
            self._add_given(f"{name} ({repeats + 1})" if repeats else name, one["parameters"], "")

    def _add_folder(self, folder: Path) -> None:
        files = [file for file in sorted(folder.rglob("*")) if not file.is_dir()]
        shown = [file for file in files if not any(part[0] == "." for part in file.relative_to(folder).parts)]
        others = []
        for file in shown:
            with self._noting(name := str(file)):
                given = named_schemas(name)[name] if file.suffix.lower() in _IN_FOLDERS else None
                if given is None or (not listed_tools(given) and _is_data(given)):
                    others.append(str(file.relative_to(folder)))
                else:
                    self._add_given(name, given, f"{name}: ")
        if len(others) == len(shown):
            self.problems.append(f"{folder} holds no schema in a JSON or YAML file; name a Python file by itself")
        elif others:
            log.info("Passed over in %s, since they are no JSON or YAML schemas: %s.", folder, some(others, 50))


def _is_data(given: object) -> bool:
    try:
        return constrains_nothing(json.loads(schema_text(given) or "null"))
    except json.JSONDecodeError:
        return False


def _texts(given: object) -> Iterator[str]:
    if isinstance(given, os.PathLike) or (isinstance(given, str) and os.path.exists(os.path.expanduser(given))):
        with input_files(as_paths(given)) as files:
            for file in files:
                with open_text(file) as text:
                    yield from (json_text(value) for _, value in json_values(file, text, opens_arrays=False))
    else:
        yield given if isinstance(given, str) else json_text(given)


def read_examples(examples: Iterable[object]) -> list[Json]:
    """Each is a value, an instance of a class, JSON text, or a file or folder of JSON values."""
    values: list[Json] = []
    for number, given in enumerate(examples, 1):
        try:
            values += map(parse_strict, _texts(given))
        except (Failure, Limit, ValueError, TypeError, RecursionError) as error:
            cause = getattr(getattr(error, "failure", error), "detail", error)
            raise InputError(
                f"example {number}, {str(given)[:80]}, is neither JSON nor a file of it ({cause})"
            ) from None
    return values
