import functools
from math import log, sqrt

import attrs
import numpy as np

from arena import feedback as kinds
from arena.kernels import Array, reweigh
from arena.needs import Need
from arena.rules import Feedback, Game

from ._needs import DRAWS
from ._theorems import Theorems
from ._tuning import Tuned, ln, tuned
from ._weighted import Bandit

BLOCK = 14  # arms, since finding α takes a time exponential in their number


def edges_of(game: Game) -> Array:
    """Bandit feedback is the graph with no edges but the loops."""
    return np.array(game.feedback.edges, float) if isinstance(game.feedback, kinds.Graph) else np.eye(game.dimension)


@functools.lru_cache(maxsize=64)
def largest_acyclic_set(watchers: tuple[int, ...]) -> int:
    """Each arm's `watchers` are the arms that show its loss, as bits."""

    @functools.cache
    def among(arms: int) -> int:
        return max((1 + among(arms & ~each) for k, each in enumerate(watchers) if arms >> k & 1), default=0)

    return among(2 ** len(watchers) - 1)


LOOPS = Need(
    "bandit feedback, or a graph in which each arm shows its own loss",
    lambda game: type(game.feedback) in (kinds.Bandit, kinds.Graph) and bool(edges_of(game).diagonal().all()),
)


@attrs.define(slots=False)
class GraphExp3(Bandit):
    """Exp3 on a feedback graph: each loss heard is charged (it - low) / the probability of hearing it.

    Tuning: η = √(2 ln d / (T α))/s, where s = high - low. α is the size of the largest set of arms with no cycle, which
    is the independence number if the graph is undirected. Past 14 arms, it is the sum of those sizes in blocks of 14.
    """

    needs = (DRAWS, LOOPS)

    eta: Tuned = None

    def tune(self, game: Game, d: int) -> None:
        self.edges = edges_of(game)
        blocks = (self.edges[k : k + BLOCK, k : k + BLOCK].astype(int) for k in range(0, d, BLOCK))
        self.alpha = sum(largest_acyclic_set(tuple((2 ** np.arange(len(each)) @ each).tolist())) for each in blocks)
        self.eta = tuned("eta", self.eta, sqrt(2 * ln(d) / (game.rounds * self.alpha)) / self.s)

    def observe(self, feedback: Feedback) -> None:
        heard = self.edges[feedback.arm] > 0
        losses = feedback.loss if feedback.y is None else feedback.y[heard]
        self.totals[heard] += (losses - self.low) / (feedback.prediction @ self.edges[:, heard])
        reweigh(self.totals, self.eta, self.weights)

    def guarantees(self, game: Game) -> Theorems:
        yield self.expected_regret(
            log(self.arms) / self.eta + self.eta * self.s * self.s * game.rounds * self.alpha / 2,
            "ln(d)/η + η s² T α/2 in expectation against each arm, even if the adversary adapts; "
            "s √(2 T α ln d) as tuned",
        )
