import math

import attrs
import numpy as np

from arena.kernels import Array, compiled, draw_uniform, where
from arena.rules import Adversary, Game, View

NAP_CHANCE = 0.3


@compiled
@attrs.define(slots=False)
class Random(Adversary):
    """Draws x and y at random, whatever the learner does. Where the game allows, it draws sleepers and delays too.

    It draws each coordinate uniformly, and plays the nearest legal move.
    """

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.y, self.naps = np.zeros(game.y_size), np.zeros(game.x_size)

    def context(self, view: View) -> Array:
        x = view.random_context()
        if view.game.sleeping:
            awake = int(view.rng.random() * x.size)
            draw_uniform(view.rng, 0.0, 1.0, self.naps)
            self.naps[awake] = 1.0
            x[:] = where(self.naps < NAP_CHANCE, math.nan, x)
        return x

    def outcome(self, view: View) -> Array:
        draw_uniform(view.rng, view.game.low, view.game.high, self.y)
        view.game.outcome_space.project(self.y, self.y)
        return self.y

    def delay(self, view: View) -> int:
        return int(view.rng.random() * (view.game.delay + 1))
