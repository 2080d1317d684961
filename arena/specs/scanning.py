"""Finds the players in a file without running it, since an entry might hang or kill the process.

Each class in the file gets an outline: an empty class with the same bases and moves.
"""

import ast
import builtins
from pathlib import Path

from .registry import BASES, MOVES, PACKAGES, Kind, plugins_among
from .sources import imports, read, siblings, syntax_tree


class _Unknown:
    """A base that can't be followed."""


def players(path: Path, kind: Kind) -> list[str] | None:
    """The names of a file's players of this kind, or None if only running it can tell."""
    try:
        classes = _outlines(path.resolve(), ())
    except TypeError:  # Python will refuse its bases too
        return None
    has_doubt = any(issubclass(cls, _Unknown) for name, cls in classes.items() if not name.startswith("_"))
    return plugins_among([kind], classes) or ([] if plugins_among([], classes) and not has_doubt else None)


def _outlines(path: Path, importers: tuple[Path, ...]) -> dict[str, type]:
    classes: dict[str, type] = {}
    for node in syntax_tree(read(path)).body:
        if isinstance(node, ast.ClassDef):
            names = [ast.unparse(base).partition("[")[0] for base in node.bases]
            # Two unknown bases must differ, so each imported one gets a class of its own.
            bases = [classes.get(name) or type(name, (_imported(name, path, importers),), {}) for name in names]
            methods = {each.name for each in node.body if isinstance(each, ast.FunctionDef)}
            classes[node.name] = type(node.name, tuple(bases), dict.fromkeys(methods & set(MOVES.values()), ...))
    return classes


def _imported(name: str, path: Path, importers: tuple[Path, ...]) -> type:
    first, dot, rest = name.partition(".")
    origin, level = {each[0]: each[1:] for each in imports(read(path))}.get(first, (first, 0))
    module, _, member = (origin + dot + rest).rpartition(".")
    for kind, package in PACKAGES.items():
        if member == BASES[kind][0].__name__:
            return BASES[kind][0]
        if f"{module}.".startswith(f"{package}."):
            return type(member, BASES[kind], {MOVES[kind]: ...})
    chain = siblings(path, module, level)
    if chain and chain[-1] not in (*importers, path):
        return _outlines(chain[-1], (*importers, path)).get(member, _Unknown)
    return object if hasattr(builtins, name) or module in ("abc", "enum", "typing") else _Unknown
