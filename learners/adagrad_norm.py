from math import sqrt

import attrs
import numpy as np

from arena.kernels import compiled, norm
from arena.needs import GRADIENTS, POINTS
from arena.rules import Feedback, Game

from ._descent import Descent
from ._needs import BOUNDED_DOMAIN
from ._theorems import Theorems
from ._tuning import Tuned, tuned


@compiled
@attrs.define(slots=False)
class AdaGradNorm(Descent):
    """Gradient descent on a domain of diameter D, at the rate c D/√(Σ ‖g‖₂²), this round included.

    Tuning: c = 1/√2, which needs neither the horizon nor a bound on the gradients.
    """

    source = (
        "Streeter and McMahan, Less regret via online conditioning (2010); the constants are in docs/derivations.md"
    )
    needs = (POINTS, GRADIENTS, BOUNDED_DOMAIN)

    c: Tuned = None

    def tune(self, game: Game, d: int) -> None:
        self.c, self.D, self.norm = tuned("c", self.c, sqrt(0.5)), game.domain.diameter(d), 0.0

    def observe(self, feedback: Feedback) -> None:
        gradient = self.experts.gradient(feedback)
        self.norm = np.hypot(self.norm, norm(gradient, 2.0))  # squares could underflow
        if self.norm > 0:
            self.weights -= self.c * self.D * (gradient / self.norm)
            self.region.project(self.weights, self.weights)

    def guarantees(self, game: Game) -> Theorems:
        statement = "(c + 1/(2c)) D √(Σ ‖g‖₂²), at every round"
        yield self.every_point("the gradients' norms", "(c + 1/(2*c)) * D * sqrt(squared_norms(2))", statement)
