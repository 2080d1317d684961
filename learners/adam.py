from math import inf, sqrt

import attrs
import numpy as np

from arena.errors import InputError
from arena.kernels import Array, compiled, where
from arena.needs import GRADIENTS, POINTS
from arena.rules import Feedback, Game

from ._descent import Descent
from ._needs import BOX
from ._tuning import Tuned, tuned


@compiled
@attrs.define(slots=False)
class Adam(Descent):
    """Steps by -α m/√(t v) in a box, where m and v are running means of g and g² with the factors β₁ and β₂.

    It has no guarantee, and is here as a known failure. Kingma and Ba (2015) claimed a regret of O(√T), and Reddi,
    Kale and Kumar (2018) showed that it can be linear, because the rate α/√(t v) may rise. As in their paper, the
    means are not corrected for starting at 0.

    Tuning: α is half the box's width.
    """

    needs = (POINTS, GRADIENTS, BOX)

    alpha: Tuned = None
    beta1: float = 0.9
    beta2: float = 0.999

    def tune(self, game: Game, d: int) -> None:
        if not (0 <= self.beta1 < 1 and 0 <= self.beta2 < 1):
            raise InputError(f"beta1 and beta2 must be at least 0 and below 1, not {self.beta1} and {self.beta2}")
        low, high = game.domain.extent()
        self.D, self.steps = high - low, 0
        self.alpha = tuned("alpha", self.alpha, self.D / 2)
        self.mean, self.root = np.zeros(d), np.zeros(d)  # m and √v
        self.divisor = np.zeros(d)

    def observe(self, feedback: Feedback) -> None:
        gradient = self.experts.gradient(feedback)
        self.steps += 1
        self.mean[:] = self.beta1 * self.mean + (1 - self.beta1) * gradient
        self.root[:] = np.hypot(sqrt(self.beta2) * self.root, sqrt(1 - self.beta2) * gradient)
        self.divisor[:] = self.next_divisor()
        self.weights -= self.alpha / sqrt(self.steps) * (self.mean / where(self.divisor > 0, self.divisor, inf))
        self.region.project(self.weights, self.weights)

    def next_divisor(self) -> Array:
        return self.root
