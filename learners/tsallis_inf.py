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
        # These are (L - x)/√t, at first for an x that is too large.
        self.gaps[:] = (self.totals - smallest(self.totals)) / sqrt(self.round) + 1
        for _ in range(NEWTON_STEPS):
            self.weights[:] = 1 / (self.gaps * self.gaps)
            mass = total(self.weights)
            if mass <= 1 + 1e-12:
                break
            self.gaps += (mass - 1) / (2 * total(self.weights / self.gaps))
        self.weights /= mass

    def guarantees(self, game: Game) -> Theorems:
        yield self.expected_regret("s * (4*sqrt(arms*T) + 1)", "s (4 √(d T) + 1) in expectation against each arm")
