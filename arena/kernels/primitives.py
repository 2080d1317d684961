"""The few functions that the compiler doesn't translate: `native` has code of its own for each."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

WIDTH = 8  # compiled code takes this many numbers at a time
SUM, LEAST, MOST = 0.0, math.inf, -math.inf  # each reduction goes by the value that it starts from


class Vectorised(NamedTuple):
    formula: Callable[..., tuple[Any, ...]]
    reductions: tuple[float, ...]
    writes: bool


VECTORISED: dict[Callable[..., Any], Vectorised] = {}
SCALAR: dict[Callable[..., Any], Callable[[Any], Any]] = {}


def vectorised(formula: Callable[..., tuple[Any, ...]], *reductions: float, writes: bool = False) -> Any:
    """A function that applies the formula to one-dimensional arrays of floats, of one size, and to numbers.

    The formula returns a tuple. If the function `writes`, its first argument is the array that gets the tuple's first
    entry. The other entries are reduced, and returned. The least and the greatest overlook NaN.
    """

    def apply(*operands: Any) -> tuple[Any, ...]:
        for operand in operands:
            if type(operand) is np.ndarray and operand.shape != (operands[0].size,):
                raise ValueError("the arrays differ in size")
        results = formula(*operands[writes:])
        if writes:
            operands[0][:] = results[0]
        return tuple(map(_reduce, results[writes:], reductions))

    VECTORISED[apply] = Vectorised(formula, reductions, writes)
    return apply


def _reduce(values: Any, reduction: float) -> Any:
    if reduction != SUM:
        return (np.fmin if reduction == LEAST else np.fmax).reduce(values, dtype=float, initial=reduction)
    # The order is compiled code's, so that the bits are: down each lane, across the lanes, and then along the rest.
    whole, total = values.size - values.size % WIDTH, 0.0
    if whole:
        a, b, c, d, e, f, g, h = np.add.reduce(values[:whole].reshape(-1, WIDTH)).tolist()
        total = ((a + e) + (c + g)) + ((b + f) + (d + h))
    for value in values[whole:].tolist():
        total += value
    return np.float64(total)


def scalar(formula: Callable[[Any], Any]) -> Any:
    """The formula as a function of one float."""

    def apply(number: float) -> Any:
        return formula(np.float64(number))[()]

    SCALAR[apply] = formula
    return apply


def store(out: Any, values: Any) -> None:
    """Copies an array of the same size, or a number if `out` has one entry."""
    if np.size(values) != out.size:
        raise ValueError("the arrays differ in size")
    out[:] = values


copy_floats = vectorised(lambda a: (a,), writes=True)
