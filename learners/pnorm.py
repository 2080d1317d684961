from math import log, sqrt

import attrs
import numpy as np

from arena.comparators import Free, Simplex, SquaredNorm
from arena.comparators.penalties.projections import lower_to_simplex
from arena.errors import CannotPlay, InputError
from arena.forms import is_exactly
from arena.kernels import compiled, power_map
from arena.rules import Feedback, Game

from ._descent import ORABONA, Placed, bounded_part, gradient_bound
from ._experts import BOUNDED, IN_RANGE
from ._theorems import Theorems
from ._tuning import Tuned, positive, tuned

SMALL_STEPS = "η (q - 1) d^(2/q) ≤ 1/(2B²), which as tuned needs T ≥ 0.68 α² (2 ln d - 1)"


@compiled
@attrs.define(slots=False)
class PNorm(Placed):
    """The p-norm algorithm: θ ← θ - ηg, and w = ∇½‖θ‖_q², where 1/p + 1/q = 1.

    It plays the free domain, and the simplex by a Bregman projection. When forecasting, `domain` picks which, and
    is free by default. It starts at `initial`, or else at the centre.

    Tuning: q = max(2, 2 ln d) and η = α √(2R (p - 1)/T)/G, where G bounds ‖g‖_q, and R the divergence from the start:
    R = ½ from the origin.
    """

    source = f"{ORABONA}, section 2"
    usual_domain = Free

    p: Tuned = None
    eta: Tuned = None
    alpha: float = 1.0

    def tune(self, game: Game, d: int) -> None:
        if self.p is not None and not 1 < self.p <= 2:
            raise InputError(f"p must be above 1 and at most 2, not {self.p}")
        if not is_exactly(self.region, Free, Simplex):
            raise CannotPlay("it needs the free domain or the simplex; osd takes any")
        self.q = max(2.0, 2 * log(d)) if self.p is None else self.p / (self.p - 1)
        self.p, self.free, self.theta = self.q / (self.q - 1), is_exactly(self.region, Free), np.zeros(d)
        size = power_map(self.weights, self.p, self.theta)  # θ = ∇½‖w‖_p², and the size is ‖w‖_p
        # The divergence is largest at a corner, ±e_k.
        self.R = max((1 + size * size) / 2 + float(np.abs(self.theta).max() if self.free else -self.theta.min()), 0.0)
        self.G, self.bounded = gradient_bound(self.experts, self.region, self.q)
        rate = sqrt(2 * (self.R or 0.5) / (self.q - 1) / game.rounds) / (self.G or 1.0)
        self.eta = tuned("eta", self.eta, positive("alpha", self.alpha) * rate)

    def observe(self, feedback: Feedback) -> None:
        self.theta -= self.eta * self.experts.gradient(feedback)
        if self.free:
            power_map(self.theta, self.q, self.weights)  # w = ∇½‖θ‖_q²
        else:
            lower_to_simplex(self.theta, self.q, self.weights)  # the same, once θ is lowered so that w sums to 1

    def guarantees(self, game: Game) -> Theorems:
        per_round, from_zero = self.eta * (self.q - 1) / 2 * self.G * self.G, not self.weights.any()
        # Free forecasts may leave the range, but with small steps not so often as to matter: see docs/derivations.md.
        settles = from_zero and game.least_squares
        bounded = {SMALL_STEPS: per_round <= 4 * game.B**2} if settles else {BOUNDED: self.bounded}
        yield self.theorem(
            "unit ℓ1 ball" if self.free else "bounded gradients",
            self.R / self.eta + per_round * game.rounds,
            "R/η + η G² T/(2(p - 1)) for ‖u‖₁ ≤ 1; as tuned, at most ½(1/α + α) √(4eRT ln d) max ‖g‖∞",
            against=bounded_part(self.region),
            hypotheses={IN_RANGE: self.experts.in_range, **bounded},
        )
        yield self.every_point(
            "every vector" if self.free else "every point",
            "eta * (q - 1)/2 * squared_norms(q)",
            "D(u, w₁)/η + η Σ ‖g‖_q²/(2(p - 1)), where the divergence D(u, 0) is ½‖u‖_p², "
            "for every u and at every round",
            penalty=SquaredNorm(self.eta, self.p, None if from_zero else self.weights),
        )
