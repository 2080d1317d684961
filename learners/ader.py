from math import ceil, log2, sqrt

import attrs
import numpy as np

from arena.comparators import Family
from arena.kernels import compiled, dot, softmin
from arena.needs import GRADIENTS
from arena.rules import Feedback, Game

from ._descent import Descent
from ._experts import IN_RANGE
from ._needs import BOUNDED_DOMAIN
from ._theorems import Theorems
from ._tuning import known, prior_totals

BOUND = "3*G/4 * sqrt(2*T*(7*D**2 + 4*D*{P})) + G*D*sqrt(T/2) * (1 + 2*log(2 + log(1 + 4*{P}/(7*D))/log(4)))"


@compiled
@attrs.define(slots=False)
class Ader(Descent):
    """Tracks a moving comparator: exponential weights mix copies of gradient descent, whose steps double in size.

    Every copy is fed the gradient at the mix. When forecasting, the weights stay in the simplex.

    Tuning: D is the domain's diameter, and G bounds ‖g‖₂. There are ⌈log₂(1 + 4T/7)/2⌉ + 1 copies. Copy i has the step
    2^(i - 1) (D/G) √(7/(2T)) and a prior ∝ 1/(i (i + 1)), and they are mixed at the rate √(2/T)/(G D).
    """

    source = (
        "Zhang, Lu and Zhou, Adaptive online learning in dynamic environments (2018), Theorem 4; "
        "see docs/derivations.md"
    )
    needs = (GRADIENTS, BOUNDED_DOMAIN)

    family: Family | None = attrs.field(default=None, kw_only=True)

    def tune(self, game: Game, d: int) -> None:
        self.D, self.G = self.region.diameter(d) or 1.0, known(self.experts.gradient_bound(2.0))
        i = np.arange(1.0, ceil(log2(1 + 4 * game.rounds / 7) / 2) + 2)
        self.steps = 2 ** (i - 1) * self.D / self.G * sqrt(7 / (2 * game.rounds))
        self.rate = sqrt(2 / game.rounds) / (self.G * self.D)
        self.totals, self.shares = prior_totals(1 / (i * (i + 1)), self.rate), np.zeros(i.size)
        self.points = np.tile(self.weights, (i.size, 1))
        self.loop_turns = 4 * i.size

    def observe(self, feedback: Feedback) -> None:
        gradient = self.experts.gradient(feedback)
        own = dot(gradient, self.weights)
        for i, point in enumerate(self.points):
            self.totals[i] += dot(gradient, point) - own
            point -= self.steps[i] * gradient
            self.region.project(point, point)
        softmin(self.totals, self.rate, self.shares)
        self.weights[:] = 0.0
        for i, point in enumerate(self.points):
            self.weights += self.shares[i] * point

    def guarantees(self, game: Game) -> Theorems:
        in_range = {IN_RANGE: self.experts.in_range}
        yield self.theorem(
            "every path",
            BOUND.format(P="path(u)"),
            "(3G/4) √(2T (7D² + 4DP)) + G D √(T/2) (1 + 2 ln(2 + log₄(1 + 4P/(7D)))), where P is the path's length",
            regret="dynamic",
            hypotheses=in_range,
        )
        statement = "(3G/4) √(14 T D²) + G D √(T/2) (1 + 2 ln 2), which is the bound for a path that stays still"
        yield self.theorem("every point", BOUND.format(P=0), statement, hypotheses=in_range)
