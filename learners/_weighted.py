"""The kinds of learner that weigh the game's experts. Each learner adds `tune`, `observe` and its theorems."""

from collections.abc import Sequence
from math import log
from typing import Any, ClassVar

import attrs
import numpy as np

from arena.auditor import known_bound
from arena.comparators import Family, Finite
from arena.kernels import Array
from arena.needs import GRADIENTS, SIMPLEX, Need
from arena.rules import Bound, Game, Guarantee

from ._experts import Move, experts_of
from ._needs import DRAWS, OWN_LOSS
from ._theorems import Sourced
from ._tuning import Tuned, as_prior, prior_totals, tuned


class Weighted(Sourced):
    """It predicts the experts' mix. Its weights start at the prior, and the experts' losses spread over `s`."""

    needs: ClassVar[tuple[Need, ...]] = (SIMPLEX, GRADIENTS)

    # A learner may take any of these as a parameter.
    prior: Sequence[float] | None = None
    family: Family | None = None
    gradient_trick: bool = False

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.experts = experts_of(game, self.family, self.gradient_trick)
        self.weights = as_prior(self.prior, self.experts.size)
        self.s, self.log_d = self.experts.spread, -log(self.weights.min())  # ln d, if the prior is uniform
        self.tune(game, self.experts.size)

    def tune(self, game: Game, d: int) -> None:
        """Sets the learner's own numbers and arrays, for d experts."""

    def predict(self, x: Array) -> Move:
        return self.experts.mix(self.weights, x)

    def worst_case(self, name: str, bound: Bound, statement: str, **details: Any) -> list[Guarantee]:
        """A bound for losses that spread over s, as it reads in the game.

        Under the gradient trick it covers the true regret at the end, and the linearised regret as it stands.
        """
        experts = self.experts
        hypotheses = details.pop("hypotheses", {}) | experts.bounded
        theorem = self.theorem(name, bound, statement, against=experts.comparators, hypotheses=hypotheses, **details)
        if not experts.linearised:
            return [theorem]
        at_the_end = attrs.evolve(theorem, bound=known_bound(theorem.of(self), experts.game) or 0.0)
        return [at_the_end, attrs.evolve(theorem, name=f"{name}, linearised", linearised=True)]

    def for_each_expert(self, name: str, bound: Bound, statement: str, **details: Any) -> Guarantee:
        """A bound on each expert's R = Σr at every round, as it reads in the game."""
        details |= {"against": Finite(self.experts.family), "linearised": self.experts.linearised}
        return self.theorem(name, bound, statement, every_round=True, **details)


@attrs.define(slots=False)
class Mixing(Weighted):
    """It plays with sleeping experts too, and in regression with a `family` of functions."""

    handles_sleeping = True

    family: Family | None = attrs.field(default=None, kw_only=True)


@attrs.define(slots=False)
class Exponential(Mixing):
    """Its weights are ∝ exp(-η · totals), where the totals start so as to give the prior."""

    eta: Tuned = None
    prior: Sequence[float] | None = None

    def set_rate(self, default: float) -> None:
        self.eta = tuned("eta", self.eta, default)
        self.totals = prior_totals(self.weights, self.eta)
        self.experts.softmin(self.totals, self.eta, self.weights)


class Bandit(Weighted):
    """It hears the loss of the arm drawn from its weights, and keeps a total for each of the `arms`."""

    needs = (DRAWS, OWN_LOSS)
    feedbacks = ("bandit",)

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.low, self.arms, self.totals = game.low, game.dimension, np.zeros(game.dimension)
        super().start(game, rng)

    def expected_regret(self, bound: Bound, statement: str) -> Guarantee:
        return self.theorem("expected regret", bound, statement, against=Finite(), in_expectation=True)
