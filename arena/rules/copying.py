"""Copies of a player that behave as the player does.

`copy.deepcopy` alone would leave `lambda: self.t` reading the original, and would cut a NumPy view from its array.
"""

import collections
import copy
import gc
import io
import pickle
import weakref
from collections.abc import Iterable, Iterator
from types import BuiltinMethodType, CellType, CodeType, FunctionType
from typing import Any, TypeVar

import numpy as np

_CALLABLES = (FunctionType, BuiltinMethodType)
_HOLDERS = (*_CALLABLES, tuple, dict)  # `deepcopy` may leave these out of its memo
_NEVER_COPIED = (*_CALLABLES, type, CodeType, property, weakref.ref)

T = TypeVar("T")
Memo = dict[int, Any]  # as `copy.deepcopy` keeps it: the copy of each object, by the original's id


def copy_of(player: T, memo: Memo | None = None) -> T:
    """A deep copy. The `memo` may name replacements for some objects, and is filled in with the other copies.

    What a function holds from outside the player, such as a list that it reports to, is still shared.
    """
    memo = {} if memo is None else memo
    first = dict(memo)
    twin = copy.deepcopy(player, first)
    owned = first.keys() - {key for key, each in memo.items() if id(each) == key}
    parts = _parts(player, first.keys() - memo.keys())
    views = new_views(parts)
    callables = [each for each in _callables(parts) if _reads(each, owned)]
    if not (views or callables):
        memo.update(first)
        return twin
    memo.update({key: np.ndarray(*arguments) for key, arguments in views.items()})
    functions = [each for each in callables if isinstance(each, FunctionType)]
    for each in functions:
        memo[id(each)] = _with_new_cells(each, owned, memo)
    originals = [each for each in parts if id(each) in owned] + callables
    memo.update(zip(map(id, originals), _copy_again(originals, owned, memo), strict=True))
    for each in functions:
        _fill(each, memo)
    return memo[id(player)]  # type: ignore[no-any-return]


def _parts(player: Any, copied: set[int]) -> list[Any]:
    """The objects in a player that `deepcopy` copied, and the functions that they hold."""
    found, newest = {id(player): player}, [player]
    while newest:
        held = {id(each): each for each in gc.get_referents(*newest) if id(each) in copied or type(each) in _HOLDERS}
        newest = [each for key, each in held.items() if key not in found and type(each) not in _CALLABLES]
        found |= held
    return list(found.values())


def new_views(parts: list[Any]) -> dict[int, Any]:
    """For each array that shares memory with another, by id: `np.ndarray`'s arguments for it in a copy of that."""
    sharing = collections.defaultdict(list)
    for each in parts:
        if type(each) is np.ndarray and each.size and not each.dtype.hasobject:
            sharing[id(_base(each))].append(each)
    views = {}
    for arrays in (arrays for arrays in sharing.values() if len(arrays) > 1):
        base = _base(arrays[0])
        memory = base.ravel("K").copy()
        for each in arrays:
            views[id(each)] = each.shape, each.dtype, memory, each.ctypes.data - base.ctypes.data, each.strides
    return views


def _base(array: Any) -> Any:
    return array.base if isinstance(array.base, np.ndarray) and array.base.flags.forc else array


def _callables(things: Iterable[Any], seen: set[int] | None = None) -> Iterator[Any]:
    """The functions and built-in methods among these, and those that they hold. `deepcopy` copies none of them."""
    seen = set() if seen is None else seen
    for each in things:
        if type(each) in _CALLABLES and id(each) not in seen:
            seen.add(id(each))
            yield each
            yield from _callables(_held(each), seen)


def _held(function: Any) -> list[Any]:
    if isinstance(function, BuiltinMethodType):
        return [function.__self__]
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    return defaults + gc.get_referents(*function.__closure__ or ())


def _reads(thing: Any, owned: set[int]) -> bool:
    """Whether it is a part of the player, or a function that holds one, perhaps through others."""
    return id(thing) in owned or any(id(held) in owned for each in _callables([thing]) for held in _held(each))


def _with_new_cells(old: FunctionType, owned: set[int], memo: Memo) -> FunctionType:
    """They are left empty, since what they will hold isn't copied yet."""
    for cell in old.__closure__ or ():
        if any(_reads(held, owned) for held in gc.get_referents(cell)):
            memo.setdefault(id(cell), CellType())
    closure = tuple(memo.get(id(cell), cell) for cell in old.__closure__ or ())
    return FunctionType(old.__code__, old.__globals__, old.__name__, None, closure)


def _fill(old: FunctionType, memo: Memo) -> None:
    new: Any = memo[id(old)]
    new.__dict__.update(vars(old))
    new.__defaults__ = tuple(memo.get(id(each), each) for each in old.__defaults__ or ())
    new.__kwdefaults__ = {name: memo.get(id(each), each) for name, each in (old.__kwdefaults__ or {}).items()}
    for cell in old.__closure__ or ():
        if id(cell) in memo:
            memo[id(cell)].cell_contents = memo.get(id(cell.cell_contents), cell.cell_contents)


def _copy_again(things: list[Any], owned: set[int], memo: Memo) -> Any:
    """Through pickle, since from Python 3.14 on `deepcopy` doesn't look in its memo for a function."""
    ready: list[Any] = []

    class Writer(pickle.Pickler):
        def persistent_id(self, thing: Any) -> int | None:
            is_own_method = isinstance(thing, BuiltinMethodType) and id(thing.__self__) in owned
            if id(thing) in memo or (isinstance(thing, _NEVER_COPIED) and not is_own_method):
                ready.append(memo.get(id(thing), thing))
            elif hasattr(type(thing), "__deepcopy__"):
                ready.append(copy.deepcopy(thing, memo))
            else:
                return None
            return len(ready) - 1

    class Reader(pickle.Unpickler):
        def persistent_load(self, place: int) -> Any:
            return ready[place]

    Writer(stream := io.BytesIO()).dump(things)
    return Reader(io.BytesIO(stream.getvalue())).load()
