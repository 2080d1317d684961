"""What a spec stands for: the specs in its sweeps, globs and ranges, and the files it names. No plugin is run."""

import fnmatch
import glob
import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import attrs

from ..errors import InputError
from .regions import Between
from .registry import PACKAGES, Kind
from .scanning import players
from .sources import Folder, is_file, locate, with_siblings
from .syntax import Spec, Value, parse, split_name, words

T = TypeVar("T")

MAX_EXPANSION = 10_000
_NOT_ENTRIES = ("test_*.py", "conftest.py", "_*")


def expand(text: str, kind: Kind, folder: Folder = None) -> list[str]:
    """One spec for each value of each sweep, each file of a glob, and each player in a file with no class named."""
    spec = parse(text)
    specs: list[Spec] = []
    for variant in _variants(spec, folder):
        if not isinstance(variant, Spec):
            raise InputError(f"a sweep outside any spec must hold names, not {variant!r}")
        source, member = split_name(variant.name)
        names = players(locate(source, folder), kind) if source and not member and kind in PACKAGES else None
        specs += [variant] if names is None else [attrs.evolve(variant, name=f"{source}:{name}") for name in names]
        _check_size(len(specs))
    return [text] if specs == [spec] else list(dict.fromkeys(map(str, specs)))


def _check_size(size: int) -> None:
    if size > MAX_EXPANSION:
        raise InputError(f"the spec stands for at least {size:,} specs, and the limit is {MAX_EXPANSION:,}")


def _variants(value: Value, folder: Folder) -> list[Any]:
    if isinstance(value, tuple):
        choices, size = [], 1
        for item in value:
            choices.append(_variants(item, folder))
            _check_size(size := size * len(choices[-1]))
        return list(itertools.product(*choices))
    if not isinstance(value, Spec):
        return [value]
    if value.name == "sweep":
        if value.kwargs or not value.args:
            raise InputError(f"a sweep lists one or more values, as in sweep(0.1, 1), not {value}")
        swept: list[Value] = []
        for item in value.args:
            swept += _variants(item, folder)
            _check_size(len(swept))
        return swept
    names, arguments = _matches(value.name, folder), _variants(value.arguments, folder)
    _check_size(len(names) * len(arguments))
    return [attrs.evolve(value, name=name).given(each) for name in names for each in arguments]


def _matches(name: str, folder: Folder) -> list[str]:
    source, member = split_name(name)
    if not source.endswith(".py") or not set(source) & set("*?[") or is_file(locate(source, folder)):
        return [name]
    found = glob.glob(str(locate(source, None)), root_dir=folder, recursive=True)  # noqa: PTH207 (it may be absolute)
    paths = [
        path.as_posix()
        for path in sorted(map(Path, found))
        if is_file(locate(path, folder)) and not any(fnmatch.fnmatch(path.name, skip) for skip in _NOT_ENTRIES)
    ]
    if not paths:
        raise InputError(f"no plugin file matches {locate(source, folder)}")
    return [f"{path}:{member}" if member else path for path in paths]


def settled(given: T, choose: Callable[[Between], float]) -> T | str:
    """The spec with a chosen value for each of its ranges. Anything but text is returned as it is."""

    def walk(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(walk, value))
        if not isinstance(value, Spec):
            return value
        if value.name != "between" or value.bare:
            return value.given(walk(value.arguments))
        if len(value.args) != 2 or value.kwargs:
            raise InputError(f"between takes two numbers, as in between(1, 50), not {value}")
        return choose(Between(*value.args))  # type: ignore[arg-type]  # it checks them

    if not isinstance(given, str):
        return given
    return given if (chosen := walk(spec := parse(given))) == spec else str(chosen)


def files(text: str, folder: Folder = None) -> list[Path]:
    """The existing files that a spec names, and those that its plugin files import from beside them."""
    found: list[Path] = []
    for variant in _variants(parse(text), folder):
        for path in named_files(variant, folder).values():
            found += with_siblings(path.resolve()) if path.suffix == ".py" else [path.resolve()]
    return [path for path in dict.fromkeys(found) if is_file(path)]


def named_files(spec: Value, folder: Folder) -> dict[str, Path]:
    """Only running a plugin would show which of its parameters are paths, so any argument that names a file counts."""
    names = [name for word in words(spec) for name in (word, split_name(word)[0])]
    if isinstance(spec, Spec) and not spec.name.endswith(".py"):  # a file called ewa has nothing to do with ewa
        del names[0]
    return {name: locate(name, folder) for name in names if is_file(locate(name, folder))}
