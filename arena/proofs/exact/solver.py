"""Hands z3 the polynomial inequalities that are left to show. Whatever is no polynomial is a variable of its own."""

import functools
import operator
import threading
import time
from collections.abc import Iterator

import sympy
import z3
from mpmath.libmp import to_rational
from sympy import Expr, exp, log

from .algebra import Algebra, as_powers, factors, leaves
from .terms import Branch, Fact, at, in_order, is_entry, label_of, symbols_in

Clause = tuple[Fact, ...]  # one of them holds

COMPARISONS = {">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne}
FARTHEST = 3


def follows(fact: Fact, algebra: Algebra, reach: int, seconds: float) -> bool | None:
    """None if time ran out. With a `reach` of 0 it uses only the facts that bring in no variable."""
    clauses = _clauses(fact, algebra, reach)
    context = z3.Context()
    powers = as_powers(in_order(leaf for clause in clauses for each in clause for leaf in _leaves(each)))
    variables = {atom: z3.Real(f"v{k}", context) for k, atom in enumerate(in_order(a for a, _ in powers.values()))}

    @functools.cache
    def polynomial(term: Expr) -> z3.ArithRef:
        if term.is_Rational:
            return z3.Q(term.p, term.q, context)
        if term.is_Add or term.is_Mul:
            return (z3.Sum if term.is_Add else z3.Product)(list(map(polynomial, term.args)))
        base, power = powers.get(term) or term.args
        whole = z3.Product([variables[base] if term in powers else polynomial(base)] * abs(int(power)))
        return whole if power > 0 else 1 / whole

    def truth(each: Fact) -> z3.BoolRef:
        """A denominator isn't 0, so it has the sign of its inverse."""
        number, parts = factors(each.term)
        product = z3.RealVal(int(sympy.sign(number)), context)
        is_given = len(parts) == 1 and each in algebra.facts  # then its sign is known only from itself
        for part, power in parts:
            signs = algebra.sign(part)
            sign = z3.RealVal(min(signs), context) if len(signs) == 1 and not is_given else polynomial(part)
            product *= sign if power % 2 else sign * sign
        return COMPARISONS[each.relation](product, 0)

    solver = z3.Tactic("qfnra-nlsat", context).solver()
    solver.add([z3.Or([truth(each) for each in clause]) for clause in clauses])
    for atom, variable in variables.items():
        if signs := algebra.sign(atom):
            solver.add(z3.Or([(variable < 0, variable == 0, variable > 0)[sign + 1] for sign in sorted(signs)]))
        if atom.is_Pow and atom.exp.is_Rational and atom.exp.p == 1 and set(leaves(atom.base)) <= set(powers):
            solver.add(z3.Product([variable] * atom.exp.q) == polynomial(atom.base))
    answer = _checked(solver, seconds)
    return None if answer == z3.unknown else bool(answer == z3.unsat)


def _checked(solver: z3.Solver, seconds: float) -> z3.CheckSatResult:
    """The seconds are the processor's, so that a busy machine gives the same answer."""
    deadline, done = time.process_time() + seconds, threading.Event()

    def watch() -> None:
        while not done.wait(0.02):
            if time.process_time() > deadline:
                solver.interrupt()

    (watcher := threading.Thread(target=watch)).start()
    try:
        return solver.check()
    finally:
        done.set()
        watcher.join()


def _leaves(fact: Fact) -> set[Expr]:
    found = [leaf for part, _ in factors(fact.term)[1] for leaf in leaves(part)]
    for leaf in found:  # which grows
        if leaf.is_Pow:
            found += leaves(leaf.base)
    return set(found)


def _clauses(goal: Fact, algebra: Algebra, reach: int) -> list[Clause]:
    """The opposite of the goal, and what is known of its variables and of those near them."""
    symbols = symbols_in(goal.term, *(each.term for each in algebra.facts))
    labels = sorted({label for each in symbols if (label := label_of(each))} - {"i"})
    pool: list[Clause] = [(each,) for each in algebra.facts if not is_entry(each.term)]
    pool += [(Fact(at(term, k), relation),) for term, relation in algebra.facts if is_entry(term) for k in labels]
    chosen: list[Clause] = [(goal.opposite,)]
    seen: set[Expr] = set()

    def variables(clause: Clause) -> set[Expr]:
        return {leaf for each in clause for leaf in _leaves(each)}

    for step in range(reach + 1):
        while fresh := set().union(*map(variables, chosen)) - seen:
            seen |= fresh
            for atom in in_order(fresh):  # a branch and a constant mean nothing alone
                (chosen if isinstance(atom, Branch) or not symbols_in(atom) else pool).extend(_about(atom, algebra))
        for each in pool:
            if each not in chosen and (variables(each) <= seen or (step < reach and variables(each) & seen)):
                chosen.append(each)
    return chosen


def _about(atom: Expr, algebra: Algebra) -> Iterator[Clause]:
    if not symbols_in(atom) and not atom.is_Pow and abs(ends := algebra.range(atom)).b < 1e300:
        low, high = (sympy.Rational(*map(int, to_rational(end))) for end in ends._mpi_)
        yield from [(Fact(atom - low),), (Fact(high - atom),)]
    elif isinstance(atom, exp):
        yield from [(Fact(atom - 1 - atom.args[0]),), (Fact(1 - atom * (1 - atom.args[0])),)]
    elif isinstance(atom, log):
        yield from [(Fact(atom.args[0] - 1 - atom),), (Fact(atom.args[0] * atom - atom.args[0] + 1),)]
    elif isinstance(atom, Branch) and all(map(algebra.is_defined, atom.args[1:])):
        taken = Fact(atom.args[0], atom.taken)
        yield from [(taken.opposite, Fact(atom - atom.args[1], "==")), (taken, Fact(atom - atom.args[2], "=="))]
