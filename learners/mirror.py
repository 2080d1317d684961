import math

import attrs
import numpy as np

from arena.comparators import Bregman, Free, MirrorMap, Simplex
from arena.comparators.penalties.mirrors import dual_exponent, gradient_is_right
from arena.errors import CannotPlay, InputError
from arena.forms import is_exactly, is_own
from arena.kernels import Array
from arena.rules import Feedback, Game

from ._descent import ORABONA, Placed, bounded_part, gradient_bound
from ._experts import BOUNDED, IN_RANGE
from ._theorems import Theorems
from ._tuning import Tuned, positive, tuned


@attrs.define(slots=False)
class Mirror(Placed):
    """Mirror descent with your own `MirrorMap` ψ: ∇ψ(w) ← ∇ψ(w) - ηg, then the Bregman projection.

    It starts at `initial`, or else at the centre. When forecasting, its weights stay in `domain`, by default the
    simplex.

    Tuning: η = √(2λR/T)/G, where λ is the map's strength, R bounds its divergence from the start, and G bounds the
    gradients in the dual of its norm.
    """

    source = ORABONA

    map: MirrorMap
    eta: Tuned = None

    @np.errstate(all="ignore")
    def tune(self, game: Game, d: int) -> None:
        if not isinstance(self.map, MirrorMap):
            raise InputError(f"mirror takes a subclass of arena.MirrorMap, as in mirror(my.py:Map), not {self.map!r}")
        if not 1 <= self.map.norm <= math.inf:
            raise InputError(f"the map's norm must be from 1 to inf, not {self.map.norm}")
        self.projects_by_coordinates = is_exactly(self.region, Simplex) and not is_own(self.map, "project")
        self.theta = self._finite(self.map.gradient(self.weights.copy()), "gradient at the start")
        self._finite(self.map.project(self.theta.copy(), self.region), "projection of the start")
        self.strength, self.q = positive("the map's strength", self.map.strength), dual_exponent(float(self.map.norm))
        self.R = max(float(self.map.radius(self.weights, bounded_part(self.region))), 0.0)
        if self.eta is None and math.inf == self.R:
            raise CannotPlay("the divergence has no known bound on this domain, so eta must be given")
        self.G, self.bounded = gradient_bound(self.experts, self.region, self.q)
        rate = math.sqrt(2 * self.strength * (self.R or 0.5) / game.rounds) / (self.G or 1.0)
        self.eta = tuned("eta", self.eta, rate)

    def _finite(self, values: Array, what: str) -> Array:
        values = np.array(values, float)
        if values.shape != self.weights.shape or not np.isfinite(values).all():
            raise InputError(f"the map's {what} must be {self.weights.size} finite numbers, not {values}")
        return values

    @np.errstate(all="ignore")
    def observe(self, feedback: Feedback) -> None:
        # Keeping θ, and not ∇ψ(w), lets a weight that has underflowed recover.
        stepped = self.theta - self.eta * self.experts.gradient(feedback)
        self.theta[:] = self.map.project(stepped.copy(), self.region)
        self.weights[:] = self.map.inverse(self.theta.copy())
        if self.projects_by_coordinates:
            self._check_projection(self.theta - stepped)

    def _check_projection(self, lift: Array) -> None:
        """At the Bregman projection, a coordinate was lifted more than the others only if its weight is 0."""
        gap, size = np.abs(self.weights) @ (lift - lift.min()), np.abs(lift).max() + np.abs(self.theta).max()
        if gap > 1e-9 * size or self.weights.min() < -1e-9:
            raise InputError(
                f"{type(self.map).__name__} is no sum over the coordinates: give it project(theta, domain)"
            )

    def guarantees(self, game: Game) -> Theorems:
        free, finite = is_exactly(self.region, Free), math.inf > self.R
        yield self.theorem(
            "unit ℓ1 ball" if free else "bounded gradients",
            self.R / self.eta + self.eta * self.G * self.G * game.rounds / (2 * self.strength),
            "R/η + η G² T/(2λ), which is G √(2RT/λ) as tuned",
            against=bounded_part(self.region),
            hypotheses={IN_RANGE: self.experts.in_range, "the divergence is bounded": finite, BOUNDED: self.bounded},
        )
        with np.errstate(all="ignore"):
            agree = gradient_is_right(self.map, self.weights, self.region)
        yield self.every_point(
            "every vector" if free else "every point",
            "eta/(2*strength) * squared_norms(q)",
            "D(u, w₁)/η + η Σ ‖g‖²/(2λ), with the map's divergence D and the dual norm, for every u and at every round",
            penalty=Bregman(self.eta, self.map, self.weights.copy()),
            hypotheses={"the map's gradient is the gradient of its value": agree},
        )
