import math

import attrs
import numpy as np

from arena.kernels import Array
from arena.needs import Need
from arena.rules import Adversary, Game, View


@attrs.define(slots=False)
class Ambush(Adversary):
    """Makes one arm lose until the draws overstate its losses by `patience` √T, and then makes all the others lose.

    The overstatement is that of importance weights. It is why the regret of `exp3` has a long tail.
    """

    needs = (Need("arms that are drawn, with bandit feedback", lambda game: game.draws and game.feedback == "bandit"),)
    reads_draws = True

    patience: float = attrs.field(default=3.0, metadata={"range": (0.3, 12.0)})
    arm: int = attrs.field(default=1, metadata={"range": (1, 12)})  # counted round and round the arms

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.victim = (self.arm - 1) % game.y_size
        self.excess, self.enough = 0.0, self.patience * math.sqrt(game.rounds)

    def outcome(self, view: View) -> Array:
        if view.t > 1 and self.excess < self.enough:
            last = view.last
            self.excess += (1 / last.prediction[self.victim] if last.arm == self.victim else 0.0) - 1
        loses = (np.arange(view.game.y_size) == self.victim) == (self.excess < self.enough)
        low, high = view.game.outcome_space.extent()
        return np.where(loses, high, low)
