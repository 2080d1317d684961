"""Compiles a NumPy formula into a pass over arrays, many numbers at a time.

LLVM's own vectoriser leaves short arrays to scalar code, and won't vectorise a sum unless it may reorder it.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from ..primitives import clip, count, dot, exp, into, largest, log, smallest, tanh, total, where
from . import elementary

Formula: TypeAlias = "int | tuple[Any, ...]"  # the place of an operand, or a function and the formulas that it takes

WIDE = 16  # such a vector fills several registers, whose steps needn't wait for each other
NARROW = (4, 2, 1)  # for the numbers that are left
FLOAT, INTEGER, INDEX = ir.DoubleType(), ir.IntType(64), ir.IntType(32)


def _type(width: int, element: Any = FLOAT) -> Any:
    return ir.VectorType(element, width) if width > 1 else element


def _constant(width: int, number: float) -> Any:
    kind = _type(width, FLOAT if isinstance(number, float) else INTEGER)
    return ir.Constant(kind, [number] * width if width > 1 else number)


def _arithmetic(on_floats: str, on_integers: str = "", swap: bool = False) -> Callable[["Lanes", Any], "Lanes"]:
    def operate(self: "Lanes", other: Any) -> "Lanes":
        operands = (self.value, self.like(other))[:: -1 if swap else 1]
        return Lanes(self.builder, getattr(self.builder, on_floats if self.is_float else on_integers)(*operands))

    return operate


def _comparison(sign: str) -> Any:
    return lambda self, other: Lanes(self.builder, self.builder.fcmp_ordered(sign, self.value, self.like(other)))


class Lanes:
    """One number, or a vector of them, in code being generated. It acts as an array, and emits each operation."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value
        self.width: int = getattr(value.type, "count", 1)
        self.is_float = value.type == _type(self.width)

    __add__ = __radd__ = _arithmetic("fadd", "add")
    __mul__ = __rmul__ = _arithmetic("fmul")
    __sub__, __rsub__ = _arithmetic("fsub", "sub"), _arithmetic("fsub", "sub", swap=True)
    __truediv__, __and__, __or__ = _arithmetic("fdiv"), _arithmetic("", "and_"), _arithmetic("", "or_")
    __lshift__, __rshift__ = _arithmetic("", "shl"), _arithmetic("", "ashr")
    __lt__, __le__, __gt__, __ge__, __eq__ = map(_comparison, ("<", "<=", ">", ">=", "=="))

    def like(self, other: Any) -> Any:
        """The LLVM value of other lanes, or of a Python number at this width."""
        return other.value if isinstance(other, Lanes) else _constant(self.width, other)

    def call(self, name: str, *operands: Any) -> "Lanes":
        kind = ir.FunctionType(self.value.type, [self.value.type] * len(operands))
        suffix = f"v{self.width}f64" if self.width > 1 else "f64"
        function = cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.{name}.{suffix}")
        return Lanes(self.builder, self.builder.call(function, [self.like(operand) for operand in operands]))

    def __abs__(self) -> "Lanes":
        return self.call("fabs", self)

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any) -> "Lanes":
        return self.call({np.copysign: "copysign"}[ufunc], *operands)

    def __array_function__(self, function: Any, kinds: Any, operands: Any, options: Any) -> "Lanes":
        return Lanes(self.builder, {np.where: self.builder.select}[function](*map(self.like, operands)))

    def as_floats(self) -> "Lanes":
        """A condition counts as 0 or 1."""
        return (
            self if self.is_float else Lanes(self.builder, self.builder.select(self.value, *map(self.like, (1.0, 0.0))))
        )

    def view(self, dtype: type) -> "Lanes":
        kind = _type(self.width, FLOAT if dtype is np.float64 else INTEGER)
        return Lanes(self.builder, self.builder.bitcast(self.value, kind))

    def part(self, first: int, width: int) -> "Lanes":
        if width == 1:
            return Lanes(self.builder, self.builder.extract_element(self.value, INDEX(first)))
        places = ir.Constant(_type(width, INDEX), list(range(first, first + width)))
        return Lanes(self.builder, self.builder.shuffle_vector(self.value, self.value, places))

    def folded(self, combine: Callable[..., "Lanes"], width: int) -> "Lanes":
        """Its halves are combined until it has this width."""
        half = self.width // 2
        return self if half < width else combine(self.part(0, half), self.part(half, half)).folded(combine, width)


OPERATIONS: dict[Any, Callable[..., Any]] = {
    **{each: each for each in (operator.add, operator.sub, operator.mul, operator.truediv, np.copysign)},
    **{each: each for each in (operator.lt, operator.le, operator.gt, operator.ge, operator.eq)},
    operator.and_: operator.and_,
    operator.or_: operator.or_,
    operator.neg: lambda a: a * -1.0,
    operator.pow: lambda a, p: elementary.exp(p * elementary.log(a)),  # for a ≥ 0
    np.abs: abs,
    np.isnan: lambda a: Lanes(a.builder, a.builder.fcmp_unordered("uno", a.value, a.value)),
    np.square: lambda a: a * a,
    np.sqrt: lambda a: a.call("sqrt", a),
    np.exp: elementary.exp,
    np.log: elementary.log,
    np.tanh: elementary.tanh,
    np.minimum: lambda a, b: np.where(b < a, b, a),  # only a NaN in the first comes through
    np.maximum: lambda a, b: np.where(b > a, b, a),
    into: lambda out, values: values,  # which `emit` also writes
    where: np.where,
    clip: lambda a, low, high: np.where(a < low, low, np.where(a > high, high, a)),
}
# What each starts from, and how it takes in more.
REDUCTIONS: dict[Any, tuple[float, Callable[..., Any]]] = {
    total: (0.0, operator.add),
    count: (0.0, operator.add),
    dot: (0.0, operator.add),
    smallest: (math.inf, OPERATIONS[np.minimum]),
    largest: (-math.inf, OPERATIONS[np.maximum]),
}


class _Operand:
    """An array in code being generated, or a number that stands for an array of its copies."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        self.builder, self.contiguous = builder, getattr(kind, "layout", "") == "C"
        self.array: Any = context.make_array(kind)(context, builder, value) if isinstance(kind, types.Array) else None
        self.number = context.cast(builder, value, kind, types.float64) if self.array is None else None

    def _pointer(self, first: Any, lane: int, kind: Any = FLOAT) -> Any:
        builder, array = self.builder, self.array
        index = builder.add(first, INTEGER(lane))
        if self.contiguous:
            return builder.bitcast(builder.gep(array.data, [index]), kind.as_pointer())
        return cgutils.pointer_add(builder, array.data, builder.mul(index, builder.extract_value(array.strides, 0)))

    def read(self, first: Any, width: int, lane: int = 0) -> Any:
        if width == 1 or self.contiguous:
            return self.number or self.builder.load(self._pointer(first, lane, _type(width)), align=8)
        vector = _type(width)(None)
        for lane in range(width):
            vector = self.builder.insert_element(vector, self.read(first, 1, lane), INDEX(lane))
        return vector

    def write(self, first: Any, lanes: Lanes, lane: int = 0) -> None:
        if lanes.width == 1 or self.contiguous:
            self.builder.store(lanes.value, self._pointer(first, lane, lanes.value.type), align=8)
            return
        for lane in range(lanes.width):
            self.write(first, lanes.part(lane, 1), lane)


def can_read(kinds: Sequence[Any]) -> bool:
    arrays = [kind for kind in kinds if not isinstance(kind, types.Integer | types.Float)]
    return bool(arrays) and all(
        isinstance(kind, types.Array) and (kind.dtype, kind.ndim) == (types.float64, 1) for kind in arrays
    )


def reduced(reduction: Callable[..., Any], *arguments: Formula) -> Formula:
    """The formula whose values a reduction takes in."""
    return (operator.mul, *arguments) if reduction is dot else arguments[0]


def emit(context: Any, builder: Any, job: Any, formula: Formula, kinds: Sequence[Any], values: Sequence[Any]) -> Any:
    """Emits one pass, and gives the result of the job if that is a reduction. Otherwise it only writes."""
    operands = [_Operand(context, builder, *each) for each in zip(kinds, values, strict=True)]
    size, *others = (operand.array.nitems for operand in operands if operand.array is not None)
    for other in others:
        with builder.if_then(builder.icmp_signed("!=", size, other), likely=False):
            context.call_conv.return_user_exc(builder, ValueError, ("the arrays differ in size",))
    start, combine = REDUCTIONS.get(job, (0.0, operator.add))

    def value(part: Formula, first: Any, width: int) -> Lanes:
        if isinstance(part, int):
            return Lanes(builder, operands[part].read(first, width))
        result: Lanes = OPERATIONS[part[0]](*(value(each, first, width) for each in part[1:]))
        if part[0] is into:
            operands[part[1]].write(first, result.as_floats())
        return result

    def loop(so_far: Lanes, first: Any, last: Any) -> Lanes:
        """Goes on with a reduction, taking as many numbers in each turn as that has lanes."""
        place = cgutils.alloca_once_value(builder, so_far.value)
        with cgutils.for_range_slice(builder, first, last, INTEGER(so_far.width)) as (at, _):
            result = value(formula, at, so_far.width).as_floats()
            builder.store(combine(Lanes(builder, builder.load(place)), result).value, place)
            turn = builder.block
        _leave_as_it_is(builder.module, turn.terminator)
        return Lanes(builder, builder.load(place))

    ends = [builder.and_(size, INTEGER(-width)) for width in (WIDE, *NARROW)]
    head = cgutils.alloca_once_value(builder, _constant(NARROW[0], start))
    with builder.if_then(builder.icmp_signed(">", ends[0], INTEGER(0))):  # which spares a short array the folding
        wide = loop(Lanes(builder, _constant(WIDE, start)), INTEGER(0), ends[0])
        builder.store(wide.folded(combine, NARROW[0]).value, head)
    so_far = Lanes(builder, builder.load(head))
    for width, first, last in zip(NARROW, ends, ends[1:], strict=False):
        so_far = loop(so_far.folded(combine, width), first, last)
    return so_far.value


def _leave_as_it_is(module: Any, jump_back: Any) -> None:
    """LLVM would unroll and vectorise a loop again, which slows the compiler and short arrays."""
    hints = [["llvm.loop.unroll.disable"], ["llvm.loop.isvectorized", INDEX(1)]]
    loop = ir.MDValue(module, [module.add_metadata(hint) for hint in hints], str(len(module.metadata)))
    loop.operands = (loop, *loop.operands)  # which is how LLVM tells loops apart
    jump_back.set_metadata("llvm.loop", loop)


def _define_reduction(reduction: Callable[..., Any]) -> None:
    def typer(u, v=None):  # type: ignore[no-untyped-def]
        is_vector = isinstance(u, types.Array) and u.ndim == 1 and u.dtype in (types.float64, types.boolean)
        return types.float64 if is_vector and (v is None or can_read([u, v])) else None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if not can_read(signature.args):
            raise TypeError(f"{reduction.__name__} takes floats")
        return emit(context, builder, reduction, reduced(reduction, *range(len(args))), signature.args, args)

    type_callable(reduction)(lambda context: typer)
    lower_builtin(reduction, types.VarArg(types.Any))(generate)


def _define_scalar(function: Callable[[float], float], formula: Callable[[Lanes], Lanes]) -> None:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return formula(Lanes(builder, context.cast(builder, args[0], signature.args[0], types.float64))).value

    type_callable(function)(lambda context: lambda number: types.float64)
    lower_builtin(function, types.Any)(generate)


def define_primitives() -> None:
    for reduction in REDUCTIONS:
        _define_reduction(reduction)
    for function, formula in ((exp, elementary.exp), (log, elementary.log), (tanh, elementary.tanh)):
        _define_scalar(function, formula)
    for fused in (where, clip, into):  # which need only a type
        type_callable(fused)(lambda context: lambda first, second, third=None: types.float64[::1])
