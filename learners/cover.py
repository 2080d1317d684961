import math

import attrs

from arena.errors import CannotPlay
from arena.kernels import (
    compiled,
    exp,
    inline,
)
from arena.rules import Feedback, Game

from ._theorems import Theorems
from ._tuning import known
from ._weighted import Mixing


@compiled
@attrs.define(slots=False)
class Cover(Mixing):
    """Cover's minimax rule for two experts: an expert's weight is its chance of winning if the rest were coin tosses.

    With a lead of D, in units of the losses' spread s, and n rounds after this one, the weight is
    ½ + ½ E clip(D + S_n, -1, 1), where S_n sums n random signs. A round costs up to √n steps.

    Tuning: none, but it needs the horizon T.
    """

    source = "Cover (1965), as restated by Greenstreet, Harvey and Portella, ALT 2022; see docs/derivations.md"

    gradient_trick: bool = attrs.field(default=False, kw_only=True)

    def tune(self, game: Game, d: int) -> None:
        if d != 2:
            raise CannotPlay(f"it needs two experts, not {d}")
        self.s, self.lead, self.rounds_after = known(self.s), 0.0, game.rounds - 1  # the lead is the first expert's
        self.loop_turns = math.isqrt(game.rounds) // 8

    def observe(self, feedback: Feedback) -> None:
        losses = self.experts.losses(feedback)
        self.lead += (losses[1] - losses[0]) / self.s
        self.rounds_after = max(self.rounds_after - 1, 0)
        edge = math.copysign(_edge(abs(self.lead), self.rounds_after), self.lead)
        self.weights[0], self.weights[1] = (1 + edge) / 2, (1 - edge) / 2
        self.experts.normalise(self.weights)

    def guarantees(self, game: Game) -> Theorems:
        statement = "(s/2) E|S_T|, about s √(T/2π), which no learner can improve on under linear losses"
        yield from self.worst_case("minimax value", self.s * game.rounds * _likeliest(game.rounds - 1) / 2, statement)


@inline
def _edge(lead: float, tosses: int) -> float:
    """E clip(lead + S, -1, 1), for a lead ≥ 0. Beyond lead + 1, the terms for S and -S cancel."""
    if lead > 9 * math.sqrt(tosses) + 1:  # Hoeffding's inequality leaves the trailer less than 1e-17
        return 1.0
    edge, chance = 0.0, _likeliest(tosses)
    for size in range(tosses % 2, min(tosses, int(lead) + 1) + 1, 2):
        pair = min(lead + size, 1.0) + min(max(lead - size, -1.0), 1.0)
        edge += chance * (pair if size else pair / 2)
        chance *= (tosses - size) / (tosses + size + 2)
    return min(edge, 1.0)


@inline
def _likeliest(tosses: int) -> float:
    """The chance of the likeliest number of heads, to the last digits: the bound is met exactly, so they count."""
    m = (tosses + 1) // 2
    if m < 32:
        chance = 1.0
        for k in range(1, m + 1):
            chance *= (2 * k - 1) / (2 * k)
        return chance
    z = 1 / (m * m)  # Stirling's series
    return exp((-1 / 8 + z * (1 / 192 + z * (-1 / 640 + z * 17 / 14336))) / m) / math.sqrt(math.pi * m)
