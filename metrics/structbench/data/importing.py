"""Import a user's own Python: `module:name`, `path/to/file.py:name`, or a whole file."""

import importlib
import importlib.util
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

# For each folder, the modules that were imported from it and have since given up their names to another folder's.
_set_aside: dict[Path, dict[str, ModuleType]] = {}
# The folder of each module that is in `sys.modules` because a user's file imported it.
_folders: dict[str, Path] = {}


def split_name(name: str) -> tuple[str, str]:
    """The module or file, and what is named in it, which may be nothing."""
    parts = re.fullmatch(r"(.+):([\w.]+)", name)
    return (parts[1], parts[2]) if parts else (name, "")


def _locate(source: str) -> tuple[Path, list[str]]:
    """The folder to import from, and the steps of the module's name there. A file in a package is imported as a part of it."""
    if not source.endswith(".py"):
        return Path.cwd(), source.split(".")
    if not (file := Path(os.path.abspath(os.path.expanduser(source)))).is_file():
        raise ValueError(f"there is no file {source}")
    folder, steps = file.parent, [] if file.stem == "__init__" else [file.stem]
    while (folder / "__init__.py").is_file() and folder != folder.parent:
        folder, steps = folder.parent, [folder.name, *steps]
    return folder, steps


def _is_from(module: ModuleType | None, folder: Path, name: str) -> bool:
    """Whether a module is what the folder holds under the first part of its name."""
    top = folder / name.partition(".")[0]
    places = [getattr(module, "__file__", None), *getattr(module, "__dict__", {}).get("__path__", ())]
    return any(place and (Path(place) == Path(f"{top}.py") or Path(place).is_relative_to(top)) for place in places)


@contextmanager
def _searching(folder: Path) -> Iterator[None]:
    """Of two users' folders that have a module of one name, the later wins."""
    for name, other in list(_folders.items()):
        if other != folder and name in sys.modules and PathFinder.find_spec(name.partition(".")[0], [str(folder)]):
            _set_aside.setdefault(_folders.pop(name), {})[name] = sys.modules.pop(name)
    known = set(sys.modules)
    sys.modules.update({name: module for name, module in _set_aside.pop(folder, {}).items() if name not in known})
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        added = set(sys.modules) - known
        _folders.update({name: folder for name in added if _is_from(sys.modules[name], folder, name)})


@contextmanager
def siblings_of(name: str) -> Iterator[None]:
    """Lets a module import from its package's root, from its own folder and from the working folder, in that order."""
    root, steps = _locate(split_name(name)[0])
    with ExitStack() as stack:
        for folder in reversed(dict.fromkeys((root, root.joinpath(*steps[:-1]), Path.cwd()))):
            stack.enter_context(_searching(folder))
        yield


def _import(folder: Path, top: str, *rest: str) -> ModuleType:
    file = next((one for one in (folder / top / "__init__.py", folder / f"{top}.py") if one.is_file()), None)
    is_taken = top in sys.stdlib_module_names or (top in sys.modules and not _is_from(sys.modules[top], folder, top))
    if file and (is_taken or "." in top):
        top = f"{top.replace('.', '_')}_{zlib.crc32(os.fsencode(file)):08x}"
        if top not in sys.modules and (spec := importlib.util.spec_from_file_location(top, file)) and spec.loader:
            sys.modules[top] = importlib.util.module_from_spec(spec)
            try:
                spec.loader.exec_module(sys.modules[top])
            except BaseException:
                del sys.modules[top]
                raise
    return importlib.import_module(".".join((top, *rest)))


def imported(name: str) -> object:
    """Raises ValueError, with the cause alone. The working folder, or the file's own, comes before installed modules."""
    source, inner = split_name(name)
    folder, steps = _locate(source)
    importlib.invalidate_caches()
    try:
        with siblings_of(name):
            found: object = _import(folder, *steps)
        for part in filter(None, inner.split(".")):
            found = getattr(found, part)
    except (Exception, SystemExit) as error:
        raise ValueError(f"cannot import it ({type(error).__name__}: {error})") from None
    return found


def source_file(name: object) -> Path | None:
    """The file that a path, `file.py:name` or an imported `module:name` stands for."""
    if not isinstance(name, str | os.PathLike):
        return None
    source, inner = split_name(text := os.path.expanduser(os.fspath(name)))
    files = [text, source]
    if inner:
        files += [source.replace(".", os.sep) + ending for ending in (".py", f"{os.sep}__init__.py")]
        files.append(getattr(sys.modules.get(source), "__file__", None) or "")
    return next((Path(file) for file in files if os.path.isfile(file)), None)
