"""The one reader of traced graphs. It gives a term over the real numbers for each entry of each array."""

import functools
import math
import operator
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import attrs
import jax
import numpy as np
from jax.extend.core import ClosedJaxpr, Literal
from jax.interpreters.partial_eval import dce_jaxpr
from sympy import Expr

from ...rules.parameters import MAX_ROUNDS
from ...tracing import float64
from ...tracing.graphs import Graph
from .algebra import NUMBERS
from .reals import INDEX, NO, OPERATIONS, Real, Reals, above, entrywise, equal, made, negation, number, select, terms_of
from .terms import Branch, Every, Fact, Total, Unfit, at, is_entry

Equation: TypeAlias = Any  # of a jaxpr

MOST_OPERATIONS = 30_000
MOST_CASES = 64  # of an index that isn't known
UNLIKE = "it treats some entries unlike others, and a proof for every d can't"
OF_TRUTHS = {"not", "and", "or", "select_n"}
FOLDS = {"reduce_sum": "add", "reduce_prod": "mul", "reduce_and": "and", "reduce_or": "or"}
RESHAPING = {"broadcast_in_dim", "reshape", "squeeze", "transpose"}
REARRANGING = {"slice", "concatenate", "stack", "rev", "pad", "split", "unstack", "tile", "iota"}
# For each operation that only moves entries, which of its operands are indices.
MOVING = dict.fromkeys(RESHAPING | REARRANGING, slice(0)) | dict.fromkeys(["gather", "scatter"], slice(1, 2))
MOVING |= {"dynamic_slice": slice(1, None), "dynamic_update_slice": slice(2, None)}


class Reader:
    """Unless `d` is None, an array of that length is kept as its typical entry.

    A method of proof may replace `number`, `least`, `call` and `tidy`, to give names to things or to simplify them.
    """

    def __init__(self, d: int | None = None) -> None:
        self.d, self.operations = d, 0

    def number(self, value: float) -> Real:
        return number(value)

    def least(self, row: Sequence[Real]) -> Real:
        """Of some numbers, or of every entry."""
        return functools.reduce(OPERATIONS["min"], row)

    def call(self, name: str, operands: list[Reals]) -> Reals | None:
        """The result of a call that is read as a whole, and otherwise None."""
        return None

    def tidy(self, value: Real) -> Real:
        return value

    def is_typical(self, shape: Sequence[int]) -> bool:
        return self.d is not None and self.d in shape

    def kept(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        if self.is_typical(shape) and math.prod(shape) not in (0, self.d):
            raise Unfit("it works on a matrix, and a proof for every d can't")
        return tuple(1 if side == self.d else side for side in shape)

    def constant(self, value: object) -> Reals:
        array = np.asarray(value)
        if self.is_typical(array.shape) and len(set(array.flat)) > 1:
            raise Unfit(UNLIKE)
        first: tuple[Any, ...] = tuple(map(slice, self.kept(array.shape)))
        return entrywise(self.number, array.astype(object)[first])

    def total(self, point: Reals) -> Real:
        """Of a number, or of a vector with the game's dimension."""
        return _over_entries(Total, point.item()) if self.d and point.shape == (1,) else point.sum()

    def outputs(self, graph: Graph, inputs: Mapping[str, Reals], wanted: Collection[str]) -> dict[str, Reals]:
        """In the order in which they are computed. Only what they depend on is read."""
        jaxpr, is_needed = dce_jaxpr(graph.jaxpr.jaxpr, [name in wanted for name in graph.outputs])
        needed = [name for name, is_read in zip(graph.inputs, is_needed, strict=True) if is_read]
        if set(needed) - set(inputs):
            raise Unfit("what it does depends on chance")
        results = self.read(ClosedJaxpr(jaxpr, graph.jaxpr.consts), [inputs[name] for name in needed])
        places = {id(each): place for place, equation in enumerate(jaxpr.eqns) for each in equation.outvars}
        found = zip([name for name in graph.outputs if name in wanted], results, jaxpr.outvars, strict=True)
        return {name: result for name, result, _ in sorted(found, key=lambda row: places.get(id(row[2]), -1))}

    def read(self, closed: ClosedJaxpr, inputs: Iterable[Reals]) -> list[Reals]:
        jaxpr, given = closed.jaxpr, [*map(self.constant, closed.consts), *inputs]
        values = dict(zip([*jaxpr.constvars, *jaxpr.invars], given, strict=True))

        def known(variables: Iterable[object]) -> list[Reals]:
            return [self.constant(each.val) if isinstance(each, Literal) else values[each] for each in variables]

        for equation in jaxpr.eqns:
            shapes = [self.kept(each.aval.shape) for each in equation.outvars]
            self.operations += sum(map(math.prod, shapes))
            if self.operations > MOST_OPERATIONS:
                raise Unfit(f"it takes more than {MOST_OPERATIONS:,} operations on single numbers")
            results = self.apply(equation, known(equation.invars))
            for variable, shape, result in zip(equation.outvars, shapes, results, strict=True):
                values[variable] = entrywise(self.tidy, result).reshape(shape)
        return known(jaxpr.outvars)

    def apply(self, equation: Equation, operands: list[Reals]) -> list[Reals]:
        name, options = equation.primitive.name, equation.params
        if odd := {each.aval.dtype.name for each in equation.outvars} - {"float64", "int64", "int32", "bool"}:
            raise Unfit(f"it computes in {min(odd)}")
        if name in ("jit", "custom_jvp_call"):
            whole = self.call(options.get("name", ""), operands)
            return self.read(options.get("jaxpr") or options["call_jaxpr"], operands) if whole is None else [whole]
        if name in MOVING:
            return self._moved(equation, operands)
        if not operands or (result := self._computed(equation, operands)) is None:
            raise Unfit(f"it uses the operation {name}, which has no exact formula here")
        if equation.outvars[0].aval.dtype.kind == "i" and any(
            most(each) >= 2**63 for each in terms_of(np.asarray(result))
        ):
            raise Unfit("a whole number may pass 2⁶³ in a long game, where NumPy's overflow: make it a float first")
        return [result]

    def _computed(self, equation: Equation, operands: list[Reals]) -> Reals | None:
        name, options, first = equation.primitive.name, equation.params, operands[0]
        before, after = equation.invars[0].aval, equation.outvars[0].aval
        if name == "convert_element_type":
            if after.dtype == bool and before.dtype != bool:
                return entrywise(OPERATIONS["ne"], first, NO)
            is_narrowed = before.dtype.kind == "i" and all(map(_is_index, first.flat))  # as JAX does to indices
            return first if np.can_cast(before.dtype, after.dtype) or is_narrowed else None
        if name == "integer_pow":
            return entrywise(operator.pow, first, number(options["y"]))
        if (name in OF_TRUTHS and before.dtype != bool) or (name == "div" and after.dtype != float):
            return None
        if name in OPERATIONS:
            return entrywise(OPERATIONS[name], *operands)
        if not first.size:
            return self.constant(np.zeros(self.kept(after.shape))) if name in ("reduce_sum", "dot_general") else None
        if name == "dot_general" and after.dtype != bool and not any(options["dimension_numbers"][1]):
            axes = options["dimension_numbers"][0]
            products = np.asarray(np.tensordot(first, operands[1], axes), object)
            is_over_entries = self.is_typical([before.shape[axis] for axis in axes[0]])
            return entrywise(functools.partial(_over_entries, Total), products) if is_over_entries else products
        if name == "cumsum" and not self.is_typical(before.shape) and not options["reverse"]:
            return np.cumsum(first, options["axis"])
        if name in (*FOLDS, "reduce_min", "reduce_max", "argmin", "argmax"):
            axes = options["axes"]
            rows = np.moveaxis(first, axes, range(len(axes))).reshape(-1, math.prod(self.kept(after.shape))).T
            is_over_entries = self.is_typical([before.shape[axis] for axis in axes])
            return np.array([self._reduced(name, list(row), is_over_entries) for row in rows])
        return None

    def _reduced(self, name: str, row: list[Real], is_over_entries: bool) -> Real:
        if name in ("reduce_min", "reduce_max"):
            if len(row) == 1 and not is_over_entries:
                return row[0]
            return self.least(row) if name == "reduce_min" else -self.least([-each for each in row])
        if is_over_entries and name == "reduce_or":
            return negation(_over_entries(Every, negation(row[0])))
        if is_over_entries:
            if name not in ("reduce_sum", "reduce_and"):
                raise Unfit(f"it uses {name}, and a proof for every d can't")
            return _over_entries(Total if name == "reduce_sum" else Every, row[0])
        if name in FOLDS:
            return functools.reduce(OPERATIONS[FOLDS[name]], row)
        place, best = NO, row[0]
        for k, each in enumerate(row[1:], 1):
            is_better = above(each, best) if name == "argmax" else above(best, each)
            place, best = select(is_better, number(k), place), select(is_better, each, best)
        return place

    def _moved(self, equation: Equation, operands: list[Reals]) -> list[Reals]:
        name, shapes = equation.primitive.name, [each.aval.shape for each in (*equation.invars, *equation.outvars)]
        places = range(len(operands))[MOVING[name]]
        indices = [each for place in places for each in operands[place].flat]
        if any(map(self.is_typical, shapes)):
            if name in RESHAPING and self.is_typical(shapes[-1]) and operands[0].size == 1:
                return operands[:1]
            if name in ("dynamic_slice", "gather") and indices == [Real(INDEX)] and math.prod(shapes[-1]) == 1:
                entry = operands[0].item()
                needs = frozenset(Fact(at(term, "u"), relation) for term, relation in entry.needs)
                return [np.array(attrs.evolve(entry, term=at(entry.term, "u"), needs=needs))]
            raise Unfit(UNLIKE)
        if unknown := next((each for each in indices if not each.term.is_Integer or each.needs | each.always), None):
            if min(operands[0].shape) > MOST_CASES:
                raise Unfit(f"it looks up one of more than {MOST_CASES} entries, by a number that changes")
            result = np.array(number(math.nan))
            for k in map(number, range(min(operands[0].shape))):
                fix = functools.partial(entrywise, lambda each, k=k: k if each == unknown else each)
                (case,) = self._moved(equation, [fix(each) if n in places else each for n, each in enumerate(operands)])
                result = entrywise(select, equal(unknown, k), case, result)
            return [result]
        if any(not 0 <= each.term < max(operands[0].shape) for each in indices):
            raise Unfit("an index is out of range")
        return _rearranged(equation, operands, places)


def _rearranged(equation: Equation, operands: list[Reals], indices: range) -> list[Reals]:
    """JAX moves the entries' serial numbers, and so says which goes where."""
    primitive, options, pool, codes = equation.primitive, dict(equation.params), list[Real](), []
    for place, (array, variable) in enumerate(zip(operands, equation.invars, strict=True)):
        if place in indices:
            codes.append(entrywise(lambda each: int(each.term), array).astype(variable.aval.dtype))
        else:
            codes.append(len(pool) + np.arange(array.size, dtype=float).reshape(array.shape))
            pool += array.flat
    if primitive.name == "gather":  # JAX would clamp an index that is out of range
        options |= {"mode": jax.lax.GatherScatterMode.FILL_OR_DROP, "fill_value": math.nan}
    if primitive.name == "dynamic_slice" and (np.add(codes[1:], options["slice_sizes"]) > codes[0].shape).any():
        raise Unfit("an index is out of range")
    with float64():
        moved = primitive.bind(*codes, **primitive.get_bind_params(options))

    def entry(code: float) -> Real:
        return number(code) if primitive.name == "iota" or math.isnan(code) else pool[int(code)]

    return [entrywise(entry, np.asarray(each, float)) for each in (moved if primitive.multiple_results else [moved])]


def most(term: Expr) -> float:
    """The size of a whole number, if each unknown one is a count, as large as the rounds of the longest game."""
    if term.is_Add or term.is_Mul:
        return float((sum if term.is_Add else math.prod)(map(most, term.args)))
    if term.is_Pow:
        with np.errstate(over="ignore"):
            return float(np.float_power(most(term.base), most(term.exp)))
    if isinstance(term, Branch):
        return max(map(most, term.args[1:]))
    return abs(float(term)) if term.is_Number else MAX_ROUNDS


def _is_index(entry: Real) -> bool:
    return bool(entry.term == INDEX or abs(NUMBERS.range(entry.term)).b < 2**31)


def _over_entries(kind: type[Expr], entry: Real) -> Real:
    """A branch on one entry can't excuse what another needs."""
    whole = made(kind if is_entry(entry.term) or kind is Total else lambda truth: truth, entry)
    of_entries = frozenset(need for need in whole.needs if is_entry(need.term))
    return attrs.evolve(whole, needs=whole.needs - of_entries, always=whole.always | of_entries)
