from collections.abc import Sequence
from math import ceil, log2

import attrs
import numpy as np

from arena.comparators import Family
from arena.rules import Feedback, Game

from ._theorems import Theorems
from ._tuning import known
from ._weighted import Weighted


@attrs.define(slots=False)
class Squint(Weighted):
    """Averages over the learning rate: an expert's weight is ∝ prior · Σ_η η exp(η R - η² V), with r in units of s.

    Tuning: the rates are 1/2, 1/4 and so on, K = max(3, ⌈log₂(T)/2⌉) of them.
    """

    source = (
        "Koolen and van Erven, Second-order quantile methods for experts and combinatorial games (2015); "
        "the constants are in docs/derivations.md"
    )

    prior: Sequence[float] | None = None
    gradient_trick: bool = False
    family: Family | None = attrs.field(default=None, kw_only=True)

    def tune(self, game: Game, d: int) -> None:
        self.s, self.K = known(self.s), max(3, ceil(log2(game.rounds) / 2))
        self.rates = 0.5 ** np.arange(1.0, self.K + 1)[:, None]
        self.exponents = np.log(self.rates * self.weights)  # a row for each rate

    def observe(self, feedback: Feedback) -> None:
        gains = self.rates * (self.experts.regrets(feedback) / self.s)
        self.exponents += gains - gains * gains
        self.experts.reweigh(-np.logaddexp.reduce(self.exponents), 1.0, self.weights)

    def guarantees(self, game: Game) -> Theorems:
        yield self.for_each_expert(
            "second order",
            "3 * sqrt((kl(u) + log(K)) * V(u) / 2) + 2 * s * (kl(u) + log(K))",
            "3 √(C V/2) + 2 s C against each expert, at every round, where C = ln(K/prior)",
            hypotheses=self.experts.bounded,
        )
