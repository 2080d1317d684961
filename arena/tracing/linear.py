"""Arrays of symbolic vectors. For each operation on them, JAX makes a graph with a dimension d that has no value."""

from collections.abc import Callable
from typing import NoReturn

import attrs
import jax
import jax.numpy as jnp
import numpy as np
import sympy
from jax.extend.core import ClosedJaxpr
from sympy import Expr

from .paths import Nodes, Path, Unknown, Value, refuse, unwatched
from .symbols import Function, Symbol
from .vectors import Vector

Read = Callable[[str, ClosedJaxpr, list[Value]], list[Value]]  # from a function's name, graph and entries to results

D = jax.export.symbolic_shape("d")[0]

USES_DIMENSION = "it uses the dimension"
READS_COORDINATE = "it reads or sets a coordinate"
PLAIN_ARRAY = "it mixes a vector with an array or a number that has fixed coordinates; np.zeros(game.d) can be traced"
NOT_FINITE = "it computes with a number that isn't finite, or with an array from np.empty that it hasn't set"
TAKING_A_SHAPE = {"zeros", "ones", "empty", "full", "broadcast_to", "reshape"}


@attrs.frozen(eq=False)
class Cells(Unknown):
    """An array of formulas, with one entry for all d coordinates. A `secret` is the words that refuse any use of it."""

    entries: Value
    kind: jax.ShapeDtypeStruct
    secret: str = ""

    dtype = property(lambda self: self.kind.dtype)
    ndim = property(lambda self: self.kind.ndim)
    shape = property(
        lambda self: tuple(DIMENSION if jax.export.is_symbolic_dim(size) else size for size in self.kind.shape)
    )

    @property
    def size(self) -> Value:
        if self.kind.shape == (D,):
            return DIMENSION
        return refuse(USES_DIMENSION) if has_coordinates(self.kind) else self.kind.size

    def __len__(self) -> int:
        if jax.export.is_symbolic_dim(self.kind.shape[0]):
            refuse(f"{USES_DIMENSION}; np.zeros_like(v) can be traced")
        return int(self.kind.shape[0])

    def is_origin(self) -> bool:
        return self.kind.shape == (D,) and bool(self.entries.item() == 0)


class _Dimension(Symbol):
    is_size = True

    def __index__(self) -> NoReturn:
        refuse(USES_DIMENSION)


def _kind(shape: tuple[Value, ...], dtype: Value) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(shape, np.dtype(dtype))  # type: ignore[no-untyped-call]


def vector(combination: Expr) -> Symbol:
    return Symbol(Cells(np.array([combination], object), _kind((D,), float)))


def number(value: Value, dtype: Value = float, secret: str = "") -> Symbol:
    return Symbol(Cells(np.array(value, object), _kind((), dtype), secret))


DIMENSION: Symbol = _Dimension(number(None, int, USES_DIMENSION).value)


@unwatched()  # or SymPy would be taken for the learner's code
def combination(array: Value) -> Expr:
    if not isinstance(array, Symbol) or not isinstance(array.value, Cells) or array.value.kind.shape != (D,):
        refuse(PLAIN_ARRAY)
    entry = _finite(array.value.entries.item())
    return entry if entry == 0 or all(each.has(Vector) for each in sympy.Add.make_args(entry)) else refuse(PLAIN_ARRAY)


def _finite(entry: Expr) -> Expr:
    return refuse(NOT_FINITE) if entry in (sympy.nan, sympy.oo, -sympy.oo) else entry


def has_coordinates(kind: Value) -> bool:
    return any(map(jax.export.is_symbolic_dim, kind.shape))


class Straight(Path):
    """The only path: a comparison of numbers has been decided by the time that the code branches on it."""

    @unwatched()
    def branch(self, condition: Value) -> bool:
        return bool(_finite(condition.entries.item()))


class Operations(Nodes):
    def __init__(self, read: Read) -> None:
        super().__init__()
        self.read = read

    def make(self, function: Function, args: Value, options: Value) -> Value:
        name = function.__name__
        if name in ("empty", "empty_like"):
            function, args = jnp.full if name == "empty" else jnp.full_like, (args[0], np.nan, *args[1:])
        leaves, tree = jax.tree.flatten((args, options))
        leaves = [D if leaf is DIMENSION.value and name in TAKING_A_SHAPE else leaf for leaf in leaves]
        unknowns = [leaf for leaf in leaves if isinstance(leaf, Cells)]
        if secret := next((each.secret for each in unknowns if each.secret), None):
            refuse(secret)
        if name == "any" and len(leaves) == 1:  # a ball asks this, to measure itself from the origin
            return np.False_ if unknowns[0].is_origin() else refuse("it reads a vector's .any")
        if name == "norm":
            refuse("it takes a norm; game.domain.project(point, out) can be traced")

        def on(*tracers: Value) -> Value:
            given = iter(tracers)
            args, options = jax.tree.unflatten(tree, [next(given) if type(leaf) is Cells else leaf for leaf in leaves])
            return function(*args, **options)

        try:
            with jax.enable_x64(True):
                graph, kinds = jax.make_jaxpr(on, return_shape=True)(*(each.kind for each in unknowns))
        except jax.errors.InconclusiveDimensionOperation:
            refuse(READS_COORDINATE)
        except (TypeError, ValueError) as error:
            if "broadcasting" in str(error):
                refuse(PLAIN_ARRAY)
            raise
        results = iter(self.read(name, graph, [each.entries for each in unknowns]))
        return jax.tree.map(lambda kind: Cells(next(results), _kind(kind.shape, kind.dtype)), kinds)
