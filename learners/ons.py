from collections.abc import Iterator

import attrs
import numpy as np

from arena.errors import CannotPlay
from arena.kernels import Array
from arena.needs import EXP_CONCAVE, GRADIENTS, POINTS
from arena.rules import Feedback, Game, Guarantee, Learner

from ._needs import BOUNDED_DOMAIN
from ._tuning import Tuned, at_most, known, tuned

SOURCE = (
    "Hazan, Agarwal and Kale, Logarithmic regret algorithms for online convex optimization (2007), Theorem 2; "
    "the constants are in docs/derivations.md"
)
MAX_D = 1000


@attrs.define(slots=False)
class ONS(Learner):
    """Online Newton step: a step of -H⁻¹g/γ, then the domain's nearest point in the norm of H = I/(γD)² + Σ g gᵀ.

    Tuning: γ = min(α, 1/(G D))/2, for an α-exp-concave loss with ‖g‖₂ ≤ G, on a domain of diameter D.
    """

    needs = (POINTS, GRADIENTS, EXP_CONCAVE, BOUNDED_DOMAIN)

    gamma: Tuned = None

    def start(self, game: Game, rng: np.random.Generator) -> None:
        if game.dimension > MAX_D or game.domain.conic_form(game.dimension) is None:
            raise CannotPlay(f"it needs a built-in domain, with at most {MAX_D:,} coordinates")
        self.domain, self.weights = game.domain, game.action_space.centre
        self.D, self.G = game.domain.diameter(game.dimension) or 1.0, known(game.gradient_bound(2))
        self.largest_gamma = min(game.exp_concavity, 1 / self.G / self.D) / 2
        self.gamma = tuned("gamma", self.gamma, self.largest_gamma)
        self.hessian = np.eye(game.dimension)  # H (γD)², which has no units and so can't overflow

    def predict(self, x: Array) -> Array:
        return self.weights

    def observe(self, feedback: Feedback) -> None:
        gradient = self.gamma * self.D * feedback.gradient
        self.hessian += np.outer(gradient, gradient)
        point = self.weights - self.D * np.linalg.solve(self.hessian, gradient)
        if not self.domain.contains(point) and (form := self.domain.conic_form(point.size)):
            point = form.nearest(point, self.hessian)
        self.domain.project(point, self.weights)

    def guarantees(self, game: Game) -> Iterator[Guarantee]:
        yield Guarantee(
            "exp-concave losses",
            "(1 + n * log(1 + T * (gamma*G*D)**2 / n)) / (2*gamma)",
            statement="(1 + d ln(1 + T (γ G D)²/d))/(2γ)",
            source=SOURCE,
            against=game.domain,
            hypotheses={"γ ≤ min(α, 1/(G D))/2": at_most(self.gamma, self.largest_gamma)},
            parameters={"n": game.dimension},
        )
