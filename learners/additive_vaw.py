import attrs
import numpy as np

from arena.comparators import Additive
from arena.kernels import Array
from arena.rules import Game

from ._brownian import lipschitz_constant, regret, volatility
from ._kernel_ridge import KernelRidge
from ._theorems import Theorems
from ._tuning import Tuned, tuned


@attrs.define(slots=False)
class AdditiveVAW(KernelRidge):
    """`vaw` under the sum of the coordinates' Brownian kernels, Σ (1 + σ² min(x_j, x'_j)), for additive functions.

    Values, and the Lipschitz constant λ, are in units of B. A round costs t², so for long games use `additive_tree`.

    Tuning: σ = (2λ²/√T)^(1/3).
    """

    sigma: Tuned = None

    def tune(self, game: Game) -> None:
        self.constant = lipschitz_constant(game)
        self.sigma = tuned("sigma", self.sigma, volatility(game, self.constant))

    def gram(self, x: Array, others: Array) -> Array:
        return np.asarray((1 + self.sigma**2 * np.minimum(x[:, None], others)).sum(axis=2))

    def guarantees(self, game: Game) -> Theorems:
        yield self.theorem(
            "additive kernel",
            game.x_size * game.B**2 * regret(game, self.constant, self.sigma),
            "d B² (1 + ln(1 + T) + λ²/σ² + σ√T), which is about 2dB² (λ²T)^(1/3) as tuned",
            against=Additive(self.constant),
        )
