"""The regret minimisers inside three solvers of games. They take utilities, where the arena gives losses."""

from functools import partial

import attrs
import numpy as np
from nashpy.learning import regret_minimization as nashpy
from noregret import regret_minimizers as noregret
from open_spiel.python.algorithms import regret_matching as open_spiel

from arena import Learner


class Nashpy(Learner):
    def start(self, game, rng):
        self.strategy = np.full(game.d, 1 / game.d)

    def predict(self, x):
        return self.strategy

    def update(self, x, y):
        self.strategy = nashpy.update_strategy(self.strategy, nashpy.compute_regrets(1 - y, self.strategy), 0.1)


class OpenSpiel(Nashpy):
    def start(self, game, rng):
        super().start(game, rng)
        self.regrets = np.full(game.d, 1e-6)

    def update(self, x, y):
        (self.strategy,) = open_spiel._regret_matching_step([-y], [self.strategy], [self.regrets], 1e-6)


@attrs.define(slots=False)
class NoRegret(Learner):
    make: object

    def start(self, game, rng):
        self.minimiser = self.make(game.d)

    def predict(self, x):
        return self.minimiser.next_strategy()

    def update(self, x, y):
        self.minimiser.observe_utility(-y)


MATCHING = {"game": "choice(d=3)", "claim": "sqrt(d*t)", "examples": 200}
SEARCHES = {
    "Nashpy": {"learner": Nashpy(), **MATCHING},
    "OpenSpiel": {"learner": OpenSpiel(), **MATCHING},
    "RegretMatching": {"learner": NoRegret(noregret.RegretMatching), **MATCHING},
    "RegretMatchingPlus": {"learner": NoRegret(noregret.RegretMatchingPlus), **MATCHING},
    "Discounted": {"learner": NoRegret(noregret.DiscountedRegretMatching), **MATCHING},
    "Discounted, alpha=1.5": {"learner": NoRegret(partial(noregret.DiscountedRegretMatching, alpha=1.5)), **MATCHING},
}
