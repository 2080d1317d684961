"""What a plugin file imports from beside it, found without running it."""

import ast
import functools
import importlib.util
import os
import sys
import warnings
from pathlib import Path

from ..owners import SITE_FOLDERS

Folder = str | os.PathLike[str] | None


def locate(name: str | os.PathLike[str], folder: Folder) -> Path:
    return Path(folder or "") / os.path.expanduser(name)  # noqa: PTH111 (Path's raises on a name like ~draft.py)


def is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path's raises on a name that is too long)


def read(path: Path) -> bytes:
    """A file's source. One that can't be read has none here: loading it says why."""
    try:
        return path.read_bytes()
    except OSError:
        return b""


@functools.lru_cache(maxsize=256)
def syntax_tree(source: bytes) -> ast.Module:
    """Empty if the source is broken."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def submodule(folder: Path, name: str) -> Path | None:
    """The source of a module in this folder. For a package that is its `__init__.py`, which need not exist."""
    if is_file(folder / f"{name}.py"):
        return folder / f"{name}.py"
    return folder / name / "__init__.py" if name and (folder / name).is_dir() else None


def siblings(importer: Path, name: str, level: int) -> list[Path]:
    """The sources that an import runs, outermost first, or none if it is Python's to resolve."""
    top = name.partition(".")[0]
    if level:
        folder = importer.parents[min(level, len(importer.parents)) - 1]
        return _chain(folder, name) if name else [folder / "__init__.py"]
    if top == "arena" or top in sys.stdlib_module_names:
        return []
    for folder in importer.parents:
        chain = _chain(folder, name)
        if chain and chain[0] != importer and not _is_installed(top, chain[0]):
            return chain
        if not is_file(folder / "__init__.py"):
            break
    return []


def _chain(folder: Path, name: str) -> list[Path]:
    chain: list[Path] = []
    for part in name.split("."):
        source = submodule(folder, part)
        if source is None:
            return []
        chain.append(source)
        folder = source.parent if source.name == "__init__.py" else source
    return chain


def _is_installed(name: str, sibling: Path) -> bool:
    """Whether a package has this name. If a neighbour called numpy.py hid it, that would break every entry."""
    if sibling.name == "__init__.py" and sibling.parent.parent.name in SITE_FOLDERS:
        return True  # every package lies beside an installed module, and to follow them all takes many seconds
    try:
        spec = importlib.util.find_spec(name)
    except ValueError:
        return False
    return bool(spec and spec.origin and spec.submodule_search_locations and Path(spec.origin).resolve() != sibling)


@functools.lru_cache(maxsize=256)
def imports(source: bytes) -> list[tuple[str, str, int]]:
    """For each thing imported: the name that it gets, its dotted name, and how many dots come before that."""
    found: list[tuple[str, str, int]] = []
    for node in ast.walk(syntax_tree(source)):
        if isinstance(node, ast.Import):
            found += [(each.asname or each.name, each.name, 0) for each in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = f"{node.module}." if node.module else ""
            found.append(("", node.module or "", node.level))
            found += [(each.asname or each.name, package + each.name, node.level) for each in node.names]
    return found


def with_siblings(path: Path) -> dict[Path, bytes]:
    """The source of a file, and of those beside it that it imports, directly or not."""
    sources: dict[Path, bytes] = {}
    waiting = [path]
    for file in waiting:
        if file not in sources:
            sources[file] = read(file)
            waiting += [found for _, name, level in imports(sources[file]) for found in siblings(file, name, level)]
    return sources
