from collections.abc import Iterator
from math import inf

import attrs
import numpy as np

from arena.kernels import Array
from arena.needs import GRADIENTS, POINTS, STRONGLY_CONVEX
from arena.rules import Feedback, Game, Guarantee, Learner

from ._descent import gradient_of
from ._experts import BOUNDED
from ._tuning import Tuned, tuned

SOURCE = "Hazan, Agarwal and Kale, Logarithmic regret algorithms for online convex optimization (2007), Theorem 1"


@attrs.define(slots=False)
class OGDStrong(Learner):
    """Gradient descent for μ-strongly convex losses: a step of -g/(μ t), then the nearest point of the domain.

    Tuning: μ is the loss's own strong convexity, which is 2 for the square loss.
    """

    needs = (POINTS, GRADIENTS, STRONGLY_CONVEX)

    mu: Tuned = None

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.mu, self.G = tuned("mu", self.mu, game.strong_convexity), game.gradient_bound(2)
        self.space = game.action_space
        self.weights, self.steps = self.space.centre, 0

    def predict(self, x: Array) -> Array:
        return self.weights

    def observe(self, feedback: Feedback) -> None:
        self.steps += 1
        self.weights = self.space.nearest(self.weights - gradient_of(feedback) / (self.mu * self.steps))

    def guarantees(self, game: Game) -> Iterator[Guarantee]:
        yield Guarantee(
            "strongly convex losses",
            "G**2 * (1 + log(T)) / (2*mu)",
            statement="G² (1 + ln T)/(2μ), where G bounds ‖g‖₂",
            source=SOURCE,
            against=game.domain,
            hypotheses={"the loss is μ-strongly convex": self.mu <= game.strong_convexity, BOUNDED: inf > self.G},
        )
