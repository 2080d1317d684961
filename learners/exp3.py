from math import log, sqrt

import attrs

from arena.comparators import Family
from arena.kernels import compiled, reweigh
from arena.rules import Feedback, Game

from ._theorems import Theorems
from ._tuning import Tuned, ln, tuned
from ._weighted import Bandit


@compiled
@attrs.define(slots=False)
class Exp3(Bandit):
    """Exponential weights for bandit feedback: the arm drawn is charged (its loss - low) / its probability.

    Tuning: η = √(2 ln d / (T d))/s, where s = high - low.
    """

    source = (
        "Gaillard, A chaining algorithm for online nonparametric regression (slides, 2015), slide 24; "
        "the constants are in docs/derivations.md"
    )

    eta: Tuned = None
    family: Family | None = attrs.field(default=None, kw_only=True)

    def tune(self, game: Game, d: int) -> None:
        self.eta = tuned("eta", self.eta, sqrt(2 * ln(d) / (game.rounds * d)) / self.s)

    def observe(self, feedback: Feedback) -> None:
        self.totals[feedback.arm] += (feedback.loss - self.low) / feedback.prediction[feedback.arm]
        reweigh(self.totals, self.eta, self.weights)

    def guarantees(self, game: Game) -> Theorems:
        d = self.arms
        yield self.expected_regret(
            log(d) / self.eta + self.eta * self.s * self.s * game.rounds * d / 2 if d > 1 else 0.0,
            "ln(d)/η + η s² T d/2 in expectation against each arm, even if the adversary adapts; "
            "s √(2 T d ln d) as tuned",
        )
