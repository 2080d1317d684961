from math import inf, sqrt

import attrs

from arena.comparators import Free
from arena.forms import is_exactly
from arena.kernels import compiled
from arena.regrets import Dynamic
from arena.rules import Feedback, Game

from ._descent import BOUNDED_REGION, ORABONA, Placed, bounded_part, gradient_bound, reach_from
from ._experts import BOUNDED, IN_RANGE
from ._potentials import half_squared_distance
from ._theorems import Theorems
from ._tuning import Tuned, tuned


@compiled
@attrs.define(slots=False)
class OSD(Placed):
    """Online subgradient descent: a step of -ηg, then the nearest point of the domain.

    It starts at `initial`, or else at the centre. When forecasting, its weights stay in `domain`, by default the
    simplex.

    Tuning: η = ρ/(G √T), where ρ is the distance from the start to the farthest point (of the unit ℓ1 ball, on the
    free domain), and G bounds ‖g‖₂.
    """

    source = f"{ORABONA}, sections 1 and 2"
    columnwise = True

    eta: Tuned = None

    def tune(self, game: Game, d: int) -> None:
        self.rho = reach_from(self.weights, self.region, self.eta)
        self.G, self.bounded = gradient_bound(self.experts, self.region, 2.0)
        self.eta = tuned("eta", self.eta, (self.rho or 1.0) / sqrt(game.rounds) / (self.G or 1.0))

    def observe(self, feedback: Feedback) -> None:
        self.weights -= self.eta * self.experts.gradient(feedback)
        self.region.project(self.weights, self.weights)

    def guarantees(self, game: Game) -> Theorems:
        eta, rho, G, free = self.eta, self.rho, self.G, is_exactly(self.region, Free)
        yield self.theorem(
            "unit ℓ1 ball" if free else "bounded gradients",
            rho / (2 * eta) * rho + eta * G * G * game.rounds / 2,
            "ρ²/(2η) + η G² T/2, which is ρ G √T as tuned",
            against=bounded_part(self.region),
            hypotheses={IN_RANGE: self.experts.in_range, BOUNDED: self.bounded, BOUNDED_REGION: rho < inf},
        )
        yield self.every_point(
            "every vector" if free else "every point",
            "norm(u)**2/(2*eta) + eta/2 * squared_norms(2)",
            "‖u - w₁‖₂²/(2η) + (η/2) Σ ‖g‖₂², for every u and at every round",
            parameters={"start": self.weights.copy()},
            potential=half_squared_distance,
        )
        if game.regret == Dynamic() and rho < inf and not free:
            yield self.theorem(
                "every path",
                "(rho**2 + 2*D*path(u))/(2*eta) + eta/2 * squared_norms(2)",
                "(ρ² + 2DP)/(2η) + (η/2) Σ ‖g‖₂² against a path of length P, in a domain of diameter D",
                regret=Dynamic(),
                source="See docs/derivations.md",
                parameters={"D": self.region.diameter(self.experts.size)},
            )
