"""Simplifies terms and finds their signs. Each result is right wherever the term is defined and the facts hold."""

import contextlib
import functools
import math
from collections.abc import Iterator

import flint
import sympy
from mpmath.ctx_iv import MPIntervalContext, ivmpf
from sympy import Add, Expr, Mul, Rational, exp, log

from . import terms
from .terms import HIGHEST_POWER, ONE, SIGNS, ZERO, Branch, Every, Fact, If, IfZero, Total, Unfit, expanded, summands

Factors = tuple[Rational, tuple[tuple[Expr, int], ...]]

ANY_SIGN = frozenset({-1, 0, 1})
iv = MPIntervalContext()
iv.prec = 100
REALS = iv.mpf([-math.inf, math.inf])


def leaves(term: Expr) -> Iterator[Expr]:
    """What it is a rational function of."""
    if term.is_Add or term.is_Mul or (term.is_Pow and term.exp.is_Integer):
        for part in term.args:
            yield from leaves(part)
    elif not term.is_Rational:
        yield term


def as_powers(found: list[Expr]) -> dict[Expr, tuple[Expr, int]]:
    """Each leaf as a whole power of an atom, so that exp(x) and exp(2x) share one, as do the roots of one number."""
    kin: dict[tuple[type, Expr], dict[Expr, Rational]] = {}
    powers = {leaf: (leaf, 1) for leaf in found}
    for leaf in found:
        if isinstance(leaf, exp) or leaf is sympy.E:
            share, rest = (ONE if leaf is sympy.E else leaf.args[0]).as_coeff_Mul()
            kin.setdefault((exp, rest), {})[leaf] = share
        elif leaf.is_Pow and leaf.exp.is_Rational:
            kin.setdefault((sympy.Pow, leaf.base), {})[leaf] = leaf.exp
    for (kind, base), shares in kin.items():
        unit = Rational(1, math.lcm(*(each.q for each in shares.values())))
        if kind is exp:
            unit *= math.gcd(*(each.p for each in shares.values())) * (-1 if max(shares.values()) < 0 else 1)
        if max(abs(each / unit) for each in shares.values()) <= HIGHEST_POWER:
            atom = exp(unit * base) if kind is exp else base**unit
            powers |= {leaf: (atom, int(share / unit)) for leaf, share in shares.items()}
    return powers


@terms.remembered
def factors(term: Expr) -> Factors:
    """A number, and polynomials with their powers. Those of the denominator are negative."""
    powers = as_powers(terms.in_order(leaves(term)))
    atoms = terms.in_order(atom for atom, _ in powers.values())
    ring = flint.fmpq_mpoly_ctx.get(("v", len(atoms) or 1), "lex")
    variables, one = dict(zip(atoms, ring.gens(), strict=False)), ring.constant(1)

    def fraction(part: Expr) -> tuple[flint.fmpq_mpoly, flint.fmpq_mpoly]:
        if part.is_Rational:
            return ring.constant(flint.fmpq(part.p, part.q)), one
        if part.is_Add or part.is_Mul:
            top, bottom = fraction(part.args[0])
            for a, b in map(fraction, part.args[1:]):
                shared = bottom.gcd(b) if part.is_Add else one
                top = top * (b / shared) + a * (bottom / shared) if part.is_Add else top * a
                bottom = bottom * (b / shared)
                if len(top) + len(bottom) > terms.MOST_TERMS:
                    raise Unfit("a formula is too long")
            return top, bottom
        base, power = powers.get(part) or (part.base, int(part.exp))
        top, bottom = (variables[base], one) if part in powers else fraction(base)
        if abs(power) > HIGHEST_POWER or (power < 0 and not top):
            raise Unfit("a power is too high, or divides by 0")
        return (top**power, bottom**power) if power > 0 else (bottom**-power, top**-power)

    def back(polynomial: flint.fmpq_mpoly) -> Expr:
        return Add(*(Mul(_rational(c), *map(pow, atoms, map(int, ks))) for ks, c in polynomial.terms()))

    top, bottom = fraction(term)
    if not top:
        return ZERO, ()
    shared = top.gcd(bottom)
    (a, above), (b, below) = (top / shared).factor(), (bottom / shared).factor()
    return _rational(a / b), (*((back(f), int(k)) for f, k in above), *((back(f), -int(k)) for f, k in below))


def _rational(number: flint.fmpq) -> Rational:
    return Rational(int(number.p), int(number.q))


@functools.lru_cache(maxsize=512)
def algebra_of(facts: tuple[Fact, ...], size: Expr) -> "Algebra":
    return Algebra(facts, size)


class Algebra:
    """Under some facts, in `size` dimensions."""

    def __init__(self, facts: tuple[Fact, ...], size: Expr) -> None:
        self.size = size
        self._signs: dict[Expr, frozenset[int]] = {}
        self._totals: dict[Expr, Expr] = {}  # whose values the facts give
        self._ranges: dict[Expr, ivmpf] = {}
        self.normal = functools.cache(self._normal)
        self.sign = functools.cache(self._sign)
        self.range = functools.cache(self._range)
        self.facts: list[Fact] = []
        for term, relation in sorted(facts, key=lambda fact: len(terms.symbols_in(fact.term)) > 1):
            with contextlib.suppress(Unfit):
                self._learn(Fact(self.simplified(term), relation))
            for cache in (self.normal, self.sign, self.range):
                cache.cache_clear()

    def _learn(self, fact: Fact) -> None:
        self.facts.append(fact)
        term, signs = fact.term, frozenset(SIGNS[fact.relation])
        number, parts = factors(term)
        unknown = [(part, power) for part, power in parts if self.sign(part) not in ({1}, {-1})]
        if len(unknown) == 1 and unknown[0][1] % 2:
            rest = sympy.sign(number) * math.prod(min(self.sign(f)) ** abs(k) for f, k in parts if f != unknown[0][0])
            self._note(unknown[0][0], frozenset(int(rest) * each for each in signs))
        self._note(term, signs)
        constant, rest = term.as_coeff_Add()
        if fact.relation == "==" and isinstance(rest, Total):
            self._totals[rest] = -constant
            if self.shows(Fact(rest.args[0])):
                self._learn(Fact(-constant - rest.args[0]))
        for part in summands(term) if fact.relation != "!=" else ():
            weight, atom = part.as_coeff_Mul()
            if terms.extreme_of(atom) == ("max" if weight < 0 else "min") and fact.relation != "==":
                for side in filter(self.is_defined, atom.args[1:]):
                    self._learn(Fact(expanded(term - part + weight * side), fact.relation))
            elif atom.is_Symbol or isinstance(atom, Total):
                rest = self.range((part - term) / weight)
                low = rest.a if weight > 0 or fact.relation == "==" else -math.inf
                high = rest.b if weight < 0 or fact.relation == "==" else math.inf
                self._ranges[atom] = meet(self._ranges.get(atom, REALS), low, high)

    def _note(self, term: Expr, signs: frozenset[int]) -> None:
        self._signs[term] = self._signs.get(term, ANY_SIGN) & signs
        self._signs[-term] = frozenset(-each for each in self._signs[term])

    def shows(self, fact: Fact) -> bool:
        return bool(self.sign(fact.term) <= SIGNS[fact.relation])

    def is_defined(self, term: Expr) -> bool:
        return all(map(self.shows, terms.needs(term)))

    def simplified(self, term: Expr) -> Expr:
        return expanded(self.normal(term))

    def _normal(self, term: Expr) -> Expr:
        """Exponentials of sums, logarithms of products and sums of sums are taken apart, so that equal parts cancel."""
        if not term.args:
            return term
        if isinstance(term, Branch):
            return self._branch(type(term), self.simplified(term.args[0]), *term.args[1:])
        first, *rest = map(self.normal, term.args)
        if isinstance(term, exp):
            return Mul(*map(exp, summands(first)))
        if isinstance(term, Total):
            return Add(*map(self._summed, summands(first)))
        if isinstance(term, log):
            return self._logarithm(first)
        if isinstance(term, sympy.loggamma):
            whole = (first := expanded(first)).as_coeff_Add()[0]
            if 1 <= whole < HIGHEST_POWER and self.shows(Fact(first - 1, ">")):
                return self.normal(sympy.loggamma(first - 1) + log(first - 1))
        if term.is_Pow and rest[0].is_Rational and not (rest[0].is_Integer and rest[0] > 0):
            return self._power(first, rest[0])
        return term.func(first, *rest)

    def _summed(self, product: Expr) -> Expr:
        inside = Mul(*filter(terms.is_entry, Mul.make_args(product)))
        return product / inside * (self.size if inside == 1 else self._totals.get(Total(inside), Total(inside)))

    def _positive_factors(self, term: Expr, is_positive: bool) -> tuple[list[tuple[Expr, int]], Expr]:
        """And what is left. If the term is known to be positive, then no factor is 0."""
        left, parts = factors(term)
        found = [(abs(left), 1)] if left else []
        left = sympy.sign(left)
        for part, power in parts:
            signs = self.sign(part) - {0} if is_positive or power < 0 else self.sign(part)
            if signs in ({1}, {-1}):
                found.append((min(signs) * part, power))
                left *= min(signs) ** abs(power)
            else:
                left *= part**power
        return found, left

    def _logarithm(self, term: Expr) -> Expr:
        found, left = self._positive_factors(term, True)
        total = log(left)
        for part, power in found:
            if part.is_Rational:
                total += Add(*(k * log(prime) for prime, k in sympy.factorrat(part, limit=1000).items()))
            elif isinstance(part, exp):
                total += power * part.args[0]
            elif part.is_Pow and not part.exp.is_Integer:
                total += power * part.exp * self._logarithm(part.base)
            else:
                total += power * log(part)
        return total

    def _power(self, base: Expr, exponent: Rational) -> Expr:
        if exponent.is_Integer:
            number, parts = factors(base)
            return Mul(number**exponent, *(part ** (power * exponent) for part, power in parts))
        found, left = self._positive_factors(base, exponent < 0)
        if left.is_Pow and left.exp.is_Integer and self.shows(Fact(left.base)):
            found, left = [*found, left.args], ONE
        roots = (exp(f.args[0] * k * exponent) if isinstance(f, exp) else f ** (k * exponent) for f, k in found)
        return Mul(expanded(left) ** exponent, *roots)

    def _branch(self, kind: type[Branch], test: Expr, first: Expr, second: Expr) -> Expr:
        signs = self.sign(test)
        if signs <= SIGNS[kind.taken] or not signs & SIGNS[kind.taken]:
            return self.normal(first if signs <= SIGNS[kind.taken] else second)
        first, second = self.simplified(first), self.simplified(second)
        if kind is If and -1 in signs:
            return If(test, first, second)
        # One side is taken only where the test is 0. Whatever the other adds, and vanishes there, needs no branch.
        at_zero, usual = (second, first) if kind is If else (first, second)
        if not self.is_defined(at_zero):
            return kind(test, first, second)
        gap = expanded(usual - at_zero)
        free = gap if self._vanishes(gap, test) else Add(*(p for p in summands(gap) if self._vanishes(p, test)))
        rest = expanded(gap - free)
        return at_zero + free + (If(test, rest, ZERO) if kind is If else IfZero(test, ZERO, rest))

    def _vanishes(self, term: Expr, zero: Expr) -> bool:
        """Whether the term is defined everywhere, and is 0 wherever `zero` is."""
        if not self.is_defined(term):
            return False
        if {part for part, power in factors(zero)[1] if power > 0} <= {f for f, k in factors(term)[1] if k > 0}:
            return True
        for part in summands(zero):
            weight, atom = part.as_coeff_Mul()
            if atom.is_Symbol and not (terms.is_entry(zero) and term.has(Total, Every)):
                return bool(self.simplified(term.xreplace({atom: atom - zero / weight})) == 0)
        return False

    def _sign(self, term: Expr) -> frozenset[int]:
        """The signs that it may have."""
        if term.is_Rational:
            return frozenset({int(sympy.sign(term))})
        ends = self.range(term)
        signs = {sign for sign, may in ((-1, ends.a < 0), (0, ends.a <= 0 <= ends.b), (1, ends.b > 0)) if may}
        signs &= self._signs.get(term, ANY_SIGN) & self._signs.get(_typical(term), ANY_SIGN)
        if len(signs) > 1:
            signs &= self._sign_from_parts(term)
        return frozenset(signs)

    def _sign_from_parts(self, term: Expr) -> set[int] | frozenset[int]:
        if term.is_Mul:
            return functools.reduce(lambda a, b: frozenset(x * y for x in a for y in b), map(self.sign, term.args))
        if term.is_Pow and term.exp.is_Rational:
            signs = self.sign(term.base) - ({0} if term.exp < 0 else set())
            return {each ** abs(term.exp.p) for each in signs} if term.exp.is_Integer else signs - {-1}
        if isinstance(term, exp) or (isinstance(term, sympy.polygamma) and term.args[0] == 1):
            return {1}
        if isinstance(term, Branch):
            return self.sign(term.args[1]) | self.sign(term.args[2])
        if not (term.is_Add or isinstance(term, Total)):
            return ANY_SIGN
        each = [self.sign(part) for part in term.args]
        seen = frozenset().union(*each)
        if not {-1, 1} <= seen:
            return seen if all(0 in signs for signs in each) else seen - {0}
        with contextlib.suppress(Unfit):
            number, parts = factors(term)
            if len(parts) == 1 and parts[0][1] == 1:
                return {int(sympy.sign(number)) * sign for sign in self._signs.get(parts[0][0], ANY_SIGN)}
            product = Mul(number, ONE, *(f**k for f, k in parts), evaluate=False)
            return self._sign_from_parts(product) if parts else self.sign(number)
        return ANY_SIGN

    def _range(self, term: Expr) -> ivmpf:
        """An interval that holds it."""
        if term.is_Rational:
            return iv.mpf(term.p) / term.q
        known = self._ranges.get(term, REALS)
        typical = self._ranges.get(_typical(term), REALS)
        found = self.range_from(term, list(map(self.range, term.args)))
        return meet(meet(known, typical.a, typical.b), found.a, found.b)

    def range_from(self, term: Expr, parts: list[ivmpf]) -> ivmpf:
        if term.is_Add or term.is_Mul:
            return sum(parts) if term.is_Add else math.prod(parts)
        if term.is_Pow and term.exp.is_Integer:
            return parts[0] ** int(term.exp)
        if isinstance(term, log) or (term.is_Pow and term.exp.is_Rational):
            if not parts[0].b > 0:
                return REALS
            logarithm = iv.log(meet(parts[0], 0, math.inf))
            return logarithm if isinstance(term, log) else _exponential(logarithm * parts[1])
        if isinstance(term, exp) or term is sympy.E:
            return _exponential(parts[0] if parts else iv.mpf(1))
        if isinstance(term, Total):
            return parts[0] * self.range(self.size)
        if isinstance(term, Branch):
            (_, a, b), extreme = parts, terms.extreme_of(term)
            return iv.mpf([(max if extreme == "max" else min)(a.a, b.a), (min if extreme == "min" else max)(a.b, b.b)])
        return REALS


NUMBERS = Algebra((), ONE)  # with no facts


def _exponential(ends: ivmpf) -> ivmpf:
    """The ends are widened where they are so large that it would take for ever."""
    low = min(ends.a, 1e6) if ends.a > -1e6 else -math.inf
    return iv.exp(iv.mpf([low, max(ends.b, -1e6) if ends.b < 1e6 else math.inf]))


def meet(ends: ivmpf, low: ivmpf | float, high: ivmpf | float) -> ivmpf:
    """If they don't meet, the facts can't hold, and any interval is right."""
    low, high = max(ends.a, low), min(ends.b, high)
    return iv.mpf([low, high]) if low <= high else ends


@terms.remembered
def _typical(term: Expr) -> Expr:
    """The term of which this is one entry, if there is one."""
    labelled = [symbol for symbol in terms.symbols_in(term) if terms.label_of(symbol)]
    if len(set(map(terms.label_of, labelled))) != 1:
        return term
    return term.xreplace({symbol: terms.relabelled(symbol, "i") for symbol in labelled})
