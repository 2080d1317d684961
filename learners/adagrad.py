from math import sqrt

import attrs
import numpy as np

from arena.kernels import compiled, where
from arena.needs import GRADIENTS, POINTS
from arena.rules import Feedback, Game

from ._descent import Descent
from ._needs import BOX
from ._theorems import Theorems
from ._tuning import Tuned, tuned


@compiled
@attrs.define(slots=False)
class AdaGrad(Descent):
    """Gradient descent on a box of width D, with a rate for each coordinate: c D/√(Σ g_i²), this round included.

    Tuning: c = 1/√2, which needs neither the horizon nor a bound on the gradients.
    """

    source = "Duchi, Hazan and Singer, Adaptive subgradient methods (2011); the constants are in docs/derivations.md"
    needs = (POINTS, GRADIENTS, BOX)
    columnwise = True

    c: Tuned = None

    def tune(self, game: Game, d: int) -> None:
        self.c, (low, high) = tuned("c", self.c, sqrt(0.5)), game.domain.extent()
        self.D, self.norms = high - low, np.zeros(d)

    def observe(self, feedback: Feedback) -> None:
        gradient = self.experts.gradient(feedback)
        self.norms[:] = np.hypot(self.norms, gradient)  # squares could underflow
        self.weights -= self.c * self.D * (gradient / where(self.norms > 0, self.norms, 1.0))
        self.region.project(self.weights, self.weights)

    def guarantees(self, game: Game) -> Theorems:
        statement = "(c + 1/(2c)) D Σ_i √(Σ g_i²), at every round"
        yield self.every_point("each coordinate's gradients", "(c + 1/(2*c)) * D * coordinate_norms", statement)
