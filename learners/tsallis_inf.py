from math import sqrt

import attrs
import numpy as np

from arena.kernels import compiled, smallest, total
from arena.rules import Feedback, Game

from ._theorems import Theorems
from ._weighted import Bandit

NEWTON_STEPS = 50


@compiled
@attrs.define(slots=False)
class TsallisINF(Bandit):
    """For bandits: in round t, an arm's probability is t/(L - x)², where x makes them sum to 1.

    L is the arm's total charge. The arm drawn is charged its loss, in units of s = high - low, over its probability.
    There is nothing to tune.
    """

    source = "Zimmert and Seldin, Tsallis-INF (2021), Theorem 1"

    def tune(self, game: Game, d: int) -> None:
        self.round, self.gaps = 1, np.zeros(d)

    def observe(self, feedback: Feedback) -> None:
        self.totals[feedback.arm] += (feedback.loss - self.low) / self.s / feedback.prediction[feedback.arm]
        self.round += 1
        gaps, weights = self.gaps, self.weights
        gaps[:] = (self.totals - smallest(self.totals)) / sqrt(self.round) + 1  # (L - x)/√t, for an x that is too large
        for _ in range(NEWTON_STEPS):
            weights[:] = 1 / (gaps * gaps)
            if (mass := total(weights)) <= 1 + 1e-12:
                break
            gaps += (mass - 1) / (2 * total(weights / gaps))
        weights /= total(weights)

    def guarantees(self, game: Game) -> Theorems:
        yield self.expected_regret("s * (4*sqrt(arms*T) + 1)", "s (4 √(d T) + 1) in expectation against each arm")
