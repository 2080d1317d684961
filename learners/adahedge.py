from math import inf, sqrt

import attrs
import numpy as np

from arena.comparators import Comparator
from arena.kernels import Array, compiled, dot, rebase, softmin
from arena.rules import Feedback, Game, Transcript

from ._theorems import Theorems
from ._weighted import Mixing


@compiled
@attrs.define(slots=False)
class AdaHedge(Mixing):
    """Hedge with η = ln(d)/Δ, where Δ sums the gaps between its own loss and the mix loss.

    Tuning: none. It starts by following the leader, and needs neither the horizon nor the losses' range.
    """

    source = (
        "de Rooij, van Erven, Grünwald and Koolen, Follow the leader if you can, hedge if you must (2014), Corollary 9"
    )

    gradient_trick: bool = attrs.field(default=False, kw_only=True)

    def tune(self, game: Game, d: int) -> None:
        self.gap, self.rate = 0.0, inf
        self.totals, self.losses, self.hedge = np.zeros((3, d))  # `hedge` weighs the sleepers too

    def observe(self, feedback: Feedback) -> None:
        self.losses[:] = self.experts.losses(feedback)
        rebase(self.losses)
        # The mix loss comes from the totals: from the weights, one that has underflowed would break the bound.
        before = softmin(self.totals, self.rate, self.hedge)
        own = dot(self.hedge, self.losses)
        self.totals += self.losses
        mix_loss = rebase(self.totals) + (before - softmin(self.totals, self.rate, self.hedge)) / self.rate
        self.gap += max(own - mix_loss, 0.0)
        if self.gap > 0 and self.log_d > 0:
            self.rate = self.log_d / self.gap
        self.experts.softmin(self.totals, self.rate, self.weights)

    def guarantees(self, game: Game) -> Theorems:
        statement = "s (√(t ln d) + (4/3) ln d + 2) at every round, where the losses spread over s"
        yield from self.worst_case("bounded losses", "s * (sqrt(t * log_d) + 4/3 * log_d + 2)", statement)
        statement = "√(ln(d) Σ s_t²) + ((4/3) ln d + 2) max s_t at every round, where s_t is a round's spread"
        # This bound is 0 while the experts agree, so it leaves no room for moving a prediction.
        yield self.for_each_expert("by spreads", self._by_spreads, statement, hypotheses=self.experts.unmoved)

    def _by_spreads(self, transcript: Transcript, comparator: Comparator) -> Array:
        spreads = np.ptp(self.experts.regret_table(transcript), axis=1)
        length, widest = np.hypot.accumulate(spreads), np.maximum.accumulate(spreads)
        return np.asarray(sqrt(self.log_d) * length + (4 / 3 * self.log_d + 2) * widest)
