"""The steps that are worth trying on a goal, each with its cost. They read only the goal's form."""

import contextlib
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import sympy
from sympy import Add, Expr, Integer, Mul, Symbol, Tuple, exp, log

from ..exact.algebra import factors, leaves
from ..exact.terms import (
    ONE,
    ZERO,
    Branch,
    Fact,
    If,
    Total,
    Unfit,
    evaluated_in,
    expanded,
    in_order,
    is_entry,
    label_of,
    relabelled,
    remembered,
    stem_of,
    summands,
    symbols_in,
)
from .rules import KNOWN, Goal, value_of

Move = tuple[float, str, tuple[Expr, ...]]

MOST_KNOWN = 24


class Roles(NamedTuple):
    """What the symbols stand for."""

    state: tuple[Symbol, ...]
    predictions: tuple[Symbol, ...]


def _known(name: str, *arguments: Expr) -> Tuple:
    return Tuple(Symbol(name), *arguments)


def _moves(term: Expr) -> bool:
    """Whether it depends on the round's moves."""
    return any(stem_of(each) in ("x", "y") for each in symbols_in(term))


def steps_for(goal: Goal, roles: Roles) -> Iterator[Move]:
    term, relation = goal.aim
    defined = [each for each in in_order(goal.symbols) if _has_value(each, goal)]
    if derived := [each for each in roles.state if each in defined][-1:]:
        yield 0, "unfold", tuple(derived)
    is_inequality = relation in (">", ">=")
    if is_inequality and (factor := _signed_factor(goal)) != 1:
        yield 0, "cancel", (factor,)
    curved = _parts(term, exp, log, sympy.loggamma)
    yield 0, "solver", ()
    stems = {stem_of(each) for each in symbols_in(term)}
    names = [each for each in defined if stem_of(each) in stems and not label_of(each) and each not in roles.state]
    for is_played in (True, False):
        if group := tuple(each for each in names if (each in roles.predictions) == is_played):
            yield 2 if any(map(_moves, curved)) else 1, "unfold", group
    if relation == "==":
        yield 1, "sides", ()
    if is_inequality:
        yield from _of_positive_parts(goal)
        yield from _by_entries(goal)
        yield from _of_logarithms(goal)
        yield from _by_calculus(goal, roles, curved)
        yield from _of_exponentials(goal)
        yield from _by_facts(goal)
        for move in [each for each in in_order(symbols_in(term)) if _moves(each) and not is_entry(each)][:1]:
            if not curved and not term.has(Branch) and len(ends := _ends(goal, move)) == 2:
                yield 1 / 8, "chord", (move, *ends)
    for branch in (each for fact in (goal.aim, *goal.algebra.facts) for each in _parts(fact.term, Branch)):
        if not is_entry(test := branch.args[0]) and all(is_entry(inner.args[0]) for inner in test.atoms(Branch)):
            yield 1 / 8, "cases", (test, ONE if isinstance(branch, If) else ZERO)
            break


@remembered
def _parts(term: Expr, *kinds: type) -> list[Expr]:
    return in_order(each for each in evaluated_in(term) if isinstance(each, kinds))


def _has_value(symbol: Symbol, goal: Goal) -> bool:
    """A fact that merely constrains it, as one on a total does, is no definition."""
    try:
        value = value_of(symbol, goal.facts)
    except Unfit:
        return False
    is_given = stem_of(symbol) in ("x", "y", "u") or symbol.name.startswith("least")
    return not is_given and stem_of(symbol) not in map(stem_of, symbols_in(value))


def _signed_factor(goal: Goal) -> Expr:
    parts = factors(goal.aim.term)[1]
    signs = {part: goal.algebra.sign(part**power) - {0} for part, power in parts if power > 0}
    chosen = [min(signs[part]) * part**power for part, power in parts if part in signs and signs[part] in ({1}, {-1})]
    return Mul(*chosen) if len(chosen) < len(signs) else ONE


def _totals_of_one(goal: Goal) -> Iterator[tuple[Expr, list[Symbol]]]:
    for term, relation in goal.algebra.facts:
        total = term + 1
        entries = total.args if total.is_Add or isinstance(total, Total) else [ONE]
        if (
            relation == "=="
            and all(each.is_Symbol for each in entries)
            and symbols_in(total) & symbols_in(goal.aim.term)
        ):
            yield total, list(entries)


def _by_entries(goal: Goal) -> Iterator[Move]:
    """With and without a common denominator, it gathers what belongs to each entry."""
    term = goal.aim.term
    number, parts = factors(term)
    below = Mul(*(part**power for part, power in parts if power < 0))
    above = summands(Mul(number, *(part**power for part, power in parts if power > 0)))
    totals = list(_totals_of_one(goal))
    for products, scale in dict.fromkeys([(above, below), (summands(term), ONE)]):
        groups: dict[str | None, Expr] = {}
        for product in products:
            label, part = _owner(product)
            groups[label] = groups.get(label, ZERO) + part
        rest = groups.pop(None, ZERO)
        if set(groups) == {"i"}:
            for share in [ZERO, *(entries[0] for _, entries in totals), 1 / goal.size] if rest else [ZERO]:
                yield 1.5 if share == 1 / goal.size else 0.5, "termwise", ((groups["i"] + rest * share) * scale,)
        elif len(groups) > 1 and "i" not in groups:
            for share in [ZERO, ONE / len(groups)] if rest else [ZERO]:
                yield 0.5, "parts", tuple((groups[label] + rest * share) * scale for label in sorted(map(str, groups)))
    for total, entries in totals:
        if total not in dict(parts) and expanded(term.xreplace({each: each / total for each in entries})) != term:
            yield 1, "rescale", (total, *entries)


def _owner(product: Expr) -> tuple[str | None, Expr]:
    """The label of the entry that a product belongs to, and the product with its chief sum opened."""
    bases = [factor.as_base_exp() for factor in Mul.make_args(product)]
    if sums := [base for base, power in bases if isinstance(base, Total) and power.is_Integer and power > 0]:
        chief = max(sums, key=lambda each: (_moves(each), len(symbols_in(each))))
        return "i", product / chief * chief.args[0]
    each = [set(filter(None, map(label_of, symbols_in(factor)))) for factor in Mul.make_args(product)]
    labels = {min(labels) for labels in each if len(labels) == 1} - {"i"}
    return (min(labels) if len(labels) == 1 and min(labels).isdigit() else None), product


def _of_positive_parts(goal: Goal) -> Iterator[Move]:
    """max(a, 0)² is at most (a - c)² if c ≤ 0. For c it takes the negative part of one of a's terms, or 0."""
    kinks = [each for each in _parts(goal.aim.term, If) if each.args[1:] == (each.args[0], 0)]
    for kink in filter(_moves, kinks):
        square = Total(kink**2) if is_entry(kink) else kink**2
        if (weight := -goal.aim.term.coeff(square)) and goal.algebra.shows(Fact(weight)):
            below = [each.args[0] - each for each in kinks if each.args[0] in Add.make_args(kink.args[0])]
            yield 1 / 8, "bound", (_known("distance to a negative number", kink.args[0], Add(*below[:1])), weight)
            return


def _of_logarithms(goal: Goal) -> Iterator[Move]:
    weights: dict[Expr, Expr] = {}
    for product in summands(goal.aim.term):
        for each in Mul.make_args(product):
            if isinstance(each, log):
                weights[each] = weights.get(each, ZERO) + product / each
    seen: set[Expr] = set()
    for first in sorted(in_order(weights), key=lambda each: (not _moves(each), not symbols_in(each))):
        signs = goal.algebra.sign(weights[first]) - {0}
        if signs not in ({1}, {-1}) or (seen and not symbols_in(first)):
            continue
        weight = min(signs) * weights[first]
        ratios = {each: factors(-other / weight) for each, other in weights.items()}
        kin = {each: ratio for each, (ratio, rest) in ratios.items() if not rest and max(abs(ratio.p), ratio.q) <= 8}
        for group in (kin, {each: kin[each] for each in kin if symbols_in(each)}, {first: kin[first]}):
            inside = Mul(*(each.args[0] ** power for each, power in group.items()))
            if inside not in seen and inside != 1:
                seen.add(inside)
                cost = 0.5 if len(group) == len(kin) else 1 if len(group) > 1 or len(weights) > 2 else 2.5
                yield cost, "exponentiate", (weight, inside)
                if symbols_in(inside):
                    yield cost, "bound", (_known("tangent of ln", inside), weight)
                    yield (
                        cost + (2.5 if inside.has(exp) else 0.5),
                        "bound",
                        (_known("Padé bound on ln", inside), weight),
                    )


def _of_exponentials(goal: Goal) -> Iterator[Move]:
    weights: dict[Expr, Expr] = {}
    for product in summands(goal.aim.term):
        powers = [each for each in Mul.make_args(product) if isinstance(each, exp) and _moves(each)]
        exponent = Add(*(each.args[0] for each in powers))
        weights[exponent] = weights.get(exponent, ZERO) + product / Mul(*powers)
    for exponent, unit in itertools.permutations(weights if len(weights) <= 3 else (), 2):
        for name in KNOWN if exponent else ():
            if "exp" in name:
                weight = weights[exponent] * exp(unit) * (-1 if "over" in name else 1)
                yield 1.5, "bound", (_known(name, exponent - unit), weight)


def _ends(goal: Goal, symbol: Symbol) -> list[Expr]:
    """Its least and greatest values, where facts about it alone give them."""
    found = []
    for term, relation in goal.algebra.facts:
        if relation == ">=" and symbols_in(term) in ({symbol}, {relabelled(symbol, "i")}):
            constant, rest = term.as_coeff_Add()
            if (pair := rest.as_coeff_Mul())[1].is_Symbol:
                found.append(-constant / pair[0])
    return sorted({min(found), max(found)}) if found else []


def _by_calculus(goal: Goal, roles: Roles, curved: list[Expr]) -> Iterator[Move]:
    roots = [each for each in _parts(goal.aim.term, sympy.Pow) if not each.exp.is_Integer]
    inside = in_order(symbols_in(*curved, *roots) - symbols_in(*_parts(goal.aim.term, Branch)))
    moves = [[each for each in inside if stem_of(each) == stem] for stem in "xy"]
    others = [[each] for each in inside if not is_entry(each) and [each] not in moves] if len(inside) <= 4 else []
    for group in filter(None, moves + others):
        group = [relabelled(group[0], "i")] if any(map(is_entry, group)) else group
        predictions = [each for each in roles.predictions if each in goal.symbols and group in moves]
        ends = _ends(goal, group[0])
        cost = 1 if _moves(group[0]) else 2
        for k, start in enumerate(dict.fromkeys([*predictions, ZERO, *ends])):
            starts = [Tuple(each, start) for each in group]
            for order, extra in ((2, 0), (3, 0), (1, 0.5)):
                yield cost + min(k, 2) / 2 + extra, "taylor", (Integer(order), *starts)
        if len(ends) == 2 and not is_entry(group[0]):
            yield cost + 0.5, "chord", (group[0], *ends)


def _by_facts(goal: Goal) -> Iterator[Move]:
    """Takes away as much of a fact as makes one of its terms vanish from the goal."""
    ours = set(leaves(goal.aim.term))
    for term, relation in goal.algebra.facts:
        if is_entry(term) or relation == "!=" or len(symbols_in(term)) < 2 and not term.has(Total):
            continue
        weights = []
        for part in summands(term):
            if symbols_in(part) and set(leaves(part)) <= ours:
                own = {each for each in leaves(term) if isinstance(each, Total) or (each.is_Symbol and label_of(each))}
                shares = (each / part for each in summands(goal.aim.term))
                weights.append(Add(*(each for each in shares if not own & set(leaves(each)))))
        for weight in list(dict.fromkeys(filter(None, weights)))[:3]:
            yield 1.5, "weigh", (term, weight)


def known_sums(goal: Goal) -> list[Tuple]:
    """Inequalities between the goal's sums: each is a weight, which isn't negative, times a product of variables."""
    algebra = goal.algebra
    sums = _parts(goal.aim.term, Total)
    near = {each for fact in algebra.facts for each in _parts(fact.term, Total)}.union(sums)
    variables: dict[Expr, set[Expr]] = {}
    for each in sums:
        weight, rest = ONE, set()
        for factor in Mul.make_args(each.args[0]):
            base = factor.base if factor.is_Pow else factor
            if algebra.shows(Fact(base)) and not (base.is_Symbol and (_moves(base) or factor != base)):
                weight *= factor
            else:
                rest.add(base)
        variables.setdefault(ONE, set()).update(rest | symbols_in(weight) & set(leaves(weight)))
        variables.setdefault(weight, set()).update(rest)
    labels = sorted({label for each in symbols_in(goal.aim.term) if (label := label_of(each))} - {"i"})
    found = [_known("sum over one entry", each.args[0], Symbol(label)) for each in sums for label in labels]
    signed = [term for term, relation in algebra.facts if relation in (">", ">=") and is_entry(term)]
    for weight, bases in variables.items():
        sides = [term for term in signed if set(filter(is_entry, leaves(term))) <= bases]
        found += [_known("sum of entries", weight * a * b) for a, b in itertools.combinations([ONE, *sides], 2)]
        vectors = [*_under_roots(goal), *in_order(bases), ONE]
        found += [_known("Cauchy-Schwarz", weight, *pair) for pair in itertools.combinations(vectors, 2)]
    chosen = []
    for instance in dict.fromkeys(found):
        with contextlib.suppress(Unfit):
            term, conditions = KNOWN[instance[0].name](*instance[1:])
            used = set(_parts(algebra.simplified(term), Total))
            if used <= near and all(algebra.shows(Fact(each)) for each in conditions):
                chosen.append(instance)
    return chosen[:MOST_KNOWN]


def _under_roots(goal: Goal) -> Iterator[Expr]:
    """The vectors whose length the goal has."""
    for each in _parts(goal.aim.term, sympy.Pow):
        if each.base.is_Add and each.base.has(Total):
            parts = factors(Add(*(_owner(product)[1] for product in summands(each.base))))[1]
            yield from (part for part, power in parts if power == 2 and is_entry(part))
