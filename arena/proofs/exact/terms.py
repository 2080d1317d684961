"""The terms of a proof: SymPy's expressions over the real numbers, with branches and with sums over the dimension.

A vector is its entries `w[0]`, `w[1]` and so on or, in a proof for every d, one typical entry `w[i]`. A `Total` binds
i, and a fact in which i is free holds of every entry. Any other label, as in `w[u]`, picks one entry.
A truth is 1 or 0.
"""

import functools
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import sympy
from sympy import Add, Expr, Function, Mul, Symbol

from ...errors import CannotPlay

ZERO, ONE = sympy.S.Zero, sympy.S.One
MOST_TERMS, HIGHEST_POWER = 2000, 32
SIGNS = {">": {1}, ">=": {0, 1}, "==": {0}, "!=": {-1, 1}}

remembered = functools.lru_cache(maxsize=2**16)


class Unfit(CannotPlay):
    """The method doesn't reach this: a rule doesn't apply, or an operation has no term."""


class Branch(Function):  # type: ignore[misc]
    """Only the side that is taken need be defined."""

    taken: str  # what its first argument is, compared with 0, if it is the second; otherwise it is the third

    @classmethod
    def eval(cls, test: Expr, first: Expr, second: Expr) -> Expr | None:
        if test.is_Rational:
            return first if Fact(test, cls.taken).is_plainly(True) else second
        return first if first == second else None


class If(Branch):
    taken = ">"


class IfZero(Branch):
    taken = "=="


class Total(Function):  # type: ignore[misc]
    def _eval_derivative(self, number: Symbol) -> Expr:
        return Total(self.args[0].diff(number))


class Every(Function):  # type: ignore[misc]
    """Whether a truth holds of every entry."""


class Fact(NamedTuple):
    """The term is defined, and stands in this relation to 0."""

    term: Expr
    relation: str = ">="

    def is_plainly(self, truth: bool) -> bool:
        """Whether it is about a fraction, and is true of it, or else false."""
        return bool(self.term.is_Rational and (sympy.sign(self.term) in SIGNS[self.relation]) == truth)

    @property
    def opposite(self) -> "Fact":
        relation = {">": ">=", ">=": ">", "==": "!=", "!=": "=="}[self.relation]
        return Fact(-self.term if relation in (">", ">=") else self.term, relation)


def in_order(terms: Iterable[Expr]) -> list[Expr]:
    return sorted(set(terms), key=_place)


_place = remembered(str)


@remembered
def symbols_in(*terms: Expr) -> frozenset[Symbol]:
    return frozenset().union(*([term] if term.is_Symbol else symbols_in(*term.args) for term in terms))


def stem_of(symbol: Symbol) -> str:
    return str(symbol.name.partition("[")[0])


def label_of(symbol: Symbol) -> str | None:
    return str(symbol.name[:-1].rpartition("[")[2]) if symbol.name.endswith("]") else None


def relabelled(symbol: Symbol, label: str) -> Symbol:
    return Symbol(f"{symbol.name.rpartition('[')[0]}[{label}]")


@remembered
def is_entry(term: Expr) -> bool:
    """Whether i is free in it."""
    if term.is_Symbol:
        return label_of(term) == "i"
    return not isinstance(term, Total | Every) and any(map(is_entry, term.args))


@remembered
def at(term: Expr, label: str) -> Expr:
    if not is_entry(term):
        return term
    return relabelled(term, label) if term.is_Symbol else term.func(*(at(each, label) for each in term.args))


def substituted(term: Expr, values: Mapping[Symbol, Expr]) -> Expr:
    """A value for a typical entry stands for every entry."""
    if any(is_entry(value) and not is_entry(symbol) for symbol, value in values.items()):
        raise Unfit("a number can't be replaced by a vector")
    labelled = ((symbol, label) for symbol in symbols_in(term) if (label := label_of(symbol)))
    entries = {
        each: at(values[typical], label) for each, label in labelled if (typical := relabelled(each, "i")) in values
    }
    return term.xreplace({**values, **entries})


@remembered
def summands(term: Expr) -> tuple[Expr, ...]:
    """With every product multiplied out. It doesn't look inside functions, roots or denominators."""
    if term.is_Add:
        parts = [each for part in term.args for each in summands(part)]
    elif term.is_Mul or (term.is_Pow and term.base.is_Add and term.exp.is_Integer and 1 < term.exp < HIGHEST_POWER):
        parts = [ONE]
        for factor in term.args if term.is_Mul else [term.base] * term.exp:
            if len(parts) * len(summands(factor)) > MOST_TERMS:
                raise Unfit("a formula is too long")
            parts = list(Add.make_args(Add(*(a * b for a in parts for b in summands(factor)))))
        # A product of roots may have given a sum back.
        parts = [each for part in parts for each in (summands(part) if _holds_a_sum(part) else [part])]
    else:
        return (term,)
    return tuple(Add.make_args(Add(*parts)))


def _holds_a_sum(product: Expr) -> bool:
    return any(each.is_Add for each in Mul.make_args(product))


def expanded(term: Expr) -> Expr:
    return Add(*summands(term))


def extreme_of(term: Expr) -> str | None:
    """Whether it is the "max" or the "min" of its two sides."""
    if not isinstance(term, If):
        return None
    test, first, second = term.args
    return "max" if expanded(test - first + second) == 0 else "min" if expanded(test + first - second) == 0 else None


@remembered
def evaluated_in(term: Expr) -> frozenset[Expr]:
    """The parts that are defined whenever the term is: all but the sides of its branches."""
    parts = term.args[:1] if isinstance(term, Branch) else () if isinstance(term, Every) else term.args
    return frozenset([term]).union(*map(evaluated_in, parts))


def needs(term: Expr, defined: frozenset[Expr] = frozenset(), smooth_in: Symbol | None = None) -> Iterator[Fact]:
    """What makes it defined, given that some terms are. With `smooth_in`, it has every derivative in that number."""
    if term in defined or term.is_Symbol or term.is_Rational or term is sympy.E:
        return
    is_moved = smooth_in in symbols_in(term)
    if term.is_Pow and not term.exp.is_Integer:
        yield Fact(term.base, ">=" if term.exp.is_Rational and term.exp > 0 and not is_moved else ">")
    elif term.is_Pow and term.exp < 0:
        yield Fact(term.base, "!=")
    elif isinstance(term, sympy.log | sympy.loggamma | sympy.polygamma):
        yield Fact(term.args[-1], ">")
    elif not isinstance(term, Add | Mul | sympy.Pow | sympy.exp | Total) and (is_moved or not isinstance(term, Branch)):
        yield Fact(-ONE)
    for part in term.args:
        yield from needs(part, defined, smooth_in)


def facts_in(truth: Expr) -> list[Fact]:
    """Facts that are together the same as its being 1. Each is defined if those before it hold."""
    if isinstance(truth, Every):
        return facts_in(truth.args[0])
    if isinstance(truth, Branch) and ZERO in truth.args[1:]:
        test, first, second = truth.args
        if isinstance(truth, If) and isinstance(test, Every) and second == 0:
            return [*facts_in(test), *facts_in(first)]
        taken = Fact(test, truth.taken)
        return [taken, *facts_in(first)] if second == 0 else [taken.opposite, *facts_in(second)]
    return [] if truth == 1 else [Fact(truth - 1)]
