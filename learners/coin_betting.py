from collections.abc import Sequence
from math import hypot, log, sqrt

import attrs
import numpy as np

from arena.comparators import Ball, Free, Simplex
from arena.errors import CannotPlay, InputError
from arena.forms import is_exactly
from arena.kernels import Array, clip, compiled, dot, total, where
from arena.needs import GRADIENTS, Need, plays_on
from arena.rules import Feedback, Game

from ._theorems import Theorems
from ._tuning import Tuned, known
from ._weighted import Mixing

MOST_EPSILON = 1e50
MOST_GAIN = 1e290  # in one round, so that a float holds the total of the longest game
TINY = 1e-200  # each expert's weight has this much of its prior, which counts only when nobody is bet on


@compiled
@attrs.define(slots=False)
class CoinBetting(Mixing):
    """Krichevsky-Trofimov betting: weights ∝ prior · b₊, where b = (Σc)/(t + T/2) · (1 + Σcb) is the bet on an expert.

    The coin c is the round's regret against that expert over s, or its positive part if b ≤ 0. With `domain="free"`
    there is one bet, the point w = -(Σg/t)(ε - Σ⟨g, w⟩), with g in units of G, a bound on ‖g‖₂.

    That wealth can double in each round, so after about 970 wins in a row floats can't follow it. Whatever passes
    10²⁹⁰/max(G, 1) is set aside. The published bound is kept for every u whose norm is at most a T-th of that.

    Tuning: none. On the free domain the first wealth is ε = 1.
    """

    source = "Orabona and Pál, Coin betting and parameter-free online learning (2016)"
    needs = (GRADIENTS, Need("the simplex or the free domain", lambda game: plays_on(game, Simplex, Free)))

    prior: Sequence[float] | None = None
    epsilon: Tuned = None
    gradient_trick: bool = attrs.field(default=False, kw_only=True)

    def tune(self, game: Game, d: int) -> None:
        self.free = is_exactly(game.domain, Free)
        if (self.prior if self.free else self.epsilon) is not None:
            raise CannotPlay('a prior is for the simplex, and epsilon for domain="free"')
        self.epsilon = 1.0 if self.epsilon is None else float(self.epsilon)
        if not 1 / MOST_EPSILON <= self.epsilon <= MOST_EPSILON:
            raise InputError(
                f"epsilon is {self.epsilon:g}, and its limits are {1 / MOST_EPSILON:g} and {MOST_EPSILON:g}"
            )
        self.shares, self.coins = self.weights.copy(), np.zeros(d)
        if self.free:
            self.s, self.time = known(self.experts.gradient_bound(2.0)), 1.0
            self.wealth, self.weights = np.array([self.epsilon]), np.zeros(d)
        else:
            self.s, self.time, self.wealth = known(self.s), 1 + game.rounds / 2, self.shares.copy()
            self.experts.normalise(self.weights)

    def observe(self, feedback: Feedback) -> None:
        # Late feedback is settled against the bet of the moment, so that no wealth turns negative.
        if self.free:
            self.bet_on_the_gradient(self.experts.gradient(feedback))
        else:
            self.bet_on_each_expert(self.experts.regrets(feedback))
        self.time += 1

    def bet_on_each_expert(self, regrets: Array) -> None:
        coin = regrets
        coin[:] = clip(regrets / self.s, where(self.coins > 0, -1.0, 0.0), 1.0)
        self.wealth *= 1 / total(self.wealth) * (1 + coin * self.coins / self.time)  # only their ratios matter
        self.coins += coin
        self.weights[:] = self.wealth * np.maximum(self.coins, 0.0)
        bets = total(self.weights) or 1.0  # which may be far below TINY, if the prior is
        self.weights[:] = self.weights / bets + TINY * self.shares
        self.experts.normalise(self.weights)

    def bet_on_the_gradient(self, gradient: Array) -> None:
        wealth = self.wealth[0] * (1 - dot(gradient, self.coins) / self.s / self.time)
        self.wealth[0] = min(wealth, MOST_GAIN / max(self.s, 1.0))
        self.coins -= 1 / self.s * gradient
        self.weights[:] = self.wealth[0] * self.coins / (self.time + 1)

    def guarantees(self, game: Game) -> Theorems:
        experts, T, log_d = self.experts, game.rounds, self.log_d
        if self.free:
            for u in (1.0, 1e-3, 1e3):
                yield self.theorem(
                    f"ball of radius {u:g}",
                    self.s * (u * sqrt(T * 2 * log(hypot(1, sqrt(24) * T * u / self.epsilon))) + self.epsilon),
                    "G (‖u‖₂ √(T ln(1 + 24 T² ‖u‖₂²/ε²)) + ε)",
                    against=Ball(u),
                    linearised=True,
                )
            return
        bound, statement = self.s * sqrt(3 * T * (3 + log_d)), "s √(3T (3 + ln d)), where the losses spread over s"
        yield from self.worst_case("bounded losses", bound, statement)
        on_mixes = experts.linearised or game.linear
        if on_mixes or self.prior is not None:
            yield self.theorem(
                "by divergence",  # the root lies below its tangent, which can be audited without keeping the game
                "s * sqrt(3*T)/(2*root) * kl(u) + s * sqrt(3*T) * (root + 3/root)/2",
                "s √(3T (3 + KL(u ‖ prior))) for every u, checked along its tangent at KL = ln(d)/2",
                against=Simplex(family=experts.family) if on_mixes else experts.comparators,
                hypotheses=experts.bounded,
                linearised=on_mixes,
                parameters={"root": sqrt(3 + log_d / 2)},
            )
