import attrs
import numpy as np

from arena.comparators import Lipschitz
from arena.kernels import Array, compiled
from arena.needs import FEATURES
from arena.rules import Game

from ._brownian import LINE, BrownianTree, lipschitz_constant, regret, volatility
from ._kernel_ridge import KernelRidge
from ._needs import ANY_OUTCOME, SQUARE_LOSS
from ._theorems import Sourced, Theorems
from ._tuning import Tuned, tuned


@compiled
@attrs.define(slots=False)
class LipschitzVAW(Sourced):
    """`vaw` under the Brownian kernel 1 + σ² min(x, x'), for Lipschitz functions on [0, 1]. A round costs ln T.

    Values, and the Lipschitz constant λ, are in units of B. It rounds x to a grid of n cells.

    Tuning: σ = (2λ²/√T)^(1/3), and n is the power of two above 16 (λT²)^(1/3), up to 2²⁰.
    """

    source = KernelRidge.source
    needs = (FEATURES, LINE, SQUARE_LOSS, ANY_OUTCOME)

    sigma: Tuned = None

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.middle, self.B, self.constant = game.middle, game.B, lipschitz_constant(game)
        self.sigma = tuned("sigma", self.sigma, volatility(game, self.constant))
        self.tree = BrownianTree(game, self.constant, self.sigma, 0)
        self.loop_turns = self.tree.levels

    def predict(self, x: Array) -> float:
        return float(self.middle + self.B * self.tree.forecast(x[0])[0])

    def update(self, x: Array, y: float) -> None:
        self.tree.add(x[0], (y - self.middle) / self.B)

    def guarantees(self, game: Game) -> Theorems:
        yield self.theorem(
            "Brownian kernel",
            game.B**2 * (regret(game, self.constant, self.sigma) + self.tree.rounding),
            "B² (1 + ln(1 + T) + λ²/σ² + σ√T + 2λT/n), which is about 2B² (λ²T)^(1/3) as tuned",
            against=Lipschitz(self.constant),
        )
