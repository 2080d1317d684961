from math import sqrt

import attrs
import numpy as np

from arena.kernels import compiled
from arena.rules import Feedback, Game, Transcript

from ._theorems import Theorems
from ._tuning import at_most, ln
from ._weighted import Exponential


@compiled
@attrs.define(slots=False)
class BOA(Exponential):
    """Bernstein online aggregation, with one rate for all experts: weights ∝ prior · exp(ηR - η²V).

    An expert's regret in one round is r, with R = Σr and V = Σr². No |r| exceeds s.

    Tuning: η = √(ln d / T)/s, or 1/(2s) if that is less.
    """

    source = "Wintenberger, Optimal learning with Bernstein online aggregation (2017); see docs/derivations.md"
    columnwise = True

    gradient_trick: bool = attrs.field(default=False, kw_only=True)

    def tune(self, game: Game, d: int) -> None:
        self.set_rate(min(sqrt(ln(d) / game.rounds), 0.5) / self.s)

    def observe(self, feedback: Feedback) -> None:
        r = self.experts.regrets(feedback)
        self.totals += (self.eta * r - 1) * r
        self.experts.reweigh(self.totals, self.eta, self.weights)

    def guarantees(self, game: Game) -> Theorems:
        cautious = at_most(self.eta * self.s, 0.5)
        yield from self.worst_case(
            "bounded losses",
            "log_d/eta + eta * s * s * t",
            "ln(d)/η + η s² t at every round, which is 2s √(T ln d) as tuned",
            hypotheses={"η s ≤ 1/2": cautious},
        )
        yield self.for_each_expert(
            "second order",
            "kl(u)/eta + eta * V(u)",
            "ln(1/prior_k)/η + ηV at every round",
            hypotheses={"η |r| ≤ 1/2 in every round": (cautious and self.experts.in_range) or self._steps_were_small},
        )

    def _steps_were_small(self, transcript: Transcript) -> bool:
        return at_most(self.eta * np.abs(self.experts.regret_table(transcript)).max(), 0.5)
