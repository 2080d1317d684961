"""Reads the graph of one operation on vectors, which JAX made with a dimension d that has no value.

An equation may touch d only as the last axis, whole, of its operands and of its result. It then treats every coordinate
alike, so it is read on arrays in which that axis has one entry: a vector, or a number that all coordinates share.
"""

import math
from typing import NoReturn

import jax
import sympy
from jax.extend.core import ClosedJaxpr
from sympy import Expr

from ...tracing.linear import READS_COORDINATE, D, has_coordinates
from ...tracing.paths import refuse
from ...tracing.vectors import Vector
from ..exact.reading import MOVING, Equation, Reader
from ..exact.reals import FALSE, Real, Reals, entrywise
from ..exact.regions import Region, always, is_continuous, meant
from ..exact.terms import Branch, Fact, Unfit, extreme_of
from .vectors import multiples

COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")
DEEDS = {"dot_general": "it takes an inner product", "reduce_sum": "it adds up a vector's coordinates"}


class Linear(Reader):
    """Each operation must be defined, and each comparison decided, throughout the region. With no region, all numbers
    are known, and each float is the fraction that it equals.
    """

    def __init__(self, where: Region = ()) -> None:
        super().__init__()
        self.where, self.name = where, ""

    def __call__(self, name: str, graph: ClosedJaxpr, inputs: list[Reals]) -> list[Reals]:
        """Of the function with this name. Its inputs and results are bare terms, and NaN where they aren't set."""

        def real(term: Expr) -> Real:
            return self.number(float(term)) if term in (sympy.nan, sympy.oo, -sympy.oo) else Real(term)

        def bare(value: Real) -> Expr:
            return sympy.nan if FALSE in value.needs and not value.is_infinite else value.term

        self.name, self.operations = name, -math.inf  # type: ignore[assignment]
        try:
            return [entrywise(bare, each) for each in self.read(graph, [entrywise(real, each) for each in inputs])]
        except Unfit:
            self._refuse()

    def number(self, value: float) -> Real:
        if not math.isfinite(value):
            return super().number(value)
        return Real(meant(value) if self.where else sympy.Rational(value + 0))

    def kept(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(map(_at_one, shape))

    def apply(self, equation: Equation, operands: list[Reals]) -> list[Reals]:
        if equation.primitive.name == "jit":
            return super().apply(equation, operands)
        self._check_axes(equation)
        if equation.primitive.name in MOVING:
            return super().apply(equation.replace(params=jax.tree.map(_at_one, equation.params)), operands)
        return [entrywise(self._decided, each) for each in super().apply(equation, operands)]

    def _check_axes(self, equation: Equation) -> None:
        primitive, kinds, result = equation.primitive.name, [x.aval for x in equation.invars], equation.outvars[0].aval
        if equation.primitive.multiple_results:
            self._refuse()
        if primitive == "dim_as_value" or (any(map(has_coordinates, kinds)) and not has_coordinates(result)):
            refuse(DEEDS.get(primitive, READS_COORDINATE))
        if any(map(jax.export.is_symbolic_dim, result.shape[:-1])):
            refuse("it puts the dimension on another axis than the last")
        if has_coordinates(result):
            if primitive in COMPARISONS:
                refuse("it compares a vector's coordinates")
            if result.dtype != float and primitive != "broadcast_in_dim":
                refuse(f"it applies {self.name} to a vector, and makes one of {result.dtype}")
            is_data = [k not in range(len(kinds))[MOVING.get(primitive, slice(0))] for k in range(len(kinds))]
            if primitive in MOVING and len(kinds) != 1 and (not kinds or is_data != list(map(has_coordinates, kinds))):
                refuse(READS_COORDINATE)

    def _decided(self, value: Real) -> Real:
        """Without needs or branches. What is not a number stays so, and is refused if it is used."""
        if FALSE in value.needs:
            return value
        if any(each.has(Vector) for each in (*value.term.atoms(Branch), *(need.term for need in value.needs))):
            self._refuse_as_curved()
        term = value.term.replace(lambda each: isinstance(each, Branch), self._side_taken)
        try:
            weights = multiples(term).values()
        except ValueError:
            self._refuse_as_curved()
        if not all(always(need, self.where) for need in value.needs) or not all(map(self._is_exact, weights)):
            self._refuse()
        return Real(term)

    def _is_exact(self, weight: Expr) -> bool:
        return weight.is_Rational or (
            bool(self.where) and is_continuous(weight, self.where) and not weight.has(sympy.log)
        )

    def _side_taken(self, branch: Branch) -> Expr:
        test, first, second = branch.args
        taken = Fact(test, branch.taken)
        if always(Fact(test) if extreme_of(branch) else taken, self.where):
            return first
        return second if always(taken.opposite, self.where) else self._refuse()

    def _refuse_as_curved(self) -> NoReturn:
        refuse(f"it applies {self.name} to a vector, in a way that is not linear")

    def _refuse(self) -> NoReturn:
        refuse(f"it applies {self.name} in a way that can't be followed exactly")


def _at_one(size: int) -> int:
    if not jax.export.is_symbolic_dim(size):
        return size
    return 1 if size == D else refuse(READS_COORDINATE)
