"""Digests of what a result depends on. A stored result is used again only while they stay the same."""

import functools
import hashlib
import io
import os
import secrets
import sys
import types
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path, PurePath

import cloudpickle

from ..kernels import cache
from ..kernels.inputs import names_in
from ..owners import loaded_modules, our_folders
from ..specs.failures import FILE_MODULE_PREFIX
from ..specs.sources import is_file, read

# A path and a digest, by the name of a module or the path of any other file. An environment variable's path is $NAME.
Sources = dict[str, tuple[str, str]]

# A game's figures rest on these.
LIBRARIES = ("numpy", "scipy", "numba", "llvmlite", "clarabel", "mpmath", "simpy")
_ENVIRONMENT = dict(os.environ)  # before any plugin sets a variable
_NOT_PLAYING = ("cli", "reports", "plugins", "search", "proofs", "scenarios")
_BOOKKEEPING = {"_abc_impl", "__dict__", "__weakref__", "__slotnames__", "__firstlineno__", "__attrs_props__"}
_BOOKKEEPING |= {"__annotate_func__", "__annotations_cache__"}  # since Python 3.14; they reach the line numbers


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def files_digest(paths: Iterable[Path]) -> str:
    return digest(*(hashlib.sha256(read(path)).hexdigest() for path in paths))


def source_digest(path: str) -> str:
    return digest(_ENVIRONMENT.get(path[1:])) if path.startswith("$") else files_digest([Path(path)])


@functools.cache
def framework_digest() -> str:
    """Of our own code, but for the parts that can't change a game."""
    found = [(root, path) for root in our_folders() for path in root.rglob("*.py")]
    paths = {path for root, path in found if path.relative_to(root).parts[0] not in _NOT_PLAYING}
    return digest(*sorted(files_digest([path]) for path in paths))


@functools.cache
def library_versions() -> list[str]:
    """Python's comes first. A library that has no build for this platform is "none"."""
    versions = ([each.version for each in metadata.distributions(name=name)] or ["none"] for name in LIBRARIES)
    return [sys.version.split()[0], *(each[0] for each in versions)]


def is_plugins(module: str) -> bool:
    """Whether a plugin brought this module, which is neither ours, Python's nor one of the `LIBRARIES`."""
    return (package := module.partition(".")[0]) not in ("arena", *LIBRARIES) and package not in sys.stdlib_module_names


def imported(names: set[str]) -> Sources:
    """These loaded modules, less those that other digests cover, as an entry's does its own file."""
    return {
        name: (os.path.realpath(file), source_digest(file))
        for name, file, _ in loaded_modules()
        if name in names and is_plugins(name) and not name.startswith(FILE_MODULE_PREFIX)
    }


def opened(paths: Iterable[str]) -> list[str]:
    """These files, less Python's and our own, and those of the system. One that is missing may be there next time."""
    ours = (*our_folders(), cache.folder_of("", "").parent, Path("/dev"), Path("/proc"), Path("/sys"))
    return [
        str(path)
        for path in map(Path, paths)
        if not path.parent.name.endswith(("__pycache__", ".dist-info", ".egg-info"))
        and not any(map(path.is_relative_to, ours))
        and (is_file(path) or not os.path.lexists(path))
    ]


def object_digest(thing: object, paths: Iterable[Path]) -> str:
    """Equal in two runs of a script only if the object, its code and the globals which that code uses are equal."""
    # What can't be compared is always played afresh.
    return digest(_StablePickler().digest(thing) or secrets.token_hex(16), files_digest(paths))


def value_digest(value: object) -> str:
    """Of a module's variable. It is equal in two processes, even if one loaded the module under another name."""
    return _ValuePickler().digest(value) or type(value).__qualname__


class _StablePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles without what changes from run to run: addresses, line numbers and the order of sets. Never loaded."""

    def __init__(self) -> None:
        self.output = io.BytesIO()
        self.seen: dict[int, tuple[int, object]] = {}
        super().__init__(self.output)

    def digest(self, thing: object) -> str | None:
        try:
            self.dump(thing)
        except Exception:
            return None
        return hashlib.sha256(self.output.getvalue()).hexdigest()

    def persistent_id(self, thing: object) -> object:
        if type(thing) is str:
            return thing.encode(errors="surrogatepass")  # a new object, so it doesn't matter which are shared
        if isinstance(thing, set | frozenset):
            return sorted(thing, key=repr)
        if isinstance(thing, PurePath):
            return [str(thing), is_file(Path(thing)) and files_digest([Path(thing)])]
        if isinstance(thing, types.CodeType):
            shape = [thing.co_argcount, thing.co_kwonlyargcount, thing.co_exceptiontable]
            return [thing.co_code, *shape, *map(list, (thing.co_consts, thing.co_names, thing.co_varnames))]
        if isinstance(thing, types.ModuleType):
            return [thing.__name__]
        if type(thing).__module__.startswith("numba.") and hasattr(thing, "py_func"):
            return [thing.py_func]
        if isinstance(thing, type | types.FunctionType):
            return self._definition(thing)
        return None

    def _definition(self, thing: type | types.FunctionType) -> list[object]:
        module, name = str(thing.__module__), thing.__qualname__
        if id(thing) in self.seen:
            return [self.seen[id(thing)][0]]
        self.seen[id(thing)] = len(self.seen), thing
        by_value = module == "__main__" or module.startswith(FILE_MODULE_PREFIX) or module not in sys.modules
        if not by_value and "<" not in name:
            return [module, name]
        if isinstance(thing, type):
            members = [[key, value] for key, value in vars(thing).items() if key not in _BOOKKEEPING]
            return [name, list(thing.__bases__), members]
        if thing.__code__.co_filename.startswith("<attrs"):  # written from the fields, and salted
            return [name]
        used = [[key, thing.__globals__[key]] for key in names_in(thing) if key in thing.__globals__]
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        return [name, thing.__code__, thing.__defaults__, thing.__kwdefaults__, vars(thing), cells, used]


class _ValuePickler(_StablePickler):
    """Knows a function by its name and not by its code, which pytest and debuggers rewrite."""

    def __init__(self) -> None:
        super().__init__()
        self.fast = True  # so it doesn't matter which parts are shared

    def persistent_id(self, thing: object) -> object:
        return b"a stream" if hasattr(type(thing), "flush") else super().persistent_id(thing)

    def _definition(self, thing: type | types.FunctionType) -> list[object]:
        cells = [cell.cell_contents for cell in getattr(thing, "__closure__", None) or ()]
        return [thing.__qualname__, thing.__module__ == "__main__", getattr(thing, "__defaults__", None), cells]
