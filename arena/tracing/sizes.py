"""The horizon and the dimension as symbols, for a proof that covers all of them."""

import jax
import numpy as np

from .paths import Value, refuse, sizing
from .symbols import Function, Symbol, call, is_unknown, node, told

FILLING = {"zeros", "empty", "ones", "full"}
SHAPED = {"arange", "eye", "identity", "reshape", "tile", "repeat", "linspace"}
ROUNDING = {"exp", "expm1", "log", "log1p", "sqrt"}
OUTSIDE = (
    "time",
    "torch",
    "datetime",
    "os",
    "posix",
    "nt",
    "secrets",
    "uuid",
    "random",
    "_random",
    "numpy.random",
    "io",
    "_io",
)


class Size(Symbol):
    """T or d. It stands for the input of that name, in whichever graph is being made."""

    def __init__(self, name: str) -> None:
        super().__init__(None)
        self.name = name

    value = property(lambda self: sizing.inputs[self.name])

    def __index__(self) -> int:
        if self.name == "T" or sizing.any_d:
            refuse(f"it needs {self.name} as a Python integer, and the proof is for every {self.name}")
        return sizing.d

    def __mul__(self, other: Value) -> Value:
        return other * self.__index__() if isinstance(other, list | tuple) else call(np.multiply, self, other)

    __rmul__ = __mul__
    __hash__ = Symbol.__hash__


sizing.symbol = Size("d")


def length(items: Value) -> Value:
    """Stands for `len`."""
    is_d = sizing.any_d and isinstance(items, Symbol) and items.shape[:1] == (sizing.d,)
    return sizing.symbol if is_d else len(items)


def unrounded(value: Value) -> Value:
    """A known number as a node of the graph, so that what is worked out from it isn't rounded."""
    return value if is_unknown(value) else node(jax.lax.stop_gradient, np.asarray(value, float))


def exactly(function: Function, args: tuple[Value, ...], options: dict[str, Value]) -> Value:
    """The result of a library's function that takes a size or would round, and None for any other."""
    name = getattr(function, "__name__", "")
    if not (sizing.is_exact and args):
        return None
    first, *rest = args
    if name in ROUNDING and not (rest or options or isinstance(first, list | tuple)):
        return call(getattr(np, name), unrounded(first))
    if name in ("size", "shape") and isinstance(first, Symbol) and sizing.any_d:
        return told(getattr(first, name)) if not (rest or options) else told(first.shape)[(*rest, *options.values())[0]]
    if name.removesuffix("_like") in FILLING:
        sides = first if isinstance(first, tuple | list) else [first]
        shape = np.shape(first) if name.endswith("_like") else [sizing.d if _is_d(n) else n for n in sides]
        made = call(getattr(np, name.removesuffix("_like")), tuple(map(int, shape)), *rest, **options)
        made = made.astype(first.dtype) if name.endswith("_like") and "dtype" not in options else made
        return unrounded(made).astype(made.dtype)
    if name in SHAPED and any(map(_is_d, args)):
        return call(function, *(each.__index__() if _is_d(each) else each for each in args), **options)
    return None


def _is_d(value: Value) -> bool:
    return isinstance(value, Size) and value.name == "d"


def is_from_outside(value: Value, home: str) -> bool:
    """Whether it may tell the time, read a file or draw by chance. A proof would cover only what it gave once."""
    return bool(sizing.inputs) and (value is input or any(f"{home}.".startswith(f"{each}.") for each in OUTSIDE))
