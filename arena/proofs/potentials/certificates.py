"""A proof as data, and its checker, which only applies the rules that the proof names."""

import contextlib
import hashlib
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import sympy
from sympy import Expr

from ...errors import InputError
from ..exact.solver import FARTHEST, follows
from ..exact.terms import SIGNS, Every, Fact, If, IfZero, Total, Unfit
from .rules import Goal, open_goals
from .worker import Solver

METHOD = "potentials"
SOLVER_SECONDS, SECONDS = 20.0, 120.0
FUNCTIONS = sympy.exp, sympy.log, sympy.loggamma, sympy.polygamma, If, IfZero, Total, Every
HEADS = {head.__name__: head for head in (sympy.Add, sympy.Mul, sympy.Pow, sympy.Tuple, *FUNCTIONS)}


class Step(NamedTuple):
    rule: str
    arguments: tuple[Expr, ...]
    below: tuple["Step", ...]  # a proof of each goal that the rule leaves open
    aim: Fact | None = None  # only to be shown


class Shown(NamedTuple):
    words: str
    goal: Goal
    proof: Step


def certificate_of(statement: str, obligations: Sequence[Shown]) -> dict[str, object]:
    """Each term is a row of one table, and is named by its place there."""
    places: dict[Expr, int] = {}
    table: list[list[object]] = []

    def term(each: Expr) -> int:
        if each not in places:
            row = [type(each).__name__, *([each.name] if each.is_Symbol else map(term, each.args))]
            places[each] = len(table)
            table.append(["Rational", str(each.p), str(each.q)] if each.is_Rational else row)
        return places[each]

    def fact(each: Fact) -> list[object]:
        return [term(each.term), each.relation]

    def step(each: Step) -> list[object]:
        return [each.rule, list(map(term, each.arguments)), list(map(step, each.below))]

    def obligation(words: str, goal: Goal, proof: Step) -> dict[str, object]:
        aim, *facts = map(fact, (goal.aim, *goal.facts))
        return {"words": words, "aim": aim, "facts": facts, "size": term(goal.size), "proof": step(proof)}

    goals = [obligation(*each) for each in obligations]
    certificate: dict[str, object] = {"method": METHOD, "statement": statement, "terms": table, "obligations": goals}
    return certificate | {"digest": digest_of(certificate)}


def digest_of(certificate: dict[str, object]) -> str:
    """No rule can tell whether the statement or an obligation was changed by accident, and this can."""
    contents = {key: value for key, value in certificate.items() if key != "digest"}
    return hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest()


def check(certificate: dict[str, object]) -> str:
    with contextlib.closing(Solver()) as worker:
        if fault := fault_found_by(worker, certificate):
            raise InputError(fault)
    return str(certificate["statement"])


def fault_found_by(worker: Solver, certificate: dict[str, object]) -> str | None:
    return worker.call(fault_in, certificate, seconds=SECONDS, otherwise="checking it took too long")


def fault_in(certificate: dict[str, Any]) -> str | None:
    terms: list[Expr] = []

    def fact(place: int, relation: str) -> Fact:
        return Fact(terms[place], {each: each for each in SIGNS}[relation])

    def is_right(goal: Goal, rule: str, places: list[int], below: list[list[Any]]) -> bool:
        arguments = tuple(terms[place] for place in places)
        if rule == "signs":
            return goal.algebra.shows(goal.aim)
        if rule == "solver":
            return bool(follows(goal.aim, goal.algebra, min(int(arguments[0]), FARTHEST), SOLVER_SECONDS))
        goals = open_goals(goal, rule, arguments)
        return len(goals) == len(below) and all(is_right(each, *step) for each, step in zip(goals, below, strict=True))

    try:
        if certificate["digest"] != digest_of(certificate) or not certificate["obligations"]:
            return "it was changed after it was written"
        for head, *rest in certificate["terms"]:
            terms.append(_term(head, rest, terms))
        for each in certificate["obligations"]:
            goal = Goal(fact(*each["aim"]), tuple(fact(*given) for given in each["facts"]), terms[each["size"]])
            if not is_right(goal.about(goal.aim), *each["proof"]):
                return f"it doesn't show that {each['words']}"
    except (Unfit, LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        return f"it is malformed ({type(error).__name__}: {error})"
    return None


def _term(head: str, rest: list[Any], terms: list[Expr]) -> Expr:
    if head == "Rational":
        return sympy.Rational(int(rest[0]), max(int(rest[1]), 1))
    if head == "Symbol":
        return sympy.Symbol(str(rest[0]))
    return sympy.E if head == "Exp1" else HEADS[head](*(terms[place] for place in rest))
