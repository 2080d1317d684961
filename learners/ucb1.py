from math import log

import attrs
import numpy as np

from arena.kernels import compiled
from arena.rules import Feedback, Game

from ._theorems import Theorems
from ._weighted import Bandit


@compiled
@attrs.define(slots=False)
class UCB1(Bandit):
    """For bandits whose losses are drawn independently: it plays each arm once, then the one that may be the best.

    After t rounds, that is the arm with the least mean loss - s √(2 ln t / n), where it has been played n times and
    s = high - low. There is nothing to tune.
    """

    def tune(self, game: Game, d: int) -> None:
        self.counts, self.weights = np.zeros(d), np.zeros(d)
        self.weights[0] = 1.0

    def observe(self, feedback: Feedback) -> None:
        self.totals[feedback.arm] += (feedback.loss - self.low) / self.s
        self.counts[feedback.arm] += 1
        arm = self.counts.argmin()
        if self.counts[arm] > 0:
            arm = (self.totals / self.counts - np.sqrt(2 * log(self.counts.sum()) / self.counts)).argmin()
        self.weights[:] = 0.0
        self.weights[arm] = 1.0

    def guarantees(self, game: Game) -> Theorems:
        yield self.theorem(
            "pseudo-regret",
            "pseudo_regret <= (arms - 1) * (8 * s**2 * log(T)/gap + (1 + pi**2/3) * s)",
            "pseudo-regret ≤ (d - 1) (8 s² ln(T)/gap + (1 + π²/3) s) in expectation, for Bernoulli losses",
            within="bernoulli",
            in_expectation=True,
        )
