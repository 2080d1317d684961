import attrs
import numpy as np

from arena.kernels import (
    compiled,
    largest,
    log,
    total,
    where,
)
from arena.rules import Feedback, Game

from ._weighted import Mixing

START = 2.0**-20


@compiled
@attrs.define(slots=False)
class AdaptiveBOA(Mixing):
    """Bernstein online aggregation as the opera package runs it, with a rate for each expert: weights ∝ η exp(ηS).

    An expert's regret in one round is r, with V = Σr², and E is its largest |r| rounded up to a power of two. Both
    start at 2⁻²⁰. After a round, η = min(1/E, √(ln d / V)), and S grows by (r - ηr² + E·[ηr > 1/2])/2. Here d counts
    the experts that have been awake, so one that joins later changes no earlier forecast.

    Tuning: none. Its constants are not those of Wintenberger's theorem, so it states no guarantee.
    """

    gradient_trick: bool = attrs.field(default=True, kw_only=True)

    def tune(self, game: Game, d: int) -> None:
        self.ceilings, self.sums, self.rates = np.full(d, START), np.zeros(d), np.zeros(d)
        self.squares = np.ones(d) / START  # V/E², since V itself can overflow
        self.scores = np.zeros(d)  # -ln(η exp(ηS))
        self.sleeping, self.seen = game.sleeping, np.full(d, float(not game.sleeping))

    def observe(self, feedback: Feedback) -> None:
        r, E, eta = self.experts.regrets(feedback), self.ceilings, self.rates
        if self.sleeping:
            self.seen[:] = where(np.isnan(feedback.x), self.seen, 1.0)
        while largest(np.abs(r) - E) > 0:
            self.squares *= where(np.abs(r) > E, 0.25, 1.0)
            E *= where(np.abs(r) > E, 2.0, 1.0)
        self.squares += np.square(r / E)
        eta[:] = np.minimum(np.sqrt(log(max(total(self.seen), 2.0)) / self.squares), 1.0) / E
        self.sums += (r - eta * r * r + where(eta * r > 0.5, E, 0.0)) / 2
        self.scores[:] = -np.log(eta) - eta * self.sums
        self.experts.softmin(self.scores, 1.0, self.weights)  # rebased on a sleeper, the scores would round otherwise
