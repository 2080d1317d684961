import math

import attrs
import numpy as np

from arena.comparators import Holder
from arena.kernels import Array, compiled
from arena.rules import Adversary, Game, View

from ._costs import ON_THE_CUBE, holder_class, within


@compiled
@attrs.define(slots=False)
class Shatter(Adversary):
    """Visits a grid of points in turn, and at each plays the ends of the range as a fair coin would.

    The class can follow the coin's excess at every point at once and no learner can, which forces the minimax rate:
    T^(1/(2β+1)) for the square loss on [0, 1] (Rakhlin and Sridharan, 2014). `density` scales the points on an axis.

    A share `chance` of the rounds really toss the coin. The others take the side that does better than the coin,
    given the prediction.
    """

    needs = ON_THE_CUBE

    density: float = attrs.field(default=1.0, metadata={"range": (0.25, 4.0)})
    chance: float = attrs.field(default=0.0, metadata={"range": (0.0, 1.0)})

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.toss = within("chance", self.chance, 0, 1)
        functions = holder_class(game)
        curved = game.loss.exp_concavity(game.low, game.high) > 0
        wanted = within("density", self.density, 1e-3, 1e3) * _points_on_an_axis(game, functions, curved)
        self.side = max(round(min(wanted, game.rounds ** (1 / game.dimension))), 2)
        self.points = min(self.side ** min(game.dimension, 64), game.rounds)
        self.height = min(game.B, functions.constant * (self.side - 1) ** -functions.smoothness / 2)
        # The coin is weighted so that the middle of the range is the best prediction.
        up, down = -float(game.loss.slope(game.middle, game.high)), float(game.loss.slope(game.middle, game.low))
        self.heads = down / (up + down) if up > 0 and down > 0 else 0.5
        # Under a curved loss the best function follows a small excess only in part.
        self.blur = (self.height * game.rounds / self.points / game.B) ** 2 / (2 * math.pi) * curved
        self.point, self.excess = -1, 0.0
        self.x = np.zeros(game.dimension)

    def context(self, view: View) -> Array:
        point = (view.t - 1) * self.points // view.game.rounds
        if point != self.point:
            self.point, self.excess = point, 0.0
            for k in range(self.x.size):
                self.x[k] = point % self.side / (self.side - 1)
                point //= self.side
        return self.x

    def outcome(self, view: View) -> float:
        game = view.game
        left = ((self.point + 1) * game.rounds + self.points - 1) // self.points - view.t + 1
        variance = left * self.heads * (1 - self.heads) + self.blur
        # Where the best function is expected to end up here, were the remaining rounds tossed.
        expected = game.middle + self.height * math.erf(self.excess / math.sqrt(2 * variance))
        if view.prediction == expected or view.rng.random() < self.toss:
            heads = view.rng.random() < self.heads
        else:
            heads = view.prediction < expected
        self.excess += (1.0 if heads else 0.0) - self.heads
        return game.high if heads else game.low


def _points_on_an_axis(game: Game, functions: Holder, curved: bool) -> float:
    """More points give the class more excesses to follow, but less room between neighbours to follow them in."""
    smoothness, room = functions.smoothness, min(functions.constant / (2 * game.B), 1e30)
    if game.dimension >= 2 * smoothness:
        return float(game.rounds ** (1 / game.dimension))
    if curved:
        return float(1 + (room * room * game.rounds) ** (1 / (2 * smoothness + game.dimension)))
    return float(1 + room ** (1 / smoothness))
