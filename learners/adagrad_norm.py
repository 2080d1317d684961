from collections.abc import Iterator
from math import sqrt

import attrs
import numpy as np

from arena.kernels import Array
from arena.needs import GRADIENTS, POINTS
from arena.rules import Feedback, Game, Guarantee, Learner

from ._descent import gradient_of
from ._needs import BOUNDED_DOMAIN
from ._tuning import Tuned, tuned

SOURCE = "Streeter and McMahan, Less regret via online conditioning (2010); the constants are in docs/derivations.md"


@attrs.define(slots=False)
class AdaGradNorm(Learner):
    """Gradient descent on a domain of diameter D, at the rate c D/√(Σ ‖g‖₂²), this round included.

    Tuning: c = 1/√2, which needs neither the horizon nor a bound on the gradients.
    """

    needs = (POINTS, GRADIENTS, BOUNDED_DOMAIN)

    c: Tuned = None

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.c = tuned("c", self.c, sqrt(0.5))
        self.space, self.D = game.action_space, game.domain.diameter(game.dimension)
        self.weights, self.norm = self.space.centre, 0.0

    def predict(self, x: Array) -> Array:
        return self.weights

    def observe(self, feedback: Feedback) -> None:
        gradient = gradient_of(feedback)
        self.norm = float(np.hypot.reduce(gradient, initial=self.norm))  # squares could underflow
        if self.norm > 0:
            self.weights = self.space.nearest(self.weights - self.c * self.D * (gradient / self.norm))

    def guarantees(self, game: Game) -> Iterator[Guarantee]:
        yield Guarantee(
            "the gradients' norms",
            "(c + 1/(2*c)) * D * sqrt(squared_norms(2))",
            statement="(c + 1/(2c)) D √(Σ ‖g‖₂²), at every round",
            source=SOURCE,
            against=game.domain,
            linearised=True,
            every_round=True,
        )
