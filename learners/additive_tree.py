import math

import attrs
import numpy as np

from arena.comparators import Additive
from arena.comparators.nets.net import must_fit
from arena.comparators.nets.smooth import locate
from arena.kernels import Array, compiled, tanh
from arena.needs import FEATURES, GRADIENTS
from arena.rules import Feedback, Game
from arena.rules.parameters import whole

from ._brownian import lipschitz_constant
from ._needs import ANY_NUMBER
from ._theorems import Sourced, Theorems
from ._tuning import known

MAX_DEPTH = 30


@compiled
@attrs.define(slots=False)
class AdditiveTree(Sourced):
    """For additive functions and any convex loss: a tree of corrections, as in `chaining_tree`, for each coordinate.

    It adds the trees' forecasts, and all of them learn from the slope at that sum, which is at most G in size.

    Tuning: `depth` M = ⌈log₂(T)/2⌉ + 2, r₀ = B and r_m = λ/2^(m+1), or 2B if that is less.
    """

    source = "the analysis of chaining_tree, once for each coordinate; see docs/derivations.md"
    needs = (FEATURES, GRADIENTS, ANY_NUMBER)

    depth: int | None = None

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.middle, self.constant, d = game.middle, lipschitz_constant(game), game.x_size
        Additive(self.constant).check(game)
        depth = math.ceil(math.log2(game.rounds) / 2) + 2 if self.depth is None else self.depth
        changes = np.minimum(self.constant * 0.5 ** np.arange(1, whole(depth, "depth", 0, MAX_DEPTH) + 2), 2 * game.B)
        self.radii, self.error = np.append(game.B, changes[1:]), float(changes[-1])
        reach = d * float(self.radii.sum())
        slopes = game.loss.slope_range((game.middle - reach, game.middle + reach), (game.low, game.high))
        self.G = known(float(max(map(abs, slopes))))
        must_fit("its trees", 2 * d << self.radii.size, "lower its depth")
        self.gradients, self.visits = np.zeros((2, d, 1 << self.radii.size))
        self.loop_turns = d * self.radii.size

    def predict(self, x: Array) -> float:
        forecast = 0.0
        for j in range(x.size):
            for level in range(self.radii.size):
                node = (1 << level) + locate(x[j], 1 << level)[0]
                rate = math.sqrt(math.log(2) / (self.visits[j, node] + 1)) / self.G
                forecast -= self.radii[level] * tanh(rate * self.gradients[j, node])
        return self.middle + forecast

    def observe(self, feedback: Feedback) -> None:
        x, slope = feedback.x, feedback.slope
        for j in range(x.size):
            for level in range(self.radii.size):
                node = (1 << level) + locate(x[j], 1 << level)[0]
                self.gradients[j, node] += slope
                self.visits[j, node] += 1

    def guarantees(self, game: Game) -> Theorems:
        T = game.rounds
        visited = np.minimum(2.0 ** np.arange(self.radii.size), T)
        one_tree = 2 * math.sqrt(math.log(2)) * float(self.radii @ np.sqrt(visited * T)) + T * self.error
        yield self.theorem(
            "additive chaining",
            game.x_size * self.G * one_tree,
            "d G (2 √(ln 2) Σ r_m √(min(2^m, T) T) + T λ/2ᴹ⁺¹): of order d G √T",
            against=Additive(self.constant),
        )
