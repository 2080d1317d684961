from collections.abc import Iterator
from math import sqrt

import attrs
import numpy as np

from arena.kernels import Array
from arena.needs import GRADIENTS, POINTS
from arena.rules import Feedback, Game, Guarantee, Learner

from ._descent import gradient_of
from ._needs import BOX
from ._tuning import Tuned, tuned

SOURCE = "Duchi, Hazan and Singer, Adaptive subgradient methods (2011); the constants are in docs/derivations.md"


@attrs.define(slots=False)
class AdaGrad(Learner):
    """Gradient descent on a box of width D, with a rate for each coordinate: c D/√(Σ g_i²), this round included.

    Tuning: c = 1/√2, which needs neither the horizon nor a bound on the gradients.
    """

    needs = (POINTS, GRADIENTS, BOX)

    c: Tuned = None

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.c = tuned("c", self.c, sqrt(0.5))
        self.ends = game.domain.extent()
        self.D = self.ends[1] - self.ends[0]
        self.weights, self.norms = game.action_space.centre, np.zeros(game.dimension)

    def predict(self, x: Array) -> Array:
        return self.weights

    def observe(self, feedback: Feedback) -> None:
        gradient = gradient_of(feedback)
        self.norms = np.hypot(self.norms, gradient)  # squares could underflow
        direction = gradient / np.where(self.norms > 0, self.norms, 1.0)
        self.weights = np.clip(self.weights - self.c * self.D * direction, *self.ends)

    def guarantees(self, game: Game) -> Iterator[Guarantee]:
        yield Guarantee(
            "each coordinate's gradients",
            "(c + 1/(2*c)) * D * coordinate_norms",
            statement="(c + 1/(2c)) D Σ_i √(Σ g_i²), at every round",
            source=SOURCE,
            against=game.domain,
            linearised=True,
            every_round=True,
        )
