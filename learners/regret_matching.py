import attrs
import numpy as np

from arena.kernels import compiled
from arena.rules import Feedback, Game

from ._theorems import Theorems
from ._weighted import Weighted


@compiled
@attrs.define(slots=False)
class RegretMatching(Weighted):
    """Weights ∝ R₊, the positive part of the total regret against each expert, or uniform if no R is positive.

    With `plus`, a total that falls below 0 is set to 0, which is regret matching⁺. There is nothing to tune.
    """

    gradient_trick = columnwise = True

    plus: bool = False

    def tune(self, game: Game, d: int) -> None:
        self.sums = np.zeros(d)

    def observe(self, feedback: Feedback) -> None:
        self.sums += self.experts.regrets(feedback)
        self.weights[:] = np.maximum(self.sums, 0.0)
        if self.plus:
            self.sums[:] = self.weights
        self.experts.normalise(self.weights)

    def guarantees(self, game: Game) -> Theorems:
        bound, statement = "s * sqrt((N - 1) * t)", "s √((d - 1) t) at every round"
        yield from self.worst_case("bounded losses", bound, statement, parameters={"N": self.experts.size})
