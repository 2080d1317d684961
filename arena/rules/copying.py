"""Copies of a player that behave as the player does.

`copy.deepcopy` alone would leave `lambda: self.t` reading the original, and would cut a NumPy view from its array.
"""

import collections
import copy
import gc
from collections.abc import Iterable, Iterator
from types import BuiltinMethodType, CellType, FunctionType
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
Memo = dict[int, Any]  # as `copy.deepcopy` keeps it: the copy of each object, by the original's id


def copy_of(player: T, memo: Memo | None = None) -> T:
    """A deep copy. The `memo` may name replacements for some objects, and is filled in with the other copies.

    What a function holds from outside the player, such as a list that it reports to, is still shared.
    """
    memo = {} if memo is None else memo
    first = dict(memo)
    twin = copy.deepcopy(player, first)
    parts = first.get(id(first), [])
    owned = first.keys() - {key for key, each in memo.items() if id(each) == key}
    views, callables = (
        shared_memory(parts),
        [each for each in _callables(gc.get_referents(*parts)) if _reads(each, owned)],
    )
    if not (views or callables):
        memo.update(first)
        return twin
    for base, arrays in views:
        _copy_views(base, arrays, memo)
    cells: list[tuple[CellType, CellType]] = []
    functions = [(each, _copy_callable(each, owned, memo, cells)) for each in callables]
    twin = copy.deepcopy(player, memo)

    def counterpart(held: Any) -> Any:
        return memo.get(id(held), held)

    for old, new in cells:
        new.cell_contents = counterpart(old.cell_contents)
    for old_function, function in functions:
        if isinstance(old_function, FunctionType):
            function.__defaults__ = tuple(map(counterpart, old_function.__defaults__ or ()))
            function.__kwdefaults__ = {k: counterpart(v) for k, v in (old_function.__kwdefaults__ or {}).items()}
    return twin


def shared_memory(parts: list[Any]) -> list[tuple[Any, list[Any]]]:
    """Each array whose memory several parts share, with those parts."""
    sharing = collections.defaultdict(list)
    for each in parts:
        if type(each) is np.ndarray and each.size and not each.dtype.hasobject:
            sharing[id(_base(each))].append(each)
    return [(_base(arrays[0]), arrays) for arrays in sharing.values() if len(arrays) > 1]


def _base(array: Any) -> Any:
    return array.base if isinstance(array.base, np.ndarray) and array.base.flags.forc else array


def _copy_views(base: Any, arrays: list[Any], memo: Memo) -> None:
    memory = base.ravel("K").copy()
    for each in arrays:
        memo[id(each)] = np.ndarray(each.shape, each.dtype, memory, each.ctypes.data - base.ctypes.data, each.strides)


def _callables(things: Iterable[Any], seen: set[int] | None = None) -> Iterator[Any]:
    """The functions and built-in methods among these, and those that they hold. `deepcopy` copies none of them."""
    seen = set() if seen is None else seen
    for each in things:
        if type(each) in (tuple, FunctionType, BuiltinMethodType) and id(each) not in seen:
            seen.add(id(each))
            yield from [] if type(each) is tuple else [each]
            yield from _callables(each if type(each) is tuple else _held(each), seen)


def _held(function: Any) -> list[Any]:
    if isinstance(function, BuiltinMethodType):
        return [function.__self__]
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    return defaults + gc.get_referents(*function.__closure__ or ())


def _reads(thing: Any, owned: set[int]) -> bool:
    """Whether it is a part of the player, or a function that holds one, perhaps through others."""
    return id(thing) in owned or any(id(held) in owned for each in _callables([thing]) for held in _held(each))


def _copy_callable(old: Any, owned: set[int], memo: Memo, cells: list[tuple[CellType, CellType]]) -> Any:
    """A function's new cells are left empty, and added to `cells`, since what they will hold isn't copied yet."""
    if isinstance(old, BuiltinMethodType):
        return memo.setdefault(id(old), getattr(copy.deepcopy(old.__self__, memo), old.__name__))
    for cell in old.__closure__ or ():
        if id(cell) not in memo and any(_reads(held, owned) for held in gc.get_referents(cell)):
            cells.append((cell, memo.setdefault(id(cell), CellType())))
    closure = tuple(memo.get(id(cell), cell) for cell in old.__closure__ or ())
    new = memo[id(old)] = FunctionType(old.__code__, old.__globals__, old.__name__, None, closure)
    vars(new).update(vars(old))
    return new
