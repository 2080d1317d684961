"""One claim: a figure of a game is at most a bound, for some comparators, at some rounds, with some chance."""

import enum
import math
from typing import NamedTuple

import numpy as np

from ..comparators import Bregman, Comparator, Family, Finite
from ..comparators.classes.finite import has_totals
from ..comparators.linear import is_linear
from ..errors import InputError
from ..forms import is_exactly, is_own
from ..rules import Game, Guarantee, Lemma
from ..rules.assumptions import has_own_parts
from ..rules.game import remembered
from ..rules.guarantee import CONSTANT
from .formula import Formula, Inequality
from .guarantees import along_tangents, ambiguous_names, at_the_end, class_of, formula_of, game_class
from .ledger import Hindsight
from .measured import Measured
from .terms import Distance, Source, game_values


class Kind(enum.Enum):
    """What a claim bounds."""

    EXTERNAL = enum.auto()  # the regret against each fixed member of a class
    NOTION = enum.auto()  # any other regret, whose notion finds the comparators
    SIDES = enum.auto()  # a formula, which may name a user's measures
    STEP = enum.auto()  # the left side of a lemma, in each of the learner's steps


class Claim:
    """A guarantee as it reads in one game. The guarantee has its name, its hypotheses and its chance."""

    def __init__(self, guarantee: Guarantee, game: Game, bound: Formula | None = None) -> None:
        self.guarantee, self.game = guarantee, game
        self.bound = bound = bound or formula_of(guarantee)
        self.against = against = class_of(guarantee, game)
        self.family: Family | None = getattr(against, "family", None)
        self.known = at_the_end(game, bound)  # None, unless it is known before play
        self.varies_with_u = bool(bound.in_u) or "length" in bound.variables
        # Whether a comparator's losses are those along the tangents at the learner's predictions.
        self.tangents = guarantee.linearised or game.linear
        if isinstance(guarantee, Lemma):
            self.kind = Kind.STEP
        elif isinstance(bound, Inequality):
            self.kind = Kind.SIDES
        else:
            self.kind = Kind.EXTERNAL if game.regret.is_external else Kind.NOTION
        self.is_external = self.kind is Kind.EXTERNAL
        self.by_totals = self.is_external and self._is_decided_by_totals()
        # Whether it is checked block by block, so that the game needn't be kept.
        self.is_streamed = self.by_totals and bound.reads < Source.CODE and not guarantee.by_chance
        penalty = guarantee.penalty  # a `Bregman` is that of a user's mirror map
        self.has_own_penalty = penalty is not None and (is_own(penalty) or isinstance(penalty, Bregman))
        is_users = has_own_parts(game) or is_own(against) or self.has_own_penalty
        self.rests_on_own_parts = is_users and self.kind is not Kind.STEP

    def _is_decided_by_totals(self) -> bool:
        is_finite = is_exactly(self.against, Finite)
        if not self.bound.in_u:
            return is_finite or (self.tangents and is_linear(self.against))
        return (is_finite and not self.bound.functions) or (self.tangents and penalty_factor(self) > 0)

    @property
    def every_round(self) -> bool:
        """Whether it is checked at every round. A function that gives one number can't be."""
        is_stated = self.guarantee.every_round and not callable(self.guarantee.bound)
        return is_stated or any(term.each_round for term in self.bound.terms)

    @property
    def is_on_the_regret(self) -> bool:
        return self.kind in (Kind.EXTERNAL, Kind.NOTION)

    @property
    def gives_the_regret(self) -> bool:
        """Whether its check's last figure is the game's regret, which then needn't be measured apart."""
        stated = self.guarantee
        if self.is_external and (self.varies_with_u or self.bound.functions or stated.linearised):
            return False
        return self.is_on_the_regret and not stated.with_probability and self.against == game_class(self.game)

    @property
    def has_no_best(self) -> bool:
        """Whether a member's loss can fall without end."""
        return self.tangents and not (self.against.is_bounded or self.against.is_penalised)

    def leader(self, game: Hindsight) -> Comparator:
        """The best member at the end, or the vector 0 if there is none, with the losses that the claim is about."""
        if self.kind is Kind.NOTION:
            raise InputError("under this regret a function can't read the comparator: write the bound as a formula")
        if self.has_no_best and (vectors := self.against.vector_class):
            member = vectors.member(self.game, np.zeros(vectors.size(self.game)), game.x, game.block.y)
        else:
            member = game.best(self.against, game.played).member
        return game.unshift(along_tangents(member, game.block) if self.guarantee.linearised else member)

    def settled(self, game: Hindsight) -> "Claim":
        """The claim, once the game has shown what its functions read."""
        if not self.bound.functions or self.kind is Kind.STEP:
            return self
        game.protect()
        found = {each: each.settled(game.moves, lambda: self.leader(game)) for each in self.bound.functions}
        # A running figure is held to the claim after every round, unless the claim is in T, and so is about the end.
        measures = [term for term in found.values() if isinstance(term, Measured)]
        final = [term.name for term in measures if not term.by_round]
        if final and self.every_round:
            raise InputError(f"{self.guarantee.name} is of every round, so {final[0]} must give a value for each")
        for term in measures:
            term.each_round = not final and "T" not in self.bound.variables
        return Claim(self.guarantee, self.game, self.bound.replacing(found))


def claim_of(guarantee: Guarantee, game: Game) -> Claim:
    """Raises `InputError` if the guarantee makes no sense in the game."""
    claim = Claim(guarantee, game)
    claim.against.check(game)
    if why := _misnomer(claim) or _REFUSALS[claim.kind](claim):
        raise InputError(f"{guarantee.name}: {why}")
    if claim.known is not None and not math.isfinite(claim.known):
        cause = "is not a number" if math.isnan(claim.known) else "is past the limit of 1.8e308"
        raise InputError(f"the bound {claim.bound.text} {cause} in this game")
    return claim


def _misnomer(claim: Claim) -> str | None:
    for name, owner in ambiguous_names(claim.guarantee, claim.game).items():
        if owner == "measure":
            return f"{name} is ambiguous, since it is both a measure and a player's number. Rename the measure"
        return (
            f"{name} is ambiguous, since the learner has its own {name}, which is "
            f"{claim.guarantee.parameters[name]:g}. Write learner.{name} or {owner}.{name}"
        )
    for term in claim.bound.terms:
        if term.needs and not term.needs[1](claim.game):
            return f"{term.name} needs a game with {term.needs[0]}"
    return None


def _why_not_external(claim: Claim) -> str | None:
    if claim.guarantee.linearised and not has_totals(claim.against):
        return "a linearised bound needs a finite class, or a class of vectors"
    return None


def _why_not_under_notion(claim: Claim) -> str | None:
    regret, guarantee = claim.game.regret, claim.guarantee
    allowed = (*regret.terms, "loss(u)")
    others = [
        each for each in claim.bound.terms if each.name not in allowed and Source.RULES < each.reads < Source.CODE
    ]
    refused = {term.name for term in others if term.in_u or term.value is None}
    if "length" in regret.terms:
        refused |= {term.name for term in others if not term.adds_up}
    if guarantee.linearised and not claim.game.linear:
        refused.add("linearised=True")
    if not refused:
        return None
    name = "a penalty" if guarantee.penalty else min(refused)
    return f"with regret={regret} a bound can't use {name}. Of the comparator, it may use {' and '.join(allowed)}"


def _why_not_sides(claim: Claim) -> str | None:
    names, regret = claim.bound.variables, claim.game.regret
    if "regret" in names and not regret.is_external:
        return f"under regret={regret}, regret can stand only alone on the smaller side"
    if (claim.bound.in_u or "best" in names) and not regret.is_external:
        return f"under regret={regret}, u and best go only with a bound on the regret: write regret <= ..."
    if "regret" in names and claim.guarantee.in_expectation:
        return (
            "in expectation, regret can stand only alone on the smaller side. Write loss - loss(u) for the regret "
            "against each fixed u, or loss - best for that against the best in hindsight"
        )
    return "length goes only with a bound on the regret" if "length" in names else None


def _why_not_lemma(claim: Claim) -> str | None:
    lemma = claim.guarantee
    assert isinstance(lemma, Lemma)
    if lemma.learner is None:
        return "it reads the learner's own state, and a file runs no code: give --learner"
    constant = lemma.arguments.get(CONSTANT)
    if constant and constant.default is constant.empty and CONSTANT not in lemma.parameters:
        return "it needs a value for C: give it a default, or find it with fit"
    against = lemma.class_in(claim.game)
    if lemma.takes_u and (against.vector_class is None or against.is_penalised):
        return "u must be a vector, so name a class such as against=ball"
    return None


_REFUSALS = {
    Kind.EXTERNAL: _why_not_external,
    Kind.NOTION: _why_not_under_notion,
    Kind.SIDES: _why_not_sides,
    Kind.STEP: _why_not_lemma,
}


def penalty_factor(claim: Claim) -> float:
    """If the term in u is a penalty, such as c·kl(u) or c·norm(u)², the constant c. Otherwise 0."""
    (term, *others), has_start = claim.bound.in_u, "start" in claim.guarantee.parameters
    if others or not isinstance(term, Distance):
        return 0.0
    found = _power_of_u(claim.game, claim.bound)
    if found is None or not 1e-300 < found.factor < 1e300:
        return 0.0
    return found.factor if term.is_penalty(found.power, claim.against, claim.game, has_start) else 0.0


class _Power(NamedTuple):
    factor: float
    power: float
    alone: bool  # whether nothing is added to it


@remembered
def _power_of_u(game: Game, node: Formula) -> _Power | None:
    """Reads a formula as a constant times a power of its one term in u, plus anything without u."""

    def fixed(operand: Formula) -> float:
        is_fixed = operand.known_before_play and "t" not in operand.variables
        return float(operand(game_values(game))) if is_fixed else math.nan

    if node.operation == "variable":
        return _Power(1.0, 1.0, True)
    found = [_power_of_u(game, each) if each.in_u else fixed(each) for each in node.operands]
    match node.operation, *found:
        case (
            ("add", _Power() as term, float()) | ("add", float(), _Power() as term) | ("sub", _Power() as term, float())
        ):
            return term._replace(alone=False)
        case "add", _Power() as first, _Power() as second if first.power == second.power:
            return _Power(first.factor + second.factor, first.power, first.alone and second.alone)
        case ("mul", _Power() as term, float(number)) | ("mul", float(number), _Power() as term):
            return term._replace(factor=term.factor * number)
        case "mul", _Power(alone=True) as first, _Power(alone=True) as second:
            return _Power(first.factor * second.factor, first.power + second.power, True)
        case "truediv", _Power() as term, float(number) if number:
            return term._replace(factor=term.factor / number)
        case "pow", _Power(alone=True) as term, 2.0:
            return _Power(term.factor * term.factor, 2 * term.power, True)
    return None
