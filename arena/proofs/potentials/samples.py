"""Terms at many sampled states and moves, in floats. They steer the search, and show where a potential fails."""

import functools
import operator
import zlib
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import scipy.special
import sympy
from numpy.typing import NDArray
from sympy import Expr, Symbol

from ..exact.terms import Branch, Every, Fact, If, Total, label_of, relabelled

Floats = NDArray[np.float64]  # a row for each sample, and a column for each entry of a typical vector

FUNCTIONS: dict[type, Callable[..., Floats]] = {
    sympy.Add: lambda *parts: functools.reduce(operator.add, parts),
    sympy.Mul: lambda *parts: functools.reduce(operator.mul, parts),
    sympy.Pow: np.power,
    sympy.exp: np.exp,
    sympy.log: np.log,
    sympy.loggamma: scipy.special.gammaln,
    sympy.polygamma: scipy.special.polygamma,
    Every: lambda truths: truths.min(axis=1, keepdims=True),
}
ROUNDING = 1e-12


class Samples:
    """`values` has each symbol's, and under "[u]" the entry that the label u picks. What it lacks is drawn."""

    def __init__(self, values: dict[str, Floats], count: int, d: int) -> None:
        self.values, self.count, self.d = values, count, d
        self._known: dict[Expr, Floats] = {}
        self._holds: dict[Fact, NDArray[np.bool_]] = {}

    @classmethod
    def joined(cls, parts: Sequence["Samples"]) -> "Samples":
        values = {name: np.vstack([part.values[name] for part in parts]) for name in parts[0].values}
        return cls(values, sum(part.count for part in parts), parts[0].d)

    def columns(self, terms: Iterable[Expr]) -> Floats:
        return np.hstack([np.zeros((self.count, 0)), *map(self, terms)])

    def __call__(self, term: Expr) -> Floats:
        if term not in self._known:
            if len(self._known) > 5000:
                self._known.clear()
            with np.errstate(all="ignore"):
                self._known[term] = self._worked_out(term)
        return self._known[term]

    def _worked_out(self, term: Expr) -> Floats:
        if term.is_Symbol:
            return self._symbol(term)
        if not term.args:
            return np.full((self.count, 1), float(term) if term.is_real else np.nan)
        parts = list(map(self, term.args))
        if isinstance(term, Branch):
            return np.where(parts[0] > 0 if isinstance(term, If) else parts[0] == 0, parts[1], parts[2])
        if isinstance(term, Total):
            return np.asarray(parts[0].mean(axis=1, keepdims=True) * self.d)
        return np.asarray(FUNCTIONS[type(term)](*parts))

    def _symbol(self, symbol: Symbol) -> Floats:
        if symbol.name in self.values:
            return self.values[symbol.name]
        label = label_of(symbol)
        rng = np.random.default_rng(zlib.crc32((label or symbol.name).encode()))
        if label in (None, "i") or relabelled(symbol, "i").name not in self.values:
            return rng.uniform(-0.1, 1.1, (self.count, 1)).clip(0, 1)
        places = self.values.get(f"[{label}]", rng.integers(self.d, size=(self.count, 1)))
        entries = np.broadcast_to(self(relabelled(symbol, "i")), (self.count, self.d))
        return np.take_along_axis(entries, places.astype(int), axis=1)

    def _with_size(self, term: Expr) -> tuple[Floats, Floats]:
        return self(term), sum(np.abs(self(part)) for part in sympy.Add.make_args(term)) + 1e-3  # type: ignore[return-value]

    def holds(self, fact: Fact) -> NDArray[np.bool_]:
        if fact not in self._holds:
            value, size = self._with_size(fact.term)
            slack = ROUNDING * size
            met = {">": value > slack, ">=": value >= -slack, "==": abs(value) <= slack, "!=": abs(value) > slack}
            self._holds[fact] = np.asarray(met[fact.relation].all(axis=1))
        return self._holds[fact]

    def breaking(self, aim: Fact, facts: tuple[Fact, ...]) -> int | None:
        """The sample at which the facts hold and the aim fails by the most, if there is one."""
        value, size = self._with_size(aim.term)
        with np.errstate(all="ignore"):
            short = {"==": abs(value), "!=": 0 * value}.get(aim.relation, -value) / size
        if aim.relation in (">", "!=") and not aim.term.has(sympy.exp):  # which may underflow
            short = np.where(self(aim.term) == 0, 1.0, short)
        short = np.nan_to_num(short).max(axis=1)
        for fact in facts if short.max() > 1000 * ROUNDING else ():
            short = np.where(self.holds(fact), short, 0.0)
        return int(short.argmax()) if short.max() > 1000 * ROUNDING else None
