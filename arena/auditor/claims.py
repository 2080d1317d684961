"""One claim: a measure of a game is at most a bound, for some comparators, at some rounds, with some chance."""

import math
from collections.abc import Callable

import attrs
import numpy as np

from ..comparators import Comparator, ComparatorClass, Family
from ..errors import InputError
from ..kernels import Array, Indices, Numbers
from ..rules import Game, Guarantee
from .formula import Formula
from .guarantees import ambiguous_names, class_of, formula_of
from .hindsight import Hindsight
from .ledger import Ledger
from .measured import Measured
from .terms import game_values, values_of
from .verdicts import Audit

LAST_ROUND_ONLY = "it is claimed of every round, but only the last was checked: return a number for each round"


@attrs.frozen
class Measure:
    """What a claim bounds. `measures.py` has the records. The defaults assume the least, so only `check` is needed."""

    # Makes what finds the round and the comparator at which it most exceeds a bound, and certifies that if asked.
    check: Callable[["Claim", bool], "Check"]
    # Why it can't be held to a claim, if it can't.
    refusal: Callable[["Claim"], str | None] = lambda claim: None
    # The comparator that is shown to a bound that is a function, to learn whether it looks.
    some_member: Callable[["Claim", Hindsight], Comparator] | None = None
    # The least and the most that it can be in any game. Tests by chance are sound only if that is true.
    range: Callable[["Claim"], tuple[float, float]] = lambda claim: (-math.inf, math.inf)
    # Whether no round can add more than the game's spread to it, so that a bound of that size is vacuous.
    keeps_to_the_spread: Callable[["Claim"], bool] = lambda claim: False
    has_a_curve: bool = False  # whether its check can `plot` it
    has_fixed_members: bool = False  # whether it is the regret against members that are the same in every game


@attrs.frozen(eq=False)
class Claim:
    """A guarantee as it reads in one game. The guarantee has its name, its hypotheses and its chance."""

    guarantee: Guarantee
    game: Game
    measure: Measure
    bound: Formula
    against: ComparatorClass
    known: float | None  # the bound at the end, if that is known before play

    @staticmethod
    def of(guarantee: Guarantee, game: Game, measure: Measure) -> "Claim":
        """Raises `InputError` if the guarantee makes no sense in the game."""
        bound, against = formula_of(guarantee), class_of(guarantee, game)
        against.check(game)
        known = float(bound(game_values(game))) if bound.known_before_play else None
        claim = Claim(guarantee, game, measure, bound, against, known)
        if why := claim._misnomer() or measure.refusal(claim):
            raise InputError(f"{guarantee.name}: {why}")
        if known is not None and not math.isfinite(known):
            cause = "is not a number" if math.isnan(known) else "is past the limit of 1.8e308"
            raise InputError(f"the bound {bound.text} {cause} in this game")
        return claim

    def _misnomer(self) -> str | None:
        for name, owner in ambiguous_names(self.guarantee, self.game).items():
            if owner == "measure":
                return f"{name} is ambiguous, since it is both a measure and a player's number. Rename the measure"
            return (
                f"{name} is ambiguous, since the learner has its own {name}, which is "
                f"{self.guarantee.parameters[name]:g}. Write learner.{name} or {owner}.{name}"
            )
        for term in self.bound.terms:
            if term.needs and not term.needs[1](self.game):
                return f"{term.name} needs a game with {term.needs[0]}"
        return None

    @property
    def every_round(self) -> bool:
        """Whether it is checked at every round. A function that gives one number can't be."""
        is_stated = self.guarantee.every_round and not callable(self.guarantee.bound)
        return is_stated or any(term.each_round for term in self.bound.terms)

    @property
    def is_external(self) -> bool:
        return self.measure.has_fixed_members

    @property
    def varies_with_u(self) -> bool:
        return bool(self.bound.in_u) or "length" in self.bound.variables

    @property
    def tangents(self) -> bool:
        """Whether a comparator's losses are those along the tangents at the learner's predictions."""
        return self.guarantee.linearised or self.game.linear

    @property
    def family(self) -> Family | None:
        return getattr(self.against, "family", None)

    def values(self, ledger: Ledger) -> dict[str, Array]:
        """Of the bound's terms that are the same for every comparator, in the ledger's block."""
        return values_of(self.bound.terms, ledger, self.family)

    def settled(self, hindsight: Hindsight) -> "Claim":
        """The claim, once the game has shown what its functions read."""
        some_member = self.measure.some_member
        if not self.bound.functions or some_member is None:
            return self
        hindsight.protect()
        found = {
            each: each.settled(hindsight.played, lambda: some_member(self, hindsight)) for each in self.bound.functions
        }
        # A running figure is held to the claim after every round, unless the claim is in T, and so is about the end.
        measures = [term for term in found.values() if isinstance(term, Measured)]
        at_the_end = [term.name for term in measures if not term.by_round]
        if at_the_end and self.every_round:
            raise InputError(f"{self.guarantee.name} is of every round, so {at_the_end[0]} must give a value for each")
        for term in measures:
            term.each_round = not at_the_end and "T" not in self.bound.variables
        return attrs.evolve(self, bound=self.bound.replacing(found))


class Figure:
    """Follows a measure through a game. `add` sees each block, and `finish` the whole game if it `needs_transcript`.

    Then `value` is the measure at the end. Unless it is to `certify`, it may leave out work that could only turn
    `inconclusive` into `holds`.
    """

    needs_transcript = False

    def __init__(self, game: Game, against: ComparatorClass, certify: bool) -> None:
        self.game, self.against, self.certify = game, against, certify
        self.value = math.nan
        self.curve: list[Array] = []  # pieces, each with rows for the round, the measure and the bound
        self.curve_rounds: Indices = np.zeros(0, int)

    def add(self, ledger: Ledger) -> None:
        pass

    def finish(self, hindsight: Hindsight) -> None:
        pass

    def plot(self, rounds: Array | Indices, values: Array, bounds: Numbers = math.nan) -> None:
        self.curve.append(np.array(np.broadcast_arrays(rounds, values, bounds), float))


class Check(Figure):
    """Holds a measure to a claim."""

    def __init__(self, claim: Claim, certify: bool) -> None:
        super().__init__(claim.game, claim.against, certify)
        self.claim, self.guarantee = claim, claim.guarantee
        self.allowance = 0.0  # the most that it has let rounding explain

    def audit(self) -> Audit:
        raise NotImplementedError


class AfterPlay(Check):
    """Makes the measure's own check once the game is over, and so the claim is `settled`."""

    needs_transcript = True

    def finish(self, hindsight: Hindsight) -> None:
        self.inner = inner = self.claim.measure.check(self.claim.settled(hindsight), self.certify)
        inner.curve_rounds = self.curve_rounds
        inner.add(hindsight.ledger)
        inner.finish(hindsight)
        self.found = inner.audit()
        skips_rounds = self.guarantee.every_round and not inner.claim.every_round and self.game.rounds > 1
        if skips_rounds and self.guarantee.in_expectation:
            raise InputError(f"{self.guarantee.name} is of every round, so its function must give a value for each")
        if skips_rounds and self.found.verdict == "holds":
            self.found = attrs.evolve(self.found, verdict="inconclusive", vacuous=False, reason=LAST_ROUND_ONLY)
        self.value, self.curve, self.allowance = inner.value, inner.curve, inner.allowance

    def audit(self) -> Audit:
        return self.found
