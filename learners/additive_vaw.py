from collections.abc import Iterator

import attrs
import numpy as np

from arena.comparators import Additive
from arena.kernels import Array
from arena.needs import FEATURES
from arena.rules import Game, Guarantee, Learner

from ._brownian import lipschitz_constant, regret, volatility
from ._kernel_ridge import SOURCE, KernelRidge
from ._needs import ANY_NUMBER, SQUARE_LOSS
from ._tuning import Tuned, tuned


@attrs.define(slots=False)
class AdditiveVAW(Learner):
    """`vaw` under the sum of the coordinates' Brownian kernels, Σ (1 + σ² min(x_j, x'_j)), for additive functions.

    Values, and the Lipschitz constant λ, are in units of B. A round costs t², so for long games use `additive_tree`.

    Tuning: σ = (2λ²/√T)^(1/3).
    """

    needs = (FEATURES, SQUARE_LOSS, ANY_NUMBER)

    sigma: Tuned = None

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.constant = lipschitz_constant(game)
        self.sigma = tuned("sigma", self.sigma, volatility(game, self.constant))
        self.ridge = KernelRidge(game, self.gram)

    def gram(self, x: Array, others: Array) -> Array:
        return np.asarray((1 + self.sigma**2 * np.minimum(x[:, None], others)).sum(axis=2))

    def predict(self, x: Array) -> float:
        return self.ridge.predict(x)

    def update(self, x: Array, y: float) -> None:
        self.ridge.update(x, y)

    def guarantees(self, game: Game) -> Iterator[Guarantee]:
        yield Guarantee(
            "additive kernel",
            game.x_size * game.B**2 * regret(game, self.constant, self.sigma),
            statement="d B² (1 + ln(1 + T) + λ²/σ² + σ√T), which is about 2dB² (λ²T)^(1/3) as tuned",
            source=SOURCE,
            against=Additive(self.constant),
        )
