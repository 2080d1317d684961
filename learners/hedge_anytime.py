from math import sqrt

import attrs
import numpy as np

from arena.kernels import compiled
from arena.rules import Feedback, Game

from ._theorems import Theorems
from ._tuning import Tuned, ln, tuned
from ._weighted import Mixing


@compiled
@attrs.define(slots=False)
class HedgeAnytime(Mixing):
    """Hedge without a horizon: in round t, weights ∝ exp(-η_t · total loss), where η_t = c/√t.

    Tuning: c = 2 √(ln d)/s, where the losses spread over s.
    """

    source = "Fang, Harvey, Portella and Friedlander, JMLR 2022, Corollary 14; see docs/derivations.md"
    columnwise = True

    c: Tuned = None
    gradient_trick: bool = attrs.field(default=False, kw_only=True)

    def tune(self, game: Game, d: int) -> None:
        self.c = tuned("c", self.c, 2 * sqrt(ln(d)) / self.s)
        self.steps, self.totals = 0, np.zeros(d)

    def observe(self, feedback: Feedback) -> None:
        self.steps += 1
        self.totals += self.experts.losses(feedback)
        self.experts.reweigh(self.totals, self.c / np.sqrt(self.steps + 1.0), self.weights)

    def guarantees(self, game: Game) -> Theorems:
        statement = "(ln(d)/c + c s²/4) √t at every round, which is s √(t ln d) as tuned"
        yield from self.worst_case("any horizon", "(log_d/c + c * s * s/4) * sqrt(t)", statement)
