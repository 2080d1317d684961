from math import log, sqrt

import attrs
import numpy as np

from arena.kernels import compiled, dot, reweigh
from arena.rules import Feedback, Game
from arena.rules.parameters import MAX_D, whole

from ._ranges import Grid
from ._theorems import Theorems
from ._tuning import Tuned, ln, tuned


@compiled
@attrs.define(slots=False)
class KernelExp3(Grid):
    """The kernel method for convex with bandit feedback, on `size` evenly spaced points of an interval.

    It draws a point from exponential weights, and plays one drawn uniformly between that and the weights' mean. Every
    point that could have led there is charged, so one loss teaches it about many.

    Tuning: the size N that gives the least bound, and η = √(2 ln N / (T V))/s, with V = 1 + 2 ln((N + 1)/2). `losses`
    is the least and the greatest loss, as for net_exp3.
    """

    source = (
        "the idea of Bubeck, Eldan and Lee, Kernel-based methods for bandit convex optimization (2021); "
        "this form and its constants are in docs/derivations.md"
    )

    size: int | None = None
    eta: Tuned = None
    losses: tuple[float, float] | None = None

    def tune(self, game: Game) -> None:
        sizes = {min(round(self.width / (2 * radius)), MAX_D) for radius in self.range.radii()}
        given = None if self.size is None else whole(self.size, "size", 1, MAX_D)
        N = given or min(sorted(sizes), key=lambda size: self._bound(size, game))
        self.eta, self.bound = self._rate(N, game), self._bound(N, game)
        self.places = np.arange(N, dtype=float)
        self.points = self.range.low + self.width * (self.places + 0.5) / N
        self.totals, self.beliefs, self.chances, self.centre = np.zeros(N), np.zeros(N), np.zeros(N), 0
        self._spread()

    def _spread(self) -> None:
        """Each point's weight is shared evenly among the points from it to the centre."""
        reweigh(self.totals, self.eta, self.beliefs)
        self.centre = centre = int(dot(self.beliefs, self.places) + 0.5)
        shares = self.beliefs / (np.abs(self.places - centre) + 1)
        self.chances[:centre] = shares[:centre].cumsum()
        self.chances[centre:] = shares[centre:][::-1].cumsum()[::-1]
        self.chances[centre] = shares.sum()

    def observe(self, feedback: Feedback) -> None:
        (played, charge), centre = self.charge(feedback), self.centre
        first, last = played if played > centre else 0, played + 1 if played < centre else self.points.size
        totals = self.totals[first:last]
        totals += charge / (np.abs(self.places[first:last] - centre) + 1)
        self._spread()

    def guarantees(self, game: Game) -> Theorems:
        yield self.expected_regret(
            "2 ln(N)/η + η s² T V + 3GDT/(4N) in expectation against each point, even if the adversary adapts, "
            "on an interval of length D; of order √T ln T"
        )

    def _rate(self, size: int, game: Game) -> float:
        return tuned("eta", self.eta, sqrt(2 * ln(size) / (game.rounds * _variance(size))) / self.s)

    def _bound(self, size: int, game: Game) -> float:
        eta, s = self._rate(size, game), self.s
        learning = 2 * log(size) / eta + eta * s * s * game.rounds * _variance(size) if size > 1 else 0.0
        return learning + self.range.approximation(0.75 * self.width / size)


def _variance(size: int) -> float:
    return 1 + 2 * log((size + 1) / 2)
