import math

import attrs
import numpy as np

from arena.errors import CannotPlay
from arena.kernels import Array, compiled, draw_uniform, where
from arena.needs import BOX_OUTCOMES, LINEAR, SIMPLEX
from arena.rules import Adversary, Game, Transcript, View
from arena.rules.measure import measure
from arena.spaces import Box


@measure(low=0, high="T*(high - low)")
def pseudo_regret(transcript: Transcript) -> Array:
    """The sum of the gaps of the arms played, each weighed by its probability."""
    gaps: Array = transcript.adversary.gaps
    return np.cumsum(transcript.points @ gaps)


@compiled
@attrs.define(slots=False)
class Bernoulli(Adversary):
    """Each arm's loss is a coin of its own, which is the game's `high` or its `low`, with these `means`.

    It is a family. Its number `gap` is the least by which an arm's mean exceeds the best, or inf if none does. Its
    measure `pseudo_regret` adds up the arms' gaps, each weighed by the probability that the learner gave it. For the
    gaps of the arms drawn, write a measure that reads `transcript.arms`.
    """

    needs = (SIMPLEX, LINEAR, BOX_OUTCOMES)
    measures = (pseudo_regret,)

    means: Array | None = attrs.field(
        default=None, metadata={"space": lambda game: Box(game.y_size, game.low, game.high)}
    )

    def start(self, game: Game, rng: np.random.Generator) -> None:
        means = np.array(self.means, float)
        if means.shape != (game.y_size,) or not game.outcome_space.contains(means):
            raise CannotPlay(f"its means must be {game.y_size} numbers from {game.low:g} to {game.high:g}")
        self.chances, self.gaps = (means - game.low) / (game.high - game.low), means - means.min()
        self.gap = float(self.gaps.min(where=self.gaps > 0, initial=math.inf))
        self.y = np.zeros(game.y_size)

    def outcome(self, view: View) -> Array:
        low, high = view.game.low, view.game.high
        draw_uniform(view.rng, 0.0, 1.0, self.y)
        self.y[:] = where(self.y < self.chances, high, low)
        return self.y
