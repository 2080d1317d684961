from math import sqrt

import attrs
import numpy as np

from arena.forms import is_exactly
from arena.kernels import Array, clip, largest, total
from arena.losses import Absolute, Pinball, Square
from arena.needs import GRADIENTS, Need
from arena.regrets import External
from arena.rules import Feedback, Game, Learner

from ._copies import copies_of
from ._experts import Move
from ._theorems import Theorems
from ._tuning import known
from ._wrapper import Piece, Sums, Wrapper, varied

CLIPPING = "clipping a forecast to the range never raises its loss"


@attrs.define(slots=False)
class StronglyAdaptive(Wrapper):
    """Bounds the regret on every interval. A copy of `inner` plays each block of rounds [i 2^k, (i + 1) 2^k).

    It mixes the copies that are playing. A copy's weight starts at η, and each round multiplies it by 1 + η r/s, where
    r is the mix's loss less the copy's. Forecasts are clipped to the range.

    Tuning: a block of n rounds has η = min(1/2, 1/√n).
    """

    source = "Daniely, Gonen and Shalev-Shwartz, Strongly adaptive online learning (2015); see docs/derivations.md"
    needs = (GRADIENTS, Need("immediate feedback", lambda game: not game.delay))

    inner: Learner

    def check(self, game: Game) -> None:
        self.check_inner(game)
        super().check(game)

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.game, self.s, self.rounds = game, known(game.action_spread), 0
        self.blocks = [varied(game, rounds=2**k, regret=External()) for k in range(game.rounds.bit_length())]
        self.first, self.copies = self.blocks[0], copies_of(self.inner, self.blocks, rng)
        self.rates = np.minimum(0.5, 2 ** (-np.arange(len(self.blocks)) / 2))
        self.logs, self.loop_turns = np.zeros(len(self.blocks)), self.copies.loop_turns
        self.outcomes = game.as_moves(np.zeros((len(self.blocks), game.y_size)))  # the same for each copy
        self.begin_blocks()

    def begin_blocks(self) -> None:
        self.rounds += 1
        beginning = (self.rounds & -self.rounds).bit_length()  # a block of 2^k rounds begins at each multiple of 2^k
        self.copies.start(beginning)
        self.logs[:beginning] = np.log(self.rates[:beginning])
        logs = self.logs[: self.rounds.bit_length()]
        shares = np.exp(logs - largest(logs))
        self.shares, shown = shares / total(shares), self.copies.weights
        self.weights = None if shown is None else self.shares @ shown

    def predict(self, x: Array) -> Move:
        offers = self.copies.predict(x)
        self.offers = clip(offers, self.game.low, self.game.high) if self.game.forecasting else offers
        mix: Move = self.shares @ self.offers
        return mix

    def observe(self, feedback: Feedback) -> None:
        playing, self.outcomes[:] = slice(len(self.offers)), feedback.y
        regrets = feedback.loss - self.game.losses(self.offers, self.outcomes[playing])
        self.logs[playing] += np.log1p(self.rates[playing] * clip(regrets / self.s, -1.0, 1.0))
        self.copies.update(feedback.x, self.outcomes)
        self.begin_blocks()

    def guarantees(self, game: Game) -> Theorems:
        sums = Sums(self.inner, varied(game, regret=External()), self.first, 2 * len(self.blocks))
        for theorem in (each for each in sums.theorems if sums.is_known(each) and not each.by_chance):
            blocks = {
                each.rounds: sums.before_play(theorem, [Piece(each, range(each.rounds))], "", "")
                for each in self.blocks
            }
            hypotheses = {text: False for each in blocks.values() for text in each.hypotheses}
            hypotheses[CLIPPING] = not game.forecasting or is_exactly(game.loss, Square, Absolute, Pinball)
            C = max(0.0, *(float(each.bound) / sqrt(n) for n, each in blocks.items()))  # type: ignore[arg-type]
            for name, regret, length in (("every interval", "interval", "length"), ("every round", "external", "t")):
                yield self.theorem(
                    f"{theorem.name}, {name}",
                    f"(2 + sqrt(2)) * (C + s*(1 + log(2*t))) * sqrt({length})",
                    f"(2 + √2)(C + s + s ln 2t) √{length} by round t, if a copy has C √n in n rounds",
                    regret=regret,
                    against=blocks[1].against,
                    hypotheses=dict(hypotheses),
                    parameters={"C": C},
                )
