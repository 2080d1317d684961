from math import sqrt

import attrs

from arena.comparators import Simplex
from arena.kernels import compiled
from arena.rules import Feedback, Game

from ._potentials import BY_SURPRISE
from ._theorems import Theorems
from ._tuning import ln
from ._weighted import Exponential

ORABONA = "Orabona, Online Mirror Descent III (2019), section 1"


@compiled
@attrs.define(slots=False)
class EG(Exponential):
    """Exponentiated gradient: weights ∝ prior · exp(-η · total gradient).

    Tuning: η = √(8 ln d / T)/s, where a gradient's entries spread over s: high - low for linear losses, 8B² for the
    square loss.
    """

    source = "Hoeffding's lemma; see docs/derivations.md"
    gradient_trick = columnwise = True

    def tune(self, game: Game, d: int) -> None:
        self.set_rate(sqrt(8 * ln(d) / game.rounds) / self.s)

    def observe(self, feedback: Feedback) -> None:
        self.totals += self.experts.gradient(feedback)
        self.experts.reweigh(self.totals, self.eta, self.weights)  # weights ∝ exp(-η · totals)

    def guarantees(self, game: Game) -> Theorems:
        mixes = Simplex(family=self.experts.family)
        yield self.theorem(
            "bounded gradients",
            "log_d/eta + eta * s**2 * T/8",
            "ln(d)/η + η s² T/8 against every mix, which is s √(T ln d / 2) as tuned",
            against=mixes,
            hypotheses=self.experts.bounded,
            **BY_SURPRISE,
        )
        yield self.every_point(
            "every mix, by spreads",
            "kl(u)/eta + eta/8 * squared_spreads",
            "KL(u ‖ prior)/η + (η/8) Σ s_t², for every u and at every round",
            against=mixes,
        )
        yield self.every_point(
            "every mix, by norms",
            "kl(u)/eta + eta/2 * squared_norms(inf)",
            "KL(u ‖ prior)/η + (η/2) Σ ‖g‖∞², for every u and at every round",
            source=ORABONA,
            against=mixes,
        )
