import math

import attrs
import numpy as np

from arena.kernels import Array, compiled
from arena.rules import Adversary, Game, View
from arena.rules.parameters import whole

from ._costs import ON_THE_CUBE, holder_class, within

MAX_DEPTH = 20


@compiled
@attrs.define(slots=False)
class Dyadic(Adversary):
    """Attacks a tree of corrections at every scale at once, as `shatter` does at one.

    It halves the cube `depth` times (by default until a leaf has about 8 visits), and visits all the nodes of a level
    equally often. Each node bends a target function towards the outcomes that it has seen, by up to `height` times
    what the class allows at that scale. The outcome is the end of the range that costs the learner most beside the
    target. `lean` moves the target from the middle of the range to its top, where mixing over a grid costs most.
    """

    needs = ON_THE_CUBE

    depth: int | None = attrs.field(default=None, metadata={"range": (1, 12)})
    height: float = attrs.field(default=0.15, metadata={"range": (0.0, 0.5)})
    lean: float = attrs.field(default=0.0, metadata={"range": (0.0, 1.0)})

    def start(self, game: Game, rng: np.random.Generator) -> None:
        usual = min(max(round(math.log2(game.rounds / 8)), 1), MAX_DEPTH)
        self.levels = 1 + (usual if self.depth is None else whole(self.depth, "depth", 1, MAX_DEPTH))
        functions = holder_class(game)
        widths = 0.5 ** (np.arange(self.levels) / game.dimension)
        room = np.minimum(functions.constant * widths**functions.smoothness, game.B)
        self.heights = within("height", self.height, 0, 1) * room / game.dimension
        self.base = game.middle + within("lean", self.lean, 0, 1) * game.B
        self.unit = max(abs(float(game.loss.slope(game.middle, y))) for y in (game.low, game.high)) or 1.0
        self.visits = game.rounds * 0.5 ** np.arange(self.levels)
        # Under a curved loss the best function follows a small excess only in part.
        self.blurs = (self.heights * self.visits / game.B) ** 2 / (2 * math.pi) * (game.exp_concavity > 0)
        self.excess, self.path = np.zeros(1 << self.levels), np.ones(self.levels, np.int64)
        self.x = np.zeros(game.dimension)

    def context(self, view: View) -> Array:
        """The round's lowest bit chooses the first half, and so on, which keeps every level's visits even."""
        self.x[:] = 0.5
        step = 0.5
        for level in range(1, self.levels):
            half, axis = (view.t - 1) >> (level - 1) & 1, (level - 1) % self.x.size
            step /= 2 if axis == 0 else 1
            self.x[axis] += step if half else -step
            self.path[level] = 2 * self.path[level - 1] + half
        return self.x

    def outcome(self, view: View) -> float:
        game, target = view.game, self.base
        loss, share_left = game.loss, 1 - (view.t - 1) / game.rounds
        for level in range(self.levels):
            variance = max(self.visits[level] * share_left, 1.0) + self.blurs[level]
            target += self.heights[level] * math.erf(self.excess[self.path[level]] / math.sqrt(2 * variance))
        target = min(max(target, game.low), game.high)
        at_high = loss.value(view.prediction, game.high) - loss.value(target, game.high)
        y = game.high if at_high >= loss.value(view.prediction, game.low) - loss.value(target, game.low) else game.low
        for level in range(self.levels):
            self.excess[self.path[level]] -= loss.slope(game.middle, y) / self.unit
        return y
