from math import inf, sqrt

import attrs
import numpy as np

from arena.kernels import Array, compiled
from arena.needs import GRADIENTS, LINEAR
from arena.rules import Feedback, Game

from ._descent import BOUNDED_REGION, Descent, bounded_part, reach_from
from ._theorems import Theorems
from ._tuning import Tuned, tuned
from .optimistic_hedge import OptimisticHedge


@compiled
@attrs.define(slots=False)
class OptimisticOGD(Descent):
    """Keeps gradient descent's point v, and plays one step further along a guess m: the nearest point to v - ηm.

    The guess is the game's hint if it has hints, and otherwise the last gradient.

    Tuning: η = ρ/(2 G √T), where ρ is the distance from the centre to the farthest point (of the unit ℓ1 ball, on the
    free domain), and G bounds ‖g‖₂. That allows for the worst guesses.
    """

    source = OptimisticHedge.source
    needs = (LINEAR, GRADIENTS)

    eta: Tuned = None

    def tune(self, game: Game, d: int) -> None:
        self.hints, self.last = game.hints, np.zeros(d)
        self.rho, self.G = reach_from(self.weights, game.domain, self.eta), game.gradient_bound(2)
        self.eta = tuned("eta", self.eta, (self.rho or 1.0) / sqrt(game.rounds) / (2 * self.G))

    def predict(self, x: Array) -> Array:
        point: Array = self.weights - self.eta * (x if self.hints else self.last)
        self.region.project(point, point)
        return point

    def observe(self, feedback: Feedback) -> None:
        self.last[:] = feedback.gradient
        self.weights -= self.eta * self.last
        self.region.project(self.weights, self.weights)

    def guarantees(self, game: Game) -> Theorems:
        yield self.theorem(
            "any guesses",
            "rho**2/(2*eta) + 2 * eta * G**2 * T",
            "ρ²/(2η) + 2 η G² T, which is 2 ρ G √T as tuned",
            against=bounded_part(game.domain),
            hypotheses={BOUNDED_REGION: self.rho < inf},
        )
        yield self.every_point(
            "good guesses",
            f"norm(u)**2/(2*eta) + eta/2 * {'squared_hint_errors' if game.hints else 'squared_path_length'}(2)",
            "‖u - v₁‖₂²/(2η) + (η/2) Σ ‖g - m‖₂², for every u and at every round",
            parameters={"start": self.weights.copy()},
        )
