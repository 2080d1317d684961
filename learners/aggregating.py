from math import inf

import attrs
import numpy as np

from arena.forms import is_exactly
from arena.kernels import Array, compiled, rebase, softmin
from arena.losses import Log, Square
from arena.needs import NUMBERS, Need
from arena.rules import Feedback, Game

from ._experts import IN_RANGE, Move
from ._theorems import Theorems
from ._tuning import at_most
from ._weighted import Exponential

MIXABLE = "the loss is η-mixable (square loss: η ≤ 1/(2B²))"


@compiled
@attrs.define(slots=False)
class Aggregating(Exponential):
    """Vovk's aggregating algorithm for the square loss: predict middle + (g(low) - g(high))/(4B).

    Here g(y) = -(1/η) ln Σ w_k exp(-η (x_k - y)²), with weights ∝ prior · exp(-η · total loss). The prediction is
    not their weighted mean, and the bound is a quarter of `ewa`'s. Under the log loss it is their mean: Bayes's rule.

    Tuning: η is the loss's mixability: 1/(2B²) for the square loss, and 1 for the log loss.
    """

    source = "Vovk, Aggregating strategies (1990) and Competitive on-line statistics (2001); see docs/derivations.md"
    needs = (NUMBERS, Need("the square loss or the log loss", lambda game: is_exactly(game.loss, Square, Log)))

    def tune(self, game: Game, d: int) -> None:
        self.low, self.high, self.square, self.scratch = game.low, game.high, is_exactly(game.loss, Square), np.zeros(d)
        self.mixability = 1 / (2 * game.B**2) if self.square else 1.0
        self.set_rate(self.mixability)

    def predict(self, x: Array) -> Move:
        self.experts.leave_out_sleepers(self.weights, x)
        if not self.square:
            return self.experts.mean(self.weights, x)
        advice, low, high = self.experts.advice(x, inf), self.low, self.high  # a sleeper's total is then infinite
        return min(max((low + high) / 2 + (self.g(advice, low) - self.g(advice, high)) / (2 * (high - low)), low), high)

    def g(self, advice: Array, y: float) -> float:
        """The mix loss if the outcome is y, up to a term that doesn't depend on y."""
        self.scratch[:] = self.totals + np.square(advice - y)
        eta: float = self.eta
        return rebase(self.scratch) - softmin(self.scratch, eta, self.scratch) / eta

    def observe(self, feedback: Feedback) -> None:
        self.totals += self.experts.losses(feedback)
        self.experts.reweigh(self.totals, self.eta, self.weights)

    def guarantees(self, game: Game) -> Theorems:
        theorem = self.theorem(
            "mixable loss",
            self.log_d / self.eta,
            "ln(d)/η at every round, which is 2B² ln d as tuned for the square loss",
            against=self.experts.comparators,
            hypotheses={MIXABLE: at_most(self.eta, self.mixability), IN_RANGE: self.experts.in_range},
            every_round=True,
        )
        yield theorem
        if self.prior is not None:
            name, statement = "mixable loss, each expert", "with ln(1/prior_k) for ln d"
            yield attrs.evolve(theorem, name=name, bound="kl(u)/eta", statement=statement)
