from math import sqrt

import attrs
import numpy as np

from arena.comparators import Free
from arena.errors import InputError
from arena.forms import is_exactly
from arena.kernels import Array, compiled
from arena.needs import Need
from arena.rules import Game, Transcript

from ._theorems import Sourced, Theorems
from ._tuning import Tuned, tuned

ANY_THRESHOLD = Need(
    "one number as y, and to be free to predict any number, as in convex(d=1, domain=free)",
    lambda game: game.y_size == game.action_space.size == 1 and is_exactly(game.action_space.domain, Free),
)


def misses(transcript: Transcript) -> Array:
    """How many outcomes have been above their predictions."""
    return np.cumsum(transcript.outcomes > transcript.points, dtype=float)


@compiled
@attrs.define(slots=False)
class QuantileTracker(Sourced):
    """Online conformal prediction: a threshold that the outcome exceeds in the share `alpha` of the rounds.

    It starts in the middle of the range. It rises by η (1 - α) when y is above it, and otherwise falls by η α.

    Tuning: η = s/√T, where s = high - low.
    """

    needs = (ANY_THRESHOLD,)

    alpha: float = 0.1
    eta: Tuned = None

    def start(self, game: Game, rng: np.random.Generator) -> None:
        if not 0 < self.alpha < 1:
            raise InputError(f"alpha must lie between 0 and 1, not {self.alpha}")
        self.s, self.threshold = game.high - game.low, (game.low + game.high) / 2
        self.eta = tuned("eta", self.eta, self.s / sqrt(game.rounds))

    def predict(self, x: Array) -> float:
        return self.threshold

    def update(self, x: Array, y: Array | float) -> None:
        self.threshold += self.eta * ((np.asarray(y).max() > self.threshold) - self.alpha)

    def guarantees(self, game: Game) -> Theorems:
        yield self.theorem(
            "coverage",
            "max(misses - alpha*t, alpha*t - misses) <= s/(2*eta) + max(alpha, 1 - alpha)",
            "|misses - α t| ≤ s/(2η) + max(α, 1 - α) at every round",
            measures=[misses],
        )
