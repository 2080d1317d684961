from math import sqrt

import attrs

from arena.comparators import Finite
from arena.errors import InputError
from arena.kernels import compiled, reweigh
from arena.rules import Feedback, Game

from ._theorems import Theorems
from ._tuning import Tuned, ln, tuned
from ._weighted import Bandit


@compiled
@attrs.define(slots=False)
class Exp3IX(Bandit):
    """Exp3 with implicit exploration: the arm drawn is charged its loss over (its probability + η/2).

    The charge is then never huge, so the regret is small with high probability, and not only on average.

    Tuning: η = √(2 ln d / (d T)), with losses in units of s = high - low. `delta` changes only the guarantee.
    """

    source = "Neu, Explore no more (2015), Theorem 1; the constants are in docs/derivations.md"

    eta: Tuned = None
    delta: float = 0.01

    def tune(self, game: Game, d: int) -> None:
        if not 0 < self.delta < 1:
            raise InputError(f"delta must lie between 0 and 1, not {self.delta}")
        self.eta = tuned("eta", self.eta, sqrt(2 * ln(d) / (d * game.rounds)))

    def observe(self, feedback: Feedback) -> None:
        loss = (feedback.loss - self.low) / self.s
        self.totals[feedback.arm] += loss / (feedback.prediction[feedback.arm] + self.eta / 2)
        reweigh(self.totals, self.eta, self.weights)

    def guarantees(self, game: Game) -> Theorems:
        yield self.theorem(
            "with high probability",
            "s * (2*log(arms)/eta + eta*arms*T + (1/eta + 1) * log(2/delta))",
            "s (2 ln(d)/η + η d T + (1/η + 1) ln(2/δ)) for the arms drawn, with probability 1 - δ",
            against=Finite(),
            with_probability=1 - self.delta,
        )
        statement = "s (ln(d)/η + η d T) in expectation against each arm"
        yield self.expected_regret("s * (log(arms)/eta + eta*arms*T)", statement)
