"""Shows that a learner's floats stay in range, by a rule on its traced round that is sufficient but not necessary.

No exponential is large. No round multiplies a number of the state by more than 1, so the state grows like a sum.
An underflow then does harm only in what is divided by, tested or has its logarithm taken, and that is far from 0.
Rounding closes a gap that only shrinks, such as that between a weight and 1, so nothing may rest on one.
"""

import functools
import itertools
from collections.abc import Iterator

from mpmath.ctx_iv import ivmpf
from sympy import Add, Expr, Rational, Tuple, exp

from ...comparators import Free
from ...rules.parameters import MAX_ROUNDS
from ..exact.algebra import REALS, algebra_of, meet
from ..exact.reading import most
from ..exact.reals import terms_of
from ..exact.terms import Branch, Fact, If, Total, at, extreme_of, facts_in, summands, symbols_in
from .duties import Duty
from .induction import Induction
from .models import Name, Round

LARGE = 1e150  # the product of two such numbers is still a float
MARGIN = Rational(1, 10**12)  # of a constant, and far more than it is rounded by
ADVICE = "Keep totals that each round adds to, and subtract the least total before taking exponentials"


def doubt_about(induction: Induction) -> str | None:
    """What may leave the range, unless nothing can."""
    model = induction.model
    steps = [Step(induction, round, leaders) for round in model.rounds for leaders in _leaders(induction, round)]
    if not all(step.is_bounded(power) for step in steps for power in step.round.powers):
        return f"an exponential may overflow. {ADVICE}"
    for leaf in (leaf for step in steps for leaf in step.beyond_counts()):
        return f"the whole number {leaf} may grow by more than 1 in a round, until it overflows. Make it a float"
    loose, fading = {leaf for round in model.rounds for leaf in round.after if leaf.startswith("self")}, set[str]()
    while loose:  # a number may depend in any way on those that are settled before it
        slopes = {leaf: [slope for step in steps for slope in step.slopes(leaf, loose)] for leaf in loose}
        if not (settled := {leaf for leaf in loose if all(abs(slope).b <= 1 for slope in slopes[leaf])}):
            return f"{' or '.join(sorted(loose))} may be multiplied until it overflows or underflows. {ADVICE}"
        fading |= {leaf for leaf in settled if any(slope.a < 1 for slope in slopes[leaf])}
        loose -= settled
    while more := {leaf for step in steps for leaf in step.fed_by(fading)} - fading:
        fading |= more
    if not all(step.is_far_from_0(term) for step in steps for term in step.delicate() if step.may_fade(term, fading)):
        return f"a divisor, a test or the argument of a logarithm may underflow or round to 0. {ADVICE}"
    if any(step.may_cancel(term) for step in steps for term in step.gaps):
        return f"rounding may close the gap in a strict invariant. {ADVICE}, or leave a margin and use >="
    return None


def _leaders(induction: Induction, round: Round) -> Iterator[dict[Expr, Expr]]:
    """Each way to say which of its terms every least in an exponent is."""
    names = [name for name in induction.model.names_in(round.powers) if name.kind == "least"]
    for terms in itertools.product(*(name.terms for name in names)):
        yield {name.symbols[0]: at(term, name.label) for name, term in zip(names, terms, strict=True)}


class Step:
    """One kind of round, with intervals that hold at every state that the proof's invariants allow."""

    def __init__(self, induction: Induction, round: Round, leaders: dict[Expr, Expr]) -> None:
        self.model, self.round, self.leaders = induction.model, round, leaders
        self.is_broken = induction.is_broken
        values = (*round.values, round.results["failed"].item())
        self.needs = {need for each in values for need in each.needs | each.always}
        terms = [*(each.term for each in (*values, *self.needs)), *round.powers]
        names = self.model.names_in(terms)
        self.names: dict[Expr, Name] = {symbol: name for name in names for symbol in name.symbols}
        self.whole = Tuple(*terms, *(term for name in names for term in name.terms))
        facts = [*self.model.facts, *round.facts, *induction.assumed(round), *induction.learnt.get(None, ())]
        facts += [fact for name in names for fact in name.facts]
        self.algebra = algebra_of(tuple(fact for fact in facts if not fact.term.has(exp)), self.model.size)
        given = facts_in(induction.given[round.place].term)
        self.gaps = [term for term, relation in given if relation in (">", "!=")]
        held = [each.leaf for each in induction.invariants if each.domain and not isinstance(each.domain, Free)]
        self.in_a_set = {term for leaf in held if leaf in round.after for term in terms_of(round.after[leaf])}
        self.in_a_set |= {symbol for symbol, name in self.names.items() if not isinstance(name.kind, str)}
        self.range = functools.cache(self._range)

    def _range(self, term: Expr) -> ivmpf:
        """Unlike the algebra, it finds exp(0) in a sum of shifted exponentials, and bounds a share of a sum."""
        algebra = self.algebra
        if term in self.in_a_set:
            return meet(algebra.range(term), -(LARGE**0.5), LARGE**0.5)
        if term in self.names and self.names[term].kind == "value":
            return self.range(self.names[term].terms[0])
        if isinstance(term, exp):
            ends = algebra.range(exp(algebra.simplified(term.args[0].xreplace(self.leaders))))
            ends = meet(ends, 0, algebra.range(term).b)
            return meet(ends, 0, 1) if algebra.shows(Fact(algebra.simplified(-term.args[0]))) else ends
        if not term.args:
            return algebra.range(term)
        ends = algebra.range_from(term, list(map(self.range, term.args)))
        for factor in term.args if term.is_Mul else ():
            if (total := 1 / factor).is_Add or isinstance(total, Total):
                shares = [each for each in total.args if each in term.args]
                if shares and all(self.range(each).a >= 0 for each in total.args):
                    whole = meet(REALS, 0, 1) * self.range(term / factor / shares[0])
                    ends = meet(ends, whole.a, whole.b)
        if isinstance(term, Total) and self.range(term.args[0]).a >= 0:
            for least in self.leaders:
                ends = meet(ends, self.range(at(term.args[0], self.names[least].label)).a, ends.b)
        return ends

    def is_bounded(self, term: Expr) -> bool:
        return bool(abs(self.range(term)).b < LARGE)

    def is_far_from_0(self, term: Expr) -> bool:
        return bool(abs(self.range(term)).a > 1 / LARGE)

    def _behind(self, term: Expr) -> Tuple:
        """With the terms that its names stand for."""
        return Tuple(term, *(each for name in self.model.names_in([term]) for each in name.terms))

    def _symbols(self, leaves: set[str]) -> frozenset[Expr]:
        arrays = (array for leaf, array in self.round.before.items() if leaf in leaves)
        return symbols_in(*(term for array in arrays for term in terms_of(array)))

    def _sides(self, term: Expr) -> list[Expr]:
        """What it may be, before a projection or a shift by the least, neither of which spreads numbers apart."""
        if isinstance(term, Branch):
            return [*self._sides(term.args[1]), *self._sides(term.args[2])]
        if (name := self.names.get(term)) and name.kind != "least":
            return self._sides(name.terms[name.symbols.index(term)])
        for least, sign in itertools.product(self.names, (1, -1)):
            if self.names[least].kind == "least" and sign * term + least in self.names[least].terms:
                return self._sides(term + sign * least)
        return [term]

    def slopes(self, leaf: str, loose: set[str]) -> Iterator[ivmpf]:
        """What each of its numbers is multiplied by. The rest is bounded, or owes nothing to the `loose` state."""
        symbols = self._symbols(loose)
        olds = terms_of(self.round.before[leaf]) if leaf in self.round.before else ()
        for k, new in enumerate(terms_of(self.round.after[leaf]) if leaf in self.round.after else ()):
            for side in self._sides(new):
                parts = [part for part in summands(side) if symbols_in(self._behind(part)) & symbols]
                if not _is_multiple(side, symbols):  # which, however bounded, would never come back from 0
                    parts = [] if self.is_bounded(new) else [each for each in parts if not self.is_bounded(each)]
                if parts:
                    yield self.range(Add(*(part / olds[k] for part in parts))) if k < len(olds) else REALS

    def beyond_counts(self) -> Iterator[str]:
        """Whole numbers were judged not to overflow, given that those of the state grow as counts do."""
        graph = self.model.trace.rounds[self.round.place]
        for leaf, kind in zip(graph.outputs, graph.jaxpr.out_avals, strict=True):
            news = terms_of(self.round.after[leaf]) if kind.dtype.kind == "i" and leaf in self.round.after else ()
            if any(most(side) > MAX_ROUNDS + 1 for new in news for side in self._sides(new)):
                yield leaf

    def may_fade(self, term: Expr, fading: set[str]) -> bool:
        whole = self._behind(term)
        return bool(whole.has(exp) or symbols_in(whole) & self._symbols(fading))

    def fed_by(self, fading: set[str]) -> list[str]:
        return [leaf for leaf, new in self.round.after.items() if self.may_fade(Tuple(*terms_of(new)), fading)]

    def may_cancel(self, term: Expr) -> bool:
        if term.is_Add and not all(self.range(part).a >= 0 for part in term.args):
            return True
        return not isinstance(term, exp) and any(map(self.may_cancel, term.args))

    def delicate(self) -> list[Expr]:
        """An underflow moves a root or a maximum by no more than rounding does."""
        tests = [each.args[0] for each in self.whole.atoms(Branch) if not extreme_of(each) and self._is_close(each)]
        return [term for term, relation in self.needs if relation != ">="] + tests

    def _is_close(self, branch: Branch) -> bool:
        """Whether a gap that vanishes could turn it for good."""
        test, algebra = branch.args[0], self.algebra
        constant = test.as_coeff_Add()[0]
        if not isinstance(branch, If):  # `isclose` also tests an identity, and goes on if rounding breaks it
            return not constant or algebra.simplified(test) != 0
        if not constant:  # `w >= 0` is still true of a weight that has underflowed
            return not algebra.shows(Fact(algebra.simplified(-test), ">"))
        goes_both_ways = self.is_broken(Duty("", self.round, (), (Fact(test),)))
        return not goes_both_ways and not algebra.shows(Fact(algebra.simplified(test - MARGIN * abs(constant))))


def _is_multiple(term: Expr, symbols: frozenset[Expr]) -> bool:
    """Whether each of its parts has one of these as a factor."""
    if isinstance(term, Branch):
        return all(side == 0 or _is_multiple(side, symbols) for side in term.args[1:])
    if term.is_Add:
        return all(_is_multiple(part, symbols) for part in summands(term))
    if term.is_Pow:
        return bool(term.exp.is_positive) and _is_multiple(term.base, symbols)
    if term.is_Mul or isinstance(term, Total):
        return any(_is_multiple(part, symbols) for part in term.args)
    return term in symbols
