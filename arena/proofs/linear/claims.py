"""A claim as a constant, plus multiples of the squared lengths of some vectors."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction

import numpy as np
import sympy
from sympy import Expr

from ...auditor import class_of, formula_of, is_on_the_regret
from ...auditor.formula import NAMES
from ...auditor.terms import TERMS, Term, game_values
from ...comparators import Free
from ...errors import InputError
from ...regrets import External
from ...rules import Game, Guarantee
from ...rules.guarantee import FIRST_POINT
from ..exact.algebra import NUMBERS
from ..exact.formulas import bound_of
from ..exact.reals import Real, number
from ..exact.regions import Region, always
from ..exact.terms import ZERO, Unfit
from ..proof import NOT_REGRET
from .programs import Quadratic
from .traces import Trace
from .vectors import C, U

CONSTANT, NORM = "1", "norm(u)"  # which is squared
SQUARES = [term for term in TERMS.values() if term.vectors]  # each with the exponent 2, if it takes one
ALLOWED = (
    "a certificate needs a claim that is a number plus multiples of norm(u)**2, "
    + ", ".join(term.name if term.name in NAMES else f"{term.name}(2)" for term in SQUARES)
    + ". The multiples may use T, t and the learner's numbers"
)


def check_form(claim: Guarantee) -> None:
    if not is_on_the_regret(claim):
        raise InputError(NOT_REGRET)
    if formula_of(claim).functions or claim.penalty:
        raise Unfit(ALLOWED)
    if claim.against or claim.hypotheses or "start" in claim.parameters:
        raise Unfit(
            "a certificate can't use a guarantee's own hypotheses, comparators or start. Give its formula as the claim"
        )
    if claim.measures or claim.regret not in (None, External()):
        raise Unfit("a certificate needs a claim about the external regret")


def multiples_in(
    claim: Guarantee, sizes: Mapping[str, Expr], parameter: Callable[[str, float], Real], where: Region
) -> dict[str, Expr]:
    """Of each term that it has, by name. They are formulas in the `sizes`, and are defined throughout the region."""
    symbols = {term.key: sympy.Symbol(term.name, positive=True) for term in (TERMS[NORM], *SQUARES)}

    def value(term: Term) -> Real:
        if term.name in sizes:
            return Real(sizes[term.name])
        if term.key not in symbols:
            raise Unfit(ALLOWED)
        return Real(sympy.sqrt(symbols[term.key]) if term.name == NORM else symbols[term.key])

    check_form(claim)
    whole = bound_of(claim, value, parameter)
    found = {symbol.name: whole.term.diff(symbol) for symbol in symbols.values() if whole.term.has(symbol)}
    if any(each.has(*symbols.values()) for each in (*found.values(), *(need.term for need in whole.needs))):
        raise Unfit(ALLOWED)
    if not all(always(need, where) for need in whole.needs):
        raise Unfit(f"the claim {claim.bound} is not a finite number in every round")
    return found | {CONSTANT: whole.term.xreplace(dict.fromkeys(symbols.values(), ZERO))}


def coefficients(claim: Guarantee, game: Game, t: int) -> dict[str, Fraction]:
    """After round t. They are rounded down, so the claim only gets harder."""
    sizes = {name: number(float(value)).term for name, value in (game_values(game) | {"t": t}).items()}
    found = multiples_in(claim, sizes, lambda _, value: number(value), ())
    if not all(abs(NUMBERS.range(each)).b < 1e300 for each in found.values()):
        raise Unfit(f"the claim {claim.bound} is not a finite number in round {t} of {game.rounds}")
    return {name: _below(each) for name, each in found.items()}


def _below(exact: Expr) -> Fraction:
    if exact.is_Rational:
        return Fraction(exact.p, exact.q)
    return Fraction(math.nextafter(float(NUMBERS.range(exact).a), -math.inf))


def quadratic(claim: Guarantee, trace: Trace, t: int) -> Quadratic:
    """The claim's bound after round t."""
    game, weights = trace.game, coefficients(claim, trace.game, t)
    gradients, hints = (np.array(each[:t], object) for each in (trace.gradients, trace.hints))
    start = -trace.centre if isinstance(game.domain, Free) else ZERO if trace.hints else trace.played[0]
    squares = {NORM: [U - start]}
    for term in SQUARES:
        if term.vectors and term.name in weights and (term.needs is None or term.needs[1](game)):
            squares[term.name] = list(term.vectors(gradients, hints))
    constant = weights.pop(CONSTANT)
    if weights.keys() - squares.keys():
        raise Unfit(ALLOWED)
    products = [(each * sympy.S(weight), each) for name, weight in weights.items() for each in squares[name]]
    if not isinstance(class_of(claim, game), Free):
        return Quadratic(constant, products)
    if not weights.get(NORM, 0) > 0:
        raise Unfit("on the free domain, norm(u)**2 needs a multiple above 0")
    # Against a‖u‖², the worst u is -Σg/(2a).
    return Quadratic(constant, products, t * trace.gradient_bound / float(weights[NORM]) + trace.radii[C])


def is_implied(small: Guarantee, claim: Guarantee, game: Game, t: int, scale: float) -> bool:
    """Whether the claim gives the `small` one, when the domain, u and the regret all shrink by this `scale`."""
    weights = coefficients(small, game, t)
    due = {name: w / scale if name == NORM else w * scale for name, w in coefficients(claim, game, t).items()}
    return all(weights.get(name, 0) >= due.get(name, 0) - 1e-12 * abs(due.get(name, 0)) for name in due | weights)


def check_start(claim: Guarantee, game: Game) -> None:
    """The trace has no first point without a hint, so with hints `quadratic` measures norm(u) from the centre."""
    if game.hints and TERMS[NORM].key in formula_of(claim).variables and not isinstance(class_of(claim, game), Free):
        gap = claim.parameters.get(FIRST_POINT, np.nan) - game.domain.centre(game.dimension)
        if not np.abs(gap).max() <= 1e-12 * max(map(abs, game.domain.extent())):
            raise Unfit("with hints, a certificate for norm(u) needs a learner that starts at the domain's centre")
