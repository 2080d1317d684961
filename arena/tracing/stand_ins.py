"""What traced code finds under its global names: `float`, `max`, `math`, `np` and the like, made to take symbols."""

import functools
import math
import random
from collections.abc import Iterator
from types import ModuleType

import jax
import numpy as np
import scipy.special

from ..comparators.penalties.projections import lower_to_simplex
from . import projections
from .alike import check_function
from .paths import Nodes, Path, Value, current, following, refuse
from .sizes import exactly, is_from_outside, length
from .symbols import Function, Symbol, as_array, call, is_unknown, may_overflow, raises_if, raw, wrapped


class Conversion(type):
    """Stands for a type of number. NumPy reads its `dtype`."""

    real: type
    dtype: np.dtype[np.generic]

    def __call__(cls, value: Value = 0, *rest: Value) -> Value:
        if not isinstance(value, Symbol):
            return cls.real(value, *rest)
        if cls.real not in (float, int):
            return value.astype(cls.real)
        return value.item().astype(cls.real) if is_unknown(value) else cls.real(value.value)

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, cls.real)

    def __getattr__(cls, name: str) -> Value:
        return getattr(cls.real, name)

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is cls.real

    def __hash__(cls) -> int:
        return hash(cls.real)


@functools.cache
def _conversion(real: type) -> type:
    return Conversion(real.__name__, (), {"real": real, "dtype": np.dtype(real)})


def _isinstance(value: Value, kinds: Value) -> bool:
    if isinstance(value, Symbol):
        value = np.zeros(1, value.dtype) if value.ndim else value.dtype.type().item()
    return isinstance(value, tuple(map(_real, jax.tree.leaves(getattr(kinds, "__args__", kinds)))))


def _real(value: Value) -> Value:
    return value.real if isinstance(value, Conversion) else value


def _extreme(real: Function, of_two: np.ufunc, place: Function, *args: Value, **options: Value) -> Value:
    items = list(args[0] if len(args) == 1 else args)
    keys = list(map(options["key"], items)) if options.get("key") else items
    if not is_unknown(keys) or not all(map(_is_number, keys)):
        return real(items, **options)
    if keys is items:
        return functools.reduce(of_two, items)
    best = call(place, keys)
    if items == list(range(len(items))):
        return best
    return call(np.array, items)[best] if all(map(_is_number, items)) else items[best]


def _is_number(value: Value) -> bool:
    return value.ndim == 0 if isinstance(value, Symbol) else isinstance(value, int | float | np.number)


def _sorted(items: Value, **options: Value) -> Value:
    items = list(items)
    if options or not is_unknown(items) or not all(map(_is_number, items)):
        return sorted(items, **options)
    return list(call(np.sort, items))


BUILTINS: dict[Value, Value] = {
    isinstance: _isinstance,
    max: functools.partial(_extreme, max, np.maximum, np.argmax),
    min: functools.partial(_extreme, min, np.minimum, np.argmin),
    sorted: _sorted,
    len: length,
    print: lambda *args, **options: None,
}
MATH: dict[str, Function] = {  # the others have the same name in NumPy
    "ceil": lambda x: np.ceil(x).astype(int),
    "floor": lambda x: np.floor(x).astype(int),
    "log": lambda x, base=None: np.log(x) if base is None else np.log(x) / np.log(base),
    "hypot": lambda *sides: call(np.linalg.norm, list(sides)),
    "dist": lambda p, q: call(np.linalg.norm, call(np.subtract, p, q)),
    "isclose": lambda a, b, rel_tol=1e-9, abs_tol=0.0: (
        abs(a - b) <= np.maximum(rel_tol * np.maximum(abs(a), abs(b)), abs_tol)
    ),
    "pow": np.float_power,
    "fsum": sum,
    "prod": math.prod,
    "erf": scipy.special.erf,
    "erfc": scipy.special.erfc,
    "gamma": scipy.special.gamma,
    "lgamma": scipy.special.gammaln,
}
UNDEFINED: dict[str, Function] = {
    **dict.fromkeys(("log", "log2", "log10", "lgamma", "gamma"), lambda x, *_: x <= 0),
    **dict.fromkeys(("acos", "asin"), lambda x: abs(x) > 1),
    "acosh": lambda x: x < 1,
    "atanh": lambda x: abs(x) >= 1,
    "log1p": lambda x: x <= -1,
    "sqrt": lambda x: x < 0,
    "pow": lambda x, power: (x < 0) | ((x == 0) & (power < 0)),
    **dict.fromkeys(("fmod", "remainder"), lambda _, divisor: divisor == 0),
}
GROWING: dict[str, Function] = {  # each overflows no later than the function that it names
    **dict.fromkeys(("exp", "exp2", "expm1"), np.exp),
    **dict.fromkeys(("cosh", "sinh"), lambda x: np.exp(abs(x))),
    **dict.fromkeys(("gamma", "factorial"), lambda x: np.exp(1.0 * x * x)),
    "ldexp": lambda x, power: x * np.exp(1.0 * power),
    "pow": np.float_power,
}


def _math(function: Function, *args: Value, **options: Value) -> Value:
    name, args = function.__name__, tuple(list(each) if isinstance(each, Iterator) else each for each in args)
    if name in UNDEFINED:
        raises_if(UNDEFINED[name], *args)
    if name in GROWING and is_unknown(args):
        may_overflow(GROWING[name](*args))
    if (exact := exactly(function, args, options)) is not None:
        return exact
    if not is_unknown(args):
        return function(*raw(args), **options)
    args = tuple(each.item() if isinstance(each, Symbol) and each.shape == (1,) else each for each in args)
    return (MATH.get(name) or getattr(np, name, function))(*args, **options)


def _with_jax(function: Function, *args: Value, **options: Value) -> Value:
    """JAX is given its own arrays, and so is what it calls back. It may start another trace, with nodes of its own."""

    def inward(leaf: Value) -> Value:
        if isinstance(leaf, Library):
            return leaf.real
        if not callable(leaf) or isinstance(leaf, type):
            return _real(raw(leaf))
        return lambda *args, **options: jax.tree.map(inward, leaf(*wrapped(args), **wrapped(options)))

    args, options = jax.tree.map(inward, (args, options))
    check_function(function, (args, options))
    with following(Path([], Nodes())):
        result = function(*args, **options)
        if current().places:
            refuse("it branches on a value inside a function that JAX calls")
    return jax.tree.map(lambda leaf: Library(leaf, _with_jax) if callable(leaf) else wrapped(leaf), result)


def _numpy(function: Function, *args: Value, **options: Value) -> Value:
    if getattr(function, "__name__", "") == "at":
        ufunc, (array, index, *rest) = function.__self__, args  # type: ignore[attr-defined]
        index, *rest = call(np.broadcast_arrays, index, *rest)
        for k in range(index.size):
            array[index.item(k)] = ufunc(array[index.item(k)], *(each.item(k) for each in rest))
        return None
    if (exact := exactly(function, args, options)) is not None:
        return exact
    if function is np.fromiter:
        function, args = np.array, (list(args[0]), *args[1:])
    if isinstance(getattr(function, "__self__", None), np.ufunc):
        return wrapped(function(*map(as_array, args), **options))
    return call(function, *map(_real, args), **{key: _real(value) for key, value in options.items()})


def _draw_globally(*args: Value, **options: Value) -> None:
    refuse("it draws at random from a generator other than the rng that start is given")


class Library:
    """A module or a function of a library. Whatever is reached through it is a stand-in too."""

    def __init__(self, real: Value, caller: Function) -> None:
        self.real, self.caller = real, caller

    def __call__(self, *args: Value, **options: Value) -> Value:
        return self.caller(self.real, *args, **options)

    def __getattr__(self, name: str) -> Value:
        value = getattr(self.real, name)
        if isinstance(self.real, np.ufunc) and callable(value):
            return Library(value, _numpy)
        return value if name.startswith("__") else stand_in(value)


CALLERS = {"math": _math, "numpy": _numpy, "scipy": _numpy, "jax": _with_jax, "jaxlib": _with_jax, "optax": _with_jax}


def stand_in(value: Value) -> Value:
    """The value itself, if it needs none."""
    home = str(value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", ""))
    if is_from_outside(value, home):
        refuse(f"it uses {home}, and a proof can't know what that gives")
    if isinstance(value, type):
        is_number = value in (float, int, np.float64, np.float32, np.int64, np.int32)
        return _conversion(value) if is_number and not isinstance(value, Conversion) else value
    if isinstance(value, Library | Symbol) or not (callable(value) or isinstance(value, ModuleType)):
        return value
    if value is lower_to_simplex:
        return projections.lower_to_simplex
    if hasattr(type(value), "_numba_type_"):  # a kernel, or a function compiled by Numba
        return getattr(value, "python", value.py_func)
    if hasattr(type(value), "cache_clear"):  # no symbol may stay in a cache
        return value.__wrapped__
    if isinstance(value, np.ufunc):
        return Library(value, _numpy)
    if isinstance(value, jax.stages.Wrapped):
        return Library(value, _with_jax)
    if isinstance(getattr(value, "__self__", None), random.Random | np.random.RandomState):
        return _draw_globally
    if home == "builtins":
        return BUILTINS.get(value, value)
    if home == "random" or home.partition(".")[0] in CALLERS:
        return Library(value, CALLERS.get(home.partition(".")[0], _numpy))
    return value
