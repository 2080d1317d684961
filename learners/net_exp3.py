from collections.abc import Iterator
from math import log, sqrt

import attrs
import numpy as np

from arena.comparators import Net
from arena.comparators.nets.net import figure
from arena.errors import CannotPlay, InputError
from arena.kernels import Array, compiled, rebase, softmin
from arena.needs import GRADIENTS
from arena.rules import Feedback, Game, Guarantee, Learner, Transcript
from arena.rules.parameters import MAX_D

from ._needs import INTERVAL
from ._ranges import range_of
from ._tuning import Tuned, ln, positive, tuned
from .exp3 import SOURCE


@compiled
@attrs.define(slots=False)
class NetExp3(Learner):
    """exp3 on N evenly spaced points of an interval, for convex with bandit feedback. It draws its own point.

    Tuning: the `radius` ε that gives the least bound, and exp3's η. `losses` is the least and the greatest loss. It is
    needed only if the loss can be negative and isn't linear, or isn't convex in y, or if y isn't one number.
    """

    needs = (INTERVAL, GRADIENTS)
    feedbacks = ("bandit",)

    radius: float | None = None
    eta: Tuned = None
    losses: tuple[float, float] | None = None

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.range, self.rng = range_of(game), rng
        self.least, self.most = self._loss_range(game)
        radii = self.range.radii() if self.radius is None else [positive("radius", self.radius)]
        net = min((game.domain.net(game, radius) for radius in radii), key=lambda net: self._bound(net, game))
        if net.size > MAX_D:
            size = figure(net.size)
            raise CannotPlay(f"its net would have {size} points, and the limit is {MAX_D:,}; use a larger radius")
        self.eta, self.bound = self._rate(net, game), self._bound(net, game)
        self.points = net.family().tabulate(np.zeros((1, 0)))[0]
        self.totals, self.chances = np.zeros(net.size), np.full(net.size, 1 / net.size)

    def predict(self, x: Array) -> float:
        # The draw is kept nowhere, or an adversary could read it from a fork.
        weights, left, drawn = self.chances, self.rng.random(), 0
        for arm in range(weights.size):
            if weights[arm] > 0 and left >= 0:
                drawn = arm
                left -= weights[arm]
        return float(self.points[drawn])

    def observe(self, feedback: Feedback) -> None:
        share = (feedback.prediction[0] - self.range.low) / (self.range.high - self.range.low)
        arm = min(int(share * self.points.size), self.points.size - 1)
        chance = max(self.chances[arm], 1e-100)  # if the feedback is late, it may have fallen to 0
        self.totals[arm] += (feedback.loss - self.least) / chance
        rebase(self.totals)
        softmin(self.totals, self.eta, self.chances)

    def guarantees(self, game: Game) -> Iterator[Guarantee]:
        yield Guarantee(
            "expected regret",
            self.bound,
            statement="ln(N)/η + η s² T N/2 + GεT in expectation against each point, even if the adversary adapts; "
            "of order T^(2/3) (ln T)^(1/3)",
            source=SOURCE,
            against=game.domain,
            hypotheses={"every point's loss is in the range that it was tuned for": self._losses_in_range},
            in_expectation=True,
        )

    def _rate(self, net: Net, game: Game) -> float:
        return tuned("eta", self.eta, sqrt(2 * ln(net.size) / (game.rounds * net.size)) / (self.most - self.least))

    def _bound(self, net: Net, game: Game) -> float:
        N, eta, s = net.size, self._rate(net, game), self.most - self.least
        learning = log(N) / eta + eta * s * s * game.rounds * N / 2 if N > 1 else 0.0
        return learning + self.range.approximation(net.radius)

    def _loss_range(self, game: Game) -> tuple[float, float]:
        if self.losses is not None:
            if len(self.losses) != 2 or not -np.inf < self.losses[0] < self.losses[1] < np.inf:
                raise InputError(f"losses must be two finite numbers, the lesser first, not {list(self.losses)}")
            return self.losses
        if game.y_size > 1 or not (game.linear or game.loss.never_negative):
            raise CannotPlay("it must be told the least and the greatest loss, as in net_exp3(losses=[-1, 1])")
        ends, outcomes = np.meshgrid([self.range.low, self.range.high], [game.low, game.high])
        corners = game.losses(ends.reshape(4, 1), outcomes.reshape(4, 1))
        least, most = float(corners.min()) if game.linear else 0.0, float(corners.max())
        return least, most if most > least else least + 1

    def _losses_in_range(self, transcript: Transcript) -> bool:
        slack, y = 1e-9 * (self.most - self.least), np.unique(transcript.y, axis=0)
        losses = (transcript.game.losses(np.full((len(y), 1), point), y) for point in self.points)
        return all(self.least - slack <= each.min() and each.max() <= self.most + slack for each in losses)
