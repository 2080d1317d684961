from collections.abc import Iterator
from math import inf, sqrt

import attrs
import numpy as np

from arena.kernels import Array
from arena.needs import GRADIENTS, LINEAR
from arena.rules import Feedback, Game, Guarantee, Learner

from ._descent import BOUNDED_REGION, bounded_part, first_point, reach_from
from ._tuning import Tuned, tuned

SOURCE = (
    "Rakhlin and Sridharan, Online learning with predictable sequences (2013); the constants are in docs/derivations.md"
)


@attrs.define(slots=False)
class OptimisticOGD(Learner):
    """Keeps gradient descent's point v, and plays one step further along a guess m: the nearest point to v - ηm.

    The guess is the game's hint if it has hints, and otherwise the last gradient.

    Tuning: η = ρ/(2 G √T), where ρ is the distance from the centre to the farthest point (of the unit ℓ1 ball, on the
    free domain), and G bounds ‖g‖₂. That allows for the worst guesses.
    """

    needs = (LINEAR, GRADIENTS)

    eta: Tuned = None

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.domain, self.hints = game.domain, game.hints
        self.weights, self.last = first_point(game.domain, game.dimension), np.zeros(game.dimension)
        self.rho, self.G = reach_from(self.weights, game.domain, self.eta), game.gradient_bound(2)
        self.eta = tuned("eta", self.eta, (self.rho or 1.0) / sqrt(game.rounds) / (2 * self.G))

    def step(self, gradient: Array) -> Array:
        point: Array = self.weights - self.eta * gradient
        self.domain.project(point, point)
        return point

    def predict(self, x: Array) -> Array:
        return self.step(x if self.hints else self.last)

    def observe(self, feedback: Feedback) -> None:
        self.last = feedback.gradient
        self.weights = self.step(self.last)

    def guarantees(self, game: Game) -> Iterator[Guarantee]:
        yield Guarantee(
            "any guesses",
            "rho**2/(2*eta) + 2 * eta * G**2 * T",
            statement="ρ²/(2η) + 2 η G² T, which is 2 ρ G √T as tuned",
            source=SOURCE,
            against=bounded_part(game.domain),
            hypotheses={BOUNDED_REGION: self.rho < inf},
        )
        yield Guarantee(
            "good guesses",
            f"norm(u)**2/(2*eta) + eta/2 * {'squared_hint_errors' if game.hints else 'squared_path_length'}(2)",
            statement="‖u - v₁‖₂²/(2η) + (η/2) Σ ‖g - m‖₂², for every u and at every round",
            source=SOURCE,
            against=game.domain,
            linearised=True,
            every_round=True,
            parameters={"start": self.weights.copy()},
        )
