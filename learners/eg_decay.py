from math import sqrt

import attrs
import numpy as np

from arena.kernels import compiled
from arena.rules import Feedback, Game

from ._tuning import Tuned, ln, tuned
from ._weighted import Mixing


@compiled
@attrs.define(slots=False)
class EGDecay(Mixing):
    """Exponentiated gradient with a decaying step: w ← w · exp(-η_t g), where η_t = c/√t. A known failure.

    It has no guarantee. Early rounds count for more than later ones can undo, so `reversal` makes its regret
    linear (Orabona, Online Mirror Descent III (2019), Remark 1 and its comments). `hedge_anytime` is the repair.

    Tuning: c = √(8 ln d)/s, where a gradient's entries spread over s.
    """

    gradient_trick = columnwise = True

    c: Tuned = None

    def tune(self, game: Game, d: int) -> None:
        self.c = tuned("c", self.c, sqrt(8 * ln(d)) / self.s)
        self.steps, self.totals = 0, np.zeros(d)

    def observe(self, feedback: Feedback) -> None:
        self.steps += 1
        self.totals += self.steps**-0.5 * self.experts.gradient(feedback)
        self.experts.reweigh(self.totals, self.c, self.weights)
