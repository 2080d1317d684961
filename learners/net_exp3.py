from math import log, sqrt

import attrs
import numpy as np

from arena.comparators import Net
from arena.comparators.nets.net import figure
from arena.errors import CannotPlay
from arena.kernels import compiled, reweigh
from arena.rules import Feedback, Game
from arena.rules.parameters import MAX_D

from ._ranges import Grid
from ._theorems import Theorems
from ._tuning import Tuned, ln, positive, tuned
from .exp3 import Exp3


@compiled
@attrs.define(slots=False)
class NetExp3(Grid):
    """exp3 on N evenly spaced points of an interval, for convex with bandit feedback. It draws its own point.

    Tuning: the `radius` ε that gives the least bound, and exp3's η. `losses` is the least and the greatest loss. It is
    needed only if the loss can be negative and isn't linear, or isn't convex in y, or if y isn't one number.
    """

    source = Exp3.source

    radius: float | None = None
    eta: Tuned = None
    losses: tuple[float, float] | None = None

    def tune(self, game: Game) -> None:
        radii = self.range.radii() if self.radius is None else [positive("radius", self.radius)]
        net = min((game.domain.net(game, radius) for radius in radii), key=lambda net: self._bound(net, game))
        if net.size > MAX_D:
            size = figure(net.size)
            raise CannotPlay(f"its net would have {size} points, and the limit is {MAX_D:,}; use a larger radius")
        self.eta, self.bound = self._rate(net, game), self._bound(net, game)
        self.points = net.family().tabulate(np.zeros((1, 0)))[0]
        self.totals, self.chances = np.zeros(net.size), np.full(net.size, 1 / net.size)

    def observe(self, feedback: Feedback) -> None:
        played, charge = self.charge(feedback)
        self.totals[played] += charge
        reweigh(self.totals, self.eta, self.chances)

    def guarantees(self, game: Game) -> Theorems:
        yield self.expected_regret(
            "ln(N)/η + η s² T N/2 + GεT in expectation against each point, even if the adversary adapts; "
            "of order T^(2/3) (ln T)^(1/3)"
        )

    def _rate(self, net: Net, game: Game) -> float:
        return tuned("eta", self.eta, sqrt(2 * ln(net.size) / (game.rounds * net.size)) / self.s)

    def _bound(self, net: Net, game: Game) -> float:
        N, eta, s = net.size, self._rate(net, game), self.s
        learning = log(N) / eta + eta * s * s * game.rounds * N / 2 if N > 1 else 0.0
        return learning + self.range.approximation(net.radius)
