from collections.abc import Sequence
from math import sqrt

import attrs
import numpy as np

from arena.comparators import Simplex
from arena.kernels import Array, compiled, reweigh, smallest
from arena.needs import LINEAR, SIMPLEX
from arena.rules import Feedback, Game

from ._theorems import Theorems
from ._tuning import Tuned, ln, prior_totals, tuned
from ._weighted import Weighted


@compiled
@attrs.define(slots=False)
class OptimisticHedge(Weighted):
    """Exponential weights that count a guess m at the coming losses: weights ∝ prior · exp(-η (totals + m)).

    The guess is the game's hint if it has hints, and otherwise the last round's losses.

    Tuning: η = √(2 ln d / T)/s, where the losses spread over s, which allows for the worst guesses.
    """

    source = (
        "Rakhlin and Sridharan, Online learning with predictable sequences (2013); "
        "the constants are in docs/derivations.md"
    )
    needs = (SIMPLEX, LINEAR)

    eta: Tuned = None
    prior: Sequence[float] | None = None

    def tune(self, game: Game, d: int) -> None:
        self.eta = tuned("eta", self.eta, sqrt(2 * ln(d) / game.rounds) / self.s)
        self.totals, self.last, self.hints = prior_totals(self.weights, self.eta), np.zeros(d), game.hints

    def predict(self, x: Array) -> Array:
        guess = x if self.hints else self.last
        self.weights[:] = self.totals + (guess - smallest(guess))
        reweigh(self.weights, self.eta, self.weights)
        return self.weights

    def observe(self, feedback: Feedback) -> None:
        self.last[:] = feedback.gradient
        self.totals += self.last - smallest(self.last)  # a loss that all share would only blur the differences

    def guarantees(self, game: Game) -> Theorems:
        statement = "ln(d)/η + η s² T/2, which is s √(2 T ln d) as tuned"
        yield self.theorem("any guesses", "log_d/eta + eta * s**2 * T/2", statement, against=Simplex())
        yield self.every_point(
            "good guesses",
            f"kl(u)/eta + eta/2 * {'squared_hint_errors' if game.hints else 'squared_path_length'}(inf)",
            "KL(u ‖ prior)/η + (η/2) Σ ‖g - m‖∞², for every u and at every round",
            against=Simplex(),
        )
