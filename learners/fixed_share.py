import math

import attrs
import numpy as np

from arena.comparators import Blocks
from arena.errors import InputError
from arena.kernels import compiled, reweigh
from arena.rules import Feedback, Game
from arena.rules.parameters import MAX_ROUNDS, whole

from ._experts import EXP_CONCAVE, IN_RANGE
from ._theorems import Theorems
from ._tuning import Tuned, at_most, tuned
from ._weighted import Mixing

LEAST_SHARE = 1e-100  # so that no weight underflows


@compiled
@attrs.define(slots=False)
class FixedShare(Mixing):
    """Exponential weights v, of which each expert then gives a share away: w = (1 - α) v + α (1 - v)/(d - 1).

    It tracks the best sequence of experts that has at most m = `blocks` blocks, which costs it
    C = ln d + (m - 1) ln((d - 1)/α) + (T - m) ln(1/(1 - α)), or the same with m = 1 if that is more.

    Tuning: α = (m - 1)/(T - 1), or (d - 1)/d if that is less. η = 1/(8B²) for the square loss; otherwise √(8C/T)/s,
    where the losses spread over s.
    """

    source = (
        "Herbster and Warmuth (1998), as restated by Adamskiy et al., JMLR 2016, equation 6; see docs/derivations.md"
    )

    blocks: int = 4
    alpha: Tuned = None
    eta: Tuned = None
    gradient_trick: bool = attrs.field(default=False, kw_only=True)

    def tune(self, game: Game, d: int) -> None:
        if self.alpha and not LEAST_SHARE <= self.alpha < 1:
            raise InputError(f"alpha must be 0, or at least {LEAST_SHARE:g} and below 1, not {self.alpha}")
        T, self.totals = game.rounds, np.zeros(d)
        m = min(whole(self.blocks, "blocks", 1, MAX_ROUNDS), T)
        default = min((m - 1) / max(T - 1, 1), (d - 1) / d)
        self.alpha = alpha = float(default if self.alpha is None or d == 1 else self.alpha)
        self.m = m if alpha else 1  # without sharing it can't follow a switch
        switch = math.log((d - 1) * (1 - alpha) / alpha) if alpha else 0.0
        self.cost = math.log(d) - (T - 1) * math.log1p(-alpha) + (self.m - 1) * max(switch, 0.0)
        slow = math.sqrt(8 * (self.cost or 1.0) / T) / self.s
        self.eta = tuned("eta", self.eta, self.experts.exp_concavity or slow)

    def observe(self, feedback: Feedback) -> None:
        self.totals += self.experts.losses(feedback)
        if self.alpha > 0:
            v, kept, given = self.weights, 1 - self.alpha, self.alpha / (self.totals.size - 1)
            reweigh(self.totals, self.eta, v)
            self.totals[:] = -np.log(kept * v + given * (1 - v)) / self.eta
        self.experts.reweigh(self.totals, self.eta, self.weights)

    def guarantees(self, game: Game) -> Theorems:
        experts, sequences = self.experts, Blocks(self.m, family=self.experts.family)
        if experts.exp_concavity:
            yield self.theorem(
                "exp-concave loss",
                self.cost / self.eta,
                "C/η against every sequence of experts with at most m blocks",
                against=sequences,
                hypotheses={EXP_CONCAVE: at_most(self.eta, experts.exp_concavity), IN_RANGE: experts.in_range},
            )
        yield self.theorem(
            "convex loss",
            self.cost / self.eta + self.eta * self.s * self.s * game.rounds / 8,
            "C/η + η s² T/8 against every sequence of experts with at most m blocks",
            against=sequences,
            hypotheses=experts.bounded,
        )
