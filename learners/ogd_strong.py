from math import inf

import attrs

from arena.kernels import compiled
from arena.needs import GRADIENTS, POINTS, STRONGLY_CONVEX
from arena.rules import Feedback, Game

from ._descent import Descent
from ._experts import BOUNDED
from ._theorems import Theorems
from ._tuning import Tuned, tuned


@compiled
@attrs.define(slots=False)
class OGDStrong(Descent):
    """Gradient descent for μ-strongly convex losses: a step of -g/(μ t), then the nearest point of the domain.

    Tuning: μ is the loss's own strong convexity, which is 2 for the square loss.
    """

    source = "Hazan, Agarwal and Kale, Logarithmic regret algorithms for online convex optimization (2007), Theorem 1"
    needs = (POINTS, GRADIENTS, STRONGLY_CONVEX)
    columnwise = True

    mu: Tuned = None

    def tune(self, game: Game, d: int) -> None:
        self.mu, self.G, self.steps = tuned("mu", self.mu, game.strong_convexity), game.gradient_bound(2), 0

    def observe(self, feedback: Feedback) -> None:
        self.steps += 1
        self.weights -= self.experts.gradient(feedback) / (self.mu * self.steps)
        self.region.project(self.weights, self.weights)

    def guarantees(self, game: Game) -> Theorems:
        yield self.theorem(
            "strongly convex losses",
            "G**2 * (1 + log(T)) / (2*mu)",
            "G² (1 + ln T)/(2μ), where G bounds ‖g‖₂",
            hypotheses={"the loss is μ-strongly convex": self.mu <= game.strong_convexity, BOUNDED: inf > self.G},
        )
