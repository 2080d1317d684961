import contextlib

import attrs
import numpy as np

from arena.comparators.conic_form import ConicForm, has_solver
from arena.errors import CannotPlay
from arena.kernels import Array
from arena.needs import EXP_CONCAVE, GRADIENTS, POINTS
from arena.rules import Feedback, Game

from ._descent import Descent
from ._needs import BOUNDED_DOMAIN
from ._theorems import Theorems
from ._tuning import Tuned, at_most, known, tuned

MAX_D = 1000
MOST_FACES = 12


@attrs.define(slots=False)
class ONS(Descent):
    """Online Newton step: a step of -H⁻¹g/γ, then the domain's nearest point in the norm of H = I/(γD)² + Σ g gᵀ.

    Tuning: γ = min(α, 1/(G D))/2, for an α-exp-concave loss with ‖g‖₂ ≤ G, on a domain of diameter D.
    """

    source = (
        "Hazan, Agarwal and Kale, Logarithmic regret algorithms for online convex optimization (2007), Theorem 2; "
        "the constants are in docs/derivations.md"
    )
    needs = (POINTS, GRADIENTS, EXP_CONCAVE, BOUNDED_DOMAIN)

    gamma: Tuned = None

    def tune(self, game: Game, d: int) -> None:
        if d > MAX_D or (form := game.domain.conic_form(d)) is None:
            raise CannotPlay(f"it needs a built-in domain, with at most {MAX_D:,} coordinates")
        if not has_solver():
            raise CannotPlay("it projects with the package clarabel, which isn't installed")
        self.D, self.G = game.domain.diameter(d) or 1.0, known(game.gradient_bound(2))
        self.largest_gamma = min(game.exp_concavity, 1 / self.G / self.D) / 2
        self.gamma = tuned("gamma", self.gamma, self.largest_gamma)
        self.form, self.hessian = form, np.eye(d)  # H (γD)², which has no units and so can't overflow

    def observe(self, feedback: Feedback) -> None:
        gradient = self.gamma * self.D * feedback.gradient
        self.hessian += np.outer(gradient, gradient)
        point = self.weights - self.D * np.linalg.solve(self.hessian, gradient)
        if not self.region.contains(point):
            point = nearest(self.form, point, self.hessian)
        self.region.project(point, self.weights)

    def guarantees(self, game: Game) -> Theorems:
        yield self.theorem(
            "exp-concave losses",
            "(1 + n * log(1 + T * (gamma*G*D)**2 / n)) / (2*gamma)",
            "(1 + d ln(1 + T (γ G D)²/d))/(2γ)",
            hypotheses={"γ ≤ min(α, 1/(G D))/2": at_most(self.gamma, self.largest_gamma)},
            parameters={"n": game.dimension},
        )


def nearest(form: ConicForm, point: Array, metric: Array) -> Array:
    """In a box or a simplex, a few guesses at the face usually meet the optimality conditions. That spares a solver."""
    if not (form.round or form.spare):
        target, rows, limits = (point - form.origin) / form.unit, form.matrix, form.limits
        equal = np.arange(len(limits)) < form.equalities
        tight, pulls = equal | (rows @ target > limits), np.linalg.solve(metric, rows.T)
        with contextlib.suppress(np.linalg.LinAlgError):
            for _ in range(MOST_FACES):
                face, prices = rows[tight], np.zeros(len(limits))
                prices[tight] = np.linalg.solve(face @ pulls[:, tight], face @ target - limits[tight])
                excess = rows @ (found := target - pulls @ prices) - limits
                if np.where(tight, np.abs(excess), excess).max() <= 1e-12 and prices[~equal].min() >= 0:
                    return form.point(found)
                tight = equal | np.where(tight, prices > 0, excess > 0)
    return form.nearest(point, metric)
