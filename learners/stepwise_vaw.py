import math

import attrs
import numpy as np

from arena.comparators import Stepwise
from arena.forms import is_exactly
from arena.kernels import (
    Array,
    compiled,
    inline,
    tanh,
)
from arena.needs import FEATURES
from arena.rules import Game

from ._brownian import LINE, BrownianTree, lipschitz_constant, regret, volatility
from ._needs import ANY_OUTCOME, SQUARE_LOSS
from ._theorems import Sourced, Theorems
from ._tuning import Tuned, tuned


@inline
def _aggregate(own: float, halves: float, lead: float) -> float:
    """The aggregating algorithm at η = 1/2 for two forecasts in [-1, 1], if the first has lost `lead` less so far."""
    weight = (1 + tanh(lead / 4)) / 2
    high = weight * math.exp(own - own * own / 2) + (1 - weight) * math.exp(halves - halves * halves / 2)
    low = weight * math.exp(-own - own * own / 2) + (1 - weight) * math.exp(-halves - halves * halves / 2)
    return math.log(high / low) / 2


@compiled
@attrs.define(slots=False)
class StepwiseVAW(Sourced):
    """For functions that are Lipschitz between S jumps, which lie at multiples of 2^-m. A round costs m + ln T.

    Each dyadic interval has a `lipschitz_vaw` of its own, and mixes that forecast with its halves' by the aggregating
    algorithm. The jumps cut [0, 1] into at most P = Sm + 1 such intervals. It takes m from the game's class, or else
    from `stepwise`'s defaults, and doesn't need to know S.

    Tuning: σ and the grid of n cells are as in `lipschitz_vaw`, with n at least 2^m.
    """

    source = "the aggregating algorithm on a tree of intervals; see docs/derivations.md"
    needs = (FEATURES, LINE, SQUARE_LOSS, ANY_OUTCOME)

    sigma: Tuned = None

    def start(self, game: Game, rng: np.random.Generator) -> None:
        functions = _functions(game)
        self.middle, self.B, self.depth = game.middle, game.B, int(functions.depth)
        self.sigma = tuned("sigma", self.sigma, volatility(game, functions.constant))
        self.tree = BrownianTree(game, functions.constant, self.sigma, self.depth)
        self.loop_turns = 2 * self.tree.levels
        self.leads = np.zeros(1 << self.depth)  # for each interval, its halves' loss less its own
        self.mixed = np.zeros(self.depth + 1)  # the forecast of each interval that holds x

    def predict(self, x: Array) -> float:
        own, leaf = self.tree.forecast(x[0]), self.tree.leaf(x[0])
        self.mixed[self.depth] = own[self.depth]
        for level in range(self.depth - 1, -1, -1):
            lead = self.leads[leaf >> (self.tree.levels - level)]
            self.mixed[level] = _aggregate(own[level], self.mixed[level + 1], lead)
        return float(self.middle + self.B * self.mixed[0])

    def update(self, x: Array, y: float) -> None:
        self.predict(x)
        outcome, leaf = (y - self.middle) / self.B, self.tree.leaf(x[0])
        for level in range(self.depth):
            own, halves = self.tree.forecasts[level] - outcome, self.mixed[level + 1] - outcome
            self.leads[leaf >> (self.tree.levels - level)] += halves * halves - own * own
        self.tree.add(x[0], outcome)

    def guarantees(self, game: Game) -> Theorems:
        functions = _functions(game)
        P = min(functions.jumps * self.depth + 1, 1 << self.depth)
        mixing = 2 * math.log(2) * (2 * P - 1)
        yield self.theorem(
            "step-wise Lipschitz",
            game.B**2 * (mixing + regret(game, functions.constant, self.sigma, P) + self.tree.rounding),
            "B² ((4P - 2) ln 2 + P + P ln(1 + T/P) + λ²/σ² + σ√T + 2λT/n): of order Sm ln T + T^(1/3)",
            against=functions,
        )


def _functions(game: Game) -> Stepwise:
    return game.comparators if is_exactly(game.comparators, Stepwise) else Stepwise(constant=lipschitz_constant(game))
