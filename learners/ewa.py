from math import sqrt

import attrs

from arena.errors import CannotPlay
from arena.kernels import compiled
from arena.rules import Feedback, Game, Guarantee

from ._experts import EXP_CONCAVE, IN_RANGE
from ._potentials import BY_SURPRISE
from ._theorems import Theorems
from ._tuning import at_most, ln
from ._weighted import Exponential

SLIDES = "Gaillard, A chaining algorithm for online nonparametric regression (slides, 2015), slides 6 and 7"


@compiled
@attrs.define(slots=False)
class EWA(Exponential):
    """The exponentially weighted average: weights ∝ prior · exp(-η · total loss).

    With `gradient_trick` it is `eg`.

    Tuning: η is the loss's exp-concavity, which is 1/(8B²) for the square loss. If there is none, η = √(8 ln d / T)/s,
    where the losses spread over s.
    """

    source = "Hoeffding's lemma; see docs/derivations.md"
    columnwise = True

    gradient_trick: bool = attrs.field(default=False, kw_only=True)

    def tune(self, game: Game, d: int) -> None:
        if self.experts.linearised and not self.gradient_trick:
            raise CannotPlay("to play points it needs linear losses; eg takes any")
        self.set_rate(self.experts.exp_concavity or sqrt(8 * ln(d) / game.rounds) / self.s)

    def observe(self, feedback: Feedback) -> None:
        self.totals += self.experts.losses(feedback)
        self.experts.reweigh(self.totals, self.eta, self.weights)  # weights ∝ exp(-η · totals)

    def guarantees(self, game: Game) -> Theorems:
        experts = self.experts
        fast = self.theorem(
            "exp-concave loss",
            "log_d/eta",
            "ln(d)/η at every round, which is 8B² ln d as tuned",
            source=SLIDES,
            against=experts.comparators,
            hypotheses={EXP_CONCAVE: at_most(self.eta, experts.exp_concavity), IN_RANGE: experts.in_range},
            every_round=True,
            **BY_SURPRISE,
        )
        statement = "ln(d)/η + η s² t/8 at every round, where the losses spread over s"
        slow = self.worst_case("convex loss", "log_d/eta + eta * s**2 * t/8", statement, **BY_SURPRISE)
        yield from [fast, *slow] if experts.exp_concavity else slow
        if self.prior is not None:
            if experts.exp_concavity:
                yield _for_each_expert(fast, "kl(u)/eta")
            yield _for_each_expert(slow[-1], "kl(u)/eta + eta * s**2 * t/8")


def _for_each_expert(theorem: Guarantee, bound: str) -> Guarantee:
    statement = "the same, with ln(1/prior_k) for ln d"
    return attrs.evolve(theorem, name=f"{theorem.name}, each expert", bound=bound, statement=statement, potential=None)
