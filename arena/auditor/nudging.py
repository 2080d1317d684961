"""Stand-ins for a lemma's arguments, which show how much of its result is rounding."""

import contextlib
import copy
import functools
from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np

from ..kernels import Array
from ..rules import Game
from ..rules.precision import SINGLE
from ..rules.state import attributes

DEPTH = 12  # of objects within objects, to which a stand-in is nudged
WITHOUT_FLOATS = (int, str, bytes, type(None), type, ModuleType, BuiltinFunctionType, Game, np.random.Generator)


class Nudge:
    """Gives stand-ins in which each float has moved by a `share` of itself, and by at least its last digit.

    A vector that is subtracted from the one `beside` it may vanish there, so it moves by a share of that one too.
    A number smaller than `least` moves as that would. With the same draws, a negative share gives the mirror image.
    """

    def __init__(self, rng: np.random.Generator, share: float, beside: Array | None, least: float = 0.0) -> None:
        self.rng, self.share, self.beside, self.least = rng, abs(share), beside, least
        self.signs = [1, -1] if share < 0 else [-1, 1]
        self.twins: dict[int, tuple[object, object]] = {}  # with each original, so that its id stays taken

    def __call__(self, thing: Any, depth: int = DEPTH) -> Any:
        if isinstance(thing, float | np.floating) or (isinstance(thing, np.ndarray) and thing.dtype.kind == "f"):
            return self._floats(thing)
        if not depth or isinstance(thing, WITHOUT_FLOATS):
            return thing
        if id(thing) not in self.twins:
            self.twins[id(thing)] = thing, thing  # which ends a cycle
            with contextlib.suppress(Exception):  # it keeps what it holds to itself, as a generator does
                self.twins[id(thing)] = thing, self._twin(thing, functools.partial(self, depth=depth - 1))
        return self.twins[id(thing)][1]

    def _twin(self, thing: Any, inner: Callable[[Any], Any]) -> Any:
        if _is_an_array(thing):
            kind = str(thing.dtype)
            share = self.share if "64" in kind else 2 * SINGLE
            return thing * (1 + share * float(self._shares(()))) if "float" in kind else thing
        if type(thing) in (list, tuple):
            return type(thing)(map(inner, thing))
        if type(thing) is dict:  # PyTorch files its state under each parameter
            return {inner(key) if _is_an_array(key) else key: inner(each) for key, each in thing.items()}
        if isinstance(thing, FunctionType):  # its closure is out of reach, but its answers aren't
            return lambda *args, **kwargs: inner(thing(*args, **kwargs))
        if held := attributes(thing):
            with contextlib.suppress(TypeError, AttributeError, LookupError):  # it isn't a plain object
                twin = object.__new__(type(thing))
                for name, value in held.items():
                    object.__setattr__(twin, name, inner(value))
                return twin
        return copy.copy(_Recipe(thing, inner))

    def _floats(self, values: Any) -> Any:
        sizes = np.maximum(np.nan_to_num(np.abs(values), posinf=0.0), self.least)
        if self.beside is not None and np.size(values) == self.beside.size:
            sizes = np.maximum(sizes, np.abs(self.beside).max(), dtype=sizes.dtype)
        moves = np.maximum(sizes * self.share, np.spacing(sizes) * (sizes > 0))
        return values + (moves * self._shares(sizes.shape)).astype(sizes.dtype)

    def _shares(self, shape: tuple[int, ...]) -> Array:
        return np.asarray(self.rng.uniform(1, 2, shape) * self.rng.choice(self.signs, shape))


def _is_an_array(thing: Any) -> bool:
    return hasattr(type(thing), "__array__") and hasattr(thing, "dtype") and not isinstance(thing, np.generic)


class _Recipe:
    """Its copy is the `thing`, made from nudged parts. Any container tells `copy` and `pickle` what its parts are."""

    def __init__(self, thing: Any, nudge: Callable[[Any], Any]) -> None:
        make, args, state, items, pairs = (*thing.__reduce_ex__(4), None, None, None)[:5]
        self.parts = make, nudge(args), nudge(state), nudge(list(items or ())), nudge(dict(pairs or ())).items()

    def __reduce_ex__(self, _: object) -> tuple[Any, ...]:
        return self.parts
