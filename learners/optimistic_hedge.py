from collections.abc import Iterator, Sequence
from math import log, sqrt

import attrs
import numpy as np

from arena.comparators import Simplex
from arena.kernels import Array, softmin
from arena.needs import LINEAR, SIMPLEX
from arena.rules import Feedback, Game, Guarantee, Learner

from ._tuning import Tuned, as_prior, ln, prior_totals, tuned

SOURCE = (
    "Rakhlin and Sridharan, Online learning with predictable sequences (2013); the constants are in docs/derivations.md"
)


@attrs.define(slots=False)
class OptimisticHedge(Learner):
    """Exponential weights that count a guess m at the coming losses: weights ∝ prior · exp(-η (totals + m)).

    The guess is the game's hint if it has hints, and otherwise the last round's losses.

    Tuning: η = √(2 ln d / T)/s, where the losses spread over s, which allows for the worst guesses.
    """

    needs = (SIMPLEX, LINEAR)

    eta: Tuned = None
    prior: Sequence[float] | None = None

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.weights, self.hints = as_prior(self.prior, game.dimension), game.hints
        self.s, self.log_d = game.spread, -log(self.weights.min())
        self.eta = tuned("eta", self.eta, sqrt(2 * ln(game.dimension) / game.rounds) / self.s)
        self.totals, self.last = prior_totals(self.weights, self.eta), np.zeros(game.dimension)

    def predict(self, x: Array) -> Array:
        guess = x if self.hints else self.last
        softmin(self.totals + (guess - guess.min()), self.eta, self.weights)
        return self.weights

    def observe(self, feedback: Feedback) -> None:
        self.last = feedback.gradient
        self.totals += self.last - self.last.min()  # a loss that all share would only blur the differences

    def guarantees(self, game: Game) -> Iterator[Guarantee]:
        yield Guarantee(
            "any guesses",
            "log_d/eta + eta * s**2 * T/2",
            statement="ln(d)/η + η s² T/2, which is s √(2 T ln d) as tuned",
            source=SOURCE,
            against=Simplex(),
        )
        yield Guarantee(
            "good guesses",
            f"kl(u)/eta + eta/2 * {'squared_hint_errors' if game.hints else 'squared_path_length'}(inf)",
            statement="KL(u ‖ prior)/η + (η/2) Σ ‖g - m‖∞², for every u and at every round",
            source=SOURCE,
            against=Simplex(),
            linearised=True,
            every_round=True,
        )
